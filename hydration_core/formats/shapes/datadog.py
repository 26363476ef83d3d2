"""The labels of a record in a Datadog archive."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

_RESERVED = ("host", "service", "source", "status")
_MAX_REMEMBERED_TAGS = 100


def take_labels(document: dict[str, Any]) -> dict[str, Any]:
    tags = document.get("tags")
    if type(tags) is list and set(map(type, tags)) <= {str}:
        del document["tags"]
    else:
        tags = ()
    reserved = {name: value for name in _RESERVED if (value := document.pop(name, None)) is not None}
    if len(tags) <= _MAX_REMEMBERED_TAGS and set(map(type, reserved.values())) == {str}:
        return _remembered(tuple(reserved.items()), tuple(tags))
    return labels(reserved, tags)


@lru_cache(maxsize=256)
def _remembered(reserved: tuple[tuple[str, str], ...], tags: tuple[str, ...]) -> dict[str, Any]:
    """The lines of one container share their labels."""
    return labels(dict(reserved), tags)


def labels(reserved: dict[str, Any], tags: Sequence[str]) -> dict[str, Any]:
    found = dict(reserved)
    repeated: dict[str, list[Any]] = {}
    for tag in dict.fromkeys(tags):
        name, _, value = tag.partition(":")
        if name not in found:
            found[name] = value
        elif found[name] != value:
            repeated.setdefault(name, [found[name]]).append(value)
    if type(reserved.get("status")) is str:
        found.setdefault("level", reserved["status"])
    return found | repeated if repeated else found
