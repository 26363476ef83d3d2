"""An archive in a folder: its links, its live files, and the chance that it is not mounted."""

import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import BinaryIO

import msgspec

from hydration_core.errors import UnavailableError
from hydration_core.storage.base import PAGE_SIZE, UNKNOWN_VERSION, Page, StoredObject
from hydration_core.storage.errors import ChangedError, EmptyFolderError, UnreadableError
from hydration_core.storage.folder import growth, mounts, rotation
from hydration_core.storage.folder.copying import Copying
from hydration_core.storage.folder.landmarks import Landmark, inode_at, link_at, links_to_folders
from hydration_core.storage.folder.reading import FolderStorage, key_of

# A fingerprint costs an open and two reads, so a listing gives one only to a file that was written this recently.
_LIVE_SECONDS = 7 * 86_400
# A change may have come during the listing if it is this recent, since a file server's clock can lag by hours.
_RECENT_SECONDS = 86_400
# Of one page. A rotation compresses the last copy, makes a new one, and may compress that.
_TRIES = 4


class ArchiveFolder(FolderStorage):
    def __init__(
        self, path: str, prefix: str, follow_links: bool, landmarks: Sequence[Landmark] = ()
    ) -> None:
        """`landmarks` is what another machine has answered to `landmarks_here`."""
        super().__init__(path)
        self._prefix, self._follow_links, self._landmarks = prefix, follow_links, landmarks
        # A page was given out that shows an original or its copy in mid-rotation. For the caller to reset.
        self.has_listed_a_rotation = False
        # A whole rotation can put lines where a listing has already been. It then changes the file or the folder
        # that they came from, so this is set when a listing meets a recent change. For the caller to reset.
        self.may_have_missed_a_rotation = False
        # By folder, the inode under which this machine has recognised each.
        self._recognised: dict[str, int] = {}
        self._not_mounted: tuple[str, ...] = ()
        # Files that are listed or read in turn share their folder.
        self._real_folder = lru_cache(maxsize=64)(self._resolve)

    @property
    def real_folder(self) -> str:
        return key_of(self._resolve(self._prefix))

    def landmarks_here(self, earlier: Sequence[Landmark]) -> list[Landmark]:
        """Of the archive's folder, unless nothing tells it from a mount point, and of the volumes inside it.

        Those of the `earlier` ones stay that have only a mount point in their place.
        """
        path, real = self._path(self._prefix), self._resolve(self._prefix)
        volumes = [each for each in earlier if each.folder != self._prefix]
        if real.startswith(mounts.not_mounted()) or self._is_bare(self._prefix):
            return volumes
        lost = list(filter(self._is_lost, volumes))
        below = [f"{self._prefix}{key_of(each)}/" for each in mounts.mounted_below(path)]
        top, *volumes = (Landmark.of(folder, self._path(folder)) for folder in (self._prefix, *below))
        for link in links_to_folders(path) if self._follow_links else []:
            if not self._resolve(folder := f"{self._prefix}{key_of(link)}/").startswith(real):
                volumes.append(Landmark.of(folder, self._path(folder), link_at(self._path(folder))))
        return lost + ([top, *volumes] if top.files else volumes)

    def pages(self, prefix: str, *, shallow: bool, after: str = "", first: int = PAGE_SIZE) -> Iterator[Page]:
        """A page that shows the middle of a rotation is listed again once that has ended."""
        copying, tries = Copying(self), 1
        pages = super().pages(prefix, shallow=shallow, after=after, first=first)
        while page := next(pages, None):
            # A volume may have gone while the page was listed.
            self._require_present()
            outdated = set() if shallow else copying.outdated(page.objects)
            if outdated and (tries == _TRIES or min(outdated) <= after):
                self.has_listed_a_rotation = True
            # One that went while the page was listed may be under a name that the page lacks.
            there = [each for each in page.objects if each.etag != UNKNOWN_VERSION or self.has(each.key)]
            if (outdated or len(there) < len(page.objects)) and tries < _TRIES:
                pages, tries = super().pages(prefix, shallow=shallow, after=after), tries + 1
                continue
            page.objects = there
            copying.remember(page.objects)
            after, tries = page.objects[-1].key if page.objects else after, 1
            yield page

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
        present = self._describe(key)
        if present.etag == version.etag and version.inode in (None, present.inode):
            return True
        if version.fingerprint is None or not present.size or present.etag == UNKNOWN_VERSION:
            return False
        with suppress(UnreadableError), self._open(present) as file:
            if present.size >= version.size and growth.fingerprint(file, version.size) == version.fingerprint:
                return True
            unpacked = rotation.once_unpacked(file, lambda read: growth.fingerprint_by(read, version.size))
            return unpacked == version.fingerprint
        return False

    def listed_holds(self, listed: StoredObject, version: StoredObject) -> bool:
        """As `holds`, of a file as it was listed. False once a rotation has put another under its key."""
        return self.holds(listed.key, version) and self.holds(listed.key, listed)

    def starts(self, stored: StoredObject) -> list[bytes]:
        """Its first bytes as they are, and decompressed."""
        with suppress(UnreadableError), self._open(stored) as file:
            unpacked = rotation.once_unpacked(file, lambda read: read(growth.SAMPLE_BYTES, 0))
            return [os.pread(file.fileno(), growth.SAMPLE_BYTES, 0), unpacked or b""]
        return []

    def with_fingerprint(self, stored: StoredObject) -> StoredObject:
        """As it is, if it is empty or cannot be opened."""
        if stored.size and stored.etag != UNKNOWN_VERSION:
            with suppress(OSError), open(self._path(stored.key), "rb", buffering=0) as file:
                return msgspec.structs.replace(stored, fingerprint=growth.fingerprint(file, stored.size))
        return stored

    def _is_lost(self, volume: Landmark) -> bool:
        """One that is merely emptied keeps its inode. A writer may have left files on its mount point."""
        path = self._path(volume.folder)
        if not volume.files or inode_at(path) in (0, volume.inode) or volume.is_at(path):
            return False
        return self._is_bare(volume.folder) or not (volume.link or mounts.is_mounted(path))

    def _require_present(self) -> None:
        if not os.path.isdir(self._root):
            raise UnavailableError(f"the storage folder {self.url} does not exist, or is not a folder")
        if not os.path.isdir(self._path(self._prefix)):
            raise UnavailableError(f"storage {self.url} has no folder {self._prefix}")
        if self._is_bare(self._prefix):
            raise EmptyFolderError(
                f"storage {self.url} has nothing in its folder {self._prefix or '/'}: is it mounted?"
            )
        self._not_mounted = mounts.not_mounted()
        self._require_mounted(self._prefix)
        for landmark in self._landmarks:
            self._require_recognised(landmark)

    def _after_scanning(self, folder: str) -> None:
        self._require_mounted(folder)
        self.may_have_missed_a_rotation |= self.seconds_unchanged(folder) < _RECENT_SECONDS

    def _require_mounted(self, folder: str) -> None:
        if self._not_mounted and self._resolve(folder).startswith(self._not_mounted):
            raise UnavailableError(f"storage {self.url}: nothing is mounted on its folder {folder or '/'}")

    def _require_recognised(self, landmark: Landmark) -> None:
        folder, path = landmark.folder, self._path(landmark.folder)
        inode = inode_at(path)
        if not (inode and inode == self._recognised.get(folder)) and not landmark.is_at(path):
            when = (
                ""
                if folder == self._prefix
                else " while nothing has that name, or once its new volume has files"
            )
            raise UnavailableError(
                f"storage {self.url}: its folder {folder or '/'} is not the one that the service saw there. "
                f"Mount that. If it is gone for good, submit a new job{when}"
            )
        self._recognised[folder] = inode

    def _is_bare(self, folder: str) -> bool:
        """Missing or empty, as what lies on a mount point is while nothing is mounted."""
        try:
            with os.scandir(self._path(folder)) as entries:
                return not any(entries)
        except OSError as error:
            return isinstance(error, FileNotFoundError)

    def _listed_as(self, key: str, entry: os.DirEntry[str]) -> str | None:
        if entry.is_symlink() and os.path.exists(entry) and self._is_forbidden(key):
            return key
        return super()._listed_as(key, entry)

    def _described(self, key: str, status: os.stat_result) -> StoredObject:
        if self._is_forbidden(key):
            return StoredObject(key, UNKNOWN_VERSION, 1)
        self.may_have_missed_a_rotation |= time.time() - status.st_ctime < _RECENT_SECONDS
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
            if self._is_bare(folder := stored.key[: stored.key.rfind("/") + 1]):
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

    def _resolve(self, key: str) -> str:
        """Its path with no link in it, and a slash at the end."""
        return os.path.join(os.path.realpath(self._path(key)), "")
