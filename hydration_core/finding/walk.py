"""Lists a stretch of an archive's keys, flat and in order, and leaps where a root's dates are far from a window.

A leap passes only keys that start with the root and a far-off year, month or day, and only where keys can be trusted:
in dated folders, and in the names of known writers. Whatever else is long and not urgent is put off, and listed last.
"""

import threading
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import msgspec

from hydration_core.finding.folder_leaps import FolderLeap, ShallowListings, levels_of
from hydration_core.finding.key_dates import NEAR_MS, DatedKey, KeyDates
from hydration_core.finding.layouts import Naming
from hydration_core.finding.named_roots import FEW_OBJECTS
from hydration_core.finding.sorted_keys import LAST_CHARACTER, SortedKeys, sorts_by_time
from hydration_core.storage.base import Page, Storage, StoredObject, first_page
from hydration_core.time_range import Period

_PAGES_WORTH_PUTTING_OFF = 3
# Each costs a request, which would add up in an archive of many long roots.
_FAR_YEARS_OPENED = 12

Listed = list[tuple[StoredObject, DatedKey | None]]


class Stretch(msgspec.Struct, array_like=True):
    """The keys after one, up to and including another."""

    after: str = ""
    until: str | None = None
    # Its keys are dated outside the margin, so it is listed after all the others.
    is_put_off: bool = False

    def may_hold(self, prefix: str) -> bool:
        return self.after < prefix + LAST_CHARACTER and (self.until is None or prefix <= self.until)


class Route(msgspec.Struct, frozen=True):
    """What all the walks of one listing share."""

    storage: Storage
    prefix: str
    key_dates: KeyDates
    window: Period
    # The part of the window that is wanted first. Long stretches of the rest are put off.
    urgent: Period
    # Every root shows its last key.
    to_ends: bool = False
    years_to_open: threading.Semaphore = msgspec.field(
        default_factory=lambda: threading.Semaphore(_FAR_YEARS_OPENED)
    )


class _LongRoot(NamedTuple):
    """The root in which a page ends, if it fills half of that."""

    key: str
    last: DatedKey
    on_page: list[DatedKey]
    # About how much time a page of its keys holds.
    page_ms: int


