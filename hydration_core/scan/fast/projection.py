"""Builds a decoder that reads, of objects with known top-level keys, only the time and what filters test.

It refuses a line with any other key, or with something else where it expects an object or a message.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec

from hydration_core.filters.matcher import Test
from hydration_core.formats.shapes.objects import Objects

# msgspec cannot name a field with these, and U+FFFD may stand for bytes that it would not compare equal.
NOT_PROJECTED = r'["\\\x00-\x1f\ufffd]'
_MAX_DOTS = 5

# Rows -> the value of each at one place.
Column = Callable[[list[Any]], list[Any]]
_Path = tuple[str, ...]
# Key -> the type of its value, or the same for the object that it holds.
_Tree = dict[str, Any]


class Projection(msgspec.Struct, frozen=True):
    decoder: msgspec.json.Decoder[Any]
    times: Column
    messages: Column
    # A filter's field -> each place where its value could be.
    places: dict[str, list[Column]]
    # Then a row also has `tags` and `status`.
    is_datadog: bool


def project(names: frozenset[str], tests: Sequence[Test], objects: Objects) -> Projection | None:
    """None where these filters or keys need the plain path."""
    keys = objects.keys_of(tuple(sorted(names)))
    needs_message = any(not test.field for test in tests)
    if objects.has_dotted_settings or not keys.times or (needs_message and not keys.messages):
        return None
    holders = ("attributes",) if keys.is_datadog else ("labels", "facets")
    unpacked = {*holders, "tags"} if keys.is_datadog else set(holders)
    # Whether such a key is left over as a facet depends on its value.
    taken = {*keys.times, *keys.messages}
    if taken & {*unpacked, "status", "_id"} or set(keys.times) & set(keys.messages):
        return None

    tree: _Tree = dict.fromkeys(names, msgspec.Raw)
    places: dict[str, list[_Path]] = {}
    for field in {test.field for test in tests} - {""}:
        if field.count(".") > _MAX_DOTS or re.search(NOT_PROJECTED, field):
            return None
        paths = list(_paths(field))
        if any(path[0] in taken for path in paths):
            return None
        places[field] = [path for path in paths if path[0] in names - unpacked]
        places[field] += [(holder, *path) for holder in holders if holder in names for path in paths]
        if not all(_plant(tree, path) for path in places[field]):
            return None

    tree[keys.times[0]] = Any
    required = set()
    if needs_message:
        tree[keys.messages[0]] = str
        required.add(keys.messages[0])
    if keys.is_datadog:
        if isinstance(tree.get("status"), dict):
            return None
        tree.update(tags=tuple[str, ...], status=str | None)
        required |= {"_id", "date"}
    return Projection(
        msgspec.json.Decoder(_struct(tree, required, closed=True)),
        _column(keys.times[:1]),
        _column(keys.messages[:1]),
        {field: list(map(_column, paths)) for field, paths in places.items()},
        keys.is_datadog,
    )


def _paths(field: str) -> Iterator[_Path]:
    """Every way to read the dots: as nesting, or as part of a key."""
    yield (field,)
    for dot in re.finditer(r"\.", field):
        for rest in _paths(field[dot.end() :]):
            yield (field[: dot.start()], *rest)


def _plant(tree: _Tree, path: _Path) -> bool:
    """False if a key would have to be read both whole and in part."""
    for key in path[:-1]:
        if tree.get(key, msgspec.Raw) is msgspec.Raw:
            tree[key] = {}
        tree = tree[key]
        if not isinstance(tree, dict):
            return False
    if isinstance(tree.get(path[-1]), dict):
        return False
    tree[path[-1]] = Any
    return True


def _attribute(key: str) -> str:
    return key if key in ("tags", "status") else f"key_{key.encode().hex()}"


def _column(path: _Path) -> Column:
    # Four times as fast as attrgetter. No user's text gets into the source: keys are spelt in hex.
    column: Column = eval(f"lambda rows: [{'.'.join(['row', *map(_attribute, path)])} for row in rows]")
    return column


def _struct(tree: _Tree, required: set[str], closed: bool = False) -> Any:
    fields: list[Any] = []
    for key, kind in tree.items():
        default: Any = () if kind == tuple[str, ...] else None
        if isinstance(kind, dict):
            kind = _struct(kind, set())
            default = kind()
        fields.append((_attribute(key), kind) if key in required else (_attribute(key), kind, default))
    rename = {_attribute(key): key for key in tree}
    return msgspec.defstruct(
        "Row", fields, rename=rename, kw_only=True, frozen=True, gc=False, forbid_unknown_fields=closed
    )
