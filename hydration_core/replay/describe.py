"""An archive's layout, its first and last hour, and how a sample of its objects is read."""

from contextlib import closing, suppress
from itertools import islice
from typing import Any

import msgspec

from hydration_core.errors import HydrationError
from hydration_core.fields import field_names
from hydration_core.finding.archive import Archive
from hydration_core.finding.description import ArchiveEnds
from hydration_core.finding.zones import Shown, offset_ms
from hydration_core.formats.reader import ObjectReader
from hydration_core.index.folder import IndexFolder
from hydration_core.record import HOUR_MS, Record, native
from hydration_core.replay.span_end import end_of
from hydration_core.replay.time_limit import TimeUpError, time_limit
from hydration_core.replay.zone_checks import check_earliest, check_samples, likely_offsets
from hydration_core.scan.reader import Reader
from hydration_core.source import Source
from hydration_core.storage.base import StoredObject
from hydration_core.storage_errors import EmptyFolderError, UnreadableError
from hydration_core.storage_settings import WritableStorageSettings
from hydration_core.time_range import ALL_TIME

SAMPLING_SECONDS = 10.0
# Of each object. More are read than are looked into, to see why it would fail.
RECORDS_READ = 10_000
_RECORDS_FOR_FIELDS = 500
_MOST_FIELDS = 500


class Span(msgspec.Struct, rename="camel"):
    start_ts_ms: int
    end_ts_ms: int


class Outline(msgspec.Struct, rename="camel"):
    """What keys and times show, which is no log content."""

    archive_name: str
    layout: str | None = None
    first_hour_ts_ms: int | None = None
    last_hour_ts_ms: int | None = None
    key_hours: int = 1
    # None if the service has no index.
    indexed_spans: list[Span] | None = None
    errors: list[str] = []
    complete: bool = False


class Description(Outline, rename="camel"):
    formats: list[str] = []
    time_fields: list[str] = []
    fields: list[str] = []
    record: dict[str, Any] | None = None


def outline(source: Source, name: str, index: WritableStorageSettings | None = None) -> Outline:
    found, archive = Outline(name), Archive(source)
    with suppress(TimeUpError), time_limit(SAMPLING_SECONDS):
        seen = _note_keys(found, archive, index)
        by_keys_ms = found.last_hour_ts_ms
        for stored in seen.samples:
            with suppress(UnreadableError):
                _note_end(found, end_of(archive, stored, seen, by_keys_ms))
        _note_live_files(found, archive, seen, by_keys_ms)
        found.complete = True
    return found


def describe(source: Source, name: str, index: WritableStorageSettings | None = None) -> Description:
    found, archive = Description(name), Archive(source)
    with suppress(TimeUpError), time_limit(SAMPLING_SECONDS):
        seen = _note_keys(found, archive, index)
        by_keys_ms = found.last_hour_ts_ms
        if seen.roots and not seen.samples:
            found.errors.append("the newest objects are in cold storage, so none was read")
        for stored in seen.samples:
            try:
                _note_start(found, archive, stored)
                _note_end(found, end_of(archive, stored, seen, by_keys_ms))
            except UnreadableError as error:
                found.errors.append(str(error))
        _note_live_files(found, archive, seen, by_keys_ms)
        found.complete = True
    return found


def _note_keys(found: Outline, archive: Archive, index: WritableStorageSettings | None) -> ArchiveEnds:
    """If time runs out, `found` still gets what was seen."""
    seen, earliest, latest = ArchiveEnds(), dict[str, list[Shown]](), dict[str, list[Shown]]()
    likely: list[dict[str, int]] = []
    try:
        with suppress(EmptyFolderError):
            for page in archive.list_ends():
                seen.take(page)
        samples = {name: root.earliest for name, root in seen.roots.items()}
        earliest = check_earliest(archive, seen.roots)
        latest = check_samples(archive, {name: root.latest for name, root in seen.roots.items()})
        likely = [likely_offsets(samples, each) for each in (earliest, latest)]
    finally:
        found.layout, found.key_hours = ", ".join(seen.layouts) or None, seen.key_hours(earliest)
        if span := seen.span(earliest, latest, likely):
            found.first_hour_ts_ms, found.last_hour_ts_ms = (
                ms - ms % HOUR_MS for ms in (span.start_ms, span.end_ms - 1)
            )
    if index:
        # The index knows its objects by their keys' times. Roots in several zones leave no one shift.
        shifts = {offset_ms(earliest.get(name, [])) or 0 for name in seen.roots}
        _note_index(found, IndexFolder(index, archive), shifts.pop() if len(shifts) == 1 else 0)
    return seen


def _note_index(found: Outline, folder: IndexFolder, shift_ms: int) -> None:
    try:
        found.indexed_spans = [Span(*period.shifted(-shift_ms)) for period in folder.covered()]
    except HydrationError as error:
        found.errors.append(f"the index's {error}")


def _note_start(found: Description, archive: Archive, stored: StoredObject) -> None:
    """Raises UnreadableError."""
    opened: list[ObjectReader] = []

    def open_object(*arguments: Any) -> ObjectReader:
        opened.append(ObjectReader(*arguments))
        return opened[0]

    # A shortcut does not note the format of each line that it reads.
    reader = Reader(archive, ALL_TIME, [], fetch_ahead=False, shortcuts=False, open_object=open_object)
    with closing(reader.read([(stored, 0)])) as objects:
        for block in next(objects)[1]:
            recognised = opened[0].recognised
            found.formats = list(dict.fromkeys([*found.formats, *recognised.formats]))
            found.time_fields = list(dict.fromkeys([*found.time_fields, *recognised.time_fields]))
            _note_records(found, [each for each in block.records if each.position < _RECORDS_FOR_FIELDS])
            if block.end >= RECORDS_READ:
                if problem := opened[0].problem_so_far():
                    raise UnreadableError(f"{stored.key}: in its first {block.end:,} records, {problem}")
                return


def _note_live_files(found: Outline, archive: Archive, seen: ArchiveEnds, by_keys_ms: int | None) -> None:
    for stored in seen.live_files if by_keys_ms else []:
        if stored not in seen.samples:
            with suppress(UnreadableError):
                _note_end(found, end_of(archive, stored, seen, by_keys_ms))


def _note_end(found: Outline, end_ms: int | None) -> None:
    if found.last_hour_ts_ms and end_ms:
        found.last_hour_ts_ms = max(found.last_hour_ts_ms, end_ms - end_ms % HOUR_MS)


def _note_records(found: Description, records: list[Record]) -> None:
    if records and found.record is None:
        found.record = native(records[0])
    names = set(found.fields)
    for record in records:
        new_names = (name for name in field_names(record) if name not in names)
        names.update(islice(new_names, _MOST_FIELDS - len(names)))
    found.fields = sorted(names)
