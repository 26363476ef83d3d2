"""Records as an OTLP export request: one resource for each set of labels.

It writes protobuf's wire format itself, since the generated classes would take most of a replay's time.
The field numbers are those of OTLP's logs.proto and common.proto, and the tests compare it with the classes.
"""

import functools
import io
import re
import struct
from collections.abc import Iterable
from typing import Any

import msgspec

from hydration_core.destinations.labels import once_per_label_set
from hydration_core.record import Record

_UID = "log.record.uid"
_OWN_UID = "hydration_original_uid"
# Protobuf parsers stop at 100 nested messages, and a level of JSON takes three.
_DEEPEST = 24
_SEVERITIES = {
    name: number
    for number, names in {
        1: "trace",
        5: "debug",
        9: "info information informational",
        10: "notice",
        13: "warn warning",
        17: "error err",
        18: "critical crit",
        19: "alert",
        21: "fatal panic emergency emerg",
    }.items()
    for name in names.split()
}
_is_trace_id = re.compile(r"(?!0{32})[0-9a-fA-F]{32}").fullmatch
_is_span_id = re.compile(r"(?!0{16})[0-9a-fA-F]{16}").fullmatch
# Field 1, a fixed64.
_time_unix_nano = functools.partial(struct.Struct("<BQ").pack, 0x09)
_SHORT_VARINTS = [bytes([n]) for n in range(0x80)] + [
    bytes([n & 0x7F | 0x80, n >> 7]) for n in range(0x80, 0x4000)
]


def encode(records: list[Record]) -> bytes:
    groups: list[list[Record]] = []

    def new_group(labels: dict[str, Any]) -> list[Record]:
        groups.append([])
        return groups[-1]

    for record, group in zip(records, once_per_label_set(records, new_group), strict=True):
        group.append(record)
    encoder = _Encoder()
    return b"".join([_field(1, encoder.resource_logs(group)) for group in groups])


class _Encoder:
    """Most bytes that frame a value depend only on its name and length, so one request reuses them."""

    def __init__(self) -> None:
        self._before_body = functools.cache(_before_body)
        self._before_text = functools.cache(_before_text)
        self._before_value = functools.cache(_before_value)
        self._severity = functools.cache(_severity)
        self._text_label = functools.cache(_label)

    def resource_logs(self, records: list[Record]) -> bytes:
        labels = records[0].labels
        if "service" in labels and "service.name" not in labels:
            labels = labels | {"service.name": labels["service"]}
        resource = [(self._text_label if type(v) is str else _label)(key, v) for key, v in labels.items()]
        return _field(1, b"".join(resource)) + _field(2, self._scope_logs(records, labels))

    def _scope_logs(self, records: list[Record], labels: dict[str, Any]) -> bytes:
        before_body, before_text, before_value = self._before_body, self._before_text, self._before_value
        own_level, own_trace, own_span = labels.get("level"), labels.get("trace_id"), labels.get("span_id")
        out: list[bytes] = []
        for record in records:
            facets, data = record.facets, record.message.encode()
            parts = [_time_unix_nano(record.time_ns), before_body(len(data)), data]
            if type(level := own_level or facets.get("level")) is str:
                parts.append(self._severity(level))
            if type(trace := facets.get("trace_id") or own_trace) is str and _is_trace_id(trace):
                parts += (b"\x4a\x10", bytes.fromhex(trace))  # field 9, 16 bytes
            if type(span := facets.get("span_id") or own_span) is str and _is_span_id(span):
                parts += (b"\x52\x08", bytes.fromhex(span))  # field 10, 8 bytes
            if _UID in facets:
                facets = {_OWN_UID if key == _UID else key: value for key, value in facets.items()}
            for key, value in facets.items():
                if type(value) is str:
                    data = value.encode()
                    parts += (before_text(key, len(data)), data)
                else:
                    data = _any_value(value)
                    parts += (before_value(key, len(data)), data)
            data = record.id.encode()
            parts += (before_text(_UID, len(data)), data)
            data = b"".join(parts)
            out += (b"\x12", _varint(len(data)), data)  # field 2
        # Each holds a copy of the last record, which may be a large one.
        parts, data = [], b""
        return b"".join(out)


def _before_body(length: int) -> bytes:
    """LogRecord.body, up to the bytes of its string."""
    text = _start(1, length)
    return _start(5, len(text) + length) + text


def _before_text(key: str, length: int) -> bytes:
    """One of LogRecord.attributes, up to the bytes of its string."""
    text = _start(1, length)
    return _before_value(key, len(text) + length) + text


def _before_value(key: str, length: int) -> bytes:
    """One of LogRecord.attributes, up to its AnyValue."""
    pair = _field(1, key.encode()) + _start(2, length)
    return _start(6, len(pair) + length) + pair


def _severity(level: str) -> bytes:
    """LogRecord.severity_number, field 2, and severity_text."""
    return b"\x10" + _varint(_SEVERITIES.get(level.lower(), 0)) + _field(3, level.encode())


def _label(key: str, value: Any, depth: int = 0) -> bytes:
    """A KeyValue as field 1, which it is in both Resource and KeyValueList."""
    return _field(1, _field(1, key.encode()) + _field(2, _any_value(value, depth)))


def _any_value(value: Any, depth: int = 0) -> bytes:
    kind = type(value)
    if kind is int and -(2**63) <= value < 2**63:
        return b"\x18" + _varint(value if value >= 0 else value + 2**64)  # field 3
    if kind is str:
        return _field(1, value.encode())
    if kind is bool:
        return b"\x10\x01" if value else b"\x10\x00"  # field 2
    if kind is float:
        return struct.pack("<Bd", 0x21, value)  # field 4
    if value is None:
        return b""
    if kind is list and depth < _DEEPEST:
        return _field(5, _joined(_field(1, _any_value(item, depth + 1)) for item in value))
    if kind is dict and depth < _DEEPEST:
        return _field(6, _joined(_label(key, item, depth + 1) for key, item in value.items()))
    return _field(1, msgspec.json.encode(value))


def _joined(pieces: Iterable[bytes]) -> bytes:
    """`join` would hold 130 bytes for each piece, and an array can have millions."""
    out = io.BytesIO()
    out.writelines(pieces)
    return out.getvalue()


def _field(number: int, data: bytes) -> bytes:
    return _SHORT_VARINTS[number << 3 | 2] + _varint(len(data)) + data


def _start(number: int, length: int) -> bytes:
    """The tag and length of a string or message."""
    return _SHORT_VARINTS[number << 3 | 2] + _varint(length)


def _varint(number: int) -> bytes:
    if number < 0x4000:
        return _SHORT_VARINTS[number]
    return bytes([number & 0x7F | 0x80, number >> 7 & 0x7F | 0x80]) + _varint(number >> 14)
