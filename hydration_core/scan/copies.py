"""Knows a file's copy by its content, whatever its name."""

from collections.abc import Callable
from itertools import islice
from typing import Generic, TypeVar

from msgspec.structs import replace

from hydration_core.formats.dating import BY_KEY
from hydration_core.formats.reader import stated_times
from hydration_core.formats.times.clock import Clock
from hydration_core.scan.ends import records_in
from hydration_core.scan.fetch import Fetch
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder import growth, rotation
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.storage_errors import UnreadableError
from hydration_core.time_range import Period, TimeRange

# Of files that share a long header, each listed one is compared with so many.
_MOST_ALIKE = 20
_COMPARED_BYTES = 256 * 1024
_COMPARED_RECORDS = 1000

T = TypeVar("T")


class Copies(Generic[T]):
    def __init__(self, folder: ArchiveFolder, settings: ArchiveSettings, span: TimeRange) -> None:
        self._folder, self._settings, self._span = folder, settings, span.period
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

    def take_held_by(
        self, listed: StoredObject, accepts: Callable[[T], bool] = lambda _: True, *, is_new: bool = False
    ) -> list[T]:
        """The sought files of which this one has every byte.

        One that `is_new` to a job would be read in its original's place, and so with the period of that one's key.
        """
        found = []
        starts = self._folder.starts(listed) if self._by_start and listed.size else []
        for depth, start in enumerate(starts):
            for length, by_mark in self._by_start.items():
                alike = by_mark.get(growth.start_mark(start[:length]), [])
                sought = alike[:_MOST_ALIKE]
                held = self._folder.listed_holds(listed, [version for _, version in sought])
                for file, version in sought:
                    if version not in held or self._may_change_year(version, listed, depth):
                        continue
                    was_moved = is_new and _has_kept_its_time(version, listed)
                    if (was_moved or self._has_same_times(version, listed, start)) and accepts(file):
                        found.append(file)
                        alike.remove((file, version))
        return list(dict.fromkeys(found))

    def _may_change_year(self, version: StoredObject, holder: StoredObject, depth: int) -> bool:
        """Whether the copy may take lines out of the range. Those with no year take it from a file's name or time."""
        moved = replace(version, key=holder.key)
        if inside := self._folder.file_inside(holder, depth):
            name, modified_ms = inside
            moved = replace(version, key=f"{holder.key}/{name}", modified_ms=modified_ms)
        year = self._assumed_year(moved)
        if year.holds(self._span) or year == self._assumed_year(version):
            return False
        starts = self._folder.starts(holder, min(version.size, _COMPARED_BYTES))
        if depth >= len(starts):
            return True
        first = _times(version, starts[depth], self._settings)
        in_range = _written_within(self._span, version, first)
        if in_range is None or year.holds(in_range):
            return False
        return first != _times(moved, starts[depth], self._settings) or self._may_lack_years(holder)

    def _assumed_year(self, stored: StoredObject) -> Period:
        return Clock(self._settings, stored.period, stored.modified_ms, stored.key).assumed_year

    def _may_lack_years(self, stored: StoredObject) -> bool:
        fetch = Fetch(self._folder, stored)
        nameless = StoredObject("", stored.etag, stored.size, modified_ms=stored.modified_ms)
        try:
            times = stated_times(nameless, fetch, self._settings, fetch.errors)
            return any(each.is_guessed for each in times) or fetch.errors.stopped is not None
        except UnreadableError:
            return True

    def _has_same_times(self, version: StoredObject, holder: StoredObject, start: bytes) -> bool:
        """Equal bytes are other lines where keys give them other times. `start` is that which both share."""
        if len({version.period_start_ms, holder.period_start_ms} - {None}) < 2:
            return True
        starts = self._folder.starts(holder, min(version.size, _COMPARED_BYTES))
        shared = next((each for each in starts if each.startswith(start[: version.size])), b"")
        if not (before := _times(version, shared, self._settings)):
            return version in self._dated
        # There are none where only the first key tells the day from the month.
        now = _times(holder, shared, self._settings) or before
        # A log may start with a banner, and a daily task's undated output may quote a date.
        return 2 * sum(one == other != BY_KEY for one, other in zip(before, now, strict=False)) >= len(before)


def _times(stored: StoredObject, data: bytes, settings: ArchiveSettings) -> list[int]:
    return [each.time_ns for each in islice(records_in(stored, data, settings), _COMPARED_RECORDS)]


def _written_within(span: Period, log: StoredObject, first_times: list[int]) -> Period | None:
    """The part of `span` from a log's first lines to its last write."""
    known_ms = [each // 10**6 for each in first_times if each != BY_KEY] + [log.modified_ms or 0]
    start_ms, end_ms = max(min(known_ms), span.start_ms), min(max(known_ms) + 1, span.end_ms)
    return Period(start_ms, end_ms) if start_ms < end_ms else None


def _has_kept_its_time(version: StoredObject, holder: StoredObject) -> bool:
    """As gzip does. Files that were copied together can share a time too, but not one from between their keys."""
    from_ms, until_ms = version.period_start_ms, holder.period_start_ms
    # A plain one may get more lines, which belong to its own key's period.
    if (
        from_ms is None
        or until_ms is None
        or version.modified_ms is None
        or not rotation.is_packed(holder.key)
    ):
        return False
    return version.modified_ms == holder.modified_ms and from_ms <= version.modified_ms < until_ms
