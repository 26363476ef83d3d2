"""The earliest lines that a job would replay. A preview is bounded, and says when it saw only a part."""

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
from hydration_core.storage.errors import UnreadableError
from hydration_core.storage_settings import WritableStorageSettings
from hydration_core.ticks import tick
from hydration_core.time_range import TimeRange

READING_SECONDS = 5.0
SECOND_LOOK_SECONDS = 2.0
PREVIEW_STORED_BYTES = 256 << 20
PREVIEW_ANSWER_BYTES = 4 << 20
_MOST_ERRORS = 5


class Preview(msgspec.Struct):
    # In time order.
    records: list[Record] = []
    # No match that is left out is earlier than these. If false, they are a sample.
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
    is_cut_short, errors = bool(stopped_by), first.errors
    if stopped_by == "limit":
        # Another writer's objects may hold earlier matches. A job up to the latest of these would find them all.
        until_latest = TimeRange(span.start_ms, kept.records[-1].time_ns // 10**6 + 1)
        second = _Look(archive, until_latest, filters, index, kept)
        is_cut_short = bool(second.run(SECOND_LOOK_SECONDS, until_full=False))
        errors |= second.errors
    found = Preview(
        records=kept.records,
        are_earliest=not (is_cut_short or errors),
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
