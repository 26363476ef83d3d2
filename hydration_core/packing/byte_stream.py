"""Bytes on their way from one layer of unpacking to the next, and the reasons why they end early."""

from collections.abc import Iterator

from hydration_core.errors import HydrationError


class EarlyEndError(Exception):
    """Raised by an iterator of chunks, after the last byte that was readable."""


class DamageError(EarlyEndError):
    """The data is cut off, corrupt, or past a limit. The message is the cause, and quotes no content."""


class StorageError(EarlyEndError):
    """The storage gave no more, so nothing further can be read of this object."""

    def __init__(self, error: HydrationError) -> None:
        self.error = error


class ByteStream:
    """Reads chunks by the byte. An early end is raised only where it is reached, however far `peek` looked."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        # How much a codec has made of these bytes so far, over all their members.
        self.decompressed_bytes = 0
        self._chunks = chunks
        self._data = b""
        self._pos = 0
        self._early_end: EarlyEndError | None = None

    def peek(self, size: int) -> bytes:
        """The next `size` bytes, or all that are left."""
        self._fill(size)
        return self._data[self._pos : self._pos + size]

    def read(self, size: int) -> bytes:
        """The next `size` bytes. Fewer only at a proper end."""
        data = self.peek(size)
        self._pos += len(data)
        if len(data) < size:
            self.raise_early_end()
        return data

    def read_some(self, limit: int) -> bytes:
        """As many as are at hand, which spares a copy. Empty only at a proper end."""
        self._fill(1)
        return self.read(min(limit, len(self._data) - self._pos) or 1)

    def unread(self, data: bytes) -> None:
        """Takes back the end of what was read last."""
        if len(data) <= self._pos:
            self._pos -= len(data)
        else:
            self._data, self._pos = data + self._data[self._pos :], 0

    def skip_nuls(self) -> int:
        """Returns how many there were."""
        count = 0
        while self.peek(1) == b"\0":
            data = self.read_some(64 * 1024)
            rest = data.lstrip(b"\0")
            self.unread(rest)
            count += len(data) - len(rest)
        return count

    def chunks(self) -> Iterator[bytes]:
        """All that is left."""
        while chunk := self.read_some(2**22):
            yield chunk

    def exactly(self, size: int, cause_if_fewer: str) -> Iterator[bytes]:
        while size:
            if not (chunk := self.read_some(size)):
                raise DamageError(cause_if_fewer)
            size -= len(chunk)
            yield chunk

    def raise_early_end(self) -> None:
        """If one has been seen, even further on."""
        if self._early_end:
            raise self._early_end

    def _fill(self, size: int) -> None:
        held = len(self._data) - self._pos
        if held >= size or self._early_end:
            return
        parts = [self._data[self._pos :]] if held else []
        try:
            while held < size and (chunk := next(self._chunks, None)) is not None:
                parts.append(chunk)
                held += len(chunk)
        except EarlyEndError as error:
            self._early_end = error
        self._data, self._pos = b"".join(parts), 0
