"""A check: fetches an object's start by range, and more until it has a dated record."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext

from hydration_core.background import Waiter
from hydration_core.errors import HydrationError
from hydration_core.finding.archive import Archive
from hydration_core.finding.late import Start
from hydration_core.finding.modified import open_until_by_listing
from hydration_core.formats.content import HEAD_BYTES
from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.reader import ObjectReader
from hydration_core.scan.closing import gzip_time, last_times
from hydration_core.scan.ends import FIRST_BYTES, HeldBytes, last_time, records_of, start_of
from hydration_core.scan.pace import end_at_pace
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import Storage, StoredObject
from hydration_core.storage.errors import ColdError, UnreadableError
from hydration_core.ticks import tick

_GROWTH = 4
# With the ranges that a zip or Parquet file needs.
_MOST_BYTES = 64 * 2**20
_CHECKS_AT_ONCE = 32
# A check keeps this much of an object. If that has no dated record, it streams the rest, a piece at a time.
_KEPT_BYTES = 64 * 1024
_PIECE_BYTES = 2**20
# For the pieces of all the checks that stream side by side.
_BUDGET_BYTES = 4 * _PIECE_BYTES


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
        self._data, self._fetched_bytes = b"", 0
        self.is_streaming = False

    @property
    def may_have_lines(self) -> bool:
        """Ask once it has shown a record. Firehose puts no line end after those."""
        return self.is_streaming or b"\n" in self._data

    def memory(self) -> AbstractContextManager[object]:
        """Hold it while reading. Only a few may stream at once."""
        return self._budget if self.is_streaming else nullcontext()

    def seen(self) -> bytes:
        """The first bytes that showed a record. Those that were streamed are fetched again, up to a piece."""
        return self.read(0, min(self._fetched_bytes, _PIECE_BYTES)) if self.is_streaming else self._data

    def extend(self) -> None:
        if len(self._data) < _KEPT_BYTES:
            self._data += self.read(len(self._data), max(FIRST_BYTES, _GROWTH * len(self._data)))
        else:
            self.is_streaming = True
        self.errors, self.was_too_short = ReadErrors(self.key), False

    def chunks(self) -> Iterator[bytes]:
        yield self._data
        at = len(self._data)
        while self.is_streaming and at < self.size:
            start, at = at, min(_GROWTH * at, at + _PIECE_BYTES)
            tick()
            try:
                yield self.read(start, at)
            except HydrationError as error:
                self.errors.stopped = error
                return
        if at < self.size:
            self.errors.stopped, self.was_too_short = UnreadableError(self.key), True

    def read(self, start: int, end: int) -> bytes:
        end = min(end, self.size)
        if end <= len(self._data):
            return self._data[start:end]
        try:
            self._fetched_bytes += end - start
            if self._fetched_bytes > _MOST_BYTES:
                raise UnreadableError(f"{self.key}: no dated record in its first {_MOST_BYTES >> 20} MiB")
            return self._storage.read(self.stored, start, end)
        except HydrationError as error:
            self.failure = error
            raise


def _check(source: _Beginning, settings: ArchiveSettings, seeks_end: bool) -> Start:
    if source.stored.cold:
        raise ColdError(f"{source.key}: in cold storage")
    while True:
        source.extend()
        reader = ObjectReader(source.stored, source, settings, source.errors)
        with source.memory(), closing(records_of(reader)) as records:
            start = start_of(records)
        if start.first_ms is not None and source.size <= FIRST_BYTES:
            return start._replace(last_ms=last_time(source.stored, source, settings, source.errors))
        if start.first_ms is not None and seeks_end:
            shown = (reader.table_end_ms, _open_until(source, settings, start.first_ms))
            return start._replace(open_until_ms=max(start.first_ms, *(ms or 0 for ms in shown)))
        if start.first_ms is not None:
            return start
        if source.failure:
            raise source.failure
        if not source.was_too_short:
            if not start.has_undated:
                source.errors.raise_any()
            return start


def _open_until(source: _Beginning, settings: ArchiveSettings, first_ms: int) -> int | None:
    stored, head = source.stored, source.read(0, HEAD_BYTES)
    if until_ms := open_until_by_listing(stored, first_ms) or gzip_time(head, first_ms):
        return until_ms
    if source.may_have_lines and (times := last_times(stored, source, head, settings, first_ms)):
        return max(times)
    with source.memory():
        seen = source.seen()
        if len(seen) == stored.size:
            return last_time(stored, HeldBytes(stored.key, seen), settings, ReadErrors(stored.key))
        return end_at_pace(stored, seen, settings)
