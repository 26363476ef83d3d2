"""Records as Loki streams, within Loki's default limits."""

import functools
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from hydration_core.destinations.labels import JOB_LABEL, RETENTION_LABEL, once_per_label_set
from hydration_core.destinations.loki.equal_lines import slot_of
from hydration_core.fields import readings
from hydration_core.record import HOUR_MS, Record, format_time

_HOUR_LABEL = "hydration_hour"
_LANE_LABEL = "hydration_lane"
_ID = "hydration_id"
_EXACT_TIME = "hydration_time"
_OVERFLOW = "hydration_fields"

_HOUR_NS = HOUR_MS * 1_000_000
_LINE_BYTES = 256_000
_LABEL_NAME_BYTES = 1024
_LABEL_VALUE_BYTES = 2048
# Loki takes 128 entries and 64 KB. The id, the time and the overflow are three, and it may add a few itself.
_METADATA_ENTRIES = 120
_METADATA_BYTES = 62_000
_DEEPEST = 8


class _Fields(msgspec.Struct):
    """A line's labels and facets, sorted into the places that Loki has for them."""

    stream: dict[str, str]
    metadata: dict[str, str]
    metadata_bytes: int
    # What fits neither, under its own name and type: {"labels": {...}, "facets": {...}}.
    overflow: dict[str, dict[str, Any]]

    def add(self, kind: str, fields: dict[str, Any]) -> None:
        for key, value in fields.items():
            if not self._add_metadata(key, value):
                self.overflow.setdefault(kind, {})[key] = value

    def _add_metadata(self, key: str, value: Any) -> bool:
        """Adds all of a field or none of it, so that each is whole in one place."""
        entries: dict[str, str] = {}
        size = self.metadata_bytes
        for name, text in _leaves(key, value, 0):
            if self.stream.get(name) == text:
                continue
            size += len(name) + len(text.encode())
            is_taken = (
                name in entries
                or name in self.metadata
                or name in self.stream
                or name in (_ID, _EXACT_TIME, _OVERFLOW)
            )
            is_full = len(self.metadata) + len(entries) >= _METADATA_ENTRIES or size > _METADATA_BYTES
            # Loki drops an empty value.
            if not name or not text or is_taken or is_full:
                return False
            entries[name] = text
        self.metadata |= entries
        self.metadata_bytes = size
        return True


def push_body(
    records: list[Record], stream_labels: tuple[str, ...], *, keep_apart: bool
) -> tuple[bytes, int]:
    """A request for the first of the records, and how many it holds.

    A line that Loki will probably find too long goes alone, since a 400 counts against its whole request.
    """
    streams: dict[tuple[tuple[str, str], ...], list[tuple[str, str, dict[str, str]]]] = {}
    sorted_labels: list[dict[tuple[object, ...], _Fields]] = once_per_label_set(records, lambda _: {})
    count = 0
    for record, by_stream in zip(records, sorted_labels, strict=True):
        # A stream refuses a line more than an hour behind its newest, and hours run in any order.
        hour = record.time_ns // _HOUR_NS
        lane, time_ns = slot_of(record) if keep_apart else ("", record.time_ns)
        values = [_stream_value(record, field) for field in stream_labels]
        if (labels := by_stream.get((hour, lane, *values))) is None:
            chosen = dict(zip(stream_labels, values, strict=True))
            labels = by_stream[hour, lane, *values] = _sort_labels(record.labels, hour, lane, chosen)
        line, metadata = _entry(record, labels)
        is_long = len(line.encode()) > _LINE_BYTES
        if is_long and count:
            break
        if time_ns != record.time_ns:
            metadata[_EXACT_TIME] = format_time(record.time_ns)
        streams.setdefault(tuple(labels.stream.items()), []).append((str(time_ns), line, metadata))
        count += 1
        if is_long:
            break
    body = {"streams": [{"stream": dict(stream), "values": values} for stream, values in streams.items()]}
    return msgspec.json.encode(body), count


def _stream_value(record: Record, field: str) -> str:
    """The first value that a filter would find under this name, or ""."""
    found = readings([record.labels, record.facets], field)
    return next((_text(value) for value in found if value not in (None, "") and type(value) is not dict), "")


def _sort_labels(labels: dict[str, Any], hour: int, lane: str, chosen: dict[str, str]) -> _Fields:
    stream = {_HOUR_LABEL: format_time(hour * _HOUR_NS)[:13]} | ({_LANE_LABEL: lane} if lane else {})
    # Loki's retention rules see only stream labels. It is the same for a whole job, so it adds no stream.
    ours = {key: _text(labels.get(key, "")) for key in (JOB_LABEL, RETENTION_LABEL)}
    for key, text in (*ours.items(), *chosen.items()):
        name = _name(key)
        if (
            name != _LANE_LABEL
            and 0 < len(name) <= _LABEL_NAME_BYTES
            and 0 < len(text.encode()) <= _LABEL_VALUE_BYTES
        ):
            stream.setdefault(name, text)
    fields = _Fields(stream, {}, 0, {})
    fields.add("labels", labels)
    return fields


def _entry(record: Record, labels: _Fields) -> tuple[str, dict[str, str]]:
    fields = _Fields(labels.stream, dict(labels.metadata), labels.metadata_bytes, dict(labels.overflow))
    fields.add("facets", record.facets)
    line, metadata = record.message, fields.metadata
    # From 3.7 on, the id keeps Loki from folding two lines that are truly the same.
    metadata[_ID] = record.id
    if fields.overflow:
        overflow = _text(fields.overflow)
        if fields.metadata_bytes + len(overflow.encode()) <= _METADATA_BYTES:
            metadata[_OVERFLOW] = overflow
        else:
            line = f"{line}\n{_OVERFLOW}={overflow}"
    return line, metadata


def _leaves(path: str, value: Any, depth: int) -> Iterator[tuple[str, str]]:
    if type(value) is dict and value and depth < _DEEPEST:
        for key, item in value.items():
            yield from _leaves(f"{path}.{key}", item, depth + 1)
    else:
        yield _name(path), _text(value)


def _name(key: str) -> str:
    """The name as Loki would spell it, or "" if it cannot."""
    return _short_name(key) if len(key) <= _LABEL_NAME_BYTES else ""


@functools.lru_cache(4096)
def _short_name(key: str) -> str:
    name = re.sub("[^a-zA-Z0-9]+", "_", key)
    return "" if name == "_" else f"key_{name}" if name[:1].isdigit() else name


def _text(value: Any) -> str:
    return value if type(value) is str else msgspec.json.encode(value).decode()
