"""Finds out whether a cursor that the first reader stored means the same records to the present one."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import filterfalse, islice

from hydration_core.errors import UnavailableError
from hydration_core.formats.assembly import Assembler
from hydration_core.formats.errors import MAX_RECORD_BYTES, ReadErrors, RecordError
from hydration_core.formats.framing.buffer import BOM
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.members import Member
from hydration_core.formats.reader import ObjectReader
from hydration_core.formats.second_look import SecondLook
from hydration_core.formats.shapes.entry import Entry
from hydration_core.formats.unpacking import unpack
from hydration_core.record import JOINED_FACET
from hydration_core.replay.upgrade.first_reader import counted_values
from hydration_core.scan.fetch import Fetch
from hydration_core.source import ArchiveSettings
from hydration_core.ticks import tick


def is_numbered_as_before(fetch: Fetch, settings: ArchiveSettings, records: int) -> bool:
    """Whether both readers make the first `records` records from the same text. In doubt, they do not.

    Raises the storage's errors, and UnreadableError if the object is damaged before that is known.
    """
    with closing(fetch):
        reader = ObjectReader(fetch.stored, fetch, settings, fetch.errors)
        framed = _framed_lines(reader, fetch)
        for value, count in counted_values(_stored_lines(fetch)):
            line = next(framed, b"")
            if line.strip() != value.strip() or _count(reader.assembler, line) != count:
                return False
            if _any_is_joined(reader.assembler.entries([line])):
                return False
            records -= count
            if records <= 0:
                # The next line would be lost if it now belonged to the record before the cursor.
                following = islice((line for line in framed if _count(reader.assembler, line) != 0), 1)
                return not _any_is_joined([*reader.assembler.entries(following), *reader.assembler.close()])
    return False


def _count(assembler: Assembler, line: bytes) -> int | None:
    """The records that the present reader finds in the line alone. None in a table, or if it is refused."""
    try:
        return None if assembler.table else sum(1 for _ in assembler.parser.entries(line))
    except RecordError:
        return None


def _any_is_joined(entries: Iterable[Entry | None]) -> bool:
    return any(each and each.may_be_continued and JOINED_FACET in each.record.facets for each in entries)


def _framed_lines(reader: ObjectReader, fetch: Fetch) -> Iterator[bytes]:
    for part in reader.parts():
        if not isinstance(part, Lines):
            break
        yield from filterfalse(bytes.isspace, part.split())
    # Damage is left for the stored lines to meet, but an outage may have struck this reading alone.
    if isinstance(fetch.errors.stopped, UnavailableError):
        raise fetch.errors.stopped


def _stored_lines(fetch: Fetch) -> Iterator[bytes]:
    """They end at a line that is too long to be a record. A container, such as a zip file, has none."""
    errors = ReadErrors(fetch.key)
    member = next(unpack(SecondLook(fetch), errors, is_out_of_range=lambda *_: False), None)
    if not isinstance(member, Member) or member.container:
        return
    unfinished = b""
    for number, chunk in enumerate(member.chunks):
        tick()
        *lines, unfinished = (unfinished + (chunk if number else chunk.removeprefix(BOM))).split(b"\n")
        yield from lines
        if len(unfinished) > MAX_RECORD_BYTES:
            return
    # Where the bytes stopped early, half a line must not be taken for a whole one.
    errors.raise_any()
    yield unfinished
