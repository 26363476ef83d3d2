"""One object's bytes on their way from the storage."""

from collections.abc import Generator, Iterable, Iterator

from hydration_core.background import Stream, call_in_background
from hydration_core.errors import HydrationError
from hydration_core.formats.errors import ReadErrors
from hydration_core.storage.base import Storage, StoredObject
from hydration_core.ticks import tick, ticking

# Each fetch runs at most 2 MiB ahead, in chunks of 128 KiB.
_CHUNKS_AHEAD = 16
MAX_BYTES_AHEAD = 2 * 2**20
# The start is kept, so that a second look at a small object costs no request.
_KEPT_BYTES = 2**20


class Fetch:
    """The ObjectBytes of a listed object. It ticks while it waits."""

    def __init__(self, storage: Storage, stored: StoredObject) -> None:
        self.stored = stored
        self.key, self.size = stored.key, stored.size
        self.errors = ReadErrors(stored.key)
        # About how many of the stored bytes have been read.
        self.offset = 0
        self._storage = storage
        self._start = b""
        self._error: HydrationError | None = None
        self._source: Stream[bytes] | Generator[bytes, None, None] | None = None

    def start(self) -> Iterable[bytes]:
        if self._source is None:
            remote = self._storage.remote
            self._source = Stream(self._fetch(), _CHUNKS_AHEAD) if remote else self._fetch()
        return self._source

    def chunks(self) -> Iterator[bytes]:
        for chunk in ticking(self.start()):
            if self.offset == len(self._start) < _KEPT_BYTES:
                self._start += chunk
            self.offset += len(chunk)
            yield chunk
        self.errors.stopped = self.errors.stopped or self._error

    def read(self, start: int, end: int) -> bytes:
        tick()
        if end <= len(self._start):
            return self._start[start:end]
        if not self._storage.remote:
            return self._storage.read(self.stored, start, end)
        return call_in_background(lambda: self._storage.read(self.stored, start, end))

    def close(self) -> None:
        if self._source is not None:
            self._source.close()

    def _fetch(self) -> Generator[bytes, None, None]:
        # Caught here, where no tick runs, so that what a tick raises is never taken for the storage's.
        try:
            yield from self._storage.chunks(self.stored)
        except HydrationError as error:
            self._error = error
