"""A container runtime's line: time, stream, `F` or `P`, and the container's own line."""

import re

from hydration_core.formats.shapes.entry import Entry
from hydration_core.formats.shapes.opening import open_message
from hydration_core.formats.shapes.reading import Reading

NAME = "cri"

_START = re.compile(r"(\d{4}-[^ ]{15,40}+) (stdout|stderr) [FP](?: |$)")


def entry_of(line: str, reading: Reading) -> Entry | None:
    """Framing has joined the partial lines."""
    if not (match := _START.match(line)):
        return None
    entry = Entry.of(reading.clock.of_value(match[1]), NAME, line[match.end() :], {}, {"stream": match[2]})
    open_message(entry.record, reading)
    return entry
