"""Filters as JSON: how a request and --filters state them, and how a job gives them back."""

from typing import Any, get_args

from hydration_core.errors import InvalidError
from hydration_core.filters.spec import MAX_DEPTH, TOO_DEEP, Filter, FilterType, check

_TYPES = get_args(FilterType)
_HIDDEN = "***"


def read_filters(entries: Any) -> list[Filter]:
    """From decoded JSON, and checked. Raises InvalidError, naming the first part at fault."""
    filters = _filters(entries, "filters", 0)
    check(filters)
    return filters


def as_submitted(stored: dict[str, Any]) -> dict[str, Any]:
    """A stored filter, which may be a newer release's, less the keys that storing it filled in as empty."""
    shown = {key: value for key, value in stored.items() if value or key not in ("field", "operation")}
    return shown | {"filters": list(map(as_submitted, shown["filters"]))} if "filters" in shown else shown


def without_values(submitted: dict[str, Any]) -> dict[str, Any]:
    """For those who may not read logs. A key that a newer release added may quote them too, so it is left out."""
    shown = {key: submitted[key] for key in ("field", "operation", "type") if key in submitted}
    if "filters" in submitted:
        return shown | {"filters": list(map(without_values, submitted["filters"]))}
    return shown | ({"values": [_HIDDEN]} if "values" in submitted else {"value": _HIDDEN})


def _filters(entries: Any, place: str, depth: int) -> list[Filter]:
    if not isinstance(entries, list):
        raise InvalidError(f"{place}: not a valid list")
    if depth > MAX_DEPTH:
        raise InvalidError(f"{place}: {TOO_DEEP}")
    return [_filter(entry, f"{place}[{index}]", depth) for index, entry in enumerate(entries)]


def _filter(entry: Any, place: str, depth: int) -> Filter:
    if not isinstance(entry, dict):
        raise InvalidError(f"{place}: must be an object")
    # As everywhere in a request, null means absent. So does an empty type.
    stated = {
        key: value for key, value in entry.items() if value is not None and (key, value) != ("type", "")
    }
    for key in stated:
        if key not in Filter.__struct_fields__:
            raise InvalidError(f"{place}.{key[:100]}: unknown field")
    for key, value in stated.items():
        if key == "filters":
            stated[key] = _filters(value, f"{place}.filters", depth + 1)
        elif key == "values":
            _require_strings(value, f"{place}.values")
        elif not isinstance(value, str):
            raise InvalidError(f"{place}.{key}: not a valid string")
    if stated.get("type", "labels") not in _TYPES:
        raise InvalidError(f"{place}.type: must be one of {', '.join(_TYPES)}")
    return Filter(**stated)


def _require_strings(values: Any, place: str) -> None:
    if not isinstance(values, list):
        raise InvalidError(f"{place}: not a valid list")
    for index, value in enumerate(values):
        if not isinstance(value, str):
            raise InvalidError(f"{place}[{index}]: not a valid string")
