"""Looks at the first bytes of all of a piece's lines at once. A pattern takes five times as long."""

import re
from functools import cache
from typing import Any

import numpy
import stringzilla
from numpy.typing import NDArray

from hydration_core.formats.framing.lines import Piece
from hydration_core.formats.starts import RecordStart

# One bit for each of this many bytes makes a word.
_WORD = 64
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)

_Offsets = NDArray[numpy.int64]


def offsets_without(data: Piece, start: RecordStart) -> list[int]:
    """Of the lines that lack this start, which is one that follows a mark."""
    offsets = _line_offsets(data)
    # The last lines are too near the end to be looked at with the others.
    early = int(offsets[:-1].searchsorted(len(data) - _WORD - start.width))
    doubtful = [
        *(_unlike_the_middle(data, offsets, early, start) if early else []),
        *range(early, len(offsets)),
    ]
    fits = re.compile(start.from_line_start).match
    return [offset for offset in offsets[doubtful].tolist() if not fits(data, offset)]


def _unlike_the_middle(data: Piece, offsets: _Offsets, count: int, start: RecordStart) -> list[int]:
    """Of the first `count` lines. Any other has the start, since it shows what the middle line does."""
    heads = _windows(data, _WORD)[offsets[:count]].view(numpy.uint8)
    to_marks = _lowest_bit(_words(heads == start.after[0]))
    marks = offsets[:count] + to_marks
    unlike = (
        (to_marks == _WORD)
        | (marks >= offsets[1 : count + 1])
        | ~_matching_bytes(start.first_byte)[heads[::_WORD]]
    )
    # With the digits made alike, nearly all lines show the same bytes after their mark.
    shapes = bytes(stringzilla.translate(_windows(data, start.width)[marks + 1].tobytes(), _DIGITS_TO_ZERO))
    middle = shapes[count // 2 * start.width :][: start.width]
    if not re.fullmatch(start.pattern, middle):
        return list(range(count))
    if shapes != middle * count:
        differing = numpy.frombuffer(shapes, numpy.uint8) != numpy.frombuffer(middle * count, numpy.uint8)
        unlike[differing.nonzero()[0] // start.width] = True
    return unlike.nonzero()[0].tolist()  # type: ignore[no-any-return]


def _line_offsets(data: Piece) -> _Offsets:
    in_words = (len(data) - 1) // _WORD * _WORD
    is_newline = numpy.frombuffer(data, numpy.uint8, len(data) - 1) == 0x0A
    newlines = _words(is_newline[:in_words])
    (where,) = (newlines != 0).nonzero()
    newlines = newlines[where]
    if (newlines & (newlines - 1)).any() or is_newline[in_words:].any():
        # Two lines end within one word. This takes three times as long.
        return numpy.concatenate(([0], is_newline.nonzero()[0] + 1))
    return numpy.concatenate(([0], where * _WORD + _lowest_bit(newlines) + 1))


@cache
def _matching_bytes(pattern: bytes) -> NDArray[numpy.bool]:
    return numpy.array([bool(re.fullmatch(pattern, bytes([byte]))) for byte in range(256)])


def _words(flags: NDArray[numpy.bool]) -> NDArray[numpy.uint64]:
    return numpy.packbits(flags, bitorder="little").view("<u8")


def _lowest_bit(of: NDArray[numpy.uint64]) -> NDArray[numpy.uint8]:
    """64 for a word that has none."""
    return numpy.asarray(numpy.bitwise_count((of - 1) & ~of))


def _windows(data: Piece, width: int) -> NDArray[Any]:
    """For each offset, that many bytes from there on."""
    return numpy.ndarray(len(data) - width + 1, f"V{width}", data, 0, (1,))
