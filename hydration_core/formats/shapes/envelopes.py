"""Envelopes: JSON objects with no time or message of their own, which hold an array of records."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from hydration_core.formats.decoding import json_text, loads_exactly
from hydration_core.formats.shapes import cloudwatch, objects, otlp
from hydration_core.formats.shapes.base import Fields
from hydration_core.formats.shapes.entry import Entry, add, sized
from hydration_core.formats.shapes.reading import Reading

# An unlisted envelope's other members are copied to each of its records, so they must be few.
_MAX_SHARED_LENGTH = 4096
_OF_AN_EXPORT = re.compile(r"(?i:export\w*|generated_?(?:at|on))")
# An object with one of these is a log line, even if it has no time.
_OF_A_LOG_LINE = {"level", "severity", "event", "logger"}


class Array(NamedTuple):
    """An array that can be read element by element, when the document is too large to hold."""

    key: str
    # The members that its elements need, which must therefore come before it.
    after: tuple[str, ...] = ()
    # The array inside each element, if an element may be too large as well.
    inner: "Array | None" = None


class Envelope(NamedTuple):
    # None where each record is read as any JSON object.
    name: str | None
    array: Array
    # Takes the envelope, the array's key and the envelope's text. None for what holds no logs.
    entries: Callable[[Fields, str, bytes, Reading], Iterator[Entry]] | None


def _each_an_object(envelope: Fields, key: str, line: bytes, reading: Reading) -> Iterator[Entry]:
    exact = cache(lambda: loads_exactly(line)[key])
    for index, element in enumerate(envelope[key]):
        yield sized(objects.of_element(element, partial(lambda at: exact()[at], index), reading))


ENVELOPES: list[Envelope] = [
    Envelope(None, Array("Records"), _each_an_object),
    Envelope(None, Array("records"), _each_an_object),
    Envelope(None, Array("configurationItems"), _each_an_object),
    Envelope(cloudwatch.NAME, Array("logEvents", after=cloudwatch.LABELS), cloudwatch.entries),
    Envelope(
        otlp.NAME,
        Array("resourceLogs", inner=Array("scopeLogs", ("resource",), Array("logRecords"))),
        otlp.entries,
    ),
    Envelope(otlp.NAME, Array("resourceMetrics"), None),
    Envelope(otlp.NAME, Array("resourceSpans"), None),
]


def unpack(document: Fields, line: bytes, reading: Reading) -> Iterator[Entry] | None:
    """None if it is no envelope. The iterator may raise RecordError."""
    arrays = [key for key, value in document.items() if _is_array_of_objects(value)]
    if not arrays:
        return None
    forced = reading.settings.format
    rest = {key: value for key, value in document.items() if key not in arrays}
    is_record = reading.keys.of(tuple(document)).is_log_line or _has_time_of_its_own(rest, reading)
    for envelope in ENVELOPES:
        key = envelope.array.key
        if key in arrays and (envelope.name == forced if forced else not is_record):
            if envelope.entries is None:
                return iter(())
            if envelope.name or _holds_logs(document[key], reading):
                return envelope.entries(document, key, line, reading)
    return None if forced or is_record else _unlisted(document, arrays, line, reading)


def _unlisted(document: Fields, arrays: list[str], line: bytes, reading: Reading) -> Iterator[Entry] | None:
    """Under any other key, it takes a time in every element to make an envelope."""
    key = next((key for key in arrays if _are_all_dated(document[key], reading)), None)
    shared = {name: value for name, value in document.items() if name != key}
    if (
        key is None
        or not _OF_A_LOG_LINE.isdisjoint(map(str.lower, shared))
        or len(json_text(shared)) > _MAX_SHARED_LENGTH
    ):
        return None
    return map(partial(_with_facets, shared), _each_an_object(document, key, line, reading))


def _is_array_of_objects(value: Any) -> bool:
    return type(value) is list and all(type(element) is dict for element in value)


def _has_time_of_its_own(rest: Fields, reading: Reading) -> bool:
    """The moment of an export is no time of its own."""
    found = objects.find_time(rest, reading)[1]
    return found is not None and not _OF_AN_EXPORT.fullmatch(found.name)


def _holds_logs(elements: list[Fields], reading: Reading) -> bool:
    found = (objects.find_time(element, reading) for element in elements)
    return not elements or any(keys.is_log_line or time for keys, time in found)


def _are_all_dated(elements: list[Fields], reading: Reading) -> bool:
    return bool(elements) and all(objects.find_time(element, reading)[1] for element in elements)


def _with_facets(shared: Fields, entry: Entry) -> Entry:
    for name, value in shared.items():
        add(entry.record.facets, name, value)
    return sized(entry)
