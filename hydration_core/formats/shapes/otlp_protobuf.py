"""OTLP logs as protobuf. One resource's bytes are held at a time, and one record is decoded at a time."""

import base64
import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1 import common_pb2
from opentelemetry.proto.logs.v1 import logs_pb2
from opentelemetry.proto.resource.v1 import resource_pb2

from hydration_core.formats.errors import MAX_RECORD_BYTES, OVERSIZED, ReadErrors
from hydration_core.formats.shapes import otlp
from hydration_core.formats.shapes.entry import Entry
from hydration_core.formats.shapes.reading import Reading

# A span and a metric start with a string as field 1, where a log record has its time.
_NOT_A_LOG = b"\n"
# A message has a few fields beside the one that is wanted. Python would take minutes over millions.
_MAX_OTHER_FIELDS = 100_000
_MAX_DOCUMENT_BYTES = 256 * 2**20
_CORRUPT = "corrupt or cut off: not whole OTLP protobuf"
_FIXED_SIZES = {1: 8, 5: 4}


def entries(chunks: Iterator[bytes], errors: ReadErrors, reading: Reading) -> Iterator[Entry]:
    data = bytearray()

    def fill(size: int) -> bool:
        while len(data) < size and (chunk := next(chunks, None)) is not None:
            data.extend(chunk)
        return len(data) >= size

    while fill(16) or data:
        try:
            number, start, end = _field(data, 0)
            if number != 1:
                raise DecodeError
            if end - start > _MAX_DOCUMENT_BYTES:
                errors.stop("a protobuf document is larger than 256 MiB")
                return
            fill(end)
            yield from _of_resource(data, start, end, errors, reading)
        except DecodeError:
            errors.stop(_CORRUPT)
            return
        del data[:end]


def _of_resource(
    data: bytearray, start: int, end: int, errors: ReadErrors, reading: Reading
) -> Iterator[Entry]:
    def decoded(kind: str, start: int, end: int) -> Any:
        if end > len(data):
            raise DecodeError
        try:
            if end - start <= MAX_RECORD_BYTES:
                return _message_class(kind).FromString(bytes(data[start:end]))
            errors.note(OVERSIZED)
        except DecodeError:
            errors.note("a protobuf record is corrupt, or nested too deep")
        return None

    place = _first_field(data, start, end)
    resource = decoded("resource.v1.Resource", *place) if place else None
    if place and resource is None:
        return
    labels = otlp.resource_labels(_pairs(resource.attributes) if resource else {})
    for logs in _fields(data, start, end, 2):
        place = _first_field(data, *logs)
        scope = decoded("common.v1.InstrumentationScope", *place) if place else None
        for place in _fields(data, *logs, 2):
            if data.startswith(_NOT_A_LOG, *place):
                break
            if (log := decoded("logs.v1.LogRecord", *place)) is not None:
                yield otlp.build(_members(log, scope.name if scope else b""), labels, reading)
    if end > len(data):
        raise DecodeError


def _members(log: Any, scope_name: bytes) -> otlp.Log:
    return otlp.Log(
        time_ns=log.time_unix_nano,
        observed_ns=log.observed_time_unix_nano,
        body=_plain(log.body),
        severity_text=log.severity_text.decode(errors="replace"),
        severity_number=log.severity_number,
        attributes=_pairs(log.attributes),
        trace_id=log.trace_id.hex(),
        span_id=log.span_id.hex(),
        scope_name=scope_name.decode(errors="replace"),
        event_name=log.event_name.decode(errors="replace"),
    )


def _first_field(data: bytearray, start: int, end: int) -> tuple[int, int] | None:
    """Field 1, wherever it stands. A cut is left for the reading of the records to meet."""
    with suppress(DecodeError):
        return next(_fields(data, start, end, 1), None)
    return None


def _fields(data: bytearray, at: int, end: int, wanted: int) -> Iterator[tuple[int, int]]:
    """The extent of each value of one field of a message, which may reach past a cut in the data."""
    others = 0
    while at < end:
        number, start, at = _field(data, at)
        others += number not in (1, 2)
        if at > end or others > _MAX_OTHER_FIELDS:
            raise DecodeError
        if number == wanted:
            yield start, at


def _field(data: bytearray, at: int) -> tuple[int, int, int]:
    """The number of the field that starts here, and the extent of its value."""
    tag, at = _varint(data, at)
    if tag & 7 == 2:
        size, at = _varint(data, at)
    elif tag & 7 == 0:
        size = _varint(data, at)[1] - at
    elif (size := _FIXED_SIZES.get(tag & 7, 0)) == 0:
        raise DecodeError
    return tag >> 3, at, at + size


def _varint(data: bytearray, at: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value, at + index + 1
    raise DecodeError


def _pairs(pairs: Any) -> dict[str, Any]:
    return {pair.key.decode(errors="replace"): _plain(pair.value) for pair in pairs}


def _plain(value: Any) -> Any:
    kind = value.WhichOneof("value")
    held: Any = getattr(value, kind) if kind else None
    if kind == "string_value":
        return held.decode(errors="replace")
    if kind == "array_value":
        return [_plain(element) for element in held.values]
    if kind == "kvlist_value":
        return _pairs(held.values)
    if kind == "bytes_value":
        return base64.b64encode(held).decode()
    if kind == "double_value" and not math.isfinite(held):
        return "NaN" if math.isnan(held) else "Infinity" if held > 0 else "-Infinity"
    return held


@cache
def _message_class(name: str) -> Any:
    """The official message with bytes for strings: Go writes bad UTF-8, which Python would refuse."""
    pool = descriptor_pool.DescriptorPool()
    for module in (common_pb2, resource_pb2, logs_pb2):
        file = descriptor_pb2.FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        for field in (field for message in file.message_type for field in message.field):
            if field.type == field.TYPE_STRING:
                field.type = field.TYPE_BYTES
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(f"opentelemetry.proto.{name}"))
