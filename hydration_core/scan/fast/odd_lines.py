"""Finds the lines of a block that may be other than one whole record each. All are given by their offsets."""

import re
from functools import lru_cache

import stringzilla

from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.starts import LIKE_ONE_OBJECT, RecordStart

# For a shorter block, loading numpy costs more than it saves.
_MIN_BYTES_FOR_ARRAYS = 200_000


def is_mostly_json(lines: Lines) -> bool:
    return lines.all_objects or 2 * stringzilla.count(lines.data, b"\n{") >= lines.count


def among_json(lines: Lines) -> dict[int, bytes]:
    return {} if lines.all_objects else _lines_without(lines, LIKE_ONE_OBJECT)


def edges(lines: Lines) -> dict[int, bytes]:
    """The first line has no newline before it for a search to find, and the next block may continue the last."""
    return dict(map(lines.line_at, (0, len(lines.data) - 1)))


def among_text(lines: Lines, starts: tuple[RecordStart, ...]) -> dict[int, bytes]:
    """Those that may continue a record, each with the line before it, and the edges."""
    odd = edges(lines)
    start = next(
        (each for each in starts if re.match(each.from_line_start(), lines.line_at(len(lines.data) // 2)[1])),
        starts[0],
    )
    if start.after and len(lines.data) >= _MIN_BYTES_FOR_ARRAYS and _all_fit(lines, start):
        return odd
    for offset, line in _lines_without(lines, start.from_line_start()).items():
        odd[offset] = line
        if offset:
            before, line_before = lines.line_at(offset - 1)
            odd[before] = line_before
    return odd


def _lines_without(lines: Lines, start: bytes) -> dict[int, bytes]:
    at_first, after_newline = _searches(start)
    offsets = [] if at_first.match(lines.data) else [0]
    offsets += [match.end() for match in after_newline.finditer(lines.data, 0, len(lines.data) - 1)]
    return dict(map(lines.line_at, offsets))


@lru_cache(maxsize=16)
def _searches(start: bytes) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    return re.compile(start), re.compile(rb"\n(?!%b)" % start)


def _all_fit(lines: Lines, start: RecordStart) -> bool:
    """Looks at the few bytes after each line's first mark, all lines at once. A pattern takes thrice as long."""
    import numpy

    data = numpy.frombuffer(lines.data, numpy.uint8)
    # One pass finds both the newlines and the marks.
    found = numpy.flatnonzero((data == 0x0A) | (data == start.after[0]))
    newlines = numpy.flatnonzero(data[found] == 0x0A)
    marks = found[numpy.concatenate(([0], newlines[:-1] + 1))]
    first_bytes = data[numpy.concatenate(([0], found[newlines[:-1]] + 1))]
    if (data[marks] == 0x0A).any() or marks[-1] + start.width >= len(data):
        return False
    if any(re.match(start.first_byte, bytes([byte])) is None for byte in set(first_bytes.tobytes())):
        return False
    windows = numpy.ndarray((len(data) - start.width,), f"V{start.width}", lines.data, 1, (1,))[marks]
    changes = windows[numpy.concatenate(([True], windows[1:] != windows[:-1]))]
    return all(map(re.compile(start.pattern).match, changes.tolist()))
