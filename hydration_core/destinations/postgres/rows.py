"""Records as the rows of a job's table."""

import struct
from typing import Any

import msgspec

from hydration_core.destinations.labels import once_per_label_set
from hydration_core.record import Record

_COPY_START = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_COPY_END = b"\xff\xff"
# The number of columns, the four of fixed size, each after its length, and the length of the message.
_ROW_START = struct.Struct("!h iq i16s iq ii i")
_LENGTH = struct.Struct("!i")


def copy_data(records: list[Record]) -> bytes:
    """The batch in COPY's binary format, which needs no escaping."""
    parts = [_COPY_START]
    for record, labels in zip(records, once_per_label_set(records, _json_with_length), strict=True):
        message, facets = _text(record.message).encode(), _json(record.facets)
        origin = bytes.fromhex(record.origin)
        start = _ROW_START.pack(
            7, 8, record.time_ns, 16, origin, 8, record.position, 4, record.size, len(message)
        )
        parts += (start, message, labels, _LENGTH.pack(len(facets)), facets)
    parts.append(_COPY_END)
    return b"".join(parts)


def keys(records: list[Record]) -> dict[str, list[Any]]:
    return {
        "times": [record.time_ns for record in records],
        "origins": [record.origin for record in records],
        "positions": [record.position for record in records],
    }


def contents(records: list[Record]) -> dict[str, list[Any]]:
    return {
        "sizes": [record.size for record in records],
        "messages": [_text(record.message) for record in records],
        "labels": [_json(record.labels).decode() for record in records],
        "facets": [_json(record.facets).decode() for record in records],
    }


def _json_with_length(fields: dict[str, Any]) -> bytes:
    text = _json(fields)
    return _LENGTH.pack(len(text)) + text


def _text(message: str) -> str:
    return message.replace("\0", "\ufffd")


def _json(fields: dict[str, Any]) -> bytes:
    """Postgres would store an escaped NUL, and then fail every query that looks inside the value."""
    text = msgspec.json.encode(fields)
    if b"\\u0000" not in text:
        return text
    return b"\\\\".join(piece.replace(b"\\u0000", b"\\ufffd") for piece in text.split(b"\\\\"))
