"""Where archives and exports lie, in a form that shows whether one folder holds another."""

import os
from contextlib import suppress
from typing import NamedTuple


class Place(NamedTuple):
    # Such as s3, or empty for this machine's disk.
    scheme: str
    # The bucket, if any, and the folders down to it. Links are resolved.
    parts: tuple[str, ...]

    def holds(self, other: "Place") -> bool:
        """True for the same folder too."""
        return self.scheme == other.scheme and other.parts[: len(self.parts)] == self.parts


def place_of(url: str, prefix: str = "") -> Place:
    if (folder := _folder(url)) is None:
        scheme, _, rest = url.partition("://")
        return Place(scheme.lower(), _parts(f"{rest}/{prefix}"))
    return Place("", _parts(os.path.realpath(os.path.join(folder, prefix))))


def links_in(url: str) -> list[str]:
    """The names directly under a storage that are links to folders. A bucket has none."""
    if (folder := _folder(url)) is not None:
        # A storage that cannot be listed has no archives but the configured ones.
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError), os.scandir(folder) as entries:
            return [entry.name for entry in entries if entry.is_symlink() and os.path.isdir(entry)]
    return []


def _folder(url: str) -> str | None:
    path = url.removeprefix("file://")
    return None if "://" in path else os.path.expanduser(path)


def _parts(path: str) -> tuple[str, ...]:
    return tuple(part for part in path.split("/") if part)
