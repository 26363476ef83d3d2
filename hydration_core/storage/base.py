"""What every storage does."""

from collections.abc import Iterator
from typing import Protocol

import msgspec

PAGE_SIZE = 1000


class StoredObject(msgspec.Struct, frozen=True, gc=False):
    # Relative to the storage url.
    key: str
    etag: str
    size: int
    # The period that its key states.
    period_start_ms: int | None = None
    period_end_ms: int | None = None
    # The listing shows it in an archive tier, and not restored. Only a read can tell for certain.
    cold: bool = False
    # When it was last written, or copied.
    modified_ms: int | None = None


class Page(msgspec.Struct):
    objects: list[StoredObject] = []
    # Each ends in a slash.
    folders: list[str] = []
    more: bool = False


class Storage(Protocol):
    """Every call blocks, and is safe on any thread.

    Each raises UnavailableError when the storage stays down, and InvalidError for a wrong url or credential.
    A generator yields an empty item before it tries again, so that closing it ends its retries.
    """

    url: str
    # Requests take long enough to be worth making side by side.
    remote: bool

    def pages(self, prefix: str, *, shallow: bool, after: str = "", first: int = PAGE_SIZE) -> Iterator[Page]:
        """The keys with this prefix, in order, `first` of them on the first page.

        A shallow listing stops at the next slash. A folder that exists lists at least its own marker.
        """

    def chunks(self, stored: StoredObject) -> Iterator[bytes]:
        """The bytes of exactly the version that was listed, or UnreadableError."""

    def restore(self, stored: StoredObject, tier: str, days: int) -> None:
        """Returns once the restore is asked for, which is hours before the object can be read."""
