"""Leaping over dated folders. Shallow listings show what lies between them, so that nothing else is passed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from hydration_core.finding.dates import HOUR, UNITS, YEAR, Date, date_of, period_of
from hydration_core.finding.key_dates import KeyDate
from hydration_core.finding.sorted_keys import LAST_CHARACTER, SortedKeys, sorts_by_time
from hydration_core.storage.base import Storage, first_page
from hydration_core.time_range import Period


class Level(NamedTuple):
    """One folder of a key's date."""

    # Where its name starts and ends in the key, and a pattern for the names of its siblings.
    start: int
    end: int
    siblings: re.Pattern[str]

    def values_in(self, name: str) -> dict[str, int]:
        match = self.siblings.fullmatch(name)
        return {unit: int(text) for unit, text in match.groupdict().items()} if match else {}


class ShallowListings:
    """Keeps the last page at each depth, since a root's next leap needs the same ones."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._last: dict[int, tuple[str, list[str], bool]] = {}

    def entries(self, folder: str, after: str) -> tuple[list[str], bool]:
        """A page of what is in the folder, from the entry that `after` lies in, and whether more follow."""
        depth = folder.count("/")
        listed, entries, more = self._last.get(depth, (None, [], False))
        if listed != folder or (more and entries[-1] <= after):
            start = after[: after.find("/", len(folder))] if after.startswith(folder) else ""
            page = first_page(self._storage.pages(folder, shallow=True, after=start))
            entries, more = sorted([*page.folders, *(each.key for each in page.objects)]), page.more
            self._last[depth] = folder, entries, more
        return entries, more


@dataclass
class FolderLeap:
    """One leap from a key, over the folders that are dated outside `window`. It stops at anything else."""

    listings: ShallowListings
    key: str
    date: KeyDate
    levels: list[Level]
    window: Period
    # About how much time a page of the root's keys holds.
    page_ms: int
    # Asked before a far year is passed unseen. Its folder may also be a tenant's, named 2023.
    may_open_year: Callable[[], bool]
    # It never passes the root's oldest or newest folder.
    to_ends: bool

    def target(self) -> str:
        self._after = self.key
        self._pass_entries(self.key[: self.levels[0].start], 0, {})
        return self._after

    def _pass_entries(self, folder: str, depth: int, above: dict[str, int]) -> bool:
        """Moves past the far folders that come next in this one. True if nothing else is left in it."""
        entries, more = self.listings.entries(folder, self._after)
        values = {
            name: above | own
            for name in entries
            if (own := self.levels[depth].values_in(name[len(folder) :]))
        }
        dates = {name: date for name in values if (date := date_of(values[name]))}
        ends, has_subfolders = self._ends_among(dates), depth + 1 < len(self.levels)
        for name in entries:
            if name <= self._after and not (name in dates and self._after.startswith(name)):
                continue
            if name not in dates:
                return False
            period = period_of(dates[name][:HOUR], self.date.zone)
            if period.overlaps(self.window) or name in ends:
                is_long = min(self.window.start_ms, period.end_ms) - period.start_ms > self.page_ms
                goes_in = has_subfolders and (is_long or self._after.startswith(name))
                if not (goes_in and self._pass_entries(name, depth + 1, values[name])):
                    return False
            elif len(dates[name]) > YEAR or not has_subfolders:
                self._after = name + LAST_CHARACTER
            elif not self._pass_year(name, dates[name][0], dates):
                return False
        return not more or (entries[-1] <= self._after and self._pass_entries(folder, depth, above))

    def _pass_year(self, folder: str, year: int, siblings: dict[str, Date]) -> bool:
        """Four digits that do not follow a year are more likely a tenant or a port, so their folder is opened."""
        is_lone = year != self.date.date[0] and (year - 1,) not in siblings.values()
        if is_lone or self.may_open_year():
            return self._pass_entries(folder, 1, {"Y": year})
        # If the leap ends here, the next page shows what follows December at no cost.
        is_sorted = sorts_by_time(self.date)
        self._after = (
            SortedKeys(self.key, self.date).after((year, 12)) if is_sorted else folder + LAST_CHARACTER
        )
        return True

    def _ends_among(self, dates: dict[str, Date]) -> list[str]:
        by_age = sorted(dates, key=dates.__getitem__) if self.to_ends else []
        # A known layout sorts by time, so there the listing has begun with the oldest.
        return by_age[-1:] + ([] if self.date.layout else by_age[:1])


def levels_of(key: str, date: KeyDate) -> list[Level]:
    """The folders that hold its units, down to the hour."""
    units_in: dict[tuple[int, int], list[tuple[int, int, str]]] = {}
    for unit, (start, end) in date.places.items():
        if slash := key.find("/", end) + 1:
            units_in.setdefault((key.rfind("/", 0, start) + 1, slash), []).append((start, end, unit))
    levels: list[Level] = []
    for (start, end), units in sorted(units_in.items()):
        if (levels and levels[-1].end != start) or all(unit in UNITS[HOUR:] for *_, unit in units):
            break
        pattern, at = "", start
        for first, last, unit in sorted(units):
            digits = "(?:19|20)[0-9]{2}" if unit == "Y" else "[0-9]{2}" if len(units) > 1 else "[0-9]{1,2}"
            pattern, at = f"{pattern}{re.escape(key[at:first])}(?P<{unit}>{digits})", last
        levels.append(Level(start, end, re.compile(pattern + re.escape(key[at:end]))))
    return levels
