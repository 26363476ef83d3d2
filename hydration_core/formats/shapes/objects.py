"""Makes a record of a JSON object."""

from collections.abc import Callable
from typing import Any

from hydration_core.fields import readings
from hydration_core.formats.decoding import json_text, loads_exactly
from hydration_core.formats.shapes.base import Fields
from hydration_core.formats.shapes.entry import Entry
from hydration_core.formats.shapes.object_keys import Keys
from hydration_core.formats.shapes.opening import open_message
from hydration_core.formats.shapes.reading import Reading
from hydration_core.formats.times.in_fields import FieldTime, own_time
from hydration_core.record import Record


def of_line(document: Fields, line: bytes, reading: Reading) -> Entry:
    """Takes apart the document, whose text is `line`."""
    keys, found = find_time(document, reading)
    if found and type(found.value) is float and _is_rounded(found.value, line):
        found = own_time(loads_exactly(line), keys.times, reading.clock)
    return build(document, keys, found, len(line), reading)


def of_element(document: Fields, exactly: Callable[[], Fields], reading: Reading) -> Entry:
    """For an object inside another. `exactly` gives it with each float as the text that it was written in."""
    keys, found = find_time(document, reading)
    if found and type(found.value) is float:
        found = own_time(exactly(), keys.times, reading.clock)
    return build(document, keys, found, 0, reading)


def find_time(document: Fields, reading: Reading) -> tuple[Keys, FieldTime | None]:
    names = tuple(document)
    keys = reading.keys.of(names)
    found = own_time(document, keys.times, reading.clock)
    time_key = keys.shape.time_key
    if (
        time_key
        and not (found and found.name == time_key)
        and not reading.clock.of_value(document.get(time_key))
    ):
        keys = reading.keys.as_any_object(names)
        found = own_time(document, keys.times, reading.clock)
    return keys, found


def build(document: Fields, keys: Keys, found: FieldTime | None, size: int, reading: Reading) -> Entry:
    message = _take_message(document, keys, reading.settings.message_field)
    has_message = message is not None
    if not has_message:
        message, size = document, size * 2
    text = message if type(message) is str else json_text(message)
    taken = document.pop(found.name, None) if found and found.is_declared else None
    record = Record(0, text, *keys.shape.split(document), 0, size)
    if has_message and not keys.shape.is_parsed:
        open_message(record, reading)
    return Entry(record, found.time if found else None, keys.shape.name, found.name if found else "", taken)


def keeps_line_end(message_key: str) -> bool:
    """Docker and Fluent Bit leave the line's end in it."""
    return message_key.lower() == "log"


def without_line_end(message: str) -> str:
    return message[:-1].removesuffix("\r") if message.endswith("\n") else message


def _take_message(document: Fields, keys: Keys, message_field: str | None) -> Any:
    for key in keys.messages:
        if (message := document[key]) is not None:
            del document[key]
            return without_line_end(message) if keeps_line_end(key) and type(message) is str else message
    if message_field:
        return next((each for each in readings(document, message_field) if each is not None), None)
    return None


def _is_rounded(number: float, line: bytes) -> bool:
    """A float holds Unix seconds only to the microsecond."""
    text = b"%r" % number
    return line.find(text + b",") < 0 and line.find(text + b"}") < 0
