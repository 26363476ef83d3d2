"""Protobuf's wire format, and JSON values as OTLP's AnyValue."""

import struct
from typing import Any

import msgspec

# Protobuf parsers stop at 100 nested messages, and a level of JSON takes three.
_DEEPEST = 24
_SHORT_VARINTS = [bytes([n]) for n in range(0x80)] + [
    bytes([n & 0x7F | 0x80, n >> 7]) for n in range(0x80, 0x4000)
]


def label(key: str, value: Any, depth: int = 0) -> bytes:
    """A KeyValue as field 1, which it is in both Resource and KeyValueList."""
    return field(1, field(1, key.encode()) + field(2, any_value(value, depth)))


def any_value(value: Any, depth: int = 0) -> bytes:
    kind = type(value)
    if kind is int and -(2**63) <= value < 2**63:
        return b"\x18" + varint(value if value >= 0 else value + 2**64)  # field 3
    if kind is str:
        return field(1, value.encode())
    if kind is bool:
        return b"\x10\x01" if value else b"\x10\x00"  # field 2
    if kind is float:
        return struct.pack("<Bd", 0x21, value)  # field 4
    if value is None:
        return b""
    if kind is list and depth < _DEEPEST:
        return field(5, b"".join([field(1, any_value(item, depth + 1)) for item in value]))
    if kind is dict and depth < _DEEPEST:
        return field(6, b"".join([label(key, item, depth + 1) for key, item in value.items()]))
    return field(1, msgspec.json.encode(value))


def write_pair(out: bytearray, number: int, key: str, value: Any, depth: int = 0) -> None:
    """A KeyValue, as that field."""
    start = len(out)
    out += field(1, key.encode())
    _write_value(out, 2, value, depth)
    wrap(out, start, number)


def _write_value(out: bytearray, number: int, value: Any, depth: int) -> None:
    """An AnyValue, as that field. It is slower than `any_value`, and holds no copy of an array or an object."""
    start = len(out)
    if type(value) is list and depth < _DEEPEST:
        for item in value:
            _write_value(out, 1, item, depth + 1)
        wrap(out, start, 5)
    elif type(value) is dict and depth < _DEEPEST:
        for key, item in value.items():
            write_pair(out, 1, key, item, depth + 1)
        wrap(out, start, 6)
    else:
        out += any_value(value, depth)
    wrap(out, start, number)


def wrap(out: bytearray, start: int, number: int) -> None:
    """Makes that field of all that was written from `start` on."""
    out[start:start] = field_start(number, len(out) - start)


def field(number: int, data: bytes) -> bytes:
    return _SHORT_VARINTS[number << 3 | 2] + varint(len(data)) + data


def field_start(number: int, length: int) -> bytes:
    """The tag and length of a string or message."""
    return _SHORT_VARINTS[number << 3 | 2] + varint(length)


def varint(number: int) -> bytes:
    if number < 0x4000:
        return _SHORT_VARINTS[number]
    return bytes([number & 0x7F | 0x80, number >> 7 & 0x7F | 0x80]) + varint(number >> 14)
