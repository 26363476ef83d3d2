"""A record in a Datadog archive."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from hydration_core.formats.shapes.any_object import take_object, with_rest
from hydration_core.formats.shapes.base import Fields, ObjectShape, Places

_RESERVED = ("host", "service", "source", "status")
_OTHER_KEYS = {*_RESERVED, "message", "attributes", "tags"}
_MAX_REMEMBERED_TAGS = 100


def _fits(names: tuple[str, ...]) -> bool:
    return "_id" in names and "date" in names and not _OTHER_KEYS.isdisjoint(names)


def _split(document: Fields) -> tuple[Fields, Fields]:
    tags = document.get("tags")
    if type(tags) is list and set(map(type, tags)) <= {str}:
        del document["tags"]
    else:
        tags = ()
    reserved = {name: value for name in _RESERVED if (value := document.pop(name, None)) is not None}
    if len(tags) <= _MAX_REMEMBERED_TAGS and set(map(type, reserved.values())) == {str}:
        labels = _shared_labels(tuple(reserved.items()), tuple(tags))
    else:
        labels = _labels(reserved, tags)
    return labels, with_rest(take_object(document, "attributes"), document)


@lru_cache(maxsize=256)
def _shared_labels(reserved: tuple[tuple[str, str], ...], tags: tuple[str, ...]) -> Fields:
    """The lines of one container share their labels."""
    return _labels(dict(reserved), tags)


def _labels(reserved: Fields, tags: Sequence[str]) -> Fields:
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


def _from_tags_and_status(tags: tuple[str, ...] | None, status: str | None) -> Fields:
    return _labels({} if status is None else {"status": status}, tags or ())


DATADOG = ObjectShape(
    "datadog",
    _fits,
    _split,
    time_key="date",
    message_key="message",
    is_parsed=True,
    is_spelt=True,
    places=Places(
        holders=("attributes",),
        sources={"tags": tuple[str, ...], "status": str | None},
        compute=_from_tags_and_status,
        consumed=("tags",),
        mark="_id",
    ),
)
