"""Filters as users state them, and their limits."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec
from msgspec import UNSET, UnsetType

from hydration_core.errors import InvalidError
from hydration_core.filters.operations import operation_names
from hydration_core.filters.pattern_cost import Cost, as_whole_match, cost_of

# Groups are not counted, and the filters in them are.
MAX_FILTERS = 100
MAX_DEPTH = 4
MAX_VALUES = 10_000
MAX_VALUE_BYTES = 64 * 1024
# For all of a request's patterns together. Only a submit is held to them, so a stored job always opens.
MAX_PATTERNS_SIZE = 500_000
MAX_PATTERNS_PLACES = 100

FilterType = Literal["labels", "message", "anywhere", "or", "and"]
TOO_DEEP = f"groups are nested more than {MAX_DEPTH} deep"
_SURROGATE = re.compile("[\ud800-\udfff]")


class Filter(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=False):
    """A condition, or a group: an `or` or an `and` of `filters`. What is unset is not stored."""

    field: str = ""
    operation: str = ""
    value: str | UnsetType = UNSET
    values: list[str] | UnsetType = UNSET
    type: FilterType = "labels"
    filters: "list[Filter] | UnsetType" = UNSET

    @property
    def is_group(self) -> bool:
        return self.type in ("or", "and")

    @property
    def members(self) -> "list[Filter]":
        return self.filters or []

    @property
    def operands(self) -> list[str]:
        """Its `value`, or its `values`."""
        return (self.values or []) if self.value is UNSET else [self.value]


class Problem(NamedTuple):
    # The filter's key that is at fault.
    key: str
    reason: str
    # Which of the `values`.
    item: int | None = None


def conditions_in(filters: Sequence[Filter]) -> Iterator[Filter]:
    for each in filters:
        yield from conditions_in(each.members) if each.is_group else [each]


def pattern_costs(filters: Sequence[Filter]) -> list[Cost]:
    """For filters that passed `check`."""
    return [
        cost_of(pattern)
        for each in conditions_in(filters)
        for value in each.operands
        for pattern in operation_names()[each.operation].patterns_in(value)
    ]


def check(filters: Sequence[Filter]) -> None:
    """Raises InvalidError, naming the first part at fault."""
    if (count := sum(1 for _ in conditions_in(filters))) > MAX_FILTERS:
        raise InvalidError(f"filters: at most {MAX_FILTERS} are allowed, not {count}")
    _check_each(filters, "filters", 0, [])


def _check_each(filters: Sequence[Filter], place: str, depth: int, costs: list[Cost]) -> None:
    for index, each in enumerate(filters):
        if problem := _group_problem(each, depth) if each.is_group else condition_problem(each, costs):
            key = problem.key if problem.item is None else f"{problem.key}[{problem.item}]"
            raise InvalidError(f"{place}[{index}].{key}: {problem.reason}")
        _check_each(each.members, f"{place}[{index}].filters", depth + 1, costs)


def _group_problem(spec: Filter, depth: int) -> Problem | None:
    for key in ("field", "operation", "value", "values"):
        if getattr(spec, key):
            return Problem(key, f"an {spec.type} takes only filters")
    if not spec.members:
        return Problem("filters", f"an {spec.type} needs at least one filter")
    return Problem("filters", TOO_DEEP) if depth == MAX_DEPTH else None


def condition_problem(spec: Filter, costs: list[Cost]) -> Problem | None:
    """`costs` are those of the request's patterns so far. This filter's are added."""
    if problem := _form_problem(spec) or _operands_problem(spec):
        return problem
    kind = operation_names()[spec.operation]
    for index, value in enumerate(spec.operands):
        reason = (
            _text_problem(value) or _cost_problem(kind.patterns_in(value), costs) or kind.problem_with(value)
        )
        if reason:
            return Problem("value", reason) if spec.values is UNSET else Problem("values", reason, index)
    return None


def _form_problem(spec: Filter) -> Problem | None:
    if spec.filters is not UNSET:
        return Problem("type", "must be or, or and, for a filter that holds filters")
    if spec.operation not in operation_names():
        return Problem("operation", f"must be one of {', '.join(operation_names())}")
    if spec.type == "labels" and not spec.field:
        return Problem("field", "a labels filter needs a field")
    if spec.type == "message" and spec.field:
        return Problem("field", "a message filter tests the whole message, and takes no field")
    if spec.type == "anywhere" and spec.field:
        return Problem("field", "an anywhere filter tests the message and every field, and takes no field")
    reason = _text_problem(spec.field)
    return Problem("field", reason) if reason else None


def _operands_problem(spec: Filter) -> Problem | None:
    takes = operation_names()[spec.operation].takes
    given = [key for key in ("value", "values") if getattr(spec, key) is not UNSET]
    if not given:
        return Problem(takes[0], "is required")
    if wrong := [key for key in given if key not in takes]:
        return Problem(wrong[0], f"{spec.operation} takes {takes[0]}, and not {wrong[0]}")
    if len(given) > 1:
        return Problem("values", "give value or values, and not both")
    if not 0 < len(spec.operands) <= MAX_VALUES:
        return Problem("values", f"a list needs from 1 to {MAX_VALUES:,} values, not {len(spec.operands):,}")
    return None


def _text_problem(text: str) -> str | None:
    if _SURROGATE.search(text):
        return "not valid Unicode (it holds a lone surrogate)"
    return "longer than 64 KiB" if len(text.encode()) > MAX_VALUE_BYTES else None


def search_problem(pattern: str) -> str | None:
    """Holds a pattern that is searched for in a line to the same limits."""
    return _cost_problem([as_whole_match(pattern)], [])


def _cost_problem(patterns: list[str], costs: list[Cost]) -> str | None:
    if not patterns:
        return None
    costs += map(cost_of, patterns)
    subject = "this pattern and those before it are" if len(costs) > 1 else "the pattern is"
    if sum(cost.size for cost in costs) > MAX_PATTERNS_SIZE:
        return rf"{subject} too large: use less text, lower counts in {{}}, or fewer classes like \pL"
    if sum(cost.places for cost in costs) > MAX_PATTERNS_PLACES:
        return f"{subject} too slow to match: lower the counts in {{}} that follow a * or +, or write * there"
    return None
