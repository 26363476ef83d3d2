"""The envelope in which a CloudWatch Logs subscription hands events to Firehose."""

from collections.abc import Iterator
from typing import Any

from hydration_core.formats.decoding import json_text
from hydration_core.formats.shapes.common import NO_TIME, sized
from hydration_core.formats.shapes.objects import Objects
from hydration_core.formats.times import parse_time
from hydration_core.record import Record

_LABELS: tuple[str, ...] = ("logGroup", "logStream", "owner")


def records(envelope: dict[str, Any], objects: Objects) -> Iterator[Record]:
    if envelope.get("messageType") == "CONTROL_MESSAGE":
        return
    labels = {name: envelope[name] for name in _LABELS if name in envelope}
    for event in envelope["logEvents"]:
        message = event.pop("message", "")
        time_ns = parse_time(event.get("timestamp"), objects.zone)
        if time_ns is not None:
            del event["timestamp"]
        text = message if isinstance(message, str) else json_text(message)
        yield sized(Record(NO_TIME if time_ns is None else time_ns, text, labels, event))
