"""Dotted names for the values in a record's labels and facets."""

from collections.abc import Iterator
from typing import Any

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
