"""An archive in a folder: its links and its live files."""

import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from itertools import chain, islice
from typing import BinaryIO

import msgspec

from hydration_core.errors import UnavailableError
from hydration_core.packing.layers import look_inside, on_disk
from hydration_core.storage.base import PAGE_SIZE, UNKNOWN_VERSION, Page, StoredObject
from hydration_core.storage.folder import growth, rotation
from hydration_core.storage.folder.changes import Changes, LastChanges, latest_of
from hydration_core.storage.folder.copying import Copying
from hydration_core.storage.folder.landmarks import Landmark
from hydration_core.storage.folder.reading import folder_of, key_of
from hydration_core.storage.folder.series import series_of
from hydration_core.storage.folder.volumes import MountedFolder
from hydration_core.storage_errors import ChangedError, UnreadableError
from hydration_core.ticks import tick

# A fingerprint costs an open and two reads, so a listing gives one only to a file that was written this recently.
_LIVE_SECONDS = 7 * 86_400
# Of one page. A rotation compresses the last copy, makes a new one, and may compress that.
_TRIES = 4
# Of a page whose own files are rotated while it is listed. One run may rotate hundreds of logs in turn.
MOST_TRIES = 500


class ArchiveFolder(MountedFolder):
    def __init__(
        self, path: str, prefix: str, follow_links: bool, landmarks: Sequence[Landmark] = ()
    ) -> None:
        super().__init__(path, prefix, follow_links, landmarks)
        # A page was given out that shows an original or its copy in mid-rotation. For the caller to reset.
        self.has_listed_a_rotation = False
        # A whole rotation may have put lines where the listing had already been. For the caller to reset too.
        self.may_have_missed_a_rotation = False
        # Of all the folders that it has listed.
        self.last_changes: LastChanges = {}
        # Those of the listing that took the latest page.
        self._changes = Changes()
        # Files that are listed or read in turn share their folder.
        self._real_folder = lru_cache(maxsize=64)(self._resolve)

    def pages(self, prefix: str, *, shallow: bool, after: str = "", first: int = PAGE_SIZE) -> Iterator[Page]:
        """A page is listed again if a rotation passed meanwhile, or once one that it shows has ended."""
        copying, changes, tries, first_keys = Copying(self), Changes(), 1, set[str]()
        pages = super().pages(prefix, shallow=shallow, after=after, first=first)
        while page := self._next(pages, changes, after):
            # A volume may have gone while the page was listed.
            self._require_present()
            # One that went meanwhile may be under a name that the page lacks.
            gone = {
                each.key for each in page.objects if each.etag == UNKNOWN_VERSION and not self.has(each.key)
            }
            there = [each for each in page.objects if each.key not in gone]
            if shallow:
                yield Page(there, page.folders, page.more)
                continue
            first_keys = {each.key for each in page.objects} if tries == 1 else first_keys
            series = changes.in_series(gone)
            is_torn = bool(gone or series.gained or series.left) or changes.is_page_torn()
            # A busy writer's later files do not count, or the page would never be done.
            compressed = filter(self._is_compressed_now, first_keys & {*gone, *series.left})
            rotated = min([*series.renumbered, *compressed], default=None)
            if rotated and tries == MOST_TRIES:
                raise UnavailableError(
                    f"{rotated} and the files beside it are renamed faster than their folder can be listed"
                )
            outdated = copying.outdated(page.objects)
            if outdated and (tries >= _TRIES or min(outdated) <= after):
                self.has_listed_a_rotation = True
            if rotated or ((is_torn or outdated) and tries < _TRIES):
                tick()
                pages, tries = super().pages(prefix, shallow=False, after=after), tries + 1
                continue
            self.last_changes = latest_of(self.last_changes, changes.last_changes())
            is_one_moment = not (after or page.more or is_torn or changes.has_large_folder)
            self.may_have_missed_a_rotation |= changes.is_in_use and not is_one_moment
            copying.remember(there)
            after, tries = there[-1].key if there else after, 1
            yield Page(there, more=page.more)

    def as_it_is(self, key: str) -> StoredObject:
        return self._describe(key)

    def has(self, key: str) -> bool:
        """False only if nothing has that name. An error does not show that."""
        try:
            os.lstat(self._path(key))
        except OSError as error:
            return not isinstance(error, FileNotFoundError)
        return True

    def seconds_unchanged(self, key: str) -> float:
        try:
            return time.time() - os.stat(self._path(key)).st_ctime
        except OSError:
            return math.inf

    def is_same_file(self, key: str, other_key: str) -> bool:
        try:
            return os.path.samefile(self._path(key), self._path(other_key))
        except OSError:
            self._require_present()
            return False

    def holds(self, key: str, version: StoredObject) -> bool:
        """Whether the file at `key` is that version, or starts with its bytes, which it may have compressed."""
        return bool(self._held(key, [version]))

    def listed_holds(self, listed: StoredObject, versions: list[StoredObject]) -> list[StoredObject]:
        """Those that a file `holds` as it was listed. None once a rotation has put another under its key."""
        held = self._held(listed.key, versions) if versions else []
        return held if held and self.holds(listed.key, listed) else []

    def ends_at(self, stored: StoredObject, size: int) -> bool:
        """Takes a file that holds so many bytes. Whether it has no more, as it is or decompressed."""
        with suppress(UnreadableError), self._open(stored) as file:
            lasts = look_inside(on_disk(file), stored.key, lambda layer: layer.read(2, size - 1))
            return stored.size == size or 1 in map(len, lasts)
        return False

    def starts(self, stored: StoredObject, size: int = growth.SAMPLE_BYTES) -> list[bytes]:
        """Its first bytes as they are, and then those of each layer inside it."""
        with suppress(UnreadableError), self._open(stored) as file:
            inside = look_inside(on_disk(file), stored.key, lambda layer: layer.read(size, 0))
            return [os.pread(file.fileno(), size, 0), *inside]
        return []

    def file_inside(self, stored: StoredObject, depth: int) -> tuple[str, int] | None:
        """The name and the time that a zip or tar states for one of its `starts`."""
        with suppress(UnreadableError), self._open(stored) as file:
            inside = look_inside(on_disk(file), stored.key, lambda layer: (layer.name, layer.modified_ms))
            layers = chain([(stored.key, None)], inside)
            name, modified_ms = next(islice(layers, depth, None), ("", None))
            return (name, modified_ms) if modified_ms else None
        return None

    def with_fingerprint(self, stored: StoredObject) -> StoredObject:
        """As it is, if it is empty or cannot be opened."""
        if stored.size and stored.etag != UNKNOWN_VERSION:
            with suppress(OSError), open(self._path(stored.key), "rb", buffering=0) as file:
                return msgspec.structs.replace(stored, fingerprint=growth.fingerprint(file, stored.size))
        return stored

    def _held(self, key: str, versions: list[StoredObject]) -> list[StoredObject]:
        present = self._describe(key)
        held = [
            each for each in versions if each.etag == present.etag and each.inode in (None, present.inode)
        ]
        others = [each for each in versions if each not in held and each.fingerprint is not None]
        if others and present.size and present.etag != UNKNOWN_VERSION:
            with suppress(UnreadableError), self._open(present) as file:
                held += growth.held_by(partial(os.pread, file.fileno()), others)
                if rest := [each for each in others if each not in held]:
                    held += chain(
                        *look_inside(on_disk(file), key, lambda layer: growth.held_by(layer.read, rest))
                    )
        return held

    def _next(self, pages: Iterator[Page], changes: Changes, after: str) -> Page | None:
        self._changes = changes
        changes.begin_page(after)
        return next(pages, None)

    def _is_joined(self, page: Page, entry: StoredObject | str) -> bool:
        """Between two pages, app.log.9 could become app.log.10, which sorts before it."""
        series = isinstance(entry, StoredObject) and series_of(entry.key)
        return bool(series and page.objects) and series == series_of(page.objects[-1].key)

    def _is_compressed_now(self, key: str) -> bool:
        return any(self.has(key + each) for each in rotation.PACKED)

    def _scan(self, folder: str) -> Iterator[os.DirEntry[str]]:
        yield from self._changes.scan(folder, self._path(folder))
        self._require_mounted(folder)
        self._require_files_if_unseen_link(folder)

    def _listed_as(self, key: str, entry: os.DirEntry[str]) -> str | None:
        if entry.is_symlink() and os.path.exists(entry) and self._is_forbidden(key):
            return key
        return super()._listed_as(key, entry)

    def _described(self, key: str, status: os.stat_result) -> StoredObject:
        if self._is_forbidden(key):
            return StoredObject(key, UNKNOWN_VERSION, 1)
        self._changes.note(key, status)
        real, archive = self._real(key), self._real_folder(self._prefix)
        own_key = self._prefix + key_of(real.removeprefix(archive))[:-1] if real.startswith(archive) else None
        stored = msgspec.structs.replace(
            super()._described(key, status),
            # Some file systems have no inodes, and give 0.
            inode=f"{status.st_ino:x}" if status.st_ino else None,
            target_key=None if own_key == key else own_key,
            has_other_paths=status.st_nlink > 1 or own_key != key,
        )
        return self.with_fingerprint(stored) if status.st_mtime > time.time() - _LIVE_SECONDS else stored

    @contextmanager
    def _open(self, stored: StoredObject) -> Iterator[BinaryIO]:
        if not os.path.exists(self._path(stored.key)):
            self._require_present()
            if self._is_bare(folder := folder_of(stored.key)):
                raise UnavailableError(
                    f"storage {self.url} has nothing in its folder {folder}, where {stored.key} was: is it mounted?"
                )
        elif self._is_forbidden(stored.key):
            raise UnreadableError(
                f"{stored.key}: a link that leads out of the archive; set its follow_links to read it"
            )
        try:
            with super()._open(stored) as file:
                yield file
        except ChangedError:
            # A mount point may hold a file of the same name.
            self._require_present()
            self._require_mounted(stored.key)
            raise

    def _is_forbidden(self, key: str) -> bool:
        """The archive itself may be a link to anywhere. The rest of the storage may be another team's."""
        return not self._follow_links and not self._real(key).startswith(self._real_folder(self._prefix))

    def _real(self, key: str) -> str:
        if os.path.islink(self._path(key)):
            return self._resolve(key)
        path, start = self._path(key), key.rfind("/") + 1
        return f"{self._real_folder(key[:start])}{os.path.basename(path)}/"
