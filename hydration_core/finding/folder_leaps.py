"""Leaping over dated folders. Shallow listings show what lies between them, so that nothing else is passed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from hydration_core.finding.dated_keys import KeyDate
from hydration_core.finding.dates import DAY, HOUR, MONTH, UNITS, YEAR, Date, date_of, period_of
from hydration_core.finding.route import Route
from hydration_core.finding.sorted_keys import LAST_CHARACTER, SortedKeys, sorts_by_time
from hydration_core.storage.base import Storage, first_page
from hydration_core.time_range import Period

# Enough for every month of twenty years.
_LISTINGS_KEPT = 256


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
    """Keeps the latest listings, since a root's next leap needs the same ones."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._latest: dict[str, tuple[list[str], bool]] = {}

    def entries(self, folder: str, after: str, level: Level) -> tuple[list[str], bool]:
        """What is in the folder from the entry that `after` lies in, and whether more follows.

        It is a page, or as many as it takes not to end among the dates.
        """
        entries, more = self._latest.pop(folder, ([], True))
        if more and (not entries or entries[-1] <= after):
            start = after[: after.find("/", len(folder))] if after.startswith(folder) else ""
            pages, entries, more = self._storage.pages(folder, shallow=True, after=start), [], True
            while more and (not entries or level.values_in(entries[-1][len(folder) :])):
                page = first_page(pages)
                entries, more = (
                    entries + sorted([*page.folders, *(each.key for each in page.objects)]),
                    page.more,
                )
        self._latest[folder] = entries, more
        if len(self._latest) > _LISTINGS_KEPT:
            del self._latest[next(iter(self._latest))]
        return entries, more


@dataclass
class FolderLeap:
    """One leap from a key, over the folders that are dated outside its window. It stops at anything else."""

    listings: ShallowListings
    key: str
    date: KeyDate
    levels: list[Level]
    route: Route
    # The folders that are dated in this are wanted.
    window: Period
    # In an unknown layout, so are the last before this and the first after it.
    near: Period
    # About how much time a page of the root's keys holds.
    page_ms: int
    # As far as it has seen, the root is in a known layout. In any other, a folder may hold a week or a month.
    is_known: bool
    # The page had other keys among the root's years.
    is_mixed: bool

    def target(self) -> str:
        self._after = self.key
        self._pass_entries(self._top, 0)
        return self._after

    @property
    def _top(self) -> str:
        return self.key[: self.levels[0].start]

    def _dates_among(self, entries: list[str], depth: int) -> dict[str, Date]:
        dates = {}
        for name in entries:
            folders = name[len(self._top) :].split("/")
            own = [
                level.values_in(f"{each}/") for level, each in zip(self.levels, folders[:-1], strict=False)
            ]
            if len(own) > depth and all(own) and (date := date_of(reduce(or_, own))):
                dates[name] = date
        return dates

    def _pass_entries(self, folder: str, depth: int) -> bool:
        """Moves past the far folders that come next in this one. True if nothing else is left in it."""
        entries, more = self.listings.entries(folder, self._after, self.levels[depth])
        dates = self._dates_among(entries, depth)
        self.is_known &= all(len(name) == self.levels[depth].end for name in dates)
        periods = {name: period_of(date[:HOUR], self.date.zone) for name, date in dates.items()}
        window, stops = self.window, self._stops_among(periods)
        has_subfolders = depth + 1 < len(self.levels)
        for name in entries:
            if name <= self._after and not (name in dates and self._after.startswith(name)):
                continue
            if name not in dates:
                return False
            period = periods[name]
            if period.overlaps(window) or name in stops:
                is_long = min(window.start_ms, period.end_ms) - period.start_ms > self.page_ms
                goes_in = has_subfolders and (is_long or self._after.startswith(name))
                if not (goes_in and self._pass_entries(name, depth + 1)):
                    return False
            elif has_subfolders and self._opens(dates[name], dates):
                if not self._pass_entries(name, depth + 1):
                    return False
            elif has_subfolders and len(dates[name]) == YEAR and sorts_by_time(self.date):
                # If the leap ends here, the next page shows what follows December at no cost.
                self._after = SortedKeys(self.key, self.date).after((*dates[name], 12))
            else:
                self._after = name + LAST_CHARACTER
        return not more

    def _opens(self, far: Date, siblings: dict[str, Date]) -> bool:
        """A year or a month is no date, so its folder may hold anything, such as a tenant's logs."""
        route = self.route
        # Four digits that do not follow a year are more likely a tenant or a port.
        if len(far) == YEAR and far != self.date.date[:YEAR] and (far[0] - 1,) not in siblings.values():
            return True
        if route.to_ends or len(far) > MONTH:
            return False
        if not (self.is_known and route.storage.remote):
            return True
        return len(far) == YEAR and (self.is_mixed or route.years_to_open.acquire(blocking=False))

    def _stops_among(self, periods: dict[str, Period]) -> list[str]:
        """The far folders that are wanted all the same: the root's ends, or the range's neighbours."""
        by_age, near = sorted(periods, key=periods.__getitem__), self.near
        if self.route.to_ends:
            # A known layout sorts by time, so there the listing has begun with the oldest.
            return by_age[-1:] + ([] if self.date.layout else by_age[:1])
        if self.is_known:
            return []
        before = [name for name in by_age if periods[name].end_ms <= near.start_ms]
        after = [name for name in by_age if periods[name].start_ms >= near.end_ms]
        return [name for name in before[-1:] + after[:1] if periods[name].overlaps(self._neighbourhood)]

    @cached_property
    def _neighbourhood(self) -> Period:
        """From the root's last day before the range to its first after it."""
        near, days = self.near, list(self._days_in(self._top, 0))
        return Period(
            max((day.start_ms for day in days if day.end_ms <= near.start_ms), default=near.start_ms),
            min((day.end_ms for day in days if day.start_ms >= near.end_ms), default=near.end_ms),
        )

    def _days_in(self, folder: str, depth: int) -> Iterator[Period]:
        entries, _ = self.listings.entries(folder, self._after, self.levels[depth])
        for name, date in self._dates_among(entries, depth).items():
            if len(date) < DAY and depth + 1 < len(self.levels):
                yield from self._days_in(name, depth + 1)
            else:
                yield period_of(date[:HOUR], self.date.zone)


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
