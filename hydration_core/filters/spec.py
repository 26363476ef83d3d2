"""A filter as users state it."""

import re
from collections.abc import Sequence
from typing import Literal

import msgspec

from hydration_core.errors import InvalidError
from hydration_core.filters.operations import operation_names

MAX_FILTERS = 100
MAX_VALUE_BYTES = 64 * 1024


class Filter(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=False):
    field: str = ""
    operation: str
    value: str
    type: Literal["labels", "message"] = "labels"


def check(filters: Sequence[Filter]) -> None:
    """Raises InvalidError, naming the first part at fault."""
    if len(filters) > MAX_FILTERS:
        raise InvalidError(f"filters: at most {MAX_FILTERS} are allowed, not {len(filters)}")
    for index, each in enumerate(filters):
        if problem := _problem(each):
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
    try:
        operation_names()[spec.operation](spec.value)
    except ValueError as error:
        return f"value: {error}"
    return None
