"""A file object for the formats whose index is at their end, read in few, large requests."""

import io
import tempfile
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from hydration_core.packing.byte_stream import DamageError, StorageError
from hydration_core.storage_errors import UnreadableError

# The most that is held ahead of the reader, but for the least request of each stretch.
AHEAD_BYTES = 32 * 2**20
_MIN_REQUEST_BYTES = 64 * 1024
MAX_SPOOL_BYTES = 2 * 2**30
_SPOOL_MEMORY_BYTES = 8 * 2**20


class TooLargeError(DamageError):
    """A library asked for more at once than it may hold."""


@dataclass
class _Stretch:
    start: int
    end: int
    request_bytes: int
    held_from: int = 0
    held: bytes = b""


class RangeFile(io.RawIOBase):
    def __init__(self, read_range: Callable[[int, int], bytes], size: int, *, is_remote: bool = True) -> None:
        self.size = size
        # A read from disk costs too little to fetch far ahead.
        self._ahead_bytes = AHEAD_BYTES if is_remote else 0
        # A library asks for as much as a file's index claims, so this is what bounds its memory.
        self._read_limit: tuple[int, str] = (size, "")
        self._read_range = read_range
        self._position = 0
        self._stretches: list[_Stretch] = []
        self._failure: BaseException | None = None

    def expect(self, stretches: list[tuple[int, int]]) -> None:
        """These will be read side by side, each from its start to its end. They share AHEAD_BYTES by size."""
        if stretches == [(each.start, each.end) for each in self._stretches]:
            return
        total = max(1, sum(end - start for start, end in stretches))
        self._stretches = [
            _Stretch(
                start,
                min(end, self.size),
                max(_MIN_REQUEST_BYTES, self._ahead_bytes * (end - start) // total),
            )
            for start, end in sorted(stretches)
            if start >= 0
        ]

    @contextmanager
    def reads_limited_to(self, size: int, cause: str) -> Iterator[None]:
        self._read_limit = (size, cause)
        try:
            yield
        finally:
            self._read_limit = (self.size, "")

    @contextmanager
    def errors_as_damage(self, cause: str) -> Iterator[None]:
        """For a library's call. Its own errors may quote content, and it may wrap or swallow those of `read`."""
        try:
            yield
        except DamageError as error:
            self._failure = self._failure or error
        except Exception:
            self._failure = self._failure or DamageError(cause)
        failure, self._failure = self._failure, None
        if failure:
            raise failure

    def chunks(self, size: int = 2**20) -> Iterator[bytes]:
        """From the start."""
        self.expect([(0, self.size)])
        self.seek(0)
        return iter(lambda: self.read(size), b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self.size}[whence]
        if position < 0:
            raise OSError("seek before the start")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        end = self.size if size < 0 else min(start + size, self.size)
        if start >= end:
            return b""
        try:
            data = self._from_stretch(start, end)
        except UnreadableError as error:
            self._failure = StorageError(error)
            raise self._failure from None
        except BaseException as error:
            self._failure = error
            raise
        self._position += len(data)
        return data

    def _from_stretch(self, start: int, end: int) -> bytes:
        limit, cause = self._read_limit
        if end - start > limit:
            raise TooLargeError(cause)
        index = bisect_right(self._stretches, start, key=lambda stretch: stretch.start)
        if not index or end > self._stretches[index - 1].end:
            return self._read_range(start, end)
        stretch = self._stretches[index - 1]
        if start < stretch.held_from or end > stretch.held_from + len(stretch.held):
            fits_whole = stretch.end - stretch.start <= stretch.request_bytes
            stretch.held_from, stretch.held = stretch.start if fits_whole else start, b""
            request_end = min(stretch.held_from + stretch.request_bytes, stretch.end)
            stretch.held = self._read_range(stretch.held_from, max(end, request_end))
        return stretch.held[start - stretch.held_from : end - stretch.held_from]


@contextmanager
def spooled(chunks: Iterator[bytes]) -> Iterator[RangeFile]:
    """For a file that lies under compression or in a container, where no range can be asked for."""
    spool = tempfile.SpooledTemporaryFile(_SPOOL_MEMORY_BYTES)  # noqa: SIM115
    try:
        for chunk in chunks:
            if spool.tell() + len(chunk) > MAX_SPOOL_BYTES:
                raise DamageError("a zip or Parquet file that is compressed or packed is larger than 2 GiB")
            try:
                spool.write(chunk)
                spool.flush()
            except OSError as error:
                raise DamageError(f"cannot be copied to the temporary folder: {error.strerror}") from None

        def read_range(start: int, end: int) -> bytes:
            spool.seek(start)
            return spool.read(end - start)

        yield RangeFile(read_range, spool.tell())
    finally:
        # On a full disk, closing tries the failed write again.
        with suppress(OSError):
            spool.close()
