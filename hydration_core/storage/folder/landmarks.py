"""How one machine knows a folder that another has seen, from the mount point that it may have in its place.

Device numbers differ between machines, and a container has something mounted on a path even where its host has not.
So a folder is known by its inode, which a disk or NFS shows alike to all, or else by its newest files.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import msgspec

from hydration_core.storage.folder import growth, mounts
from hydration_core.storage.folder.reading import key_of, name_of

_FILES = 8
# So many are looked at in each folder, and gone through in all, so that a submit stays quick.
_MOST_ENTRIES = 200


class Witness(msgspec.Struct, frozen=True, array_like=True):
    # Below the landmark's folder.
    key: str
    size: int
    modified_ns: int
    fingerprint: int | None


class Landmark(msgspec.Struct, frozen=True):
    """The archive's folder, a volume inside it, or a folder that it links to."""

    folder: str
    # Some file systems have no inodes, and give 0.
    inode: int
    files: list[Witness]

    @classmethod
    def of(cls, folder: str, path: str) -> "Landmark":
        return cls(folder, inode_at(path), _newest_files(path))

    def is_at(self, path: str) -> bool:
        if self.inode and self.inode == inode_at(path):
            return True
        if not self.files:
            return mounts.is_mounted(path)
        # Rotation renames files, and leaves their sizes and times.
        here = {(each.size, each.modified_ns) for each in _newest_files(path)}
        seen = sum((each.size, each.modified_ns) in here or _starts_alike(path, each) for each in self.files)
        # One is too few: it may have been copied from the mount point to the volume.
        return 2 * seen > len(self.files)


def inode_at(path: str) -> int:
    try:
        return os.stat(path).st_ino
    except OSError:
        return 0


def _newest_files(top: str) -> list[Witness]:
    entries = islice(_newest_first(top), _MOST_ENTRIES)
    files = ((path, status) for path, status in entries if stat.S_ISREG(status.st_mode) and status.st_size)
    return [
        Witness(
            key_of(path[len(top) :]), status.st_size, status.st_mtime_ns, _fingerprint(path, status.st_size)
        )
        for path, status in islice(files, _FILES)
    ]


def _newest_first(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    found = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in islice(entries, _MOST_ENTRIES):
            with suppress(OSError):
                found.append((entry.path, entry.stat()))
    for path, status in sorted(found, key=lambda each: -each[1].st_mtime_ns):
        yield path, status
        if stat.S_ISDIR(status.st_mode):
            yield from _newest_first(path)


def _starts_alike(top: str, file: Witness) -> bool:
    path = top + name_of(file.key)
    return (
        file.fingerprint is not None
        and os.path.isfile(path)
        and _fingerprint(path, file.size) == file.fingerprint
    )


def _fingerprint(path: str, size: int) -> int | None:
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return growth.fingerprint(file, size)
    return None
