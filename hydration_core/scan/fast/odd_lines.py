"""Finds the numbers of the lines of a block that may be other than one whole record each."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import stringzilla

from hydration_core.formats.framing.lines import Lines, Piece
from hydration_core.formats.starts import LIKE_ONE_OBJECT, RecordStart
from hydration_core.scan.fast.byte_patterns import compiled


def is_mostly_json(lines: Lines) -> bool:
    return lines.all_objects or 2 * stringzilla.count(lines.data, b"\n{") >= lines.count


def among_json(lines: Lines) -> set[int]:
    return set() if lines.all_objects else set(_lines_without(lines, RecordStart(LIKE_ONE_OBJECT)))


def among_text(lines: Lines, starts: tuple[RecordStart, ...]) -> set[int]:
    middle = lines.line_at(lines.size // 2)
    start = next((each for each in starts if re.match(each.pattern, middle)), starts[0])
    return with_lines_continued(lines, _lines_without(lines, start))


def with_lines_continued(lines: Lines, numbers: Iterable[int]) -> set[int]:
    """These may continue the line before them, as the next block's first line may continue this one's last."""
    return {each for number in numbers for each in (max(number - 1, 0), number)} | {lines.count - 1}


def _lines_without(lines: Lines, start: RecordStart) -> Iterable[int]:
    return lines.numbers(first + at for first, offsets in lines.searched(_Without(start)) for at in offsets)


@dataclass(frozen=True)
class _Without:
    """Gives the offsets of a piece's lines that lack this start."""

    start: RecordStart

    def __call__(self, piece: Piece) -> list[int]:
        pattern, opposite = self.start
        offsets = [] if re.match(pattern, piece) else [0]
        if not opposite:
            others = re.compile(rb"\n(?!%b)" % pattern).finditer(piece, 0, len(piece) - 1)
            return offsets + [match.end() for match in others]
        # RE2 is quicker, since it leaps from newline to newline.
        search, at = compiled(rb"\n(?:%b)" % opposite).search, 0
        while match := search(piece, at):
            offsets.append(at := match.start() + 1)
        return offsets
