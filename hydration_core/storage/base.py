"""What every storage does."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol, runtime_checkable

import msgspec

from hydration_core.time_range import Period

PAGE_SIZE = 1000
# The ETag of what is listed and cannot be read, such as a broken link.
UNKNOWN_VERSION = "unknown"


class StoredObject(msgspec.Struct, frozen=True, gc=False):
    # Relative to the storage url.
    key: str
    etag: str
    size: int
    # The period of its records, where its key is in a known layout.
    period_start_ms: int | None = None
    period_end_ms: int | None = None
    # The listing shows it in an archive tier, and not restored. Only a read can tell for certain.
    cold: bool = False
    # When it was last written, or copied.
    modified_ms: int | None = None
    # In a folder. It is equal for all paths to a file, and outlasts a rename.
    inode: str | None = None
    # Set for a file that may still grow: it tells the listed bytes with more after them from another version.
    fingerprint: int | None = None
    # It has hard links, or a symbolic link led to it.
    has_other_paths: bool = False
    # If a link leads from this key to a file of the same archive: that file's own key.
    target_key: str | None = None
    # If it is read for such a link's sake: the link's key.
    link_key: str | None = None
    # If it has moved since a job listed it: the key that it had then, from which its lines take their ids.
    first_key: str | None = None

    @property
    def period(self) -> Period | None:
        start_ms, end_ms = self.period_start_ms, self.period_end_ms
        return None if start_ms is None or end_ms is None else Period(start_ms, end_ms)

    @property
    def file_id(self) -> str | None:
        """Equal for all paths to one version of a file."""
        return self.inode and f"{self.inode}-{self.etag}"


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

        A shallow listing stops at the next slash, and leaves out a folder that `after` lies in.
        A folder that exists lists at least its own marker.
        """

    def chunks(self, stored: StoredObject) -> Iterator[bytes]:
        """The bytes of exactly the version that was listed, or UnreadableError."""

    def read(self, stored: StoredObject, start: int, end: int) -> bytes:
        """The bytes `[start:end]` of exactly the version that was listed, or UnreadableError.

        `start` is at least 0. As in a slice, `end` may lie past the object's end.
        """

    def restore(self, stored: StoredObject, tier: str, days: int) -> None:
        """Returns once the restore is asked for, which is hours before the object can be read."""


# By key and ETag.
Fingerprints = dict[tuple[str, str], int]


@runtime_checkable
class LearnsFingerprints(Protocol):
    """A storage that can tell growth from an overwrite only by the bytes that it has given out."""

    def report_fingerprints(self, into: Fingerprints) -> None:
        """From now on, `chunks` puts an object's fingerprint there before it gives the bytes that this covers.

        Whoever may go on with the object in a later read must keep the highest, and give the object that one.
        """


class WritableStorage(Storage, Protocol):
    """A write or a delete makes one attempt, is safe to repeat, and raises only WriteError.

    A `folder` is a prefix that ends in a slash.
    """

    def exists(self) -> bool:
        """False for a folder that nothing has been written to yet. It makes no request."""

    def make_folder(self, folder: str) -> None:
        """Comes before the first write in it."""

    def write(self, folder: str, name: str, data: bytes, content_type: str) -> None:
        """Stores the key `folder + name` durably. A reader sees all of the object or none of it.

        `name` may hold slashes. Where folders are real, a deleted `folder` is a FolderGoneError, and stays gone.
        """

    def delete(self, keys: Sequence[str]) -> None:
        """A key that does not exist is no error."""

    def delete_folder(self, folder: str) -> None:
        """Deletes every key under it."""


def in_pages(
    entries: Iterable[StoredObject | str | None],
    first: int,
    later: int,
    is_joined: Callable[[Page, StoredObject | str], bool] | None = None,
) -> Iterator[Page]:
    """Takes objects and folders in order, and None before each retry. What `is_joined` to a full page is added."""
    page, room = Page(), first
    for entry in entries:
        if entry is None:
            yield Page(more=True)
            continue
        if room <= 0 and not (is_joined and is_joined(page, entry)):
            yield Page(page.objects, page.folders, more=True)
            page, room = Page(), later
        if isinstance(entry, str):
            page.folders.append(entry)
        else:
            page.objects.append(entry)
        room -= 1
    yield page


def first_page(pages: Iterator[Page]) -> Page:
    """The next one that is an answer, and not the sign of a retry."""
    return next(page for page in pages if page.objects or page.folders or not page.more)


def check_folder(folder: str) -> None:
    """Deleting under any other prefix would take the folder's neighbours too, or the whole storage."""
    if not folder.endswith("/") or not folder.strip("/"):
        raise ValueError(f"{folder!r} is not a folder's name with a slash at its end")


def object_at(storage: Storage, key: str) -> StoredObject | None:
    """As it is now. It takes a request."""
    page = first_page(storage.pages(key, shallow=True, first=1))
    return next((each for each in page.objects if each.key == key), None)
