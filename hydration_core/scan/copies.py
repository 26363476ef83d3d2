"""Knows a file's copy by its content, whatever its name."""

from collections.abc import Callable
from itertools import islice
from typing import Generic, TypeVar

from hydration_core.scan.ends import records_in, start_of
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder import growth
from hydration_core.storage.folder.archive import ArchiveFolder

# Of files that share a long header, each listed one is compared with so many.
_MOST_ALIKE = 20
# A file that states its own times shows one within so many bytes and records.
_DATED_BYTES = 256 * 1024
_MOST_UNDATED = 1000

T = TypeVar("T")


class Copies(Generic[T]):
    def __init__(self, folder: ArchiveFolder, settings: ArchiveSettings) -> None:
        self._folder, self._settings = folder, settings
        # By how many of their first bytes are known, and then by the mark of those.
        self._by_start: dict[int, dict[int, list[tuple[T, StoredObject]]]] = {}
        self._dated: set[StoredObject] = set()

    def seek(self, file: T, version: StoredObject, *, is_dated: bool = False) -> None:
        """A file may be sought in several versions. One with no fingerprint is never found.

        It `is_dated` if a read has shown that it states times. A table's first bytes cannot show that.
        """
        if is_dated:
            self._dated.add(version)
        if version.fingerprint is not None:
            length, mark = growth.start_of(version.size, version.fingerprint)
            self._by_start.setdefault(length, {}).setdefault(mark, []).append((file, version))

    def take_held_by(self, listed: StoredObject, accepts: Callable[[T], bool] = lambda _: True) -> list[T]:
        """The sought files of which this one has every byte."""
        found = []
        for start in self._folder.starts(listed) if self._by_start and listed.size else []:
            for length, by_mark in self._by_start.items():
                alike = by_mark.get(growth.start_mark(start[:length]), [])
                sought = alike[:_MOST_ALIKE]
                held = self._folder.listed_holds(listed, [version for _, version in sought])
                for file, version in sought:
                    if version in held and self._has_same_times(version, listed, start) and accepts(file):
                        found.append(file)
                        alike.remove((file, version))
        return list(dict.fromkeys(found))

    def _has_same_times(self, version: StoredObject, holder: StoredObject, start: bytes) -> bool:
        """Equal bytes are other lines where keys give them other times. `start` is that which both share."""
        if not have_other_periods(version, holder):
            return True
        starts = self._folder.starts(holder, min(version.size, _DATED_BYTES))
        shared = next((each for each in starts if each.startswith(start[: version.size])), b"")
        before_ms, now_ms = (self._first_ms(each, shared) for each in (version, holder))
        return version in self._dated if before_ms is None else now_ms in (None, before_ms)

    def _first_ms(self, stored: StoredObject, data: bytes) -> int | None:
        return start_of(islice(records_in(stored, data, self._settings), _MOST_UNDATED)).first_ms


def have_other_periods(one: StoredObject, other: StoredObject) -> bool:
    return len({one.period_start_ms, other.period_start_ms} - {None}) == 2
