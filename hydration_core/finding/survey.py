"""Walks an archive's folders, down to where the dates begin, to learn what a range must list."""

import re
from collections.abc import Generator, Iterator

import msgspec

from hydration_core.background import Waiter
from hydration_core.errors import InvalidError
from hydration_core.finding.layouts import FLUENTD_FILE, MONTH, YEAR, KeyDates, Place, is_log
from hydration_core.record import HOUR_MS
from hydration_core.storage.base import Page, Storage, StoredObject
from hydration_core.time_range import Period

# With this many subfolders, a listing of everything is tried before one request for each.
_MANY_FOLDERS = 50
_AFTER_ALL = "\U0010ffff"


class Plan(msgspec.Struct, frozen=True):
    # Layout's name -> the prefixes after which its dates begin.
    roots: dict[str, list[str]] = {}
    # Folders that hold undated objects next to dated ones.
    mixed: list[str] = []
    # Folders with nothing dated anywhere below them.
    undated: list[str] = []


def holds_logs(stored: StoredObject) -> bool:
    return stored.size > 0 and is_log(stored.key)


def folder_pages(storage: Storage, key_dates: KeyDates, folder: str, span: Period) -> Iterator[Page]:
    """A shallow listing that leaps over long runs of dated file names, as Vector and Fluentd write."""
    after: str | None = ""
    while after is not None:
        pages, after = storage.pages(folder, shallow=True, after=after), None
        for page in pages:
            yield page
            if page.more and page.objects and (place := key_dates.locate(page.objects[-1].key)):
                leap = _leap(key_dates, place, span)
                if leap > max([page.objects[-1].key, *page.folders]):
                    after = leap
                    break


def _leap(key_dates: KeyDates, place: Place, span: Period) -> str:
    """The end of a run of keys that all state a date which is of no interest, or else nothing."""
    layout = place.layout
    if not layout.ordered or "/" in layout.template:
        return ""
    if not layout.template.startswith("%"):
        return place.root + layout.prefix((2099, 12)) + _AFTER_ALL
    # Other names can start with digits too, so go no further than this year's last month.
    for unit, last in ((YEAR, (place.date[0], 12)), (MONTH, place.date[:MONTH])):
        if not key_dates.period(place.date[:unit]).overlaps(key_dates.widen(span, layout)):
            return place.root + layout.prefix(last) + _AFTER_ALL
    return ""


class Survey:
    def __init__(self, storage: Storage, key_dates: KeyDates, span: Period) -> None:
        self._storage = storage
        self._key_dates = key_dates
        self._span = span
        self._roots: set[tuple[str, str]] = set()
        # Roots whose dated folders hold Fluentd's files, and so are in the host's zone.
        self._by_fluentd: set[tuple[str, str]] = set()
        self._with_dated: set[str] = set()
        self._with_undated: set[str] = set()
        self._exists = False

    def run(self, waiter: Waiter) -> Plan:
        folders = [self._key_dates.prefix]
        while folders:
            folders = [below for found in waiter.chain(map(self._visit, folders)) for below in found]
        if not self._exists and self._key_dates.prefix:
            raise InvalidError(f"storage {self._storage.url} has no folder {self._key_dates.prefix}")
        return self._plan()

    def _visit(self, folder: str) -> Iterator[list[str]]:
        """Yields after each request, and at last the subfolders that need a visit of their own."""
        below: list[str] = []
        years: set[int] = set()
        for page in folder_pages(self._storage, self._key_dates, folder, self._span):
            self._exists |= bool(page.objects or page.folders)
            for stored in filter(holds_logs, page.objects):
                if place := self._key_dates.locate(stored.key):
                    self._add_root(place, folder)
                else:
                    self._with_undated.add(folder)
            for child in filter(is_log, page.folders):
                if not (yield from self._is_dated(child, folder, years)):
                    below.append(child)
            yield []
        many = len(below) >= _MANY_FOLDERS and folder not in self._with_dated
        if not (many and (yield from self._is_undated_throughout(folder))):
            yield below

    def _is_dated(self, child: str, folder: str, years: set[int]) -> Generator[list[str], None, bool]:
        """Whether the folder's name says enough, so that the survey need not go into it."""
        key_dates = self._key_dates
        place = key_dates.locate(child)
        if not place:
            place = key_dates.locate_begun(child)
            if not place or not place.date:
                self._refuse_day_before_month(child)
                return False
            if key_dates.period(place.date).overlaps(key_dates.widen(self._span, place.layout)):
                years.add(place.date[0])
                return False
        # One key confirms a root. But four digits can be a tenant or a port, unless they follow a year.
        lone_number = len(place.date) == YEAR and place.date[0] - 1 not in years
        if lone_number or (place.layout.name, place.root) not in self._roots:
            key = yield from self._first_key(child)
            if key is None:
                return True
            found = key_dates.locate(key)
            if not found or found.root != place.root:
                return False
            self._refuse_two_dates(key, found)
            place = found
            if key_dates.recognising and not place.layout.host_zone and FLUENTD_FILE.search(key):
                self._by_fluentd.add((place.layout.name, place.root))
        years.add(place.date[0])
        self._add_root(place, folder)
        return True

    def _first_key(self, folder: str) -> Generator[list[str], None, str | None]:
        for page in self._storage.pages(folder, shallow=False, first=4):
            for stored in filter(holds_logs, page.objects):
                return stored.key
            yield []
        return None

    def _is_undated_throughout(self, folder: str) -> Generator[list[str], None, bool]:
        found = False
        for page in self._storage.pages(folder, shallow=False, first=4):
            for stored in filter(holds_logs, page.objects):
                if self._key_dates.locate(stored.key):
                    return False
                found = True
            yield []
        if found:
            self._with_undated.add(folder)
        return True

    def _refuse_two_dates(self, key: str, first: Place) -> None:
        second = self._key_dates.recognising and self._key_dates.locate(key, first.end)
        start, end = self._key_dates.period(first.date)
        near = Period(start - 24 * HOUR_MS, end + 24 * HOUR_MS)
        if second and not self._key_dates.period(second.date).overlaps(near):
            raise InvalidError(f"{key}: the key holds two dates; set the archive's layout or path to choose")

    def _refuse_day_before_month(self, folder: str) -> None:
        year = re.fullmatch(r"(.*/)(?:1[3-9]|2[0-9]|3[01])/(?:0[1-9]|1[0-2])/", folder)
        place = year and self._key_dates.recognising and self._key_dates.locate_begun(year[1])
        if place and len(place.date) == YEAR:
            raise InvalidError(f"{folder}: the day seems to come before the month; set the archive's layout")

    def _add_root(self, place: Place, folder: str) -> None:
        self._roots.add((place.layout.name, place.root))
        if folder not in self._with_dated:
            self._with_dated.update(self._path_to(folder))

    def _path_to(self, folder: str) -> list[str]:
        top = len(self._key_dates.prefix)
        return [folder[:end] for end in range(top, len(folder) + 1) if end == top or folder[end - 1] == "/"]

    def _plan(self) -> Plan:
        roots: dict[str, list[str]] = {}
        for name, root in sorted(self._roots):
            if (name, root) in self._by_fluentd:
                name = self._key_dates.layouts[name].in_host_zone().name
            roots.setdefault(name, []).append(root)
        undated = {
            next(above for above in self._path_to(folder) if above not in self._with_dated)
            for folder in self._with_undated - self._with_dated
        }
        return Plan(roots, sorted(self._with_undated & self._with_dated), sorted(undated))
