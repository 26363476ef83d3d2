"""Reads objects in turn, fetching the next ones meanwhile."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence

from hydration_core.background import Stream, Tick, noop, ticking
from hydration_core.errors import HydrationError
from hydration_core.filters.spec import Filter
from hydration_core.finding.archive import Archive
from hydration_core.formats.errors import Faults
from hydration_core.scan.selection import Block, Query, Selection
from hydration_core.storage.base import Storage, StoredObject
from hydration_core.time_range import TimeRange

__all__ = ["Block", "Reader"]

# Each fetch runs at most 2 MiB ahead, in chunks of 128 KiB.
_CHUNKS_AHEAD = 16
_BYTES_PER_FETCH = 2 * 2**20
_BYTES_AHEAD = 12 * 2**20
_FETCHES_AT_ONCE = 32


class Reader:
    """For filters that passed `spec.check`. `tick` is called often, on the caller's thread."""

    def __init__(
        self,
        archive: Archive,
        span: TimeRange,
        filters: Sequence[Filter],
        *,
        count_only: bool = False,
        tick: Tick = noop,
        fetch_ahead: bool = True,
    ) -> None:
        self._storage = archive.storage
        self._query = Query(archive.source.settings, span, filters)
        self._count_only = count_only
        self._tick = tick
        self._fetch_ahead = fetch_ahead and archive.storage.remote

    def read(
        self, objects: Iterable[tuple[StoredObject, int]]
    ) -> Generator[tuple[StoredObject, Iterator[Block]], None, None]:
        """Each object with its blocks, from the record that its cursor names. The caller closes this.

        An object's iterator raises its errors, after all that was readable. It ends when the next is taken.
        """
        waiting: deque[tuple[_Fetch, int]] = deque()
        objects, held = iter(objects), 0
        try:
            while True:
                while self._has_room(len(waiting), held) and (following := next(objects, None)):
                    fetch = _Fetch(self._storage, following[0], self._tick)
                    waiting.append((fetch, following[1]))
                    held += fetch.weight
                    if self._fetch_ahead:
                        fetch.start()
                if not waiting:
                    return
                fetch, cursor = waiting[0]
                blocks = self._blocks(fetch, cursor)
                try:
                    yield fetch.stored, blocks
                finally:
                    blocks.close()
                waiting.popleft()[0].close()
                held -= fetch.weight
        finally:
            for fetch, _ in waiting:
                fetch.close()

    def _has_room(self, fetches: int, held: int) -> bool:
        return not fetches or (self._fetch_ahead and fetches < _FETCHES_AT_ONCE and held < _BYTES_AHEAD)

    def _blocks(self, fetch: "_Fetch", cursor: int) -> Generator[Block, None, None]:
        selection = Selection(self._query, fetch.stored, cursor, self._count_only, fetch.faults, self._tick)
        try:
            for block in selection.blocks(fetch.chunks()):
                block.offset = fetch.offset
                yield block
        finally:
            fetch.close()
        fetch.faults.raise_any()


class _Fetch:
    def __init__(self, storage: Storage, stored: StoredObject, tick: Tick) -> None:
        self.stored = stored
        self.faults = Faults(stored.key)
        self.weight = min(stored.size, _BYTES_PER_FETCH)
        self.offset = 0
        self._storage = storage
        self._tick = tick
        self._error: HydrationError | None = None
        self._source: Stream[bytes] | Generator[bytes, None, None] | None = None

    def start(self) -> Iterable[bytes]:
        if self._source is None:
            remote = self._storage.remote
            self._source = Stream(self._fetch(), self._tick, _CHUNKS_AHEAD) if remote else self._fetch()
        return self._source

    def chunks(self) -> Iterator[bytes]:
        for chunk in ticking(self.start(), self._tick):
            self.offset += len(chunk)
            yield chunk
        self.faults.stopped = self.faults.stopped or self._error

    def _fetch(self) -> Generator[bytes, None, None]:
        # Caught here, where no tick runs, so that what a tick raises is never taken for the storage's.
        try:
            yield from self._storage.chunks(self.stored)
        except HydrationError as error:
            self._error = error

    def close(self) -> None:
        if self._source is not None:
            self._source.close()
