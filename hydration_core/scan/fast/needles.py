"""Finds the lines of a block that hold one of some byte strings."""

from collections.abc import Callable, Sequence

import stringzilla
from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from hydration_core.formats.framing.lines import Piece

# Past so many needles, the library's search is not SIMD.
MAX_SIMD_NEEDLES = 60
# With few distinct first or rare bytes, the library would stop at each such byte, and not use SIMD.
# Its search is quickest when the shortest needle has three bytes.
_DECOYS = [bytes([byte]) * 3 for byte in range(0xF8, 0xFC)]
# A full table of transitions is the quickest automaton, and takes up to a kilobyte for each byte of the needles.
_MAX_BYTES_FOR_TABLE = 150_000
_MIN_TAIL_BYTES = 4
_MAX_BYTES_DROPPED = 12
# A line that is picked in vain costs about as much as this many needless stops of the search.
_STOPS_PER_LINE = 300


def quickest_tail(needle: bytes, count: Callable[[bytes], int]) -> bytes:
    """The needle, or an end of it that is as rare and starts less commonly. `count` looks in a sample.

    The SIMD search stops wherever a needle's first three bytes stand, as `10.` does in every line of some logs.
    """
    starts = range(min(len(needle) - _MIN_TAIL_BYTES, _MAX_BYTES_DROPPED) + 1)
    tails = [needle[start:] for start in starts]
    return min(tails, key=lambda tail: count(tail[:3]) + _STOPS_PER_LINE * count(tail), default=needle)


def searcher_of(
    needles: Sequence[bytes], kind: Implementation = Implementation.ContiguousNFA
) -> BytesAhoCorasick:
    """It also reports a few byte strings that no UTF-8 text holds."""
    return BytesAhoCorasick([*needles, *_DECOYS], MatchKind.LeftmostFirst, kind)


class Search:
    """Picks the lines that hold one of the needles and also the text `also`, or one of `enough`."""

    def __init__(self, needles: Sequence[bytes], also: bytes, enough: Sequence[bytes]) -> None:
        self._needles, self._also = len(needles), also
        every_one = [*needles, *enough]
        # Where the SIMD search does nearly all the work, the automaton behind it need only be quick to build.
        table_pays = len(needles) > MAX_SIMD_NEEDLES and sum(map(len, needles)) <= _MAX_BYTES_FOR_TABLE
        kind = Implementation.DFA if table_pays else Implementation.ContiguousNFA
        self._searcher = searcher_of(every_one, kind)
        self._misses_first_line = any(each.startswith(b"\n") for each in every_one)

    def lines_in(self, block: Piece) -> dict[int, bytes]:
        """By their offsets, in order."""
        needles, also, text = self._needles, self._also, stringzilla.Str(block)
        find, rfind = text.find, text.rfind
        lines = {}
        if self._misses_first_line:
            first = bytes(block[: find(b"\n") + 1])
            lines = {0: first} if self._searcher.find_matches_as_indexes(b"\n" + first) else {}
        end = picked_end = 0
        for needle, _, at in self._searcher.find_matches_as_indexes(block):
            if at > end or (needle >= needles and at > picked_end):
                start, end = rfind(b"\n", 0, at) + 1, find(b"\n", at) + 1
                if needle >= needles or not also or find(also, start, end) >= 0:
                    lines[start], picked_end = bytes(block[start:end]), end
        return lines
