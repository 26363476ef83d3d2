"""Where archives and exports lie, in a form that shows whether one folder holds another."""

import os
from contextlib import suppress
from typing import NamedTuple

from hydration_core.storage_settings import Kind, StorageSettings


class Place(NamedTuple):
    kind: Kind
    # Empty if it is left to the environment, which may name any.
    server: str
    # The bucket, if any, and the folders down to it. Links are resolved.
    parts: tuple[str, ...]

    def holds(self, other: "Place") -> bool:
        """True for the same folder too."""
        is_elsewhere = self.kind != other.kind or len({self.server, other.server} - {""}) > 1
        return not is_elsewhere and other.parts[: len(self.parts)] == self.parts


def place_of(storage: StorageSettings, prefix: str = "") -> Place:
    path = f"{storage.location}/{prefix}"
    if storage.kind == "folder":
        path = os.path.realpath(os.path.expanduser(path))
    return Place(storage.kind, storage.server, tuple(part for part in path.split("/") if part))


def links_in(storage: StorageSettings) -> list[str]:
    """The names directly under it that are links to folders. A bucket has none."""
    if storage.kind == "folder":
        folder = os.path.expanduser(storage.location)
        # A storage that cannot be listed has no archives but the configured ones.
        with suppress(OSError), os.scandir(folder) as entries:
            return [entry.name for entry in entries if entry.is_symlink() and os.path.isdir(entry)]
    return []
