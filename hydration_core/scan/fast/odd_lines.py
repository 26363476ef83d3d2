"""Finds the numbers of the lines of a block that may be other than one whole record each."""

import re
from collections.abc import Iterable

import stringzilla

from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.starts import LIKE_ONE_OBJECT, RecordStart
from hydration_core.slow_imports import SlowImport

_MIN_BYTES_FOR_ARRAYS = 100_000
_NUMPY = SlowImport("numpy", pays_after=50_000_000)


def is_mostly_json(lines: Lines) -> bool:
    return lines.all_objects or 2 * stringzilla.count(lines.data, b"\n{") >= lines.count


def among_json(lines: Lines) -> set[int]:
    return set() if lines.all_objects else set(_lines_without(lines, LIKE_ONE_OBJECT))


def among_text(lines: Lines, starts: tuple[RecordStart, ...]) -> set[int]:
    middle = lines.line_at(lines.size // 2)
    start = next((each for each in starts if re.match(each.from_line_start, middle)), starts[0])
    if start.after and lines.size >= _MIN_BYTES_FOR_ARRAYS and _NUMPY.pays(lines.size):
        from hydration_core.scan.fast import line_heads

        return with_lines_continued(lines, line_heads.lines_without(lines, start))
    return with_lines_continued(lines, _lines_without(lines, start.from_line_start))


def with_lines_continued(lines: Lines, numbers: Iterable[int]) -> set[int]:
    """These may continue the line before them, as the next block's first line may continue this one's last."""
    return {each for number in numbers for each in (max(number - 1, 0), number)} | {lines.count - 1}


def _lines_without(lines: Lines, start: bytes) -> Iterable[int]:
    offsets = [] if re.match(start, lines.data) else [0]
    offsets += [
        match.end() for match in re.compile(rb"\n(?!%b)" % start).finditer(lines.data, 0, len(lines.data) - 1)
    ]
    return lines.numbers(offsets)
