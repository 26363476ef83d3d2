"""Looks at all of a block's lines at once, with numpy."""

from typing import Any

import numpy
from numpy.typing import NDArray

# One bit for each of this many bytes makes a word.
WORD = 64

Offsets = NDArray[numpy.int64]


def line_starts(data: bytes) -> Offsets | None:
    """None where lines are so short that two of them end within one word."""
    in_words = (len(data) - 1) // WORD * WORD
    newlines = words(numpy.frombuffer(data, numpy.uint8, in_words) == 0x0A)
    (where,) = (newlines != 0).nonzero()
    newlines = newlines[where]
    if (newlines & (newlines - 1)).any() or data.find(b"\n", in_words, -1) >= 0:
        return None
    return numpy.concatenate(([0], where * WORD + lowest_bit(newlines) + 1))


def all_hold(data: bytes, offsets: Offsets, text: bytes) -> bool:
    """Whether the text stands at each of the offsets."""
    return windows(data, len(text))[offsets].tobytes() == text * len(offsets)


def words(flags: NDArray[numpy.bool]) -> NDArray[numpy.uint64]:
    return numpy.packbits(flags, bitorder="little").view("<u8")


def lowest_bit(of_words: NDArray[numpy.uint64]) -> NDArray[numpy.uint8]:
    """64 for a word that has none."""
    return numpy.asarray(numpy.bitwise_count((of_words - 1) & ~of_words))


def windows(data: bytes, width: int) -> NDArray[Any]:
    """For each offset, that many bytes from there on."""
    return numpy.ndarray(len(data) - width + 1, f"V{width}", data, 0, (1,))
