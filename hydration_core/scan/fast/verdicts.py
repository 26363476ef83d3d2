"""Conditions and the range, judged for a whole column of values at once."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from operator import not_
from typing import Annotated, Any, NamedTuple

import msgspec

from hydration_core.filters.matcher import Condition, Node
from hydration_core.formats import declared
from hydration_core.formats.times.unix import LAST_NS, YEAR_2001_NS, unix_ns
from hydration_core.record import EPOCH

_MAX_REMEMBERED = 20_000
_MAX_REMEMBERED_LENGTH = 256
# Not floats or booleans: 1, 1.0 and True are one key of a dict, and three different texts.
_REMEMBERED_TYPES = {str, int, type(None)}
_NUMBER_TYPES = {int, float, type(None)}
_Moments = list[Annotated[datetime, msgspec.Meta(tz=True)]]
_MICROSECOND = timedelta(microseconds=1)
# Times in a column are rounded, so a span is widened by this much.
_ROUNDING_NS = 2000


class Bounds(NamedTuple):
    start_ns: int
    end_ns: int

    def holds(self, time_ns: int) -> bool:
        return self.start_ns <= time_ns < self.end_ns

    def holds_all(self, first_ns: int, last_ns: int) -> bool | None:
        """True if the span is all in range, False if none of it is, and else None."""
        if self.start_ns <= first_ns and last_ns < self.end_ns:
            return True
        return False if last_ns < self.start_ns or self.end_ns <= first_ns else None


def span_of(values: list[Any]) -> tuple[int, int] | None:
    """Nanoseconds between which these all lie, if all are RFC 3339 with a zone, or Unix times in one unit."""
    if isinstance(values[0], str):
        try:
            moments = msgspec.convert(values, _Moments)
        except msgspec.ValidationError:
            return None
        first, last = ((each - EPOCH) // _MICROSECOND * 1000 for each in (min(moments), max(moments)))
    # Numbers within a factor of two are in one unit, if both can be read.
    elif set(map(type, values)) <= {int, float} and max(values) < 2 * min(values):
        first, last = unix_ns(min(values)) or 0, unix_ns(max(values)) or LAST_NS
    else:
        return None
    return (
        (first - _ROUNDING_NS, last + _ROUNDING_NS)
        if YEAR_2001_NS < first <= last < LAST_NS - 10**12
        else None
    )


class Judge(dict[Any, bool]):
    """A condition, with its verdict on each value that it has met: labels take few values."""

    def __init__(self, condition: Condition) -> None:
        self.condition = condition
        self.has_met_arrays = False
        self._remembering_pays = True

    def __missing__(self, value: Any) -> bool:
        verdict = self.condition.accepts(value)
        self._remembering_pays = len(self) < _MAX_REMEMBERED and len(str(value)) <= _MAX_REMEMBERED_LENGTH
        if self._remembering_pays:
            self[value] = verdict
        return verdict

    def accepts_each(self, values: list[Any]) -> Iterable[object]:
        types, operation = set(map(type, values)), self.condition.operation
        self.has_met_arrays |= list in types
        if types == {str} and not (operation.cost > 1 and self._remembering_pays):
            return operation.matches_each(values)
        if types <= _NUMBER_TYPES and (compared := operation.compares_each(values)) is not None:
            return compared
        if types == {int} and not self._remembering_pays:
            return operation.matches_each(list(map(str, values)))
        if list in types and any(list in map(type, each) for each in values if type(each) is list):
            raise RecursionError("only the plain path knows whether an array is nested past the limit")
        return map(self.__getitem__ if types <= _REMEMBERED_TYPES else self.condition.accepts, values)


def any_of(columns: Sequence[Iterable[object]], count: int) -> list[object]:
    """For each row, whether any of the columns is true."""
    found: list[object] = list(columns[0]) if columns else [False] * count
    for column in columns[1:]:
        found = [one or other for one, other in zip(found, column, strict=True)]
    return found


def has_columns(node: Node) -> bool:
    """Whether it can be judged from the message and from named fields that lines spell."""
    return not any(leaf.anywhere or leaf.field in declared.READING_FACETS for leaf in node.leaves())


def verdicts_of(
    node: Node, found: Callable[[Condition], tuple[list[object], list[int]]]
) -> tuple[list[object], list[int]]:
    """Whether each row passes, and the rows that are in doubt. `found` says that of a condition's positive form."""
    if isinstance(node, Condition):
        positive, doubts = found(node)
        return list(map(not_, positive)) if node.negated else positive, doubts
    columns, doubted = zip(*(verdicts_of(member, found) for member in node.members), strict=True)
    passing: list[object] = list(map(all if node.needs_all else any, zip(*columns, strict=True)))
    return passing, sorted(set().union(*doubted))
