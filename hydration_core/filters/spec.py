"""A filter as users state it."""

import re
from collections.abc import Sequence
from typing import Literal

import msgspec

from hydration_core.errors import InvalidError
from hydration_core.filters.operations import operation_names
from hydration_core.filters.pattern_cost import Cost, cost_of

MAX_FILTERS = 100
MAX_VALUE_BYTES = 64 * 1024
# For all of a request's patterns together. Only a submit is held to them, so a stored job always opens.
MAX_PATTERNS_SIZE = 500_000
MAX_PATTERNS_PLACES = 100


class Filter(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=False):
    field: str = ""
    operation: str
    value: str
    type: Literal["labels", "message"] = "labels"


def check(filters: Sequence[Filter]) -> None:
    """Raises InvalidError, naming the first part at fault."""
    if len(filters) > MAX_FILTERS:
        raise InvalidError(f"filters: at most {MAX_FILTERS} are allowed, not {len(filters)}")
    costs: list[Cost] = []
    for index, each in enumerate(filters):
        if problem := _problem(each) or _cost_problem(each, costs) or _value_problem(each):
            raise InvalidError(f"filters[{index}].{problem}")


def _problem(spec: Filter) -> str | None:
    if spec.operation not in operation_names():
        return f"operation: must be one of {', '.join(operation_names())}"
    if spec.type == "labels" and not spec.field:
        return "field: a labels filter needs a field"
    if spec.type == "message" and spec.field:
        return "field: a message filter tests the whole message, and takes no field"
    for name, text in (("field", spec.field), ("value", spec.value)):
        if re.search("[\ud800-\udfff]", text):
            return f"{name}: not valid Unicode (it holds a lone surrogate)"
        if len(text.encode()) > MAX_VALUE_BYTES:
            return f"{name}: longer than 64 KiB"
    return None


def _cost_problem(spec: Filter, costs: list[Cost]) -> str | None:
    """Adds the filter's costs to those of the filters before it."""
    costs += map(cost_of, operation_names()[spec.operation].patterns_in(spec.value))
    subject = "this pattern and those before it are" if len(costs) > 1 else "the pattern is"
    if sum(cost.size for cost in costs) > MAX_PATTERNS_SIZE:
        return rf"value: {subject} too large: use less text, lower counts in {{}}, or fewer classes like \pL"
    if sum(cost.places for cost in costs) > MAX_PATTERNS_PLACES:
        return f"value: {subject} too slow to match: lower the counts in {{}} that follow a * or +, or write * there"
    return None


def _value_problem(spec: Filter) -> str | None:
    try:
        operation_names()[spec.operation](spec.value)
    except ValueError as error:
        return f"value: {error}"
    return None
