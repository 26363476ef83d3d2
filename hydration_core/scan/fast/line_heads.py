"""Looks at the first bytes of all of a block's lines at once. A pattern takes five times as long."""

import re
from typing import Any

import numpy
from numpy.typing import NDArray

from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.starts import RecordStart

# One bit for each of this many bytes makes a word.
_WORD = 64


def all_fit(lines: Lines, start: RecordStart) -> bool:
    """For a start that follows a mark. False also where a line is short, or has its mark far in."""
    data = lines.data
    newlines = _words(numpy.frombuffer(data, numpy.uint8, len(data) // _WORD * _WORD) == 0x0A)
    (where,) = (newlines != 0).nonzero()
    newlines = newlines[where]
    if (newlines & (newlines - 1)).any() or data.count(b"\n", len(data) // _WORD * _WORD, -1):
        return False
    ends = where * _WORD + _lowest_bit(newlines)
    starts = numpy.concatenate(([0], ends[ends < len(data) - 1] + 1))
    lengths = numpy.diff(starts, append=len(data))
    if lengths[-1] <= _WORD + start.width:
        return False
    lines.know_offsets(starts.data)
    heads = _windows(data, _WORD)[starts].view(numpy.uint8)
    marks = _lowest_bit(_words(heads == start.after[0]))
    if not ((marks < _WORD) & (marks + start.width < lengths - 1)).all():
        return False
    if not re.fullmatch(start.first_byte + b"*", heads[::_WORD].tobytes()):
        return False
    after_marks = _windows(data, start.width)[starts + marks + 1]
    # Neighbouring lines mostly show the same bytes there, and comparing is quicker than matching.
    flat = after_marks.view(numpy.uint8)
    (changed,) = (flat[start.width :] != flat[: -start.width]).nonzero()
    distinct = after_marks[:1].tobytes() + after_marks[changed // start.width + 1].tobytes()
    return bool(re.fullmatch(rb"(?:%b)*" % start.pattern, distinct))


def _words(flags: NDArray[numpy.bool]) -> NDArray[numpy.uint64]:
    return numpy.packbits(flags, bitorder="little").view("<u8")


def _lowest_bit(words: NDArray[numpy.uint64]) -> NDArray[numpy.int64]:
    """64 for a word that has none."""
    return numpy.asarray(numpy.bitwise_count((words - 1) & ~words), numpy.int64)


def _windows(data: bytes, width: int) -> NDArray[Any]:
    """For each offset, that many bytes from there on."""
    return numpy.ndarray(len(data) - width + 1, f"V{width}", data, 0, (1,))
