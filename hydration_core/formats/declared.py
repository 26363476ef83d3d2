"""What the formats declare to a scan that wants to pass over lines without reading them."""

from collections.abc import Callable

from hydration_core.formats import levels
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.reader import ObjectReader
from hydration_core.formats.shapes.envelopes import ENVELOPES
from hydration_core.formats.shapes.object_keys import OBJECT_SHAPES
from hydration_core.formats.shapes.parser import TEXT_SHAPES
from hydration_core.formats.starts import RECORD_STARTS, RecordStart
from hydration_core.record import JOINED_FACET, UNDATED_FACET

# No line spells these: they tell how a record was read.
READING_FACETS = (JOINED_FACET, UNDATED_FACET)
# A JSON line that holds neither this nor one of `envelope_keys` is at most one record.
ARRAY_OF_OBJECTS = rb"\[[ \t\r]*\{"


def envelope_keys() -> list[str]:
    return [envelope.array.key for envelope in ENVELOPES]


def derived_spellings(field: str, accepts: Callable[[str], bool], is_text: bool) -> list[str]:
    """A value of this field that is accepted may be spelt as one of these, rather than as itself."""
    return levels.spellings_of(accepts, at_line_start=is_text) if field == levels.FIELD else []


def is_settled(reader: ObjectReader) -> bool:
    """Whether a record has stated a time, and no setting can still turn out wrong for lack of a line."""
    clocks = reader.assembler.clocks
    return (clocks.json_has_time or clocks.text_has_time) and not reader.recognised.problem()


def counts_json_lines(reader: ObjectReader) -> bool:
    """Whether each line that looks like one object, and is no envelope, is one record with its values spelt."""
    assembler = reader.assembler
    return (
        is_settled(reader)
        and assembler.clocks.json_has_time
        and assembler.parser.reads_json
        and assembler.table is None
        and all(shape.is_spelt for shape in OBJECT_SHAPES)
    )


def text_starts(reader: ObjectReader, lines: Lines) -> tuple[RecordStart, ...]:
    """Each line that fits one of these starts a record, with its values spelt. None do, if that cannot be said."""
    assembler, table = reader.assembler, reader.assembler.table
    are_spelt = all(each.is_spelt for each in TEXT_SHAPES) and all(each.is_spelt for each in OBJECT_SHAPES)
    if not (are_spelt and is_settled(reader) and assembler.clocks.text_has_time):
        return ()
    if table is None:
        return RECORD_STARTS
    if not table.is_between_rows or (table.has_quoting and b'"' in lines.data):
        return ()
    return (RecordStart(b"", table.row_start, 0),)


def has_native_lines(reader: ObjectReader) -> bool:
    """Whether a line with exactly the native keys is read as it stands."""
    reading = reader.assembler.parser.reading
    names = ("timestamp", "message", "labels", "facets")
    shapes = {reading.keys.of(some).shape.name for some in (names, names[:2], names[:3])}
    settings = reading.settings
    return shapes == {"native"} and not (
        settings.time_field or settings.message_field or reading.clock.format
    )
