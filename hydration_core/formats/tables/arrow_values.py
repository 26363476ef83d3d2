"""An Arrow column as JSON values. pyarrow's own conversion rounds nanoseconds, and fails on a bad byte."""

import uuid
from collections.abc import Callable
from itertools import islice
from typing import Any

import msgspec
import pyarrow
from pyarrow import compute, types

from hydration_core.formats.tables import json_values


def rows(names: list[str], columns: list[list[Any]]) -> list[dict[str, Any]]:
    return [json_values.without_nulls(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def values(array: Any) -> list[Any]:
    """None stands for a null."""
    kind = array.type
    if array.null_count == len(array):
        return [None] * len(array)
    if isinstance(kind, pyarrow.UuidType):
        return _each(array.storage, lambda data: str(uuid.UUID(bytes=data)))
    if isinstance(kind, pyarrow.BaseExtensionType):
        return values(array.storage)
    if types.is_dictionary(kind):
        return values(array.dictionary_decode())
    if types.is_struct(kind):
        return _structs(array)
    if types.is_map(kind):
        return _maps(array)
    if types.is_nested(kind):
        return _grouped(array, values(array.flatten()))
    if types.is_temporal(kind):
        return _times(array)
    if types.is_integer(kind) or types.is_boolean(kind):
        return list(array.to_pylist())
    if types.is_floating(kind):
        spell = json_values.float32 if types.is_float32(kind) else json_values.float64
        return _each(array.cast(pyarrow.float64()), spell)
    if types.is_decimal(kind):
        return _each(array, json_values.decimal)
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return _strings(array)
    return _each(array, json_values.binary)


def _each(array: Any, spell: Callable[[Any], Any]) -> list[Any]:
    return [None if value is None else spell(value) for value in array.to_pylist()]


def _strings(array: Any) -> list[Any]:
    try:
        return list(array.to_pylist())
    except UnicodeDecodeError:
        return _each(
            array.cast(pyarrow.large_binary()), lambda data: data.decode(errors=json_values.BAD_UTF8)
        )


def _times(array: Any) -> list[Any]:
    kind = array.type
    if types.is_date(kind):
        return _each(array.cast(pyarrow.date32(), safe=False).view(pyarrow.int32()), json_values.day)
    counts, unit = array.view(pyarrow.int64() if kind.bit_width == 64 else pyarrow.int32()), kind.unit
    if types.is_timestamp(kind):
        is_utc = kind.tz is not None
        return _each(counts, lambda count: json_values.timestamp(count, unit, is_utc))
    if types.is_time(kind):
        return _each(counts, lambda count: json_values.time_of_day(count, unit))
    return _each(counts, lambda count: f"{count}{unit}")


def _structs(array: Any) -> list[Any]:
    names = json_values.distinct_names(field.name for field in array.type)
    objects = rows(names, [values(child) for child in array.flatten()])
    if not array.null_count:
        return objects
    return [
        each if is_valid else None
        for each, is_valid in zip(objects, array.is_valid().to_pylist(), strict=True)
    ]


def _maps(array: Any) -> list[Any]:
    lists = array.view(pyarrow.list_(pyarrow.struct([array.type.key_field, array.type.item_field])))
    keys, items = map(values, lists.flatten().flatten())
    names = [key if isinstance(key, str) else msgspec.json.encode(key).decode() for key in keys]
    return [
        None
        if keys is None
        else json_values.without_nulls(zip(json_values.distinct_names(keys), items, strict=True))
        for keys, items in zip(_grouped(lists, names), _grouped(lists, items), strict=True)
    ]


def _grouped(lists: Any, flat: list[Any]) -> list[Any]:
    items = iter(flat)
    return _each(compute.list_value_length(lists), lambda length: list(islice(items, length)))
