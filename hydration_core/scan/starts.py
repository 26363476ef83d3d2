"""A check: fetches an object's start by range, and more until it has a dated record."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext

from hydration_core.background import Waiter
from hydration_core.errors import HydrationError
from hydration_core.finding.archive import Archive
from hydration_core.finding.late import Start
from hydration_core.finding.modified import open_until_by_listing
from hydration_core.formats.content import HEAD_BYTES
from hydration_core.formats.errors import ReadErrors
from hydration_core.scan.closing import gzip_time, last_times
from hydration_core.scan.ends import FIRST_BYTES, last_time, records_of, start_of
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


def check_all(archive: Archive, objects: Iterable[StoredObject]) -> Iterator[Start | UnreadableError]:
    """For each in turn, its start or why it cannot be checked. An outage is raised."""
    remote = archive.storage.remote
    budget = threading.Semaphore(_BUDGET_BYTES // _PIECE_BYTES)

    def one(stored: StoredObject) -> Iterator[Start | UnreadableError]:
        try:
            source = _Beginning(archive.storage, stored)
            yield _check(source, archive.source.settings, budget)
        except UnreadableError as error:
            yield error

    return Waiter(_CHECKS_AT_ONCE if remote else 0).chain(map(one, objects))


class _Beginning:
    """An object's bytes, cut off after those that are kept, until it is told to stream them all."""

    def __init__(self, storage: Storage, stored: StoredObject) -> None:
        self.stored, self.key, self.size = stored, stored.key, stored.size
        self.errors = ReadErrors(stored.key)
        # Whether the last reading came to the cut, and what the storage has raised.
        self.was_too_short = False
        self.failure: HydrationError | None = None
        self._storage = storage
        self._data, self._fetched_bytes = b"", 0
        self.is_streaming = False

    @property
    def may_have_lines(self) -> bool:
        """Ask once it has shown a record. Firehose puts no line end after those."""
        return self.is_streaming or b"\n" in self._data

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


def _check(source: _Beginning, settings: ArchiveSettings, budget: threading.Semaphore) -> Start:
    if source.stored.cold:
        raise ColdError(f"{source.key}: in cold storage")
    while True:
        source.extend()
        with (
            budget if source.is_streaming else nullcontext(),
            closing(records_of(source.stored, source, settings, source.errors)) as records,
        ):
            start = start_of(records)
        if start.first_ms is not None and source.size <= FIRST_BYTES:
            return start._replace(last_ms=last_time(source.stored, source, settings, source.errors))
        if start.first_ms is not None:
            return start._replace(open_until_ms=_open_until(source, settings, start.first_ms))
        if source.failure:
            raise source.failure
        if not source.was_too_short:
            if not start.has_undated:
                source.errors.raise_any()
            return start


def _open_until(source: _Beginning, settings: ArchiveSettings, first_ms: int) -> int:
    head = source.read(0, HEAD_BYTES)
    if until_ms := open_until_by_listing(source.stored, first_ms) or gzip_time(head, first_ms):
        return until_ms
    times = last_times(source.stored, source, head, settings, first_ms) if source.may_have_lines else []
    return max(times, default=first_ms)
