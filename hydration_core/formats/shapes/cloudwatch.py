"""The envelope in which a CloudWatch Logs subscription hands events to Firehose."""

from collections.abc import Iterator

from hydration_core.formats.decoding import json_text
from hydration_core.formats.shapes.base import Fields
from hydration_core.formats.shapes.entry import Entry, sized
from hydration_core.formats.shapes.opening import open_message
from hydration_core.formats.shapes.reading import Reading

NAME = "cloudwatch"
LABELS = ("logGroup", "logStream", "owner")


def entries(envelope: Fields, key: str, line: bytes, reading: Reading) -> Iterator[Entry]:
    if envelope.get("messageType") == "CONTROL_MESSAGE":
        return
    labels = {name: envelope[name] for name in LABELS if name in envelope}
    for event in envelope[key]:
        message = event.pop("message", "")
        if time := reading.clock.of_value(event.get("timestamp")):
            del event["timestamp"]
        entry = Entry.of(
            time, NAME, message if isinstance(message, str) else json_text(message), labels, event
        )
        entry.time_field = "timestamp"
        open_message(entry.record, reading)
        yield sized(entry)
