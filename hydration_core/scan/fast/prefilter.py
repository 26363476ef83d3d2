"""Finds the few lines of a block that could match, by searching its bytes for what a match must hold.

A line that it passes over is at most one record, and cannot pass the filters.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from os.path import commonprefix

import stringzilla

from hydration_core.filters.matcher import Condition, Node
from hydration_core.formats import declared
from hydration_core.formats.framing.lines import Lines, Piece
from hydration_core.scan.fast.byte_patterns import compiled, lines_matching, one_of
from hydration_core.scan.fast.literals import Clause, Need, either_of, needs_of
from hydration_core.scan.fast.named_values import NamedValues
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
# For needles that start alike, such as the addresses of one network. RE2 takes long to compile many more.
_MIN_COMMON_BYTES = 3
_MAX_BYTES_FOR_PATTERN = 20_000

# Gives a piece's lines by their offsets, in order.
_Finder = Callable[[Piece], dict[int, bytes]]

_ANY_ENVELOPE = rb"\[[ \t\r]*[{\]]"
_ARRAY_OF_OBJECTS = rb"\[[ \t\r]*\{"


@dataclass(frozen=True)
class _Picker:
    """Gives a piece's lines that could match, with a needle or without."""

    with_needles: _Finder
    unless: tuple[bytes, ...]
    is_text: bool

    def __call__(self, piece: Piece) -> dict[int, bytes]:
        picked, others = self.with_needles(piece), dict[int, bytes]()
        for pattern in self.unless:
            others |= lines_matching(piece, pattern)
        # Among text, a JSON line is read in any case. Among JSON, an envelope holds any number of records.
        if not self.is_text and stringzilla.contains(piece, b"[") and compiled(_ANY_ENVELOPE).search(piece):
            others |= lines_matching(piece, _ARRAY_OF_OBJECTS)
            others |= _finder_of_keys(*declared.envelope_keys())(piece)
        return dict(sorted((picked | others).items())) if others else picked


class Prefilter:
    def __init__(self, conditions: Sequence[Node], is_text: bool, named: Sequence[Condition] = ()) -> None:
        """`named` are those of the conditions for which a line can be picked by the field's name."""
        self._conditions = conditions
        self._named = list(map(NamedValues, named))
        self._has_columns = all(map(has_columns, conditions))
        self._is_text = is_text
        self._picker: _Picker | None = None
        self._blocks = 0

    def pick(self, lines: Lines) -> dict[int, bytes] | None:
        """The lines that could match, in order, by their offsets. None where picking would not pay."""
        if (self._needs or self._named) and self._blocks % _BLOCKS_PER_CHOICE == 0:
            sample = lines.head(_SAMPLE_BYTES)
            self._picker = self._by_literals(sample) or self._by_name(sample[: sample.rfind(b"\n") + 1])
        self._blocks += 1
        if not self._picker:
            return None
        return {
            start + at: line for start, found in lines.searched(self._picker) for at, line in found.items()
        }

    @cached_property
    def _needs(self) -> list[Need]:
        needs = _needs_of_all(tuple(self._conditions), self._is_text)
        if self._has_columns and not self._is_text:
            needs = [each for each in needs if _short_needles(each) <= _MAX_NEEDLES_BEFORE_COLUMNS]
        return needs

    def _by_name(self, sample: bytes) -> _Picker | None:
        for named in self._named:
            if named.pays(sample) and _are_few(len(named.lines_in(sample)), sample):
                return _Picker(named.lines_in, (), self._is_text)
        return None

    def _by_literals(self, sample: bytes) -> _Picker | None:
        """The rarest clause picks. A second one narrows that, if only one of its needles is common."""
        if not self._needs:
            return None
        count = cache(partial(stringzilla.count, sample))

        @cache
        def hits(clause: Clause) -> int:
            if len(clause.needles) > _MAX_NEEDLES_COUNTED_SINGLY:
                return len(_finder_of(clause)(sample[: sample.rfind(b"\n") + 1]))
            return sum(map(count, clause.needles))

        first, *others = _rarest_first(self._needs, hits)
        if self._has_columns and not _are_few(hits(first), sample):
            return None
        if len(first.needles) <= _MAX_NEEDLES_SHORTENED:
            first = first._replace(needles=tuple(quickest_tail(each, count) for each in first.needles))
        also, enough, used = b"", first.escapes(), [first]
        for second in others:
            if len(first.needles) + len(second.needles) - 1 > MAX_SIMD_NEEDLES:
                continue
            common, *rare = sorted(second.needles, key=count, reverse=True)
            more = sorted({*enough, *rare, *second.escapes()})
            can_hide = common.startswith(b"\n") or any(
                _overlap(one, other) for one in first.needles for other in [*rare, *second.colour_codes()]
            )
            if not (any(map(count, rare)) or can_hide or len(first.needles) + len(more) > MAX_SIMD_NEEDLES):
                also, enough, used = common, more, [first, second]
                break
        # The search is quicker with fewer needles. Escapes that the sample does not show can share their start.
        enough = sorted({each if count(each[:3]) or each[:1] != b"\\" else each[:3] for each in enough})
        unless = tuple(clause.unless for clause in used if clause.unless)
        return _Picker(_finder(first.needles, also, tuple(enough)), unless, self._is_text)


def _are_few(hits: int, sample: bytes) -> bool:
    return hits <= sample.count(b"\n") * _MAX_HIT_RATE + 2


@lru_cache(maxsize=4)
def _needs_of_all(conditions: tuple[Node, ...], is_text: bool) -> list[Need]:
    return [need for each in conditions for need in needs_of(each, is_text)]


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
    if len(needles) <= MAX_SIMD_NEEDLES or also:
        return Search(needles, also, enough).lines_in
    start = commonprefix(needles) or b""  # noqa: RUF071 (these are no paths)
    if (
        len(start) >= _MIN_COMMON_BYTES
        and b"\n" not in start
        and sum(map(len, needles)) <= _MAX_BYTES_FOR_PATTERN
    ):
        return _either(
            partial(lines_matching, pattern=one_of(start, needles)), Search([], b"", enough).lines_in
        )
    long = [each for each in needles if len(each) >= _MIN_BYTES_FOR_PIECES]
    short = [each for each in needles if len(each) < _MIN_BYTES_FOR_PIECES]
    if len(long) <= MAX_SIMD_NEEDLES or len(short) + len(enough) > MAX_SIMD_NEEDLES:
        return Search(needles, also, enough).lines_in
    from hydration_core.scan.fast.pieces import PieceSearch

    return _either(PieceSearch(long).lines_in, Search(short, b"", enough).lines_in)


def _either(one: _Finder, other: _Finder) -> _Finder:
    return lambda piece: dict(sorted((one(piece) | other(piece)).items()))
