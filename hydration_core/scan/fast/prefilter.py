"""Finds the few lines of a block that could match, by searching its bytes for what a match must hold.

A line that it passes over is at most one record, and cannot pass the filters.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import re2
import stringzilla
from ahocorasick_rs import BytesAhoCorasick, MatchKind

from hydration_core.filters.matcher import Condition
from hydration_core.formats import declared
from hydration_core.formats.framing.lines import Lines
from hydration_core.scan.fast.literals import Clause, clauses_of

# With few distinct first or rare bytes, the library would stop at each such byte, and not use SIMD.
_DECOYS = [bytes([byte]) * 4 for byte in range(0xF8, 0xFC)]
_MAX_CLAUSES = 8
_SAMPLE_BYTES = 256 * 1024
# With more hits than this for each line, decoding every line costs less than picking.
_MAX_HIT_RATE = 0.35
_BLOCKS_PER_CHOICE = 128


class _Search:
    def __init__(self, clause: Clause, is_text: bool) -> None:
        # Among text, a JSON line is read in any case. Among JSON, an envelope may hold any number of records.
        envelope_keys = [] if is_text else declared.envelope_keys()
        needles = [*clause.needles, *(b'"%b"' % key.encode() for key in envelope_keys)]
        needles += clause.escapes("".join(envelope_keys))
        self._find = BytesAhoCorasick(
            [*needles, *_DECOYS], matchkind=MatchKind.LeftmostFirst
        ).find_matches_as_indexes
        patterns = [clause.unless, b"" if is_text else declared.ARRAY_OF_OBJECTS]
        self._patterns: list[Any] = [re2.compile(each, _as_bytes()) for each in patterns if each]

    def lines_in(self, block: bytes) -> dict[int, bytes]:
        """By their offsets, in order."""
        lines, end = {}, 0
        for _, _, hit_end in self._find(block):
            if hit_end > end:
                start, end = block.rfind(b"\n", 0, hit_end) + 1, block.find(b"\n", hit_end) + 1
                lines[start] = block[start:end]
        count = len(lines)
        for pattern in self._patterns:
            end = 0
            while match := pattern.search(block, end):
                start, end = block.rfind(b"\n", 0, match.start()) + 1, block.find(b"\n", match.start()) + 1
                lines[start] = block[start:end]
        return lines if len(lines) == count else dict(sorted(lines.items()))


class Prefilter:
    def __init__(self, conditions: Sequence[Condition], is_text: bool) -> None:
        clauses = [clause for each in conditions if not each.negated for clause in clauses_of(each, is_text)]
        self._clauses = sorted(clauses, key=lambda each: -min(map(len, each.needles)))[:_MAX_CLAUSES]
        self._is_text = is_text
        self._searches: list[_Search] = []
        self._blocks = 0

    def pick(self, lines: Lines) -> dict[int, bytes] | None:
        """The lines that could match, in order, by their offsets. None where picking would not pay."""
        if self._clauses and self._blocks % _BLOCKS_PER_CHOICE == 0:
            self._choose(lines)
        self._blocks += 1
        if not self._searches:
            return None
        picked = self._searches[0].lines_in(lines.data)
        for search in self._searches[1:]:
            # Each line keeps a newline before it, since a needle may start with one.
            offsets = dict(zip(accumulate(map(len, picked.values()), initial=1), picked, strict=False))
            picked = {
                offsets[at]: line for at, line in search.lines_in(b"".join([b"\n", *picked.values()])).items()
            }
        return picked

    def _choose(self, lines: Lines) -> None:
        """The rarest clause picks, and the next one narrows what it picked."""
        sample = lines.data[:_SAMPLE_BYTES]
        hits = {each: sum(stringzilla.count(sample, one) for one in each.needles) for each in self._clauses}
        rare = [
            each
            for each in sorted(hits, key=hits.__getitem__)
            if hits[each] <= sample.count(b"\n") * _MAX_HIT_RATE + 2
        ]
        self._searches = [_Search(clause, self._is_text) for clause in rare[:2]]


def _as_bytes() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return options
