"""Finds the numbers of the lines of a block that may be other than one whole record each."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import stringzilla

from hydration_core.formats.framing.lines import Lines, Piece
from hydration_core.formats.starts import LIKE_ONE_OBJECT, RecordStart
from hydration_core.slow_imports import SlowImport

_MIN_BYTES_FOR_ARRAYS = 100_000
_NUMPY = SlowImport("numpy", pays_after=50_000_000)


def is_mostly_json(lines: Lines) -> bool:
    return lines.all_objects or 2 * stringzilla.count(lines.data, b"\n{") >= lines.count


def among_json(lines: Lines) -> set[int]:
    return set() if lines.all_objects else set(_lines_without(lines, RecordStart(LIKE_ONE_OBJECT)))


def among_text(lines: Lines, starts: tuple[RecordStart, ...]) -> set[int]:
    middle = lines.line_at(lines.size // 2)
    start = next((each for each in starts if re.match(each.from_line_start, middle)), starts[0])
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
        if self.start.after and len(piece) >= _MIN_BYTES_FOR_ARRAYS and _NUMPY.pays(len(piece)):
            from hydration_core.scan.fast import line_heads

            return line_heads.offsets_without(piece, self.start)
        pattern = self.start.from_line_start
        others = re.compile(rb"\n(?!%b)" % pattern).finditer(piece, 0, len(piece) - 1)
        return ([] if re.match(pattern, piece) else [0]) + [match.end() for match in others]
