"""What the shapes share."""

from typing import Any

import msgspec

from hydration_core.record import Record

# In place of a time, until the reader settles it: that of the key's period, or of the record before.
NO_TIME = -(2**63)
INHERITED = NO_TIME + 1


def add(fields: dict[str, Any], name: str, value: Any) -> None:
    """A name that repeats keeps all its values, as an array."""
    held = fields.get(name)
    if held is None:
        fields[name] = value
    elif value is not None and (held != value or not isinstance(value, str)):
        fields[name] = [*held, value] if isinstance(held, list) else [held, value]


def sized(record: Record) -> Record:
    """For a record that has no line of its own to measure."""
    record.size = len(msgspec.json.encode((record.message, record.labels, record.facets))) + 64
    return record
