"""Leaping over dated folders. Shallow listings show what lies between them, so that nothing else is passed."""

import re
from typing import NamedTuple

from hydration_core.finding.dates import HOUR, UNITS, YEAR, date_of, period_of
from hydration_core.finding.key_dates import KeyDate
from hydration_core.storage.base import PAGE_SIZE, Page, Storage, first_page
from hydration_core.time_range import Period

# Sorts after every name.
LAST_CHARACTER = "\U0010ffff"


class _Level(NamedTuple):
    """One folder of a key's date."""

    # Where its name starts and ends in the key, and a pattern for the names of its siblings.
    start: int
    end: int
    siblings: re.Pattern[str]


class FolderLeaps:
    """With `to_ends`, it never leaps over a root's oldest or newest folder."""

    def __init__(self, storage: Storage, window: Period, to_ends: bool) -> None:
        self._storage, self.window, self.to_ends = storage, window, to_ends
        # The last shallow listing at each level: its folder, where it started, and what it gave.
        self._listed: dict[int, tuple[str, str, Page]] = {}

    def target(self, key: str, date: KeyDate, ms_per_key: float, opens_years: bool) -> str | None:
        """Where to go on listing from, after a page that ends in this key. None if its date has no folder."""
        levels = _levels(key, date)
        return _Leap(self, key, date, levels, ms_per_key, opens_years).target() if levels else None

    def list_folder(self, depth: int, folder: str, after: str) -> Page:
        listed_folder, start, page = self._listed.get(depth, ("", "", None))
        if page and listed_folder == folder and start <= after and not _is_used_up(page, after):
            return page
        # From just before the folder that the listing has reached, so that this one is listed too.
        start = after[: after.find("/", len(folder))] if after.startswith(folder) else ""
        page = first_page(self._storage.pages(folder, shallow=True, after=start))
        self._listed[depth] = folder, start, page
        return page


class _Leap:
    """One leap, from a key. With `opens_years`, it lists each far year's folder, which may also be a tenant's."""

    def __init__(
        self,
        leaps: FolderLeaps,
        key: str,
        date: KeyDate,
        levels: list[_Level],
        ms_per_key: float,
        opens_years: bool,
    ) -> None:
        self._list, self._window, self._to_ends = leaps.list_folder, leaps.window, leaps.to_ends
        self._date, self._levels, self._ms_per_key, self._after = date, levels, ms_per_key, key
        is_bare_year = key[levels[0].start : levels[0].end] == f"{date.date[0]}/"
        self._opens_years = opens_years and is_bare_year and len(levels) > 1 and not leaps.to_ends
        self._years = {date.date[0]}

    def target(self) -> str:
        key = self._after
        values: dict[str, int] = {}
        path = []
        for depth, level in enumerate(self._levels):
            path.append((key[: level.start], values))
            values = values | _values(level, key[level.start : level.end])
            if self._opens_years and depth == 0:
                continue
            if (period := self._period(values)) and not period.overlaps(self._window):
                if not self._to_ends:
                    self._pass(key[: level.end], values)
                while path and self._pass_siblings(len(path) - 1, *path[-1]):
                    path.pop()
                break
        return self._after

    def _pass_siblings(self, depth: int, folder: str, above: dict[str, int]) -> bool:
        """Moves past the far folders that come next. True if nothing else is left in `folder`."""
        level, page = self._levels[depth], self._list(depth, folder, self._after)
        entries = sorted([*page.folders, *(each.key for each in page.objects)])
        dated = {name: above | own for name in entries if (own := _values(level, name[len(folder) :]))}
        by_age = sorted(dated, key=lambda name: date_of(dated[name]) or ()) if self._to_ends else []
        # Where folders sort by time, the listing has begun with the oldest.
        ends = by_age[-1:] + ([] if self._date.layout else by_age[:1])
        for name in entries:
            if name <= self._after and not (self._to_ends and self._after.startswith(name) and name in dated):
                continue
            values = dated.get(name)
            period = self._period(values) if values else None
            if not values or not period or self._is_lone_number(values):
                return False
            is_opened = self._opens_years and depth == 0
            if not period.overlaps(self._window) and name not in ends and not is_opened:
                self._pass(name, values)
                continue
            keys_to_pass = (min(self._window.start_ms, period.end_ms) - period.start_ms) / self._ms_per_key
            is_long = depth + 1 < len(self._levels) and keys_to_pass > PAGE_SIZE
            if not ((is_long or is_opened) and self._pass_siblings(depth + 1, name, values)):
                return False
        return not page.more

    def _pass(self, folder: str, values: dict[str, int]) -> None:
        """Where a leap ends in a year's folder, it ends after December: a tenant named 2025 has its keys there."""
        after = folder + LAST_CHARACTER
        if list(values) == ["Y"] and "m" in self._date.places and len(self._levels) > 1:
            label = self._levels[1].siblings.pattern.partition("(")[0]
            december = f"{folder}{label}12/{LAST_CHARACTER}"
            is_month_folder = self._levels[1].siblings.groupindex.keys() == {"m"}
            after = december if is_month_folder and december > self._after else after
        self._after = max(self._after, after)

    def _is_lone_number(self, values: dict[str, int]) -> bool:
        """Four digits can be a tenant or a port, unless they follow a year."""
        if len(values) != YEAR or "Y" not in values:
            return False
        self._years.add(values["Y"])
        is_far = not period_of((values["Y"],), self._date.zone).overlaps(self._window)
        return is_far and values["Y"] != self._date.date[0] and values["Y"] - 1 not in self._years

    def _period(self, values: dict[str, int]) -> Period | None:
        date = date_of(values)
        return period_of(date[:HOUR], self._date.zone) if date else None


def _levels(key: str, date: KeyDate) -> list[_Level]:
    """The folders that hold its units, down to the hour."""
    units_in: dict[tuple[int, int], list[tuple[int, int, str]]] = {}
    for unit, (start, end) in date.places.items():
        if slash := key.find("/", end) + 1:
            units_in.setdefault((key.rfind("/", 0, start) + 1, slash), []).append((start, end, unit))
    levels: list[_Level] = []
    for (start, end), units in sorted(units_in.items()):
        if (levels and levels[-1].end != start) or all(unit in UNITS[HOUR:] for *_, unit in units):
            break
        pattern, at = "", start
        for first, last, unit in sorted(units):
            digits = "(?:19|20)[0-9]{2}" if unit == "Y" else "[0-9]{2}" if len(units) > 1 else "[0-9]{1,2}"
            pattern, at = f"{pattern}{re.escape(key[at:first])}(?P<{unit}>{digits})", last
        levels.append(_Level(start, end, re.compile(pattern + re.escape(key[at:end]))))
    return levels


def _values(level: _Level, name: str) -> dict[str, int]:
    match = level.siblings.fullmatch(name)
    return {unit: int(text) for unit, text in match.groupdict().items()} if match else {}


def _is_used_up(page: Page, after: str) -> bool:
    return page.more and max([*page.folders, *(each.key for each in page.objects)], default="") <= after
