"""Knows a file's copy by its content, whatever its name."""

from collections.abc import Callable
from typing import Generic, TypeVar

from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder import growth
from hydration_core.storage.folder.archive import ArchiveFolder

# Of files that share a long header, each listed one is compared with so many.
_MOST_ALIKE = 20

T = TypeVar("T")


class Copies(Generic[T]):
    def __init__(self, folder: ArchiveFolder) -> None:
        self._folder = folder
        # By how many of their first bytes are known, and then by the mark of those.
        self._by_start: dict[int, dict[int, list[tuple[T, StoredObject]]]] = {}

    def seek(self, file: T, version: StoredObject) -> None:
        """A file may be sought in several versions. One with no fingerprint is never found."""
        if version.fingerprint is not None:
            length, mark = growth.start_of(version.size, version.fingerprint)
            self._by_start.setdefault(length, {}).setdefault(mark, []).append((file, version))

    def take_held_by(self, listed: StoredObject, accepts: Callable[[T], bool] = lambda _: True) -> list[T]:
        """The sought files of which this one has every byte."""
        found = []
        for start in self._folder.starts(listed) if self._by_start and listed.size else []:
            for length, by_mark in self._by_start.items():
                alike = by_mark.get(growth.start_mark(start[:length]), [])
                sought = [each for each in alike[:_MOST_ALIKE] if _may_be_same(each[1], listed)]
                held = self._folder.listed_holds(listed, [version for _, version in sought])
                for file, version in sought:
                    if version in held and accepts(file):
                        found.append(file)
                        alike.remove((file, version))
        return list(dict.fromkeys(found))


def _may_be_same(one: StoredObject, other: StoredObject) -> bool:
    """Equal bytes are other lines where keys give them other times."""
    return len({one.period_start_ms, other.period_start_ms} - {None}) < 2
