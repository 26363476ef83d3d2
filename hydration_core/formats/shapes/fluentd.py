"""Fluentd's default line: time, tab, tag, tab, JSON."""

from hydration_core.formats.decoding import loads
from hydration_core.formats.shapes import objects
from hydration_core.formats.shapes.entry import Entry, add
from hydration_core.formats.shapes.reading import Reading

NAME = "fluentd"


def entry_of(line: str, reading: Reading) -> Entry | None:
    if "\t{" not in line or len(columns := line.split("\t", 2)) < 3 or not columns[2].startswith("{"):
        return None
    text = columns[2].encode() + b"\n"
    if not (time := reading.clock.of_value(columns[0])) or (document := loads(text)) is None:
        return None
    # The column is the time, so a time in the JSON stays as a facet.
    keys = reading.keys.of(tuple(document))
    if keys.shape.time_key:
        keys = reading.keys.as_any_object(tuple(document))
    record = objects.build(document, keys, None, len(text), reading).record
    add(record.labels, "tag", columns[1])
    return Entry(record, time, NAME)
