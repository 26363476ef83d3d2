"""Builds a decoder that reads, of objects with known top-level keys, only the values that are wanted.

It refuses a line with any other key, or with something else where it expects an object or a message.
"""

import re
from collections.abc import Callable, Collection, Iterator
from operator import attrgetter
from typing import Any

import msgspec

from hydration_core.formats.shapes.base import Places

# msgspec cannot name a field with these, and U+FFFD may stand for bytes that it would not compare equal.
UNUSABLE_KEY = re.compile(r'["\\\x00-\x1f\ufffd]')
FAILURES = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_MAX_DOTS = 5
# A row's wanted values go under these names. Such a loop is four times as fast as attrgetter.
_GETTERS: dict[str, Callable[[list[Any]], list[Any]]] = {
    "a": lambda rows: [row.a for row in rows],
    "b": lambda rows: [row.b for row in rows],
    "c": lambda rows: [row.c for row in rows],
    "d": lambda rows: [row.d for row in rows],
    "e": lambda rows: [row.e for row in rows],
    "f": lambda rows: [row.f for row in rows],
}

Path = tuple[str, ...]
# Key -> the type of its value, or the same for the object that it holds.
_Tree = dict[str, Any]


class Projection:
    def __init__(self, tree: _Tree, required: Collection[str], places: dict[str, list[Path]]) -> None:
        self._tree = tree
        # A filter's field -> each place where its value could be.
        self.places = places
        self.decoder = msgspec.json.Decoder(_struct(tree, required, closed=True))

    def column(self, rows: list[Any], path: Path) -> list[Any]:
        """The value of each row at one place, or None."""
        tree = self._tree
        for key in path:
            name = _attributes(tree)[key]
            rows = _GETTERS[name](rows) if name in _GETTERS else list(map(attrgetter(name), rows))
            tree = tree[key]
        return rows

    def decode_each(self, lines: Collection[bytes] | Collection[str]) -> tuple[list[Any], list[int]]:
        """The rows, and the indexes of the lines that it refused."""
        rows: list[Any] = []
        refused: list[int] = []
        decoded: Iterator[Any] = map(self.decoder.decode, lines)
        while len(rows) + len(refused) < len(lines):
            try:
                # A map goes on after a failure, and the list keeps what came before it.
                rows.extend(decoded)
            except FAILURES:
                refused.append(len(rows) + len(refused))
        return rows, refused


def project(
    names: frozenset[str], required: Collection[str], wanted: dict[str, Any], fields: set[str], layout: Places
) -> Projection | None:
    """`wanted` has the types of further top-level values. None where a field needs the plain path."""
    tree: _Tree = dict.fromkeys(sorted(names), msgspec.Raw)
    places: dict[str, list[Path]] = {}
    for field in fields:
        if field.count(".") > _MAX_DOTS or UNUSABLE_KEY.search(field):
            return None
        paths = list(_paths(field))
        places[field] = [path for path in paths if path[0] in names - {*layout.holders, *layout.consumed}]
        places[field] += [(holder, *path) for holder in layout.holders if holder in names for path in paths]
        if not all(_plant(tree, path) for path in places[field]):
            return None
    wanted = wanted | (layout.sources if fields else {})
    if any(isinstance(tree.get(key), dict) for key in wanted):
        return None
    return Projection(tree | wanted, required, places)


def _paths(field: str) -> Iterator[Path]:
    """Every way to read the dots: as nesting, or as part of a key."""
    yield (field,)
    for dot in re.finditer(r"\.", field):
        for rest in _paths(field[dot.end() :]):
            yield (field[: dot.start()], *rest)


def _plant(tree: _Tree, path: Path) -> bool:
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


def _attributes(tree: _Tree) -> dict[str, str]:
    """The name of each key's attribute. Those whose values are read come first."""
    keys = sorted(tree, key=lambda key: tree[key] is msgspec.Raw)
    return dict(zip(keys, [*_GETTERS, *(f"key_{number}" for number in range(len(keys)))], strict=False))


def _struct(tree: _Tree, required: Collection[str], closed: bool = False) -> Any:
    names = _attributes(tree)
    fields: list[Any] = []
    for key, kind in tree.items():
        default = None
        if isinstance(kind, dict):
            kind = _struct(kind, ())
            default = kind()
        fields.append((names[key], kind) if key in required else (names[key], kind, default))
    rename = {name: key for key, name in names.items()}
    return msgspec.defstruct(
        "Row", fields, rename=rename, kw_only=True, frozen=True, gc=False, forbid_unknown_fields=closed
    )
