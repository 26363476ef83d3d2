"""Finds the few lines of a block that could match, by searching its bytes for what a match must hold.

A line that it passes over is at most one record, and cannot pass the filters.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import re2
import stringzilla
from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from hydration_core.filters.matcher import Condition
from hydration_core.formats import declared
from hydration_core.formats.framing.lines import Lines
from hydration_core.scan.fast.literals import Clause, clauses_of

# With few distinct first or rare bytes, the library would stop at each such byte, and not use SIMD.
# Its search is quickest when the shortest needle has three bytes.
_DECOYS = [bytes([byte]) * 3 for byte in range(0xF8, 0xFC)]
_MAX_CLAUSES = 8
_SAMPLE_BYTES = 256 * 1024
# With more hits than this for each line, decoding every line costs less than picking.
_MAX_HIT_RATE = 0.35
_BLOCKS_PER_CHOICE = 128

_Find = Callable[[bytes], list[tuple[int, int, int]]]


class _Search:
    def __init__(self, clause: Clause, is_text: bool) -> None:
        self._find = _finder([*clause.needles, *clause.escapes()])
        self._unless = _compile(clause.unless) if clause.unless else None
        # Among text, a JSON line is read in any case. Among JSON, an envelope holds any number of records.
        self._looks_for_envelopes = not is_text
        self._starts_with_newline = any(needle.startswith(b"\n") for needle in clause.needles)

    def lines_in(self, block: bytes) -> dict[int, bytes]:
        """By their offsets, in order."""
        lines = _lines_hit(block, self._find)
        others = {0: block[: block.find(b"\n") + 1]} if self._starts_with_newline and block else {}
        if self._unless:
            others |= _lines_matching(block, self._unless)
        if self._looks_for_envelopes and _ANY_ENVELOPE.search(block):
            others |= _lines_matching(block, _ARRAY_OF_OBJECTS) | _lines_hit(
                block, _envelope_finder(*declared.envelope_keys())
            )
        return dict(sorted((lines | others).items())) if others else lines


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
            offsets = dict(zip(accumulate(map(len, picked.values()), initial=0), picked, strict=False))
            picked = {offsets[at]: line for at, line in search.lines_in(b"".join(picked.values())).items()}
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


def _finder(needles: list[bytes]) -> _Find:
    # The library's SIMD search does nearly all the work, so the automaton behind it need only be quick to build.
    searcher = BytesAhoCorasick([*needles, *_DECOYS], MatchKind.LeftmostFirst, Implementation.ContiguousNFA)
    return searcher.find_matches_as_indexes


@lru_cache(maxsize=1)
def _envelope_finder(*keys: str) -> _Find:
    clause = Clause(tuple(b'"%b"' % key.encode() for key in keys), "".join(keys))
    return _finder([*clause.needles, *clause.escapes()])


def _lines_hit(block: bytes, find: _Find) -> dict[int, bytes]:
    lines, end = {}, 0
    for _, _, hit_end in find(block):
        if hit_end > end:
            start, end = block.rfind(b"\n", 0, hit_end) + 1, block.find(b"\n", hit_end) + 1
            lines[start] = block[start:end]
    return lines


def _lines_matching(block: bytes, pattern: Any) -> dict[int, bytes]:
    lines, end = {}, 0
    while match := pattern.search(block, end):
        start, end = block.rfind(b"\n", 0, match.start()) + 1, block.find(b"\n", match.start()) + 1
        lines[start] = block[start:end]
    return lines


def _compile(pattern: bytes) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(pattern, options)


_ANY_ENVELOPE = _compile(rb"\[[ \t\r]*[{\]]")
_ARRAY_OF_OBJECTS = _compile(rb"\[[ \t\r]*\{")
