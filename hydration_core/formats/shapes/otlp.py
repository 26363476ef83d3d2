"""OTLP logs as JSON, and how any OTLP record becomes one of ours."""

from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from hydration_core.formats.decoding import RecordError, json_text
from hydration_core.formats.shapes.common import NO_TIME, add, sized
from hydration_core.formats.shapes.objects import Objects
from hydration_core.record import LAST_MS, Record

T = TypeVar("T")


def resource_labels(attributes: dict[str, Any]) -> dict[str, Any]:
    if "service.name" in attributes and attributes.get("service") is None:
        attributes["service"] = attributes["service.name"]
    return attributes


def build(
    times: tuple[int, int],
    body: Any,
    severity: str,
    labels: dict[str, Any],
    facets: dict[str, Any],
    ids: tuple[str, str],
) -> Record:
    if severity:
        labels = dict(labels)
        add(labels, "level", severity.lower())
    for name, value in zip(("trace_id", "span_id"), ids, strict=True):
        if value.strip("0"):
            add(facets, name, value)
    time_ns = next((each for each in times if 0 < each <= LAST_MS * 10**6), NO_TIME)
    message = "" if body is None else body if isinstance(body, str) else json_text(body)
    return sized(Record(time_ns, message, labels, facets))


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
    body: _Value | None = None
    attributes: list[_Pair] | None = None
    trace_id: str | None = None
    span_id: str | None = None


class _Resource(_Message):
    attributes: list[_Pair] | None = None


class _ScopeLogs(_Message):
    log_records: list[Any] | None = None


class _ResourceLogs(_Message):
    resource: _Resource | None = None
    scope_logs: list[_ScopeLogs] | None = None


def records(document: dict[str, Any], objects: Objects) -> Iterator[Record]:
    problems: list[str] = []
    for group in _converted(document["resourceLogs"], _ResourceLogs, problems):
        labels = resource_labels(_plain(group.resource.attributes if group.resource else None))
        for scope in group.scope_logs or []:
            for log in _converted(scope.log_records or [], _Log, problems):
                times = (log.time_unix_nano or 0, log.observed_time_unix_nano or 0)
                body = log.body.plain() if log.body else None
                ids = ((log.trace_id or "").lower(), (log.span_id or "").lower())
                yield build(times, body, log.severity_text or "", labels, _plain(log.attributes), ids)
    if problems:
        raise RecordError(f"corrupt OTLP JSON ({problems[0]})")


def _converted(values: list[Any], kind: type[T], problems: list[str]) -> Iterator[T]:
    for value in values:
        try:
            yield msgspec.convert(value, kind, strict=False)
        except msgspec.ValidationError as error:
            problems[:] = problems or [str(error)]


def _plain(pairs: list[_Pair] | None) -> dict[str, Any]:
    return {pair.key: pair.value.plain() if pair.value else None for pair in pairs or []}