class Walk:
    """Its calls block, and may be made on any thread, one at a time."""

    def __init__(self, route: Route, stretch: Stretch) -> None:
        self.stretch = stretch
        self.is_done = False
        # For the caller to take.
        self.put_off: list[Stretch] = []
        # What stands before the date, in the first and the latest root that filled most of a page.
        self._long_roots: list[str] = []
        self._split_folder: str | None = None
        self._route = route
        self._pages: Iterator[Page] | None = None
        self._listed: Listed = []
        self._shallow = ShallowListings(route.storage)
        # Where the search for a root's last key has ended.
        self._last_key_sought = ""

    def next_page(self) -> Listed:
        route, root = self._route, self._long_root()
        if root and (after := self._leap(root)) > root.key:
            self.stretch.after, self._pages = after, None
        self._pages = self._pages or route.storage.pages(
            route.prefix, shallow=False, after=self.stretch.after
        )
        page = first_page(self._pages)
        self._listed = [(stored, route.key_dates.read(stored.key)) for stored in page.objects]
        until = self.stretch.until
        wanted = [each for each in self._listed if until is None or each[0].key <= until]
        self.is_done = not page.more or len(wanted) < len(self._listed)
        if wanted:
            self.stretch.after = wanted[-1][0].key
        return wanted

    def split(self, ways: int) -> list["Walk"]:
        """Once it has met two long roots, hands the later of the folders beside them to new walks."""
        if len(set(self._long_roots)) < 2 or self.stretch.is_put_off:
            return []
        (folder, latest), after = self._long_roots, self.stretch.after
        while not (latest.startswith(folder) and folder[-1:] in "/"):
            folder = folder[:-1]
        if folder == self._split_folder:
            return []
        self._split_folder = folder
        page = first_page(self._route.storage.pages(folder, shallow=True, after=after))
        until = self.stretch.until
        later = [each for each in page.folders if each > after and (until is None or each < until)]
        # Each new walk costs a page more, which a few roots would not repay.
        bounds = later[:: max(4, -(-len(later) // ways))][1:]
        if bounds:
            self.stretch.until = bounds[0]
        return [Walk(self._route, Stretch(*ends)) for ends in zip(bounds, [*bounds[1:], until], strict=False)]

    def _long_root(self) -> _LongRoot | None:
        if not self._listed or not (last := self._listed[-1][1]):
            return None
        key = self._listed[-1][0].key
        start = key[: last.main.start]
        on_page = [dated for stored, dated in self._listed if dated and _is_dated_after(start, stored, dated)]
        if 2 * len(on_page) < len(self._listed):
            return None
        self._long_roots = [*self._long_roots[:1], start]
        times = [dated.main.period.start_ms for dated in on_page]
        return _LongRoot(key, last, on_page, (max(times) - min(times)) * len(self._listed) // len(on_page))

    def _leap(self, root: _LongRoot) -> str:
        """Where to go on listing from. A place that is not after the root's key means no leap."""
        route, last, date = self._route, root.last, root.last.main
        # A folder that holds many other dates, as that of a restore does, says nothing of the next key's.
        others = {each.applying[-1].period for each in root.on_page if each.main.period == date.period}
        is_restore = sum(each.distance_to(date.period) > NEAR_MS for each in others) > FEW_OBJECTS
        if is_restore or last.overlaps(route.urgent):
            return ""
        is_far = not last.overlaps(route.window)
        if is_far and date.is_filed and (levels := levels_of(root.key, date)):
            may_open = partial(self._may_open_year, root)
            return FolderLeap(
                self._shallow, root.key, date, levels, route.window, root.page_ms, may_open, route.to_ends
            ).target()
        if not sorts_by_time(date):
            return ""
        if route.to_ends:
            return self._towards_last_key(root)
        if is_far and last.naming is not Naming.UNKNOWN:
            return (
                ""
                if self._may_list_neighbours(root)
                else SortedKeys(root.key, date).past_far_names(route.window)
            )
        return self._put_off(root)

    def _may_open_year(self, root: _LongRoot) -> bool:
        """Always where it is free, where the writer is unknown, or where the page shows others among its years."""
        route, start = self._route, root.key[: root.last.main.start]
        if route.to_ends:
            return False
        others = (
            each for each, dated in self._listed if each.size and not _is_dated_after(start, each, dated)
        )
        is_mixed = any(each.key.startswith((f"{start}19", f"{start}20")) for each in others)
        is_due = is_mixed or not route.storage.remote or not root.last.main.layout
        return is_due or route.years_to_open.acquire(blocking=False)

    def _may_list_neighbours(self, root: _LongRoot) -> bool:
        """The page ends among the first names after the range, all of which are to be checked."""
        end_ms, now_ms = self._route.urgent.end_ms, root.last.main.period.start_ms
        is_first_after = not any(end_ms <= each.main.period.start_ms < now_ms for each in root.on_page)
        return root.last.is_only_named and now_ms >= end_ms and is_first_after

    def _towards_last_key(self, root: _LongRoot) -> str:
        route, start = self._route, root.key[: root.last.main.start]
        this_year = f"{start}{root.last.main.date[0]}"
        if this_year == self._last_key_sought:
            return ""
        self._last_key_sought = this_year

        def has_keys_after(after: str) -> bool:
            page = first_page(route.storage.pages(start, shallow=False, after=after, first=FEW_OBJECTS))
            return any(_is_dated_after(start, each, route.key_dates.read(each.key)) for each in page.objects)

        return SortedKeys(root.key, root.last.main).towards_last_key(root.page_ms, has_keys_after)

    def _put_off(self, root: _LongRoot) -> str:
        """Leaves pages of objects to check for later, so that they hold up no line."""
        route, keys, until = self._route, SortedKeys(root.key, root.last.main), self.stretch.until
        if (now_ms := root.last.main.period.start_ms) < route.urgent.start_ms:
            end_ms, after = route.urgent.start_ms, keys.before(keys.date_at(route.urgent.start_ms))
        else:
            end_ms, after = route.window.end_ms, keys.after(keys.date_at(route.window.end_ms))
        after = min(after, until or after)
        is_long = end_ms - now_ms > _PAGES_WORTH_PUTTING_OFF * root.page_ms
        if self.stretch.is_put_off or not is_long or after <= root.key:
            return ""
        self.put_off.append(Stretch(root.key, after, is_put_off=True))
        return after


def _is_dated_after(start: str, stored: StoredObject, dated: DatedKey | None) -> bool:
    """Whether the key's date follows exactly this text."""
    return dated is not None and dated.main.start == len(start) and stored.key.startswith(start)
