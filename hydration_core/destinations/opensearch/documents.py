"""The mapping of a job's index, and records as documents that fit it."""

from typing import Any

import msgspec

from hydration_core.destinations.labels import JOB_LABEL, once_per_label_set
from hydration_core.record import Record, format_time

# Flat fields cannot be aggregated, so these labels or facets are also copied to keywords.
_KEYWORDS = ("service", "level", "host", "source", JOB_LABEL)
# Lucene takes terms of 32,766 bytes. A flat field's term holds its path as well as its value.
_TERM_BYTES = 32_000
# Elasticsearch's flattened stops at 20 levels.
_DEEPEST = 16


def mappings(flat_type: str) -> dict[str, Any]:
    """Nothing is mapped dynamically: that rejects a line whose field clashes with an earlier line's."""
    return {
        "dynamic": False,
        "properties": {
            "@timestamp": {"type": "date_nanos"},
            "message": {"type": "text"},
            **{name: {"type": "keyword", "ignore_above": 8000} for name in _KEYWORDS},
            "labels": {"type": flat_type},
            "facets": {"type": flat_type},
            "unindexed": {"type": "object", "enabled": False},
        },
    }


def bulk_body(records: list[Record]) -> bytes:
    lines: list[dict[str, Any]] = []
    for record, (labels, other_labels) in zip(records, once_per_label_set(records, _split), strict=True):
        facets, other_facets = _split(record.facets)
        document: dict[str, Any] = {"@timestamp": format_time(record.time_ns), "message": record.message}
        for name in _KEYWORDS:
            if _is_keyword(value := labels.get(name)) or _is_keyword(value := facets.get(name)):
                document[name] = value
        document["labels"], document["facets"] = labels, facets
        if other_labels or other_facets:
            others = {"labels": other_labels, "facets": other_facets}
            document["unindexed"] = {name: fields for name, fields in others.items() if fields}
        lines += ({"create": {"_id": record.id}}, document)
    return msgspec.json.Encoder().encode_lines(lines)


def _is_keyword(value: Any) -> bool:
    return type(value) in (str, int) or (type(value) is list and all(type(v) is str for v in value))


def _split(fields: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that a flat field takes, and the others."""
    others = {key: value for key, value in fields.items() if not _fits(key, value, _TERM_BYTES, 0)}
    if not others:
        return fields, others
    return {key: value for key, value in fields.items() if key not in others}, others


def _fits(key: str, value: Any, room: int, depth: int) -> bool:
    room -= len(key.encode()) + 1
    if "\0" in key or depth > _DEEPEST:
        return False
    if type(value) is dict:
        return room >= 0 and all(_fits(inner, item, room, depth + 1) for inner, item in value.items())
    if type(value) is list:
        return room >= 0 and all(_fits("", item, room, depth + 1) for item in value)
    return len(str(value).encode()) <= room
