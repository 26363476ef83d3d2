"""Any JSON object: native, Vector, Fluent Bit, Logstash and the rest."""

from functools import lru_cache
from itertools import repeat
from typing import Any

import msgspec

from hydration_core.fields import readings
from hydration_core.formats.decoding import json_text, loads_exactly
from hydration_core.formats.shapes import datadog
from hydration_core.formats.shapes.common import NO_TIME, add
from hydration_core.formats.times import parse_time
from hydration_core.record import Record
from hydration_core.source import ArchiveSettings

_TIME_KEYS = ("timestamp", "@timestamp", "time", "date", "ts", "eventtime")
_MESSAGE_KEYS = ("message", "msg", "log")
_MAX_REMEMBERED_KEYS = 200


class Keys(msgspec.Struct, frozen=True):
    """The parts that an object's top-level keys play."""

    # Best first.
    times: tuple[str, ...]
    messages: tuple[str, ...]
    is_datadog: bool
    # It has a time or a message of its own, so it is a record even if it quotes an envelope.
    is_log_line: bool


class Objects:
    def __init__(self, settings: ArchiveSettings) -> None:
        self.zone = settings.zone()
        self._time_field = settings.time_field
        self._message_field = settings.message_field
        self._time_path = _if_dotted(settings.time_field)
        self._message_path = _if_dotted(settings.message_field)
        self.has_dotted_settings = bool(self._time_path or self._message_path)
        self._remembered = lru_cache(maxsize=512)(self._keys_of)

    def keys_of(self, names: tuple[str, ...]) -> Keys:
        return self._remembered(names) if len(names) <= _MAX_REMEMBERED_KEYS else self._keys_of(names)

    def _keys_of(self, names: tuple[str, ...]) -> Keys:
        is_datadog = "_id" in names and "date" in names
        times, messages = _ranked(names, _TIME_KEYS), _ranked(names, _MESSAGE_KEYS)
        time_field = self._time_field or ("date" if is_datadog else None)
        message_field = self._message_field or ("message" if is_datadog else None)
        return Keys(
            tuple(name for name in names if name == time_field) if time_field else times,
            tuple(name for name in names if name == message_field) if message_field else messages,
            is_datadog,
            bool(times or messages),
        )

    def records(self, documents: list[dict[str, Any]], lines: list[bytes]) -> list[Record] | None:
        """`record` for many. None unless each has a time or a message, and so is no envelope."""
        names = list(map(tuple, documents))
        kinds = {
            self.keys_of(each) for each in (names[:1] if names.count(names[0]) == len(names) else set(names))
        }
        if not all(keys.is_log_line for keys in kinds):
            return None
        if len(kinds) == 1 and (alike := self._alike(documents, kinds.pop(), lines)):
            return alike
        return list(map(self.record, documents, map(self.keys_of, names), lines))

    def _alike(self, documents: list[dict[str, Any]], keys: Keys, lines: list[bytes]) -> list[Record] | None:
        """The usual case, a column at a time. Where anything is unusual, it changes nothing."""
        if keys.is_datadog or not (keys.times and keys.messages) or self._time_field or self._message_field:
            return None
        taken = (keys.times[0], keys.messages[0], "labels", "facets")
        values, messages, labels, facets = (list(map(dict.get, documents, repeat(key))) for key in taken)
        if (
            set(map(type, messages)) != {str}
            or float in set(map(type, values))
            or not {*map(type, labels), *map(type, facets)} <= {dict, type(None)}
            or not all(times := list(map(parse_time, values, repeat(self.zone))))
        ):
            return None
        # A native record has just these four keys.
        if None in facets or None in labels or max(map(len, documents)) > len(taken):
            for document in documents:
                for key in taken:
                    document.pop(key, None)
            labels, facets = [each or {} for each in labels], list(map(_merged, facets, documents))
        columns: Any = (times, messages, labels, facets, repeat(0), map(len, lines))
        return list(map(Record, *columns))

    def record(self, document: dict[str, Any], keys: Keys, line: bytes) -> Record:
        """Takes the document apart. `line` is its text, or empty."""
        size = len(line)
        for time_key in keys.times:
            value = document[time_key]
            if type(value) is float and _is_rounded(value, line):
                value = loads_exactly(line)[time_key]
            if (time_ns := parse_time(value, self.zone)) is not None:
                break
        else:
            time_ns = None
        for key in keys.messages:
            if (message := document[key]) is not None:
                del document[key]
                break
        else:
            message = self._nested_message(document)
            size *= 2
        if type(message) is not str:
            message = json_text(message)
        if time_ns is None:
            time_ns = self._nested_time(document, line)
        else:
            document.pop(time_key, None)
        if keys.is_datadog:
            labels, facets = datadog.take_labels(document), document.pop("attributes", None)
        else:
            labels, facets = document.pop("labels", None), document.pop("facets", None)
        if type(labels) is not dict:
            labels = _put_back(document, "labels", labels)
        if type(facets) is not dict:
            facets = _put_back(document, "attributes" if keys.is_datadog else "facets", facets)
        return Record(time_ns, message, labels, _merged(facets, document), 0, size)

    def _nested_message(self, document: dict[str, Any]) -> Any:
        """Or else the whole document."""
        found = readings(document, self._message_path) if self._message_path else ()
        return next((each for each in found if each is not None), document)

    def _nested_time(self, document: dict[str, Any], line: bytes) -> int:
        if self._time_path:
            values = list(readings(document, self._time_path))
            if any(type(value) is float and _is_rounded(value, line) for value in values):
                values = list(readings(loads_exactly(line), self._time_path))
            for value in values:
                if (time_ns := parse_time(value, self.zone)) is not None:
                    return time_ns
        return NO_TIME


def _if_dotted(field: str | None) -> str | None:
    return field if field and "." in field else None


def _ranked(names: tuple[str, ...], wanted: tuple[str, ...]) -> tuple[str, ...]:
    found = [name for name in names if name.lower() in wanted]
    return tuple(sorted(found, key=lambda name: (wanted.index(name.lower()), not name.islower(), name)))


def _is_rounded(number: float, line: bytes) -> bool:
    """A float holds Unix seconds only to the microsecond."""
    text = b"%r" % number
    return bool(line) and line.find(text + b",") < 0 and line.find(text + b"}") < 0


def _merged(facets: dict[str, Any] | None, rest: dict[str, Any]) -> dict[str, Any]:
    if not facets:
        return rest
    for name, value in rest.items():
        add(facets, name, value)
    return facets


def _put_back(document: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    """What is not an object stays as a facet."""
    if value is not None:
        document[key] = value
    return {}
