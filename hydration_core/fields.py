"""Dotted names for the values in a record's labels and facets."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from hydration_core.record import Record


def readings(node: Any, path: str) -> Iterator[Any]:
    """Each value that a dotted path can mean, since a key may itself hold dots."""
    if isinstance(node, dict):
        if path in node:
            yield node[path]
        for key, child in node.items():
            if isinstance(child, dict | list) and path.startswith(key + "."):
                yield from readings(child, path[len(key) + 1 :])
    elif isinstance(node, list):
        for element in node:
            yield from readings(element, path)


def first_text(record: Record, path: str) -> str | None:
    """The first value that a filter on this field would test, as text. Labels come before facets."""
    for fields in (record.labels, record.facets):
        if type(value := fields.get(path)) is str:
            return value
        if (value is not None or "." in path) and (
            text := _first_text_of(readings(fields, path))
        ) is not None:
            return text
    return None


def _first_text_of(values: Iterable[Any]) -> str | None:
    for value in values:
        if isinstance(value, str):
            return value
        if isinstance(value, list):
            if (text := _first_text_of(value)) is not None:
                return text
        elif value is not None and not isinstance(value, dict):
            return whole_float_text(value) or msgspec.json.encode(value).decode()
    return None


def whole_float_text(value: object) -> str | None:
    """The shortest form of a float with no fraction: 503 for 503.0. From 1e21 on, that has an exponent."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() and abs(value) < 1e21 else None


def field_names(record: Record) -> Iterator[str]:
    """The dotted names under which a filter would find a value in this record, each once."""
    return iter(dict.fromkeys(name[1:] for name in _names([record.labels, record.facets], "")))


def _names(node: Any, path: str) -> Iterator[str]:
    if isinstance(node, dict):
        for key, child in node.items():
            yield from _names(child, f"{path}.{key}")
    elif isinstance(node, list):
        for element in node:
            yield from _names(element, path)
    elif node is not None:
        yield path
