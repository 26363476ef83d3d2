"""What they share: pages of a set length, retries, and reads that go on where they broke off."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from typing import TypeVar

from hydration_core.errors import UnavailableError
from hydration_core.record import EPOCH
from hydration_core.storage.base import PAGE_SIZE, Page, StoredObject, in_pages
from hydration_core.storage.patience import Retries
from hydration_core.storage_settings import StorageSettings

T = TypeVar("T")
S = TypeVar("S")

CHUNK_BYTES = 128 * 1024
# A request asks for this many more than its page holds. Both clouds list from a name, not after it, one entry
# may be held back to be sorted, and one shows whether more follow.
SPARE_ENTRIES = 3

# An object, or a folder with a slash at its end.
Entry = StoredObject | str
# In the order of their keys. None comes before a retry.
Entries = Iterator[Entry | None]


class CloudStorage(ABC):
    remote = True

    def __init__(self, settings: StorageSettings) -> None:
        self.url = f"{settings.kind}://{settings.location}"
        self._settings, self._root = settings, settings.root

    @abstractmethod
    def _entries(self, prefix: str, shallow: bool, after: str, first: int) -> Entries:
        """Those that `pages` gives. Some that are not after `after` may come too."""

    @abstractmethod
    def _fetch(self, stored: StoredObject, start: int, end: int) -> Generator[bytes, None, None]:
        """One attempt. It gives at least one of the bytes `[start:end]`, from their start, or raises."""

    def pages(self, prefix: str, *, shallow: bool, after: str = "", first: int = PAGE_SIZE) -> Iterator[Page]:
        entries = self._entries(prefix, shallow, after, first + SPARE_ENTRIES)
        yield from in_pages(
            (each for each in entries if each is None or key_of(each) > after), first, PAGE_SIZE
        )

    def chunks(self, stored: StoredObject) -> Iterator[bytes]:
        return self._stream(stored, 0, stored.size)

    def read(self, stored: StoredObject, start: int, end: int) -> bytes:
        return b"".join(self._stream(stored, start, min(end, stored.size)))

    def _stream(self, stored: StoredObject, offset: int, end: int) -> Iterator[bytes]:
        retries = Retries()
        while offset < end:
            try:
                with closing(self._fetch(stored, offset, end)) as chunks:
                    for chunk in chunks:
                        offset += len(chunk)
                        yield chunk
                        retries = Retries()
            except UnavailableError as error:
                retries.wait(error)
                yield b""


def retried(request: Callable[[], T], sign: S) -> Generator[S, None, T]:
    """Yields the sign before each retry, so that closing the generator ends them."""
    retries = Retries()
    while True:
        try:
            return request()
        except UnavailableError as error:
            retries.wait(error)
            yield sign


def key_of(entry: Entry) -> str:
    return entry if isinstance(entry, str) else entry.key


def milliseconds(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(milliseconds=1)
