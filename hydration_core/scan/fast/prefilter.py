"""Finds the few lines of a block that could match, by searching its bytes for what a match must hold.

A line that it passes over is at most one record, and cannot pass the filters.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache, partial
from typing import Any

import re2
import stringzilla

from hydration_core.filters.matcher import Node
from hydration_core.formats import declared
from hydration_core.formats.framing.lines import Lines, Piece, line_around
from hydration_core.scan.fast.literals import Clause, Need, either_of, needs_of
from hydration_core.scan.fast.needles import MAX_SIMD_NEEDLES, Search, quickest_tail
from hydration_core.scan.fast.verdicts import has_columns

_MAX_CLAUSES = 8
_SAMPLE_BYTES = 256 * 1024
# With more hits than this for each line, decoding columns of every line costs less than picking.
_MAX_HIT_RATE = 0.35
_BLOCKS_PER_CHOICE = 64
_MAX_NEEDLES_COUNTED_SINGLY = 200
_MAX_NEEDLES_SHORTENED = 8
# A search for more short needles than this costs more than to decode one field of every JSON line.
_MAX_NEEDLES_BEFORE_COLUMNS = 200
# Of shorter needles, so many pieces would have to be looked up that the automaton is quicker.
_MIN_BYTES_FOR_PIECES = 12

# Gives a piece's lines by their offsets, in order.
_Finder = Callable[[Piece], dict[int, bytes]]


def _compile(pattern: bytes) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(pattern, options)


_ANY_ENVELOPE = _compile(rb"\[[ \t\r]*[{\]]")
_ARRAY_OF_OBJECTS = _compile(rb"\[[ \t\r]*\{")


class Prefilter:
    def __init__(self, conditions: Sequence[Node], is_text: bool) -> None:
        self._conditions = conditions
        self._has_columns = all(map(has_columns, conditions))
        self._is_text = is_text
        self._lines_in: _Finder | None = None
        self._unless: list[Any] = []
        self._blocks = 0

    def pick(self, lines: Lines) -> dict[int, bytes] | None:
        """The lines that could match, in order, by their offsets. None where picking would not pay."""
        if self._needs and self._blocks % _BLOCKS_PER_CHOICE == 0:
            self._choose(lines.data[:_SAMPLE_BYTES])
        self._blocks += 1
        if not self._lines_in:
            return None
        return {
            start + at: line
            for start, piece in lines.pieces_by_offset()
            for at, line in self._with_exceptions(piece, self._lines_in(piece)).items()
        }

    def _with_exceptions(self, piece: Piece, picked: dict[int, bytes]) -> dict[int, bytes]:
        """Adds the lines that could match without holding a needle."""
        others: dict[int, bytes] = {}
        for pattern in self._unless:
            others |= _lines_matching(piece, pattern)
        # Among text, a JSON line is read in any case. Among JSON, an envelope holds any number of records.
        if not self._is_text and _ANY_ENVELOPE.search(piece):
            others |= _lines_matching(piece, _ARRAY_OF_OBJECTS)
            others |= _finder_of_keys(*declared.envelope_keys())(piece)
        return dict(sorted((picked | others).items())) if others else picked

    @cached_property
    def _needs(self) -> list[Need]:
        needs = [need for each in self._conditions for need in needs_of(each, self._is_text)]
        if self._has_columns and not self._is_text:
            needs = [each for each in needs if _short_needles(each) <= _MAX_NEEDLES_BEFORE_COLUMNS]
        return needs

    def _choose(self, sample: bytes) -> None:
        """The rarest clause picks. A second one narrows that, if only one of its needles is common."""
        count = cache(partial(stringzilla.count, sample))

        @cache
        def hits(clause: Clause) -> int:
            if len(clause.needles) > _MAX_NEEDLES_COUNTED_SINGLY:
                return len(_finder_of(clause)(sample[: sample.rfind(b"\n") + 1]))
            return sum(map(count, clause.needles))

        first, *others = _rarest_first(self._needs, hits)
        if self._has_columns and hits(first) > sample.count(b"\n") * _MAX_HIT_RATE + 2:
            self._lines_in = None
            return
        if len(first.needles) <= _MAX_NEEDLES_SHORTENED:
            first = first._replace(needles=tuple(quickest_tail(each, count) for each in first.needles))
        also, enough, used = b"", first.escapes(), [first]
        for second in others:
            if len(first.needles) + len(second.needles) - 1 > MAX_SIMD_NEEDLES:
                continue
            common, *rare = sorted(second.needles, key=count, reverse=True)
            more = sorted({*enough, *rare, *second.escapes()})
            can_hide = common.startswith(b"\n") or any(
                _overlap(one, other) for one in first.needles for other in rare
            )
            if not (any(map(count, rare)) or can_hide or len(first.needles) + len(more) > MAX_SIMD_NEEDLES):
                also, enough, used = common, more, [first, second]
                break
        # The search is quicker with fewer needles. Escapes that the sample does not show can share their start.
        enough = sorted({each if count(each[:3]) or each[:1] != b"\\" else each[:3] for each in enough})
        self._lines_in = _finder(first.needles, also, tuple(enough))
        self._unless = [_compile(clause.unless) for clause in used if clause.unless]


def _rarest_first(needs: Sequence[Need], hits: Callable[[Clause], int]) -> list[Clause]:
    """A clause for each need. That of an `Either` is made of the rarest clause of each branch."""
    clauses = [
        need
        if isinstance(need, Clause)
        else either_of([_rarest_first(each, hits)[0] for each in need.branches])
        for need in needs
    ]
    longest = sorted(clauses, key=lambda each: -min(map(len, each.needles)))[:_MAX_CLAUSES]
    return sorted(longest, key=hits)


def _short_needles(need: Need) -> int:
    """How many of its needles are too short to be searched for by their pieces, at the least."""
    if isinstance(need, Clause):
        return sum(len(each) < _MIN_BYTES_FOR_PIECES for each in need.needles)
    return sum(min(map(_short_needles, branch)) for branch in need.branches)


def _overlap(one: bytes, other: bytes) -> bool:
    """The search does not report a hit that overlaps the one before it."""
    return other in one or any(other.startswith(one[at:]) for at in range(len(one)))


@lru_cache(maxsize=1)
def _finder_of_keys(*keys: str) -> _Finder:
    return _finder_of(Clause(tuple(b'"%b"' % key.encode() for key in keys), "".join(keys)))


def _finder_of(clause: Clause) -> _Finder:
    return _finder(clause.needles, b"", tuple(clause.escapes()))


# One for a long list takes a while to build, and each of a job's parts asks for it.
@lru_cache(maxsize=4)
def _finder(needles: tuple[bytes, ...], also: bytes, enough: tuple[bytes, ...]) -> _Finder:
    long = [each for each in needles if len(each) >= _MIN_BYTES_FOR_PIECES]
    short = [each for each in needles if len(each) < _MIN_BYTES_FOR_PIECES]
    if len(long) <= MAX_SIMD_NEEDLES or len(short) + len(enough) > MAX_SIMD_NEEDLES or also:
        return Search(needles, also, enough).lines_in
    from hydration_core.scan.fast.pieces import PieceSearch

    return PieceSearch(long, Search(short, b"", enough)).lines_in


def _lines_matching(piece: Piece, pattern: Any) -> dict[int, bytes]:
    lines, end = {}, 0
    while match := pattern.search(piece, end):
        start, end = line_around(piece, match.start())
        lines[start] = bytes(piece[start:end])
    return lines
