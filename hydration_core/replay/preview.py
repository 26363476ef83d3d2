"""The earliest lines that a job would replay. A preview is bounded, and says when it saw only a part."""

import time
from bisect import insort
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
from hydration_core.scan.reader import Block, Reader
from hydration_core.scan.search import Search
from hydration_core.source import Source
from hydration_core.storage.base import StoredObject
from hydration_core.storage_errors import UnreadableError
from hydration_core.storage_settings import WritableStorageSettings
from hydration_core.ticks import tick
from hydration_core.time_range import TimeRange

READING_SECONDS = 5.0
LOOKING_BACK_SECONDS = 2.0
PREVIEW_STORED_BYTES = 256 << 20
PREVIEW_ANSWER_BYTES = 4 << 20
_MOST_ERRORS = 5


class Preview(msgspec.Struct):
    # In time order.
    records: list[Record] = []
    # It read all that a job would, so no match that is left out is earlier. If false, they are a sample.
    are_earliest: bool = False
    # "limit", "time" or "bytes", if it did not read to the end.
    stopped_by: str | None = None
    errors: list[str] = []
    # Undated records that passed the filters and were out of range, in as much as was read.
    undated_outside: int = 0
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
    archive, kept = Archive(source), _Earliest(limit)
    first = _Look(archive, span, filters, index, kept)
    stopped_by = first.run(READING_SECONDS, until_full=True)
    is_whole, errors = first.is_whole, first.errors
    if stopped_by == "limit":
        # Other writers' objects of the first hours are the likeliest to hold earlier matches, so they come first.
        # But a late line can lie in any object: only a look at the whole range shows that none is left out.
        until_latest = TimeRange(span.start_ms, kept.records[-1].time_ns // 10**6 + 1)
        deadline = time.monotonic() + LOOKING_BACK_SECONDS
        near, whole = (_Look(archive, each, filters, index, kept) for each in (until_latest, span))
        for look in (near, whole):
            is_cut_short = look.run(deadline - time.monotonic(), until_full=False)
            errors |= look.errors
            if is_cut_short:
                break
        is_whole = whole.is_whole
    found = Preview(
        records=kept.records,
        are_earliest=is_whole and not errors,
        stopped_by=stopped_by,
        errors=list(errors.values())[:_MOST_ERRORS],
        undated_outside=first.undated_outside,
    )
    if not found.records:
        found.explanation = explain(source, sample_of(first.opened), filters)
    Transform(tags).apply(found.records)
    return found


class _Earliest:
    """The earliest of the records offered, each once."""

    def __init__(self, limit: int) -> None:
        self.has_dropped = False
        self.size = 0
        self._limit = limit
        self._places: list[tuple[int, str, int]] = []
        self._records: dict[tuple[int, str, int], Record] = {}

    @property
    def records(self) -> list[Record]:
        return [self._records[place] for place in self._places]

    def offer(self, key: str, record: Record) -> None:
        place = (record.time_ns, key, record.position)
        if place in self._records:
            return
        insort(self._places, place)
        self._records[place] = record
        self.size += record.size
        if len(self._places) > self._limit:
            self.size -= self._records.pop(self._places.pop()).size
            self.has_dropped = True


class _Look:
    """One read of a range, as a job would do it."""

    def __init__(
        self,
        archive: Archive,
        span: TimeRange,
        filters: list[Filter],
        index: WritableStorageSettings | None,
        kept: _Earliest,
    ) -> None:
        # By key.
        self.errors: dict[str, str] = {}
        self.opened: list[StoredObject] = []
        self.undated_outside = 0
        # It ran to its end, and could check every neighbour. A job may remember the start of one that it could not.
        self.is_whole = False
        self._span, self._kept = span, kept
        self._search = search_with(index, archive, span, filters)
        self._watcher = EndsWatcher()
        self._reader = Reader(archive, span, filters, open_object=self._watcher.open)
        self._stored_bytes = 0

    def run(self, seconds: float, *, until_full: bool) -> str | None:
        """Returns what stopped it."""
        try:
            with time_limit(seconds):
                for objects in chain([_by_key(self._search, self._span)], iter(self._search.late, [])):
                    with closing(self._reader.read((stored, 0) for stored in objects)) as opened:
                        for stored, blocks in opened:
                            if cause := self._read(stored, blocks, until_full):
                                return cause
                            tick()
        except TimeUpError:
            return "time"
        self.is_whole = not self._search.unchecked_objects
        return None

    def _read(self, stored: StoredObject, blocks: Iterator[Block], until_full: bool) -> str | None:
        self.opened.append(stored)
        has_matched = False
        try:
            for block in blocks:
                self.undated_outside += block.undated_outside
                for record in block.records:
                    has_matched = True
                    self._kept.offer(stored.key, record)
                    if self._kept.size > PREVIEW_ANSWER_BYTES:
                        return "bytes"
                    if until_full and self._kept.has_dropped:
                        return "limit"
                if self._stored_bytes + block.offset > PREVIEW_STORED_BYTES:
                    return "bytes"
                tick()
        except UnreadableError as error:
            self.errors[stored.key] = str(error)
            return None
        self._stored_bytes += stored.size
        self._search.note_read(stored.key, self._watcher.ends(self._span.start_ms), has_matched)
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
