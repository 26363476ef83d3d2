"""OTLP logs as JSON, and how any OTLP record becomes one of ours."""

from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from hydration_core.formats.decoding import json_text
from hydration_core.formats.errors import RecordError
from hydration_core.formats.shapes.base import Fields
from hydration_core.formats.shapes.entry import Entry, add, sized
from hydration_core.formats.shapes.opening import open_message
from hydration_core.formats.shapes.reading import Reading
from hydration_core.formats.times.clock import NUMBER, Time
from hydration_core.formats.times.unix import LAST_NS

T = TypeVar("T")

NAME = "otlp"
# Each stands for four severity numbers, from 1.
_LEVELS = ("trace", "debug", "info", "warn", "error", "fatal")


class Log(msgspec.Struct, kw_only=True, gc=False):
    """A log record's members, from JSON or from protobuf."""

    time_ns: int
    observed_ns: int
    body: Any
    severity_text: str
    severity_number: int
    attributes: Fields
    trace_id: str
    span_id: str
    scope_name: str
    event_name: str


def resource_labels(attributes: Fields) -> Fields:
    if "service.name" in attributes and attributes.get("service") is None:
        attributes["service"] = attributes["service.name"]
    return attributes


def build(log: Log, labels: Fields, reading: Reading) -> Entry:
    by_number = _LEVELS[(log.severity_number - 1) // 4] if 1 <= log.severity_number <= 24 else ""
    if level := log.severity_text.lower() or by_number:
        labels = dict(labels)
        add(labels, "level", level)
    facets = log.attributes
    for name, value in (("trace_id", log.trace_id), ("span_id", log.span_id)):
        if value.strip("0"):
            add(facets, name, value)
    for name, value in (("scope.name", log.scope_name), ("event.name", log.event_name)):
        if value:
            add(facets, name, value)
    time = next((Time(ns, NUMBER) for ns in (log.time_ns, log.observed_ns) if 0 < ns <= LAST_NS), None)
    message = "" if log.body is None else log.body if isinstance(log.body, str) else json_text(log.body)
    entry = Entry.of(time, NAME, message, labels, facets)
    entry.time_field = "timeUnixNano" if log.time_ns else "observedTimeUnixNano"
    open_message(entry.record, reading)
    return sized(entry)


class _Message(msgspec.Struct, rename="camel", gc=False):
    pass


class _Value(_Message):
    string_value: str | None = None
    int_value: int | None = None
    # NaN and the infinities are written as strings, and stay so.
    double_value: float | str | None = None
    bool_value: bool | None = None
    bytes_value: str | None = None
    array_value: "_Array | None" = None
    kvlist_value: "_Pairs | None" = None

    def plain(self) -> Any:
        if self.array_value is not None:
            return [value.plain() for value in self.array_value.values]
        if self.kvlist_value is not None:
            return _plain(self.kvlist_value.values)
        return next((value for value in msgspec.structs.astuple(self) if value is not None), None)


class _Pair(_Message):
    key: str = ""
    value: _Value | None = None


class _Array(_Message):
    values: list[_Value] = []


class _Pairs(_Message):
    values: list[_Pair] = []


class _Log(_Message):
    time_unix_nano: int | None = None
    observed_time_unix_nano: int | None = None
    severity_text: str | None = None
    # Some writers give the constant's name, such as SEVERITY_NUMBER_WARN2.
    severity_number: int | str | None = None
    event_name: str | None = None
    body: _Value | None = None
    attributes: list[_Pair] | None = None
    trace_id: str | None = None
    span_id: str | None = None


class _Resource(_Message):
    attributes: list[_Pair] | None = None


class _Scope(_Message):
    name: str | None = None


class _ScopeLogs(_Message):
    scope: _Scope | None = None
    log_records: list[Any] | None = None


class _ResourceLogs(_Message):
    resource: _Resource | None = None
    scope_logs: list[_ScopeLogs] | None = None


def entries(document: Fields, key: str, line: bytes, reading: Reading) -> Iterator[Entry]:
    problems: list[str] = []
    for group in _converted(document[key], _ResourceLogs, problems):
        labels = resource_labels(_plain(group.resource.attributes if group.resource else None))
        for logs in group.scope_logs or []:
            for each in _converted(logs.log_records or [], _Log, problems):
                log = Log(
                    time_ns=each.time_unix_nano or 0,
                    observed_ns=each.observed_time_unix_nano or 0,
                    body=each.body.plain() if each.body else None,
                    severity_text=each.severity_text or "",
                    severity_number=_severity_number(each.severity_number),
                    attributes=_plain(each.attributes),
                    trace_id=(each.trace_id or "").lower(),
                    span_id=(each.span_id or "").lower(),
                    scope_name=(logs.scope.name if logs.scope else None) or "",
                    event_name=each.event_name or "",
                )
                yield build(log, labels, reading)
    if problems:
        raise RecordError(f"corrupt OTLP JSON ({problems[0]})")


def _severity_number(value: int | str | None) -> int:
    if not isinstance(value, str):
        return value or 0
    if value.isascii() and value.isdigit():
        return int(value[:3])
    level = value.removeprefix("SEVERITY_NUMBER_").rstrip("234").lower()
    return _LEVELS.index(level) * 4 + 1 if level in _LEVELS else 0


def _converted(values: list[Any], kind: type[T], problems: list[str]) -> Iterator[T]:
    for value in values:
        try:
            yield msgspec.convert(value, kind, strict=False)
        except msgspec.ValidationError as error:
            problems[:] = problems or [str(error)]


def _plain(pairs: list[_Pair] | None) -> dict[str, Any]:
    return {pair.key: pair.value.plain() if pair.value else None for pair in pairs or []}
