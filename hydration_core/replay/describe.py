"""An archive's layout, its first and last hour, and how a sample of its objects is read."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Any

import msgspec

from hydration_core.fields import field_names
from hydration_core.finding.archive import Archive
from hydration_core.finding.description import ArchiveEnds
from hydration_core.record import HOUR_MS, LAST_MS, Record, native
from hydration_core.replay.time_limit import TimeUpError, time_limit
from hydration_core.replay.zone_offsets import zone_offsets
from hydration_core.scan.reader import Block, Reader
from hydration_core.source import Source
from hydration_core.storage.errors import EmptyFolderError, UnreadableError
from hydration_core.time_range import TimeRange

SAMPLING_SECONDS = 10.0
# Of each object. Most causes of failure are known only at an object's end, so more are read than are looked into.
RECORDS_READ = 10_000
_RECORDS_FOR_FIELDS = 500
_MOST_FIELDS = 500


class Description(msgspec.Struct, rename="camel"):
    archive_name: str
    layout: str | None = None
    first_hour_ts_ms: int | None = None
    last_hour_ts_ms: int | None = None
    key_hours: int = 1
    formats: list[str] = []
    time_fields: list[str] = []
    fields: list[str] = []
    record: dict[str, Any] | None = None
    errors: list[str] = []
    complete: bool = False


def describe(source: Source, name: str) -> Description:
    found, archive = Description(name), Archive(source)
    with suppress(TimeUpError), time_limit(SAMPLING_SECONDS):
        seen = _list_ends(found, archive)
        if seen.roots and not seen.samples:
            found.errors.append("the newest objects are in cold storage, so none was read")
        # A shortcut does not note the format of each line that it reads.
        reader = Reader(archive, TimeRange(0, LAST_MS), [], fetch_ahead=False, shortcuts=False)
        with closing(reader.read((stored, 0) for stored in seen.samples)) as opened:
            for stored, blocks in opened:
                try:
                    _note_object(found, stored.key, blocks)
                except UnreadableError as error:
                    found.errors.append(str(error))
        found.complete = True
    return found


def _list_ends(found: Description, archive: Archive) -> ArchiveEnds:
    """If time runs out, `found` still gets what was seen."""
    seen, offsets = ArchiveEnds(), dict[str, int]()
    try:
        with suppress(EmptyFolderError):
            for page in archive.list_ends():
                seen.take(page)
        offsets = zone_offsets(archive, {name: root.zone_samples for name, root in seen.roots.items()})
    finally:
        found.layout, found.key_hours = ", ".join(seen.layouts) or None, seen.key_hours
        if span := seen.span(offsets):
            found.first_hour_ts_ms, found.last_hour_ts_ms = (
                ms - ms % HOUR_MS for ms in (span.start_ms, span.end_ms - 1)
            )
    return seen


def _note_object(found: Description, key: str, blocks: Iterator[Block]) -> None:
    for block in blocks:
        assert block.recognised
        found.formats = list(dict.fromkeys([*found.formats, *block.recognised.formats]))
        found.time_fields = list(dict.fromkeys([*found.time_fields, *block.recognised.time_fields]))
        _note_records(found, [each for each in block.records if each.position < _RECORDS_FOR_FIELDS])
        if block.end >= RECORDS_READ:
            if problem := block.recognised.problem():
                found.errors.append(f"{key}: in its first {block.end:,} records, {problem}")
            return


def _note_records(found: Description, records: list[Record]) -> None:
    if records and found.record is None:
        found.record = native(records[0])
    names = set(found.fields)
    for record in records:
        new_names = (name for name in field_names(record) if name not in names)
        names.update(islice(new_names, _MOST_FIELDS - len(names)))
    found.fields = sorted(names)
