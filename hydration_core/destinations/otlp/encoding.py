"""Records as an OTLP export request: one resource for each set of labels.

It writes protobuf's wire format itself, since the generated classes would take most of a replay's time.
The field numbers are those of OTLP's logs.proto and common.proto, and the tests compare it with the classes.
"""

import functools
import re
import struct
from typing import Any

from hydration_core.destinations.labels import once_per_label_set
from hydration_core.destinations.otlp.wire import (
    any_value,
    field,
    field_start,
    label,
    varint,
    wrap,
    write_pair,
)
from hydration_core.record import Record

_UID = "log.record.uid"
_OWN_UID = "hydration_original_uid"
# A larger record is written in place: a piece or a copy for each of its values would take many times its size.
_LARGE_BYTES = 2**20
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


def encode(records: list[Record]) -> bytearray:
    groups: list[list[Record]] = []

    def new_group(labels: dict[str, Any]) -> list[Record]:
        groups.append([])
        return groups[-1]

    for record, group in zip(records, once_per_label_set(records, new_group), strict=True):
        group.append(record)
    encoder = _Encoder()
    for group in groups:
        encoder.write_resource_logs(group)
    return encoder.out


class _Encoder:
    """Most bytes that frame a value depend only on its name and length, so one request reuses them."""

    def __init__(self) -> None:
        self.out = bytearray()
        self._before_body = functools.cache(_before_body)
        self._before_text = functools.cache(_before_text)
        self._before_value = functools.cache(_before_value)
        self._severity = functools.cache(_severity)
        self._text_label = functools.cache(label)

    def write_resource_logs(self, records: list[Record]) -> None:
        out, start, labels = self.out, len(self.out), records[0].labels
        if "service" in labels and "service.name" not in labels:
            labels = labels | {"service.name": labels["service"]}
        if records[0].size > _LARGE_BYTES:
            for key, value in labels.items():
                write_pair(out, 1, key, value)
            wrap(out, start, 1)
        else:
            resource = [(self._text_label if type(v) is str else label)(key, v) for key, v in labels.items()]
            out += field(1, b"".join(resource))
        scope_start = len(out)
        self._write_log_records(records, labels)
        wrap(out, scope_start, 2)
        wrap(out, start, 1)

    def _write_log_records(self, records: list[Record], labels: dict[str, Any]) -> None:
        before_body, before_text, before_value = self._before_body, self._before_text, self._before_value
        own_level, own_trace, own_span = labels.get("level"), labels.get("trace_id"), labels.get("span_id")
        out = self.out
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
            if record.size > _LARGE_BYTES:
                _write_large_record(out, parts, facets, record.id)
                continue
            for key, value in facets.items():
                if type(value) is str:
                    data = value.encode()
                    parts += (before_text(key, len(data)), data)
                else:
                    data = any_value(value)
                    parts += (before_value(key, len(data)), data)
            data = record.id.encode()
            parts += (before_text(_UID, len(data)), data)
            data = b"".join(parts)
            out += b"\x12" + varint(len(data))  # field 2
            out += data


def _write_large_record(out: bytearray, first_fields: list[bytes], facets: dict[str, Any], uid: str) -> None:
    start = len(out)
    for part in first_fields:
        out += part
    for key, value in facets.items():
        write_pair(out, 6, key, value)
    write_pair(out, 6, _UID, uid)
    wrap(out, start, 2)


def _before_body(length: int) -> bytes:
    """LogRecord.body, up to the bytes of its string."""
    text = field_start(1, length)
    return field_start(5, len(text) + length) + text


def _before_text(key: str, length: int) -> bytes:
    """One of LogRecord.attributes, up to the bytes of its string."""
    text = field_start(1, length)
    return _before_value(key, len(text) + length) + text


def _before_value(key: str, length: int) -> bytes:
    """One of LogRecord.attributes, up to its AnyValue."""
    pair = field(1, key.encode()) + field_start(2, length)
    return field_start(6, len(pair) + length) + pair


def _severity(level: str) -> bytes:
    """LogRecord.severity_number, field 2, and severity_text."""
    return b"\x10" + varint(_SEVERITIES.get(level.lower(), 0)) + field(3, level.encode())
