"""Looks at the first bytes of all of a block's lines at once. A pattern takes five times as long."""

import re

import numpy
import stringzilla

from hydration_core.formats.framing.byte_arrays import WORD, Offsets, lowest_bit, windows, words
from hydration_core.formats.starts import RecordStart

_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)


def all_fit(data: bytes, line_starts: Offsets, start: RecordStart) -> bool:
    """For a start that follows a mark. False also where the last line is short, or a line has its mark far in."""
    if len(data) - line_starts[-1] <= WORD + start.width:
        return False
    heads = windows(data, WORD)[line_starts].view(numpy.uint8)
    to_marks = lowest_bit(words(heads == start.after[0]))
    marks = line_starts + to_marks
    if to_marks.max() == WORD or (marks[:-1] + (start.width + 1) >= line_starts[1:]).any():
        return False
    if not re.fullmatch(start.first_byte + b"*", heads[::WORD].tobytes()):
        return False
    # With the digits made alike, nearly all lines show the same bytes there, and one match serves for them.
    shapes = bytes(stringzilla.translate(windows(data, start.width)[marks + 1].tobytes(), _DIGITS_TO_ZERO))
    first = shapes[: start.width]
    return bool(re.fullmatch(rb"(?:%b)*" % start.pattern, first if shapes == first * len(marks) else shapes))
