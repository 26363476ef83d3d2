"""Opens a message: shippers carry the application's line as a string, and its fields are wanted too."""

import re
from typing import NamedTuple

from hydration_core.formats import levels, runtime_prefix
from hydration_core.formats.colours import without_colours
from hydration_core.formats.decoding import loads
from hydration_core.formats.errors import RecordError
from hydration_core.formats.shapes import logfmt
from hydration_core.formats.shapes.base import Fields
from hydration_core.formats.shapes.entry import add, facets_of, is_same
from hydration_core.formats.shapes.line_kinds import LINE_KINDS, TIME
from hydration_core.formats.shapes.reading import Reading
from hydration_core.formats.times import spellings
from hydration_core.formats.times.in_text import is_first
from hydration_core.record import Record

# Docker's JSON inside a shipper's, with the application's inside that.
_MAX_DEPTH = 3
_START_LENGTH = 160
_BEFORE_FIELDS = re.compile(rf"\]?[\s|:-]*+(?:\[?{levels.LEVEL_WORD}\]?[\s|:-]++)?")


class Opened(NamedTuple):
    labels: Fields
    facets: Fields
    # From a level word. It applies only to a record that has no level.
    level: str | None = None


def open_message(record: Record, reading: Reading) -> None:
    """Adds the message's fields to the record, whose facets must be its own."""
    if reading.settings.parse and record.message and (opened := _open(record.message, reading, 1)):
        merge(record, opened)
        if opened.facets and record.size:
            record.size += len(record.message)


def merge(record: Record, opened: Opened) -> None:
    for name, value in opened.facets.items():
        if name not in record.labels or not is_same(record.labels[name], value):
            add(record.facets, name, value)
    if opened.labels:
        record.labels = dict(record.labels)
        for name, value in opened.labels.items():
            add(record.labels, name, value)
    if opened.level and record.labels.get(levels.FIELD) is None and record.facets.get(levels.FIELD) is None:
        record.labels = record.labels | {levels.FIELD: opened.level}


def of_text(line: str, time_start: int, time_end: int, reading: Reading, depth: int = 1) -> Opened:
    """What a line of no listed kind gives, whose time, if it has one, stands there. It has no colours."""
    level = levels.level_in(line, time_start, time_end)
    gap = _BEFORE_FIELDS.match(line, time_end) if time_end and is_first(line, time_start) else None
    if gap and reading.settings.parse and (opened := _structured(line[gap.end() :], reading, depth)):
        return Opened(opened.labels, opened.facets, level or opened.level)
    return Opened({}, {}, level)


def _open(message: str, reading: Reading, depth: int) -> Opened | None:
    # A shipper that has no parser for the container runtime leaves this in.
    if prefix := runtime_prefix.IN_TEXT.match(message):
        message = message[prefix.end() :]
    if not message:
        return None
    if reading.pattern and (groups := reading.pattern(message)):
        return Opened({}, facets_of(groups), levels.level_in(message))
    if opened := _structured(message, reading, depth):
        return opened
    line = without_colours(message.partition("\n")[0] or " ")
    time = next(spellings.times_in(line[:_START_LENGTH]), None)
    start, end = time.span() if time else (0, 0)
    return of_text(line, start, end, reading, depth)


def _structured(text: str, reading: Reading, depth: int) -> Opened | None:
    """The fields of text that is wholly JSON, logfmt or a line of a listed kind."""
    text = text.strip()
    if text.startswith("{"):
        return _of_json(text, reading, depth) if text.endswith(("}", "},")) else None
    if (pairs := logfmt.pairs_in(text)) is not None:
        return Opened({}, pairs)
    for kind in LINE_KINDS:
        if kind.mark_in_messages and kind.mark_in_messages in text and (match := kind.pattern.match(text)):
            return Opened({}, facets_of(match.groupdict() | {TIME: None}))
    return None


def _of_json(text: str, reading: Reading, depth: int) -> Opened | None:
    try:
        document = loads(text.encode()) if depth <= _MAX_DEPTH else None
    except RecordError:
        return None
    if document is None:
        return None
    keys = reading.keys.of(tuple(document))
    message = next((document[key] for key in keys.messages if document[key] is not None), None)
    inner = Record(0, "", *keys.shape.split(document))
    level = None
    if (
        isinstance(message, str)
        and not keys.shape.is_parsed
        and (opened := _open(message, reading, depth + 1))
    ):
        merge(inner, opened._replace(level=None))
        level = opened.level
    return Opened(inner.labels, inner.facets, level)
