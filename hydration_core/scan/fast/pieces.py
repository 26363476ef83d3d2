"""Searches for many long needles, such as ids and hashes, whose automaton would wait on memory at every byte.

It looks up eight bytes of the block at every few bytes, so close that one such piece lies within any needle.
"""

import numpy
from numpy.typing import NDArray

from hydration_core.formats.framing.lines import Piece, line_around
from hydration_core.scan.fast.needles import Search

_PIECE_BYTES = 8
# The table of hashes has 64 places or more for each piece, up to this size. A small one stays in the cache.
_MOST_HASH_BITS = 22
_HASH_FACTOR = 0x9E3779B97F4A7C15
# With a needle's piece at every so many bytes, the automaton is quicker. URLs that start alike do that.
_MIN_BYTES_PER_HIT = 2000


class PieceSearch:
    """For needles of at least eight bytes, with no newline."""

    def __init__(self, needles: list[bytes]) -> None:
        self._whole = Search(needles, b"", ())
        self._stride = min(_PIECE_BYTES, min(map(len, needles)) - _PIECE_BYTES + 1)
        pieces = b"".join(each[at : at + _PIECE_BYTES] for each in needles for at in range(self._stride))
        self._pieces = numpy.sort(numpy.frombuffer(pieces, numpy.uint64))
        self._hash_bits = min((64 * len(self._pieces)).bit_length(), _MOST_HASH_BITS)
        self._has_hash = numpy.zeros(2**self._hash_bits, bool)
        self._has_hash[self._hashes(self._pieces)] = True

    def lines_in(self, block: Piece) -> dict[int, bytes]:
        """By their offsets, in order."""
        offsets = self._offsets_of_pieces(block)
        if len(offsets) * _MIN_BYTES_PER_HIT > len(block):
            return self._whole.lines_in(block)
        lines, end = {}, 0
        for at in offsets.tolist():
            if at >= end:
                start, end = line_around(block, at)
                if self._whole.lines_in(block[start:end]):
                    lines[start] = bytes(block[start:end])
        return lines

    def _offsets_of_pieces(self, block: Piece) -> NDArray[numpy.intp]:
        count = max(0, (len(block) - _PIECE_BYTES) // self._stride + 1)
        pieces = numpy.ndarray((count,), numpy.uint64, block, strides=(self._stride,))
        likely = numpy.flatnonzero(self._has_hash.take(self._hashes(pieces)))
        nearest = self._pieces.take(self._pieces.searchsorted(pieces[likely]), mode="clip")
        offsets: NDArray[numpy.intp] = likely[nearest == pieces[likely]] * self._stride
        return offsets

    def _hashes(self, pieces: NDArray[numpy.uint64]) -> NDArray[numpy.int64]:
        hashes = pieces * numpy.uint64(_HASH_FACTOR)
        hashes >>= 64 - self._hash_bits
        return hashes.view(numpy.int64)
