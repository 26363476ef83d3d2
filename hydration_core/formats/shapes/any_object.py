"""Any JSON object, and our own native shape, which differs only in being parsed already."""

from hydration_core.formats.shapes.base import Fields, ObjectShape, Places
from hydration_core.formats.shapes.entry import add


def take_object(document: Fields, key: str) -> Fields:
    """What is not an object stays where it is, and so becomes a facet."""
    value = document.get(key)
    if type(value) is dict or value is None:
        return document.pop(key, None) or {}
    return {}


def with_rest(facets: Fields, rest: Fields) -> Fields:
    if not facets:
        return rest
    for name, value in rest.items():
        add(facets, name, value)
    return facets


def _split(document: Fields) -> tuple[Fields, Fields]:
    labels = take_object(document, "labels")
    return labels, with_rest(take_object(document, "facets"), document)


def _is_native(names: tuple[str, ...]) -> bool:
    return "facets" in names or set(names) <= {"timestamp", "message", "labels"}


_PLACES = Places(holders=("labels", "facets"))
NATIVE = ObjectShape("native", _is_native, _split, is_parsed=True, is_spelt=True, places=_PLACES)
ANY_OBJECT = ObjectShape("json", lambda names: True, _split, is_spelt=True, places=_PLACES)
