"""Counting matches by time and by the values of fields: which row a record belongs to, and how many rows may be."""

import msgspec

from hydration_core import durations
from hydration_core.fields import first_text
from hydration_core.record import Record
from hydration_core.time_range import TimeRange

MOST_FIELDS = 3
# Each row of an answer repeats the names.
LONGEST_FIELD = 256
MOST_ROWS = 100_000
MOST_VALUE_BYTES = 32 << 20

Values = tuple[str | None, ...]
# The start of its interval, and one value for each field.
RowKey = tuple[int, Values]


class CountBy(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    interval: str | None = None
    fields: tuple[str, ...] = ()

    def keys(self, records: list[Record], span: TimeRange) -> list[RowKey]:
        """Each record's row."""
        if self.interval:
            length_ms = durations.seconds(self.interval) * 1000
            starts = [record.time_ns // (length_ms * 10**6) * length_ms for record in records]
        else:
            starts = [span.start_ms] * len(records)
        columns = [_column(records, field) for field in self.fields]
        values = zip(*columns, strict=True) if columns else [()] * len(records)
        return list(zip(starts, values, strict=True))

    def row(self, key: RowKey, lines: int) -> dict[str, object]:
        """As the API and the commands give it."""
        start_ms, values = key
        return {"startTsMs": start_ms, "values": dict(zip(self.fields, values, strict=True)), "lines": lines}


def interval_problem(interval: str) -> str | None:
    try:
        return None if durations.seconds(interval) else "must be at least 1s"
    except ValueError:
        return "write an integer and s, m, h, d or w, such as 5m"


def fields_problem(fields: list[str]) -> str | None:
    if len(fields) > MOST_FIELDS:
        return f"at most {MOST_FIELDS} fields"
    if not all(0 < len(field) <= LONGEST_FIELD for field in fields):
        return f"a field's name has 1 to {LONGEST_FIELD} characters"
    return "a field is named twice" if len(set(fields)) < len(fields) else None


def stored_values(values: Values) -> bytes:
    """The form that counts towards MOST_VALUE_BYTES."""
    return msgspec.json.encode(values)


def excess(rows: int, value_bytes: int) -> str | None:
    """What is wrong with so many rows, worded to follow the name of the setting."""
    if rows > MOST_ROWS:
        return f"gives more than {MOST_ROWS:,} rows: use a longer interval, fewer fields or narrower filters"
    if value_bytes > MOST_VALUE_BYTES:
        return f"gives more than {MOST_VALUE_BYTES >> 20} MiB of values: count by a field with shorter ones"
    return None


def in_order(counted: tuple[RowKey, int]) -> tuple[int, int, bytes]:
    """Sorts rows by time, and within an interval puts the one with the most lines first."""
    (start_ms, values), lines = counted
    return start_ms, -lines, stored_values(values)


def _column(records: list[Record], field: str) -> list[str | None]:
    if field == "message":
        return [record.message for record in records]
    return [first_text(record, field) for record in records]
