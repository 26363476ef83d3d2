"""A container runtime's line: time, stream, `F` or `P`, and the container's own line."""

from hydration_core.formats import runtime_prefix
from hydration_core.formats.shapes.entry import Entry
from hydration_core.formats.shapes.opening import open_message
from hydration_core.formats.shapes.reading import Reading

NAME = "cri"


def entry_of(line: str, reading: Reading) -> Entry | None:
    """Framing has joined the partial lines."""
    if not (match := runtime_prefix.IN_TEXT.match(line)):
        return None
    entry = Entry.of(
        reading.clock.of_value(match["time"]), NAME, line[match.end() :], {}, {"stream": match["stream"]}
    )
    open_message(entry.record, reading)
    return entry
