"""How one machine knows a folder that another has seen, from the mount point that it may have in its place.

Device numbers differ between machines, and a container has something mounted on a path even where its host has not.
So a folder is known by its inode, which a disk or NFS shows alike to all, or else by its newest files.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

import msgspec

from hydration_core.packing.layers import look_inside, on_disk
from hydration_core.storage.folder import growth, mounts
from hydration_core.storage.folder.reading import key_of, name_of

_FILES = 8
# So many are looked at in each folder, and gone through in all, so that a submit stays quick.
_MOST_ENTRIES = 200
# A submit looks for links among so many entries, in so many folders, from the top down.
_MOST_ENTRIES_FOR_LINKS = 20_000
_MOST_FOLDERS_FOR_LINKS = 500
# The tops of all disks of one kind share a low inode: 2 in ext4, 128 in XFS, 256 in Btrfs.
_LAST_SHARED_INODE = 256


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
    # Where it leads, if it is a link inside the archive.
    link: str | None = None
    # For an archive's folder that has no files to be known by: its path with no link in it.
    real_path: str | None = None

    @classmethod
    def of(cls, folder: str, path: str, link: str | None = None) -> "Landmark":
        files = [
            Witness(
                key_of(each[len(path) :]),
                status.st_size,
                status.st_mtime_ns,
                _fingerprint(each, status.st_size),
            )
            for each, status in islice(_newest_files(path), _FILES)
        ]
        return cls(folder, inode_at(path), files, link)

    def is_at(self, path: str) -> bool:
        if self.real_path:
            return self.real_path == real_path_of(path)
        if self.inode and self.inode == inode_at(path):
            is_telling = self.inode > _LAST_SHARED_INODE or not self.files
            return is_telling or any(_is_in(path, each) for each in self.files)
        # No lost volume removes a link from a folder that is still there, or points it elsewhere.
        if self.link and (not self.files or self.link != link_at(path)):
            return True
        if not self.files:
            return mounts.is_mounted(path)
        # One is too few: it may have been copied from the mount point to the volume.
        most = len(self.files) // 2 + 1
        return len(list(islice((each for each in self.files if _is_in(path, each)), most))) == most


def link_at(path: str) -> str | None:
    return real_path_of(path) if os.path.islink(path.rstrip("/")) else None


def real_path_of(path: str) -> str:
    """Spelt as a key is, so that it can be stored."""
    return key_of(os.path.realpath(path))


def links_to_folders(top: str) -> list[str]:
    """Relative to it."""
    entries = islice(_from_the_top_down(top), _MOST_ENTRIES_FOR_LINKS)
    return [each.path[len(top) :] for each in entries if each.is_symlink() and os.path.isdir(each)]


def inode_at(path: str) -> int:
    try:
        return os.stat(path).st_ino
    except OSError:
        return 0


def _from_the_top_down(top: str) -> Iterator[os.DirEntry[str]]:
    folders = [top]
    for folder in islice(folders, _MOST_FOLDERS_FOR_LINKS):
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                yield entry
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)


def _newest_files(top: str) -> Iterator[tuple[str, os.stat_result]]:
    entries = islice(_newest_first(top), _MOST_ENTRIES)
    return ((path, status) for path, status in entries if stat.S_ISREG(status.st_mode) and status.st_size)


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


def _is_in(top: str, file: Witness) -> bool:
    """Under its key, or as rotation leaves it: grown, under a longer name or in another folder, and compressed."""
    path = top + name_of(file.key)
    folder, name = os.path.split(path)
    stem = name.partition(".")[0]
    return _holds(path, file) or any(
        (status.st_size, status.st_mtime_ns) == (file.size, file.modified_ns)
        or (os.path.basename(other).startswith(stem) and _holds(other, file))
        for other, status in chain(_newest_files(folder), _newest_files(top))
    )


def _holds(path: str, file: Witness) -> bool:
    if file.fingerprint is None or not os.path.isfile(path):
        return False
    length, mark = growth.start_of(file.size, file.fingerprint)
    with suppress(OSError), open(path, "rb") as opened:
        # Only by its start if it is compressed, since its end takes long to reach.
        marks = look_inside(on_disk(opened), path, lambda layer: growth.start_mark(layer.read(length, 0)))
        return mark in marks or growth.fingerprint(opened, file.size) == file.fingerprint
    return False


def _fingerprint(path: str, size: int) -> int | None:
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return growth.fingerprint(file, size)
    return None
