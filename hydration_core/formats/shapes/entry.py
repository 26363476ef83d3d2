"""What a shape makes of a line, and the steps that shapes share."""

import re
from typing import Any

import msgspec

from hydration_core.formats.times.clock import Time
from hydration_core.formats.times.places import Place
from hydration_core.record import Record

# What a record takes as JSON, beyond its text.
OVERHEAD_BYTES = 64
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(\.[0-9]{1,17})?")


class Entry(msgspec.Struct, gc=False):
    """A record that is still to be joined with its further lines, dated and numbered."""

    record: Record
    # The time that it states.
    time: Time | None
    format: str
    # The field that holds the time, if a field does.
    time_field: str = ""
    # That field's value, if it was taken out of the record.
    time_value: Any = None
    # Set where the time was only found somewhere in the line, so that the line may be quoting it.
    place: Place | None = None
    # With no time of its own, it may be a further line of the record before.
    may_continue: bool = False
    # The lines after it may be further lines of it.
    may_be_continued: bool = False
    # It states no time, and `time` is that of a record before it.
    is_inherited: bool = False

    @classmethod
    def of(
        cls, time: Time | None, format: str, message: str, labels: dict[str, Any], facets: dict[str, Any]
    ) -> "Entry":
        return cls(Record(0, message, labels, facets), time, format)


def add(fields: dict[str, Any], name: str, value: Any) -> None:
    """A name that repeats keeps all its values, as an array."""
    held = fields.get(name)
    if held is None:
        fields[name] = value
    elif value is not None and not is_same(held, value):
        fields[name] = [*held, value] if isinstance(held, list) else [held, value]


def is_same(one: Any, other: Any) -> bool:
    # Python takes 1, 1.0 and true for equal, also inside arrays and objects. Filters do not.
    return bool(one == other) and (type(one) is str or msgspec.json.encode(one) == msgspec.json.encode(other))


def typed(text: str) -> str | int | float:
    """A number, if it prints back unchanged. `1.10` and `007` stay text."""
    if not (match := _NUMBER.fullmatch(text)) or text == "-0":
        return text
    if not match[1]:
        return int(text)
    number = float(text)
    return number if msgspec.json.encode(number).decode() == text else text


def facets_of(texts: dict[str, str | None]) -> dict[str, Any]:
    """The columns of a line. A dash means that one is absent."""
    return {name: typed(text) for name, text in texts.items() if text is not None and text != "-"}


def sized(entry: Entry) -> Entry:
    """For a record that has no line of its own to measure."""
    record = entry.record
    record.size = len(msgspec.json.encode((record.message, record.labels, record.facets))) + OVERHEAD_BYTES
    return entry
