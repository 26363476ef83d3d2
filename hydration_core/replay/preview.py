"""The first lines that a job would replay. A preview is bounded, and says when it saw only a part."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain

import msgspec

from hydration_core.filters.spec import Filter
from hydration_core.finding.archive import Archive
from hydration_core.index.listing import search_with
from hydration_core.record import Record
from hydration_core.replay.empty_answer import Explanation, explain, sample_of
from hydration_core.replay.time_limit import TimeUpError, time_limit
from hydration_core.replay.transform import Transform
from hydration_core.scan.ends import EndsWatcher
from hydration_core.scan.reader import Reader
from hydration_core.scan.search import Search
from hydration_core.source import Source
from hydration_core.storage.base import StoredObject
from hydration_core.storage.errors import UnreadableError
from hydration_core.storage_settings import WritableStorageSettings
from hydration_core.ticks import tick
from hydration_core.time_range import TimeRange

READING_SECONDS = 5.0
PREVIEW_STORED_BYTES = 256 << 20
PREVIEW_ANSWER_BYTES = 4 << 20
_MOST_ERRORS = 5


class Preview(msgspec.Struct):
    records: list[Record] = []
    # "limit", "time" or "bytes", if it did not read to the end.
    stopped_by: str | None = None
    errors: list[str] = []
    # Undated records that passed the filters and were out of range, in as much as was read.
    undated_outside: int = 0
    # The objects that it began to read.
    opened: list[StoredObject] = []
    explanation: Explanation = msgspec.field(default_factory=Explanation)


def preview(
    source: Source,
    span: TimeRange,
    filters: list[Filter],
    tags: dict[str, str],
    limit: int,
    index: WritableStorageSettings | None = None,
) -> Preview:
    """The lines carry the request's tags. With no job yet, they have no job's label and keep their times."""
    found, archive = Preview(), Archive(source)
    search = search_with(index, archive, span, filters)
    try:
        with time_limit(READING_SECONDS):
            found.stopped_by = _fill(found, archive, search, span, filters, limit)
    except TimeUpError:
        found.stopped_by = "time"
    if not found.records:
        found.explanation = explain(source, sample_of(found.opened), filters)
    Transform(tags).apply(found.records)
    return found


def _fill(
    found: Preview, archive: Archive, search: Search, span: TimeRange, filters: list[Filter], limit: int
) -> str | None:
    """Returns what stopped it."""
    watcher = EndsWatcher()
    reader = Reader(archive, span, filters, open_object=watcher.open)
    stored_bytes = answer_bytes = 0
    for objects in chain([_by_key(search, span)], iter(search.late, [])):
        with closing(reader.read((stored, 0) for stored in objects)) as opened:
            for stored, blocks in opened:
                found.opened.append(stored)
                lines_before = len(found.records)
                try:
                    for block in blocks:
                        found.undated_outside += block.undated_outside
                        for record in block.records:
                            if len(found.records) == limit:
                                return "limit"
                            found.records.append(record)
                            answer_bytes += record.size
                            if answer_bytes > PREVIEW_ANSWER_BYTES:
                                return "bytes"
                        if stored_bytes + block.offset > PREVIEW_STORED_BYTES:
                            return "bytes"
                        tick()
                    stored_bytes += stored.size
                    search.note_read(
                        stored.key, watcher.ends(span.start_ms), len(found.records) > lines_before
                    )
                except UnreadableError as error:
                    found.errors = [*found.errors, str(error)][:_MOST_ERRORS]
                tick()
    return None


def _by_key(search: Search, span: TimeRange) -> Iterator[StoredObject]:
    """The margins come last: they seldom hold a match, and could use up all the time."""
    margins = []
    for found in search.by_key():
        if found.period and found.period.end_ms <= span.start_ms:
            margins.append(found.stored)
        else:
            yield found.stored
        tick()
    yield from margins
