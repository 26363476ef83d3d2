"""Looking at an archive before replaying it. Each look is bounded in time, and says when it saw only a part."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import islice

import msgspec

from hydration_core.fields import field_names
from hydration_core.filters.spec import Filter
from hydration_core.finding.archive import Archive
from hydration_core.record import HOUR_MS, LAST_MS, Record
from hydration_core.scan.reader import Reader
from hydration_core.source import Source
from hydration_core.storage.base import StoredObject
from hydration_core.storage.errors import UnreadableError
from hydration_core.time_range import TimeRange

LISTING_SECONDS = 10.0
READING_SECONDS = 5.0
PREVIEW_STORED_BYTES = 256 << 20
PREVIEW_ANSWER_BYTES = 4 << 20
_SAMPLE_RECORDS = 500
_MOST_FIELDS = 500
_MOST_ERRORS = 5


class _TimeUpError(Exception):
    pass


class HourEstimate(msgspec.Struct, rename="camel"):
    start_ts_ms: int
    objects: int = 0
    bytes: int = 0


class Estimate(msgspec.Struct, rename="camel"):
    hours: list[HourEstimate]
    objects: int = 0
    bytes: int = 0
    cold_objects: int = 0
    key_start_ts_ms: int | None = None
    key_end_ts_ms: int | None = None
    complete: bool = False


class Preview(msgspec.Struct):
    records: list[Record] = []
    # "limit", "time" or "bytes", if it did not read to the end.
    stopped_by: str | None = None
    errors: list[str] = []


class Description(msgspec.Struct, rename="camel"):
    archive_name: str
    layout: str | None = None
    first_hour_ts_ms: int | None = None
    last_hour_ts_ms: int | None = None
    fields: list[str] = []
    complete: bool = False


def estimate(source: Source, span: TimeRange) -> Estimate:
    found = Estimate([HourEstimate(start) for start in range(span.start_ms, span.end_ms, HOUR_MS)])
    tick = _timer(LISTING_SECONDS)
    archive = Archive(source, tick)
    with suppress(_TimeUpError):
        for hour, stored in archive.list_range(archive.survey(span), span):
            for tally in (found, found.hours[hour]):
                tally.objects += 1
                tally.bytes += stored.size
            found.cold_objects += stored.cold
            if (start := stored.period_start_ms) is not None and (end := stored.period_end_ms) is not None:
                found.key_start_ts_ms = min(start, found.key_start_ts_ms or start)
                found.key_end_ts_ms = max(end, found.key_end_ts_ms or end)
            tick()
        found.complete = True
    return found


def preview(source: Source, span: TimeRange, filters: list[Filter], limit: int) -> Preview:
    found, tick = Preview(), _timer(READING_SECONDS)
    archive = Archive(source, tick)
    try:
        found.stopped_by = _fill(
            found, Reader(archive, span, filters, tick=tick), _listed(archive, span, tick), limit, tick
        )
    except _TimeUpError:
        found.stopped_by = "time"
    return found


def describe(source: Source, name: str) -> Description:
    found, names, tick = Description(name), set[str](), _timer(LISTING_SECONDS)
    archive = Archive(source, tick)
    with suppress(_TimeUpError):
        seen = archive.describe()
        found.layout = ", ".join(seen.layouts) or None
        found.first_hour_ts_ms, found.last_hour_ts_ms = (
            None if ms is None else ms - ms % HOUR_MS for ms in (seen.first_ms, seen.last_ms)
        )
        reader = Reader(archive, TimeRange(0, LAST_MS), [], tick=tick, fetch_ahead=False)
        for stored in seen.samples:
            with closing(reader.read([(stored, 0)])) as opened, suppress(UnreadableError):
                records = (record for _, blocks in opened for block in blocks for record in block.records)
                for record in islice(records, _SAMPLE_RECORDS):
                    names.update(islice(field_names(record), max(0, _MOST_FIELDS - len(names))))
        found.complete = True
    found.fields = sorted(names)
    return found


def _fill(
    found: Preview, reader: Reader, objects: Iterator[StoredObject], limit: int, tick: Callable[[], None]
) -> str | None:
    """Returns what stopped it."""
    stored_bytes = answer_bytes = 0
    with closing(reader.read((stored, 0) for stored in objects)) as opened:
        for stored, blocks in opened:
            try:
                for block in blocks:
                    for record in block.records:
                        if len(found.records) == limit:
                            return "limit"
                        if answer_bytes > PREVIEW_ANSWER_BYTES:
                            return "bytes"
                        found.records.append(record)
                        answer_bytes += record.size
                    if stored_bytes + block.offset > PREVIEW_STORED_BYTES:
                        return "bytes"
                    tick()
                stored_bytes += stored.size
            except UnreadableError as error:
                found.errors = [*found.errors, str(error)][:_MOST_ERRORS]
            tick()
    return None


def _listed(archive: Archive, span: TimeRange, tick: Callable[[], None]) -> Iterator[StoredObject]:
    """The margins come last: they seldom hold a match, and could use up all the time."""
    margins = []
    for _, stored in archive.list_range(archive.survey(span), span):
        if stored.period_end_ms is not None and stored.period_end_ms <= span.start_ms:
            margins.append(stored)
        else:
            yield stored
        tick()
    yield from margins


def _timer(seconds: float) -> Callable[[], None]:
    deadline = time.monotonic() + seconds

    def tick() -> None:
        if time.monotonic() > deadline:
            raise _TimeUpError

    return tick
