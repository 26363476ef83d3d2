"""Listing and reading a folder."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from hydration_core.errors import InvalidError
from hydration_core.storage.base import PAGE_SIZE, UNKNOWN_VERSION, Page, StoredObject, in_pages
from hydration_core.storage.folder import growth
from hydration_core.storage_errors import ChangedError, UnreadableError

_CHUNK_BYTES = 256 * 1024
# A key must be valid Unicode. A byte of a file's name that is not stands in it as a private-use character.
_PRIVATE = 0x10FE00
_NOT_PLAIN = re.compile("[\udc80-\udcff\U0010fe80-\U0010feff]")
_STANDS_FOR_BYTE = {_PRIVATE + byte: 0xDC00 + byte for byte in range(0x80, 0x100)}


class FolderStorage:
    remote = False

    def __init__(self, path: str) -> None:
        self.url = path
        self._root = os.path.join(os.path.expanduser(path), "")

    def pages(self, prefix: str, *, shallow: bool, after: str = "", first: int = PAGE_SIZE) -> Iterator[Page]:
        self._require_present()
        yield from in_pages(self._walk(prefix, shallow, after), first, PAGE_SIZE, self._is_joined)

    def _is_joined(self, page: Page, entry: StoredObject | str) -> bool:
        return False

    def _require_present(self) -> None:
        if not os.path.isdir(self._root):
            raise InvalidError(f"the storage folder {self.url} does not exist, or is not a folder")

    def _scan(self, folder: str) -> Iterator[os.DirEntry[str]]:
        with os.scandir(self._path(folder)) as entries:
            yield from entries

    def _walk(self, prefix: str, shallow: bool, after: str) -> Iterator[StoredObject | str]:
        folder = folder_of(prefix)
        try:
            keys = {
                listed
                for entry in self._scan(folder)
                if (key := folder + key_of(entry.name)).startswith(prefix)
                # What is behind us, file or folder, needs no look. "0" is the character after "/".
                and (listed := key if key + "0" <= after else self._listed_as(key, entry))
            }
        except (FileNotFoundError, NotADirectoryError):
            self._require_present()
            return
        except OSError as error:
            raise InvalidError(f"cannot list the folder {self.url}/{folder}: {error.strerror}") from None
        if not keys:
            self._require_present()
        if folder and prefix == folder > after and not keys:
            yield StoredObject(folder, "", 0)
        for key in sorted(keys):
            if key.endswith("/") and not shallow:
                if key > after or after.startswith(key):
                    yield from self._walk(key, shallow, after)
            elif key > after:
                yield key if key.endswith("/") else self._describe(key)

    def _listed_as(self, key: str, entry: os.DirEntry[str]) -> str | None:
        """With a slash if it is a folder to go into, and None if it is left out."""
        return None if _loops(entry) else key + "/" if entry.is_dir() else key

    def _describe(self, key: str) -> StoredObject:
        try:
            return self._described(key, os.stat(self._path(key)))
        except OSError:
            self._require_present()
            # A broken link, say. It is listed all the same, so that reading it fails by name.
            return StoredObject(key, UNKNOWN_VERSION, 1)

    def _described(self, key: str, status: os.stat_result) -> StoredObject:
        size = status.st_size if stat.S_ISREG(status.st_mode) else 0
        return StoredObject(key, _etag(status), size, modified_ms=status.st_mtime_ns // 1_000_000)

    def chunks(self, stored: StoredObject) -> Iterator[bytes]:
        # It may be a pipe, which would block whoever opens it.
        if not stored.size:
            return
        with self._open(stored) as file:
            left = stored.size
            while chunk := os.read(file.fileno(), min(_CHUNK_BYTES, left)):
                left -= len(chunk)
                if _has_grown(file, stored) and not left:
                    chunk += growth.rest_of_line(file, stored.size)
                yield chunk
            if left:
                raise _changed(stored)

    def read(self, stored: StoredObject, start: int, end: int) -> bytes:
        end = min(end, stored.size)
        if start >= end:
            return b""
        with self._open(stored) as file:
            file.seek(start)
            data = file.read(end - start)
            _has_grown(file, stored)
        return data

    @contextmanager
    def _open(self, stored: StoredObject) -> Iterator[BinaryIO]:
        try:
            with open(self._path(stored.key), "rb") as file:
                yield file
        except FileNotFoundError:
            self._require_present()
            raise ChangedError(f"{stored.key}: deleted after it was listed, or a broken link") from None
        except OSError as error:
            raise UnreadableError(f"{stored.key}: {error.strerror}") from None

    def restore(self, stored: StoredObject, tier: str, days: int) -> None:
        """A folder has no cold tier."""

    def _path(self, key: str) -> str:
        return self._root + name_of(key)


def folder_of(key: str) -> str:
    return key[: key.rfind("/") + 1]


def name_of(key: str) -> str:
    return key if key.isascii() else key.translate(_STANDS_FOR_BYTE)


def key_of(name: str) -> str:
    if name.isascii():
        return name
    return _NOT_PLAIN.sub(lambda match: "".join(chr(_PRIVATE + byte) for byte in os.fsencode(match[0])), name)


def _has_grown(file: BinaryIO, stored: StoredObject) -> bool:
    """Raises if it has changed in any other way."""
    status = os.fstat(file.fileno())
    if _etag(status) == stored.etag:
        return False
    if status.st_size > stored.size and growth.fingerprint(file, stored.size) == stored.fingerprint:
        return True
    raise _changed(stored)


def _changed(stored: StoredObject) -> UnreadableError:
    return ChangedError(f"{stored.key}: replaced or changed after it was listed")


def _etag(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns:x}-{status.st_size:x}"


def _loops(entry: os.DirEntry[str]) -> bool:
    """A link to a folder above it would list the same files again and again."""
    if not (entry.is_symlink() and entry.is_dir()):
        return False
    parts = os.path.abspath(entry.path).split("/")
    return any(os.path.samefile(entry, "/".join(parts[:end]) or "/") for end in range(1, len(parts)))
