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
_PIECES = 20
_SMALLEST_PIECE_BYTES = 2048


class Fetch:
    """The ObjectBytes of a listed object. It ticks while it waits.

    With `in_pieces`, even a small object comes bit by bit, so that `offset` stays near what has been unpacked.
    """

    def __init__(self, storage: Storage, stored: StoredObject, *, in_pieces: bool = False) -> None:
        self.stored = stored
        self.key, self.size = stored.key, stored.size
        self.errors = ReadErrors(stored.key)
        # About how many of the stored bytes have been read.
        self.offset = 0
        self.bytes_read_by_range = 0
        self._piece_bytes = max(stored.size // _PIECES, _SMALLEST_PIECE_BYTES) if in_pieces else None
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
            step = self._piece_bytes or len(chunk) or 1
            for start in range(0, len(chunk), step):
                piece = chunk[start : start + step]
                self.offset += len(piece)
                yield piece
        self.errors.stopped = self.errors.stopped or self._error

    def read(self, start: int, end: int) -> bytes:
        tick()
        self.bytes_read_by_range += end - start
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
