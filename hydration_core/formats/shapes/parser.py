"""Chooses the shape of each line, and holds the table of text shapes."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import NamedTuple

from hydration_core.formats.decoding import loads
from hydration_core.formats.shapes import cri, envelopes, fluentd, objects, tables, text
from hydration_core.formats.shapes.entry import OVERHEAD_BYTES, Entry
from hydration_core.formats.shapes.line_kinds import LINE_KINDS, LineKind
from hydration_core.formats.shapes.object_keys import OBJECT_SHAPES
from hydration_core.formats.shapes.reading import Reading
from hydration_core.formats.starts import looks_like_one_object
from hydration_core.formats.times.names import STANDARD

BROKEN_JSON = "broken json"

_OBJECT_STARTS = ('{"', '{ "')
_TIME_MEMBER = re.compile(
    rf'"(?i:{"|".join(STANDARD)})"\s*+:\s*+(?:"([^"]{{8,60}}+)"|([\d.]{{10,30}}+)[,}}\s])'
)


class TextShape(NamedTuple):
    name: str
    # Gives None for a line of another shape.
    entry_of: Callable[[str, Reading], Entry | None]
    # Declared: the text of every value that it gives stands in its line, and it takes no line of a LineKind.
    is_spelt: bool = False


# The first that takes a line applies. After these come the rows of LINE_KINDS.
TEXT_SHAPES: list[TextShape] = [
    TextShape(text.PATTERN, text.of_pattern, is_spelt=True),
    TextShape(fluentd.NAME, fluentd.entry_of, is_spelt=True),
    TextShape(cri.NAME, cri.entry_of, is_spelt=True),
    TextShape(text.LOGFMT, text.of_logfmt, is_spelt=True),
]


def json_formats() -> set[str]:
    return {shape.name for shape in OBJECT_SHAPES} | {
        envelope.name for envelope in envelopes.ENVELOPES if envelope.name
    }


def format_names() -> list[str]:
    """What the setting `format` can force."""
    lines = {shape.name for shape in TEXT_SHAPES} | {kind.name for kind in LINE_KINDS}
    return sorted(json_formats() | lines | {tables.W3C, tables.FLOW, tables.CSV, text.PLAIN})


class Parser:
    """Reads each line by itself, whatever came before it."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        forced = reading.settings.format
        self.reads_json = forced is None or forced in json_formats()
        self.kinds: list[LineKind] = [kind for kind in LINE_KINDS if forced in (None, kind.name)]

    @cached_property
    def _text_shapes(self) -> list[Callable[[str, Reading], Entry | None]]:
        forced = self.reading.settings.format
        shapes = [shape.entry_of for shape in TEXT_SHAPES if forced in (None, shape.name)]
        return shapes + [partial(text.of_kind, kind) for kind in self.kinds]

    def entries(self, line: bytes) -> Iterable[Entry]:
        """Takes a line that is not blank, with its newline. Raises RecordError, as may the iterable."""
        if self.reads_json and (line[0] == 0x7B or line.lstrip()[:1] == b"{"):
            if (document := loads(line)) is not None:
                return self._of_object(document, line)
            if looks_like_one_object(line):
                return (self._of_broken_object(line),)
        return (self.of_text(line[:-1].decode(errors="replace"), len(line)),)

    def of_text(self, line: str, size: int) -> Entry:
        for entry_of in () if line[0] in " \t" and not self.reading.pattern else self._text_shapes:
            if entry := entry_of(line, self.reading):
                break
        else:
            entry = text.of_any_line(line, self.reading)
        if entry.format == text.PLAIN and self.reads_json and line.startswith(_OBJECT_STARTS):
            self._date_by_member(entry, line)
        return with_size(entry, size)

    def _of_object(self, document: dict[str, object], line: bytes) -> Iterable[Entry]:
        reading = self.reading
        may_be_envelope = reading.settings.format or not reading.keys.of(tuple(document)).is_log_line
        if may_be_envelope and (entries := envelopes.unpack(document, line, reading)) is not None:
            return entries
        entry = objects.of_line(document, line, reading)
        # As an application prints it, or a list of them, under its own line.
        if line[0] != 0x7B:
            entry.may_continue = entry.time_field.lower() not in STANDARD
        elif not entry.time:
            entry.may_continue = line.endswith(b",\n")
        return (entry,)

    def _of_broken_object(self, line: bytes) -> Entry:
        entry = Entry.of(None, BROKEN_JSON, line[:-1].decode(errors="replace"), {}, {})
        self._date_by_member(entry, entry.record.message)
        return with_size(entry, len(line))

    def _date_by_member(self, entry: Entry, line: str) -> None:
        """JSON that is cut short or broken still shows which of its times is its own."""
        member = _TIME_MEMBER.search(line)
        entry.time = member and self.reading.clock.of_value(member[1] or member[2])
        entry.place = None


def with_size(entry: Entry, line_bytes: int) -> Entry:
    record = entry.record
    if not record.size:
        record.size = line_bytes * (2 if record.facets else 1) + OVERHEAD_BYTES
    return entry
