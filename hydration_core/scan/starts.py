"""A check: fetches an object's start by range, and more until it has a dated record."""

import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from itertools import islice

from hydration_core.background import Waiter
from hydration_core.errors import HydrationError
from hydration_core.finding.archive import Archive
from hydration_core.finding.late import Start
from hydration_core.finding.modified import closed_by, open_until_by_listing
from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.reader import ObjectReader
from hydration_core.packing.content import HEAD_BYTES
from hydration_core.record import Record
from hydration_core.scan.closing import gzip_time, last_times
from hydration_core.scan.ends import FIRST_BYTES, SECOND_BYTES, ends_of, records_of, start_of
from hydration_core.scan.pace import earliest_ms, latest_ms
from hydration_core.scan.samples import Sample, sample_of, times_of
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import Storage, StoredObject
from hydration_core.storage_errors import ColdError, UnreadableError
from hydration_core.ticks import tick

_GROWTH = 4
# With the ranges that a zip or Parquet file needs.
_MOST_BYTES = 64 * 2**20
_CHECKS_AT_ONCE = 32
# Past SECOND_BYTES, a check streams a piece at a time, and keeps one piece's worth.
_PIECE_BYTES = 2**20
# For the pieces of all the checks that stream side by side.
_BUDGET_BYTES = 4 * _PIECE_BYTES
_SAMPLED_ROWS = 256


def check_all(
    archive: Archive, objects: Iterable[StoredObject], *, seeks_ends: bool = True
) -> Iterator[Start | UnreadableError]:
    """For each in turn, its start or why it cannot be checked. An outage is raised."""
    remote = archive.storage.remote
    budget = threading.Semaphore(_BUDGET_BYTES // _PIECE_BYTES)

    def one(stored: StoredObject) -> Iterator[Start | UnreadableError]:
        try:
            yield _check(_Beginning(archive.storage, stored, budget), archive.source.settings, seeks_ends)
        except UnreadableError as error:
            yield error

    return Waiter(_CHECKS_AT_ONCE if remote else 0).chain(map(one, objects))


class _Beginning:
    """An object's bytes, cut off after those that are kept, until it is told to stream them all."""

    def __init__(self, storage: Storage, stored: StoredObject, budget: threading.Semaphore) -> None:
        self.stored, self.key, self.size = stored, stored.key, stored.size
        self.errors = ReadErrors(stored.key)
        # Whether the last reading came to the cut, and what the storage has raised.
        self.was_too_short = False
        self.failure: HydrationError | None = None
        self._storage, self._budget = storage, budget
        self.data, self._fetched_bytes = b"", 0
        self.is_streaming = False

    @property
    def may_have_lines(self) -> bool:
        """Ask once it has shown a record. Firehose puts no line end after those."""
        return self.is_streaming or b"\n" in self.data

    def memory(self) -> AbstractContextManager[object]:
        """Hold it while reading. Only a few may stream at once."""
        return self._budget if self.is_streaming else nullcontext()

    def sample(self, settings: ArchiveSettings) -> Sample:
        """Only a few may unpack at once. One that streams holds its share already."""
        with nullcontext() if self.is_streaming else self._budget:
            return sample_of(self.stored, self.data, settings)

    def extend(self) -> None:
        if len(self.data) < SECOND_BYTES:
            self.data += self.read(len(self.data), max(FIRST_BYTES, _GROWTH * len(self.data)))
        else:
            self.is_streaming = True
        self.errors, self.was_too_short = ReadErrors(self.key), False

    def chunks(self) -> Iterator[bytes]:
        yield self.data
        at = len(self.data)
        while self.is_streaming and at < self.size:
            start, at = at, min(_GROWTH * at, at + _PIECE_BYTES)
            tick()
            try:
                piece = self.read(start, at)
            except HydrationError as error:
                self.errors.stopped = error
                return
            if at <= _PIECE_BYTES:
                self.data += piece
            yield piece
        if at < self.size:
            self.errors.stopped, self.was_too_short = UnreadableError(self.key), True

    def read(self, start: int, end: int) -> bytes:
        end = min(end, self.size)
        if end <= len(self.data):
            return self.data[start:end]
        try:
            self._fetched_bytes += end - start
            if self._fetched_bytes > _MOST_BYTES:
                raise UnreadableError(f"{self.key}: no dated record in its first {_MOST_BYTES >> 20} MiB")
            return self._storage.read(self.stored, start, end)
        except HydrationError as error:
            self.failure = error
            raise


def _check(source: _Beginning, settings: ArchiveSettings, seeks_ends: bool) -> Start:
    if source.stored.cold:
        raise ColdError(f"{source.key}: in cold storage")
    while True:
        source.extend()
        reader = ObjectReader(source.stored, source, settings, source.errors)
        with source.memory(), closing(records_of(reader)) as records:
            start = start_of(records)
            if start.first_ms is not None and source.size <= FIRST_BYTES:
                return start._replace(
                    **ends_of(source.stored, source.data, settings, start.first_ms)._asdict()
                )
            if start.first_ms is not None and seeks_ends:
                sample = _sample(source, settings, start.first_ms, reader, records)
                until_ms, is_stated = _open_until(source, settings, start.first_ms, sample)
                return start._replace(
                    open_until_ms=until_ms, earliest_ms=earliest_ms(sample), states_its_end=is_stated
                )
        if start.first_ms is not None:
            return start
        if source.failure:
            raise source.failure
        if not source.was_too_short:
            if not start.has_undated:
                source.errors.raise_any()
            return start


def _sample(
    source: _Beginning,
    settings: ArchiveSettings,
    first_ms: int,
    reader: ObjectReader,
    following: Generator[Record, None, None],
) -> Sample:
    """That reader has just given the first dated record."""
    if stated := reader.footer_times():
        return Sample([first_ms, *stated], 1)
    if footer := reader.footer:
        # A table's first bytes cannot be read without its footer.
        times = [first_ms, *times_of(islice(following, _SAMPLED_ROWS))]
        return Sample(times, min(1, reader.passed / footer.rows))
    # Its blocks must not wait for their turn too.
    following.close()
    sample = source.sample(settings)
    if sample.is_too_short and len(source.data) == FIRST_BYTES:
        source.extend()
        sample = source.sample(settings)
    return sample if sample.times else Sample([first_ms], 1)


def _open_until(
    source: _Beginning, settings: ArchiveSettings, first_ms: int, sample: Sample
) -> tuple[int, bool]:
    """And whether its last records state that time. A gzip header may have the time of the opening."""
    stored, head = source.stored, source.data[:HEAD_BYTES]
    if until_ms := open_until_by_listing(stored, first_ms):
        return until_ms, False
    stated_ms = gzip_time(head, first_ms)
    if len(source.data) == stored.size:
        last_ms = ends_of(stored, source.data, settings, first_ms).last_ms
        return max(last_ms or 0, stated_ms or 0, *sample.times), last_ms is not None
    if source.may_have_lines and (times := last_times(stored, source, head, settings, first_ms)):
        return max(*times, *sample.times), True
    until_ms = latest_ms(sample, stated_ms)
    return min(until_ms, closed_by(stored, first_ms) or until_ms), False
