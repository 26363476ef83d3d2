"""What the formats declare to a scan that wants to pass over lines without reading them."""

import re
from collections.abc import Callable

from hydration_core.formats import levels
from hydration_core.formats.decoding import MAX_CONTAINERS
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.reader import ObjectReader
from hydration_core.formats.shapes.envelopes import ENVELOPES
from hydration_core.formats.shapes.line_kinds import LINE_KINDS
from hydration_core.formats.shapes.object_keys import OBJECT_SHAPES
from hydration_core.formats.shapes.parser import TEXT_SHAPES
from hydration_core.formats.starts import RECORD_STARTS, RecordStart
from hydration_core.record import JOINED_FACET, UNDATED_FACET
from hydration_core.source import ArchiveSettings

# No line spells these: they tell how a record was read.
READING_FACETS = (JOINED_FACET, UNDATED_FACET)
# No shorter line is past a limit on records.
SHORTEST_PAST_A_LIMIT = 2 * MAX_CONTAINERS


def envelope_keys() -> list[str]:
    """A JSON line is one record, unless it holds an array of objects, or an empty array under one of these."""
    return [envelope.array.key for envelope in ENVELOPES]


def derived_spellings(field: str | None, accepts: Callable[[str], bool], is_text: bool) -> list[str]:
    """A value of this field (None for any) that is accepted may be spelt as one of these, rather than as itself."""
    return levels.spellings_of(accepts, at_line_start=is_text) if field in (levels.FIELD, None) else []


def other_marks_in_messages(field: str) -> list[str]:
    """A message that gives this field spells the last part of its name, or holds one of these, or has an escape.

    A level word and the archive's `pattern` are the exceptions.
    """
    kinds = [kind for kind in LINE_KINDS if field in kind.pattern.groupindex]
    marks = [each for kind in kinds if kind.mark_in_messages for each in _spellings(kind.mark_in_messages)]
    if field == levels.FIELD:
        marks += [f'"{shape.places.mark}' for shape in OBJECT_SHAPES if shape.places and shape.places.mark]
    return marks


def _spellings(mark: str) -> list[str]:
    """Inside JSON, a backslash comes before its quote. A colour code may stand for its space."""
    return [mark, re.sub('".*', r"\\", mark), re.sub(" .*", "\x1b", mark)]


def is_named_in_json_lines(field: str, settings: ArchiveSettings) -> bool:
    """Whether a line that looks like one object gives this field only as `other_marks_in_messages` says."""
    return (
        field not in (levels.FIELD, *READING_FACETS)
        and not settings.pattern
        and all(shape.places for shape in OBJECT_SHAPES)
        and all(kind.mark_in_messages for kind in LINE_KINDS if field in kind.pattern.groupindex)
    )


def escapes_in_messages(field: str) -> set[str]:
    """How an escape starts that could spell a part of this field's name, of a mark, or of another escape."""
    units = {
        char.encode("utf-16-be").hex()[:3]
        for char in "".join([field, *other_marks_in_messages(field), "\\u"])
    }
    return {
        "\\\\u",
        *(f"\\u{unit}" if unit.isdigit() else "\\u" for unit in units),
        *(["\\/"] * ("/" in field)),
    }


def lies_under_its_name(field: str) -> bool:
    """Whether every shape leaves a value under these keys where it is."""
    layouts = [shape.places for shape in OBJECT_SHAPES]
    return all(each and field.partition(".")[0] not in (*each.holders, *each.consumed) for each in layouts)


def is_settled(reader: ObjectReader) -> bool:
    """Whether a record has stated a time beyond doubt, and no setting can still turn out wrong for lack of a line."""
    doubts = reader.assembler.doubts
    return bool(doubts.json_starts_sure or doubts.text_starts_sure) and not reader.recognised.problem()


def failing_marks(reader: ObjectReader) -> tuple[bytes, ...]:
    """A line that is one record can fail its object only if it holds one of these, or is long."""
    return reader.assembler.doubts.failing_marks


def counts_json_lines(reader: ObjectReader) -> bool:
    """Whether each line that looks like one object, and is no envelope, is one record with its values spelt."""
    assembler = reader.assembler
    return (
        is_settled(reader)
        and assembler.doubts.json_starts_sure is True
        and assembler.parser.reads_json
        and assembler.table is None
        and all(shape.is_spelt for shape in OBJECT_SHAPES)
    )


def text_starts(reader: ObjectReader, lines: Lines) -> tuple[RecordStart, ...]:
    """Each line that fits one of these starts a record, with its values spelt. None do, if that cannot be said."""
    assembler, table = reader.assembler, reader.assembler.table
    are_spelt = all(each.is_spelt for each in TEXT_SHAPES) and all(each.is_spelt for each in OBJECT_SHAPES)
    if not (are_spelt and is_settled(reader) and assembler.doubts.text_starts_sure):
        return ()
    if table is None:
        return RECORD_STARTS
    if not table.is_between_rows or (table.has_quoting and b'"' in lines.data):
        return ()
    return (RecordStart(table.row_start),)


def has_native_lines(reader: ObjectReader) -> bool:
    """Whether a line with exactly the native keys is read as it stands."""
    reading = reader.assembler.parser.reading
    names = ("timestamp", "message", "labels", "facets")
    shapes = {reading.keys.of(some).shape.name for some in (names, names[:2], names[:3])}
    settings = reading.settings
    return shapes == {"native"} and not (
        settings.time_field or settings.message_field or reading.clock.format
    )
