"""Builds a decoder that reads, of objects with known top-level keys, only the values that are wanted.

It refuses a line with any other key, or with something else where it expects an object or a message.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec

from hydration_core.formats.shapes.base import Places

# msgspec cannot name a field with these, and U+FFFD may stand for bytes that it would not compare equal.
_UNUSABLE_KEY = re.compile(r'["\\\x00-\x1f\ufffd]')
FAILURES = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_MAX_DOTS = 5
_MAX_LESSON_BYTES = 2**20
_decode_keys = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_Getter = Callable[[list[Any]], list[Any]]
# A row's wanted values go under these names. Such a loop is four times as fast as attrgetter.
_GETTERS: dict[str, _Getter] = {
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
    def __init__(
        self, tree: _Tree, required: Collection[str], places: dict[str, list[Path]], closed: bool
    ) -> None:
        self._tree, self._required, self._closed = tree, required, closed
        self._getters = dict(_getters(tree, ()))
        # A filter's field -> each place where its value could be.
        self._places = places
        self.decoder = msgspec.json.Decoder(_struct(tree, required, closed))
        self._narrowed: dict[frozenset[Path], Projection] = {}

    def places_in(self, lines: Collection[bytes]) -> frozenset[Path]:
        """Those at which some of these lines have a value."""
        rows = self.decode_each(lines)[0]
        every_place = chain.from_iterable(self._places.values())
        return frozenset(path for path in every_place if _has_values(self.column(rows, path)))

    def narrowed(self, used: frozenset[Path]) -> "Projection":
        """One that refuses a line with a value at any other nested place, and so never has to look there."""
        if used not in self._narrowed:
            unused = {path for paths in self._places.values() for path in paths if path[1:]} - used
            places = {
                field: [at for at in paths if at not in unused] for field, paths in self._places.items()
            }
            tree = _with_only_null_at(unused, self._tree)
            self._narrowed = {used: Projection(tree, self._required, places, self._closed)}
        return self._narrowed[used]

    def column(self, rows: list[Any], path: Path) -> list[Any]:
        """The value of each row at one place, or None."""
        for length in range(1, len(path) + 1):
            rows = self._getters[path[:length]](rows)
        return rows

    def columns_of(self, rows: list[Any], field: str) -> list[list[Any]]:
        """One for each of the field's places, unless no row has a value there."""
        return list(filter(_has_values, (self.column(rows, path) for path in self._places[field])))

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
        if field.count(".") > _MAX_DOTS or _UNUSABLE_KEY.search(field):
            return None
        paths = list(_paths(field))
        places[field] = [path for path in paths if path[0] in names - {*layout.holders, *layout.consumed}]
        places[field] += [(holder, *path) for holder in layout.holders if holder in names for path in paths]
        if not all(_plant(tree, path) for path in places[field]):
            return None
    wanted = wanted | (layout.sources if fields else {})
    if any(isinstance(tree.get(key), dict) for key in wanted):
        return None
    return Projection(tree | wanted, required, places, closed=True)


def project_field(field: str) -> Projection | None:
    """For objects with any keys, of which only the field's own are looked at."""
    tree: _Tree = {}
    if (
        field.count(".") > _MAX_DOTS
        or _UNUSABLE_KEY.search(field)
        or not all(_plant(tree, path) for path in _paths(field))
    ):
        return None
    return Projection(tree, (), {field: list(_paths(field))}, closed=False)


def _has_values(column: list[Any]) -> bool:
    return bool(column) and (column[0] is not None or column.count(None) < len(column))


def _with_only_null_at(paths: Collection[Path], tree: _Tree, above: Path = ()) -> _Tree:
    narrow: _Tree = {}
    for key, kind in tree.items():
        if isinstance(kind, dict):
            kind = _with_only_null_at(paths, kind, (*above, key))
        narrow[key] = None if (*above, key) in paths else kind
    return narrow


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


def _getters(tree: _Tree, above: Path) -> Iterator[tuple[Path, _Getter]]:
    for key, name in _attributes(tree).items():
        yield (*above, key), _GETTERS.get(name) or partial(_get_each, name)
        if isinstance(tree[key], dict):
            yield from _getters(tree[key], (*above, key))


def _get_each(name: str, rows: list[Any]) -> list[Any]:
    return list(map(attrgetter(name), rows))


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


def keys_in(line: bytes) -> frozenset[str]:
    """An object's top-level keys. None of them, if a projection could not decode it."""
    try:
        names = frozenset(_decode_keys(line) if len(line) < _MAX_LESSON_BYTES else ())
    except FAILURES:
        return frozenset()
    return frozenset() if _UNUSABLE_KEY.search("".join(names)) else names
