"""Makes fastavro decode a row straight into JSON values.

Its own logical types round nanoseconds and fail on a date out of range. So each type that needs spelling is
given a logical type of ours, and carries its function in the schema.
"""

import struct
import uuid
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import IO, Any

import fastavro
import fastavro.read

from hydration_core.formats.tables import json_values
from hydration_core.packing.byte_stream import DamageError

# Nulls and records can take no bytes at all, so a block's size does not bound their number.
_MAX_VALUES = 1_000_000
_UNITS = {"millis": "ms", "micros": "us", "nanos": "ns"}
_OURS = "hydration"


def _read_ours(value: Any, schema: Any, _: Any) -> Any:
    return schema["spell"](value)


for _kind in ("null", "int", "long", "float", "double", "bytes", "fixed", "map", "record"):
    fastavro.read.LOGICAL_READERS[f"{_kind}-{_OURS}"] = _read_ours


class RowDecoder:
    def __init__(self, schema: Any) -> None:
        self._values = 0
        row = {"name": "row", "type": self._rewritten(schema)}
        self._schema = fastavro.parse_schema({"type": "record", "name": f"{_OURS}_row", "fields": [row]})
        self.typed_times = tuple(
            field["name"]
            for record in _branches(schema)
            for field in record.get("fields", ())
            if any(map(_is_timestamp, _branches(field["type"])))
        )

    def read(self, file: IO[bytes]) -> dict[str, Any]:
        self._values = 0
        decoded: Any = fastavro.schemaless_reader(
            file, self._schema, handle_unicode_errors=json_values.BAD_UTF8
        )
        row = decoded["row"]
        return row if isinstance(row, dict) else json_values.without_nulls([("message", row)])

    def _rewritten(self, schema: Any, in_array: bool = False) -> Any:
        if isinstance(schema, list):
            return [self._rewritten(branch) for branch in schema]
        if isinstance(schema, str):
            if schema in ("float", "double", "bytes") or (schema == "null" and in_array):
                return self._rewritten({"type": schema})
            return schema
        kind = schema["type"]
        plain = {key: value for key, value in schema.items() if key != "logicalType"}
        if kind in ("record", "error"):
            fields = [
                {"name": each["name"], "type": self._rewritten(each["type"])} for each in schema["fields"]
            ]
            return _spelt(plain | {"type": "record", "fields": fields}, self._record)
        if kind == "array":
            return plain | {"items": self._rewritten(schema["items"], in_array=True)}
        if kind == "map":
            values = self._rewritten(schema["values"])
            return _spelt(
                plain | {"values": values}, lambda entries: json_values.without_nulls(entries.items())
            )
        if kind == "null":
            return _spelt(plain, self._count)
        if kind == "fixed" and not schema["size"]:
            return _spelt(plain, lambda _: self._count(""))
        spell = _spelling(schema)
        return _spelt(plain, spell) if spell else plain

    def _count(self, value: Any) -> Any:
        self._values += 1
        if self._values > _MAX_VALUES:
            raise DamageError(f"an Avro row holds more than {_MAX_VALUES:,} records and nulls")
        return value

    def _record(self, record: dict[str, Any]) -> Any:
        return self._count(json_values.without_nulls(record.items()))


def _spelt(schema: dict[str, Any], spell: Callable[[Any], Any]) -> dict[str, Any]:
    return schema | {"logicalType": _OURS, "spell": spell}


def _spelling(schema: dict[str, Any]) -> Callable[[Any], Any] | None:
    """A logical type that is unknown, or does not fit its type, is ignored, as the specification asks."""
    kind, logical = schema["type"], schema.get("logicalType", "")
    family, _, unit = logical.rpartition("-")
    if _is_timestamp(schema):
        return partial(json_values.timestamp, unit=_UNITS[unit], is_utc=family == "timestamp")
    if kind in ("int", "long") and family == "time" and unit in _UNITS:
        return partial(json_values.time_of_day, unit=_UNITS[unit])
    if kind == "int" and logical == "date":
        return json_values.day
    if kind in ("bytes", "fixed") and logical == "decimal":
        return partial(_decimal, scale=int(schema.get("scale", 0)))
    if logical == "uuid" and schema.get("size") == 16:
        return lambda data: str(uuid.UUID(bytes=data))
    if logical == "duration" and schema.get("size") == 12:
        return lambda data: dict(
            zip(("months", "days", "milliseconds"), struct.unpack("<3I", data), strict=True)
        )
    if kind in ("bytes", "fixed"):
        return json_values.binary
    return {"float": json_values.float32, "double": json_values.float64}.get(kind)


def _is_timestamp(schema: dict[str, Any]) -> bool:
    family, _, unit = schema.get("logicalType", "").rpartition("-")
    return schema["type"] == "long" and family in ("timestamp", "local-timestamp") and unit in _UNITS


def _decimal(data: bytes, scale: int) -> int | float | str:
    return json_values.decimal(Decimal(f"{int.from_bytes(data, signed=True)}E{-scale}"))


def _branches(schema: Any) -> list[dict[str, Any]]:
    """The types that a union or a single type spells out."""
    return [each for each in (schema if isinstance(schema, list) else [schema]) if isinstance(each, dict)]
