"""Finds the few lines of a block that could match, by searching its bytes for what a match must hold.

A line that it passes over is at most one record, and cannot pass the filters.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import re2
import stringzilla
from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from hydration_core.filters.matcher import Condition, Node
from hydration_core.formats import declared
from hydration_core.formats.framing.lines import Lines
from hydration_core.scan.fast.literals import Clause, clauses_of
from hydration_core.scan.fast.verdicts import has_columns

# With few distinct first or rare bytes, the library would stop at each such byte, and not use SIMD.
# Its search is quickest when the shortest needle has three bytes.
_DECOYS = [bytes([byte]) * 3 for byte in range(0xF8, 0xFC)]
_MAX_CLAUSES = 8
_SAMPLE_BYTES = 256 * 1024
# With more hits than this for each line, decoding every line costs less than picking.
_MAX_HIT_RATE = 0.35
_BLOCKS_PER_CHOICE = 64
# Past so many needles, the library's search is not SIMD.
_MAX_NEEDLES = 60


def _compile(pattern: bytes) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(pattern, options)


_ANY_ENVELOPE = _compile(rb"\[[ \t\r]*[{\]]")
_ARRAY_OF_OBJECTS = _compile(rb"\[[ \t\r]*\{")


class _Search:
    """Picks the lines that hold one of the needles and also the text `also`, or one of `enough`."""

    def __init__(self, needles: Sequence[bytes], also: bytes, enough: Sequence[bytes]) -> None:
        self._needles, self._also = len(needles), also
        # The SIMD search does nearly all the work, so the automaton behind it need only be quick to build.
        every_one = [*needles, *enough, *_DECOYS]
        self._searcher = BytesAhoCorasick(every_one, MatchKind.LeftmostFirst, Implementation.ContiguousNFA)
        self._misses_first_line = any(each.startswith(b"\n") for each in every_one)

    def lines_in(self, block: bytes) -> dict[int, bytes]:
        """By their offsets, in order."""
        needles, also, find = self._needles, self._also, stringzilla.Str(block).find
        lines = {0: block[: find(b"\n") + 1]} if self._misses_first_line else {}
        end = picked_end = 0
        for needle, _, at in self._searcher.find_matches_as_indexes(block):
            if at > end or (needle >= needles and at > picked_end):
                start, end = block.rfind(b"\n", 0, at) + 1, find(b"\n", at) + 1
                if needle >= needles or not also or find(also, start, end) >= 0:
                    lines[start], picked_end = block[start:end], end
        return lines


class Prefilter:
    def __init__(self, conditions: Sequence[Node], is_text: bool) -> None:
        usable = [each for each in conditions if isinstance(each, Condition) and has_columns(each)]
        clauses = [clause for each in usable if not each.negated for clause in clauses_of(each, is_text)]
        self._clauses = sorted(clauses, key=lambda each: -min(map(len, each.needles)))[:_MAX_CLAUSES]
        self._is_text = is_text
        self._search: _Search | None = None
        self._unless: list[Any] = []
        self._blocks = 0

    def pick(self, lines: Lines) -> dict[int, bytes] | None:
        """The lines that could match, in order, by their offsets. None where picking would not pay."""
        block = lines.data
        if self._clauses and self._blocks % _BLOCKS_PER_CHOICE == 0:
            self._choose(block[:_SAMPLE_BYTES])
        self._blocks += 1
        if not self._search:
            return None
        picked = self._search.lines_in(block)
        others: dict[int, bytes] = {}
        for pattern in self._unless:
            others |= _lines_matching(block, pattern)
        # Among text, a JSON line is read in any case. Among JSON, an envelope holds any number of records.
        if not self._is_text and _ANY_ENVELOPE.search(block):
            others |= _lines_matching(block, _ARRAY_OF_OBJECTS)
            others |= _search_for_keys(*declared.envelope_keys()).lines_in(block)
        return dict(sorted((picked | others).items())) if others else picked

    def _choose(self, sample: bytes) -> None:
        """The rarest clause picks. A second one narrows that, if only one of its needles is common."""
        hits = {
            needle: stringzilla.count(sample, needle) for each in self._clauses for needle in each.needles
        }
        first, *others = sorted(self._clauses, key=lambda each: sum(map(hits.__getitem__, each.needles)))
        if sum(map(hits.__getitem__, first.needles)) > sample.count(b"\n") * _MAX_HIT_RATE + 2:
            self._search = None
            return
        also, enough, used = b"", first.escapes(), [first]
        for second in others:
            common, *rare = sorted(second.needles, key=hits.__getitem__, reverse=True)
            more = sorted({*enough, *rare, *second.escapes()})
            can_hide = common.startswith(b"\n") or any(
                _overlap(one, other) for one in first.needles for other in rare
            )
            if not (
                any(map(hits.__getitem__, rare)) or can_hide or len(first.needles) + len(more) > _MAX_NEEDLES
            ):
                also, enough, used = common, more, [first, second]
                break
        self._search = _Search(first.needles, also, enough)
        self._unless = [_compile(clause.unless) for clause in used if clause.unless]


def _overlap(one: bytes, other: bytes) -> bool:
    """The search does not report a hit that overlaps the one before it."""
    return other in one or any(other.startswith(one[at:]) for at in range(len(one)))


@lru_cache(maxsize=1)
def _search_for_keys(*keys: str) -> _Search:
    clause = Clause(tuple(b'"%b"' % key.encode() for key in keys), "".join(keys))
    return _Search(clause.needles, b"", clause.escapes())


def _lines_matching(block: bytes, pattern: Any) -> dict[int, bytes]:
    lines, end = {}, 0
    while match := pattern.search(block, end):
        start, end = block.rfind(b"\n", 0, match.start()) + 1, block.find(b"\n", match.start()) + 1
        lines[start] = block[start:end]
    return lines
