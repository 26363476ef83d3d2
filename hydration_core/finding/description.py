"""What an archive holds, from a few requests at its two ends."""

from collections.abc import Generator, Iterator
from datetime import date, timedelta

import msgspec

from hydration_core.background import Waiter
from hydration_core.finding.layouts import DAY, KeyDates, Layout
from hydration_core.finding.listing import Listing
from hydration_core.finding.survey import Survey, holds_logs
from hydration_core.record import LAST_MS
from hydration_core.storage.base import PAGE_SIZE, Page, Storage, StoredObject
from hydration_core.time_range import Period

_SAMPLES = 3
_ALL_TIME = Period(0, LAST_MS)
_SPELT = {"%Y": "YYYY", "%m": "MM", "%d": "DD", "%H": "HH", "%M": "MM", "%S": "SS"}

_Found = list[StoredObject]


class Description(msgspec.Struct, frozen=True):
    layouts: list[str]
    # The starts of the first and the last period in its keys.
    first_ms: int | None
    last_ms: int | None
    # A few recent objects that are not cold.
    samples: list[StoredObject]


def describe(storage: Storage, key_dates: KeyDates, waiter: Waiter) -> Description:
    # A range before any date makes the survey stop where the dates begin.
    plan = Survey(storage, key_dates, Period(-LAST_MS, -LAST_MS)).run(waiter)
    layouts = [_in_words(key_dates.layouts[name]) for name in plan.roots]
    searches = [
        _Ends(Listing(storage, key_dates, key_dates.layouts[name], _ALL_TIME), root).both()
        for name, roots in plan.roots.items()
        for root in roots
    ]
    if plan.mixed or plan.undated:
        layouts.append("no date in the key")
    for folder in [*plan.undated, *plan.mixed][:_SAMPLES]:
        searches.append(_some_objects(storage.pages(folder, shallow=folder in plan.mixed, first=20)))
    found = {each for some in waiter.chain(searches) for each in some}
    starts = [each.period_start_ms for each in found if each.period_start_ms is not None]
    recent = sorted(found, key=lambda each: (each.period_start_ms or 0, each.key), reverse=True)
    samples = [each for each in recent if not each.cold][:_SAMPLES]
    return Description(layouts, min(starts, default=None), max(starts, default=None), samples)


def _in_words(layout: Layout) -> str:
    pattern = "".join(layout.steps[:2])
    for unit, letters in _SPELT.items():
        pattern = pattern.replace(unit, letters)
    return f"{layout.name} ({pattern})"


def _some_objects(pages: Iterator[Page]) -> Iterator[_Found]:
    for page in pages:
        yield (found := list(filter(holds_logs, page.objects))[:_SAMPLES])
        if found:
            return


class _Ends:
    """Finds the oldest and the newest objects of one root. Each generator yields after each request."""

    def __init__(self, listing: Listing, root: str) -> None:
        self._listing = listing
        self._root = root

    def both(self) -> Iterator[_Found]:
        listing = self._listing
        if not listing.layout.ordered:
            for page in listing.storage.pages(self._root, shallow=False):
                yield self._extremes(self._dated(page))
            return
        start = self._root + listing.layout.template.partition("%")[0]
        yield from self._descend(start, newest=False)
        yield from self._descend(start, newest=True)

    def _descend(self, prefix: str, newest: bool) -> Generator[_Found, None, bool]:
        """Returns whether it found an object."""
        folders: list[str] = []
        objects: _Found = []
        for page in self._pages(prefix, newest):
            folders += filter(self._is_ours, page.folders)
            objects = self._extremes(objects + self._dated(page))
            yield []
            if (folders or objects) and not newest:
                break
        yield objects
        for folder in sorted(folders, reverse=newest):
            if (yield from self._descend(folder, newest)):
                return True
        return bool(objects)

    def _pages(self, prefix: str, newest: bool) -> Iterator[Page]:
        """A listing cannot run backwards, so a long run of dated names is halved until its end is near."""
        storage, layout = self._listing.storage, self._listing.layout
        pages = storage.pages(prefix, shallow=True)
        if newest and "/" not in layout.template and layout.finest >= DAY:
            yield (page := next(pages))
            if page.more and self._dated(page):
                low, high = date(1970, 1, 1), date(2100, 1, 1)
                while high - low > timedelta(days=1):
                    middle = low + (high - low) // 2
                    page = next(
                        each for each in self._from_day(prefix, middle, 4) if each.objects or not each.more
                    )
                    low, high = (middle, high) if self._dated(page) else (low, middle)
                    yield Page(more=True)
                pages = self._from_day(prefix, low, PAGE_SIZE)
        yield from pages

    def _from_day(self, prefix: str, day: date, first: int) -> Iterator[Page]:
        after = self._root + self._listing.layout.prefix((day.year, day.month, day.day))
        return self._listing.storage.pages(prefix, shallow=True, after=after, first=first)

    def _is_ours(self, folder: str) -> bool:
        place = self._listing.key_dates.locate(folder) or self._listing.key_dates.locate_begun(folder)
        return place is not None and place.root == self._root

    def _dated(self, page: Page) -> _Found:
        return [dated for stored in page.objects if (dated := self._listing.dated(self._root, stored))]

    @staticmethod
    def _extremes(objects: _Found) -> _Found:
        ordered = sorted(objects, key=lambda each: each.period_start_ms or 0)
        return ordered[:1] + ordered[1:][-_SAMPLES:]
