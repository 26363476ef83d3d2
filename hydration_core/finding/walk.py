"""Lists a stretch of an archive's keys, flat and in order, and leaps where a root's dates are far from a window."""

from collections.abc import Iterator
from itertools import takewhile

import msgspec

from hydration_core.finding import name_leaps
from hydration_core.finding.folder_leaps import LAST_CHARACTER, FolderLeaps
from hydration_core.finding.judging import FEW_OBJECTS
from hydration_core.finding.key_dates import NEAR_MS, DatedKey, KeyDate, KeyDates
from hydration_core.storage.base import Page, Storage, StoredObject, first_page
from hydration_core.time_range import Period

_PAGES_WORTH_PUTTING_OFF = 3

Listed = list[tuple[StoredObject, DatedKey | None]]


class Stretch(msgspec.Struct, array_like=True):
    """The keys after one, up to and including another."""

    after: str = ""
    until: str | None = None
    # It holds only objects to check, so it is listed after all the others.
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
    # If set, a root that is dated only by names shows its keys on both sides of this, however far off.
    neighbours_of: Period | None = None
    # Every root shows its last key.
    to_ends: bool = False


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
        self._folder_leaps = FolderLeaps(route.storage, route.window, route.to_ends)
        self._urgent_leaps = FolderLeaps(route.storage, route.urgent, to_ends=False)
        self._empty_from: tuple[str, int | None] = ("", None)

    def next_page(self) -> Listed:
        page, self._listed = self._leap() or self._go_on()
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

    def _go_on(self, after: str | None = None) -> tuple[Page, Listed]:
        if after is not None or self._pages is None:
            start = self.stretch.after if after is None else after
            self._pages = self._route.storage.pages(self._route.prefix, shallow=False, after=start)
        page = first_page(self._pages)
        return page, [(stored, self._route.key_dates.read(stored.key)) for stored in page.objects]

    def _leap(self) -> tuple[Page, Listed] | None:
        """The page after a leap, if the last one ended in a long root, far from the window."""
        if not self._listed or not (last := self._listed[-1][1]):
            return None
        key, date = self._listed[-1][0].key, last.main
        start = key[: date.start]
        of_root = [dated for stored, dated in self._listed if _is_after(start, stored, dated) and dated]
        if 2 * len(of_root) < len(self._listed):
            return None
        self._long_roots = [*self._long_roots[:1], start]
        # A folder that holds many other dates, as that of a restore does, says nothing of the next key's.
        others = {each.applying[-1].period for each in of_root if each.main.period == date.period}
        is_restore = sum(each.distance_to(date.period) > NEAR_MS for each in others) > FEW_OBJECTS
        if is_restore or last.overlaps(self._route.urgent):
            return None
        times = [dated.main.period.start_ms for dated in of_root]
        page_ms = max(max(times) - min(times), 1)
        if last.overlaps(self._route.window):
            return self._put_off(key, date, page_ms, len(times))
        after = self._folder_target(self._folder_leaps, key, date, page_ms / len(times))
        if after is None:
            return self._leap_names(key, last, page_ms)
        return self._go_on(after) if after > key else None

    def _folder_target(self, leaps: FolderLeaps, key: str, date: KeyDate, ms_per_key: float) -> str | None:
        """Opening years costs a request for each, so it is kept for the archive's top, where tenants lie."""
        is_at_top = date.start == len(self._route.prefix)
        return leaps.target(key, date, ms_per_key, opens_years=is_at_top) if date.is_filed else None

    def _put_off(self, key: str, date: KeyDate, page_ms: int, keys: int) -> tuple[Page, Listed] | None:
        """Leaps over pages of objects to check, so that they hold up no line, and leaves them for later."""
        route, now_ms, until = self._route, date.period.start_ms, self.stretch.until
        end_ms = route.urgent.start_ms if now_ms < route.urgent.start_ms else route.window.end_ms
        if self.stretch.is_put_off or end_ms - now_ms < _PAGES_WORTH_PUTTING_OFF * page_ms:
            return None
        after = self._folder_target(self._urgent_leaps, key, date, page_ms / keys)
        if after is None and name_leaps.sorts_by_time(date):
            after, _ = next(name_leaps.targets(key, date, route.urgent, page_ms, None), (None, 0))
        if after is None or after <= key:
            return None
        self.stretch.after = after if until is None else min(after, until)
        self.put_off.append(Stretch(key, self.stretch.after, is_put_off=True))
        return self._go_on(self.stretch.after)

    def _leap_names(self, key: str, last: DatedKey, page_ms: int) -> tuple[Page, Listed] | None:
        route, date, start = self._route, last.main, key[: last.main.start]
        run = list(takewhile(lambda each: _is_after(start, *each), reversed(self._listed)))
        if len(run) <= FEW_OBJECTS or 2 * len(run) < len(self._listed) or not name_leaps.sorts_by_time(date):
            return None
        around = route.neighbours_of if last.is_only_named or route.to_ends else None
        if around and date.reach.start_ms >= around.end_ms:
            # Wait until all the keys of the first date after the range are listed.
            starts = (each.main.reach.start_ms for _, each in run if each)
            if not any(around.end_ms <= start_ms < date.reach.start_ms for start_ms in starts):
                return None
            around = None
        known_start, empty_from_ms = self._empty_from
        empty_from_ms = empty_from_ms if known_start == start else None
        for after, time_ms in name_leaps.targets(key, date, route.window, page_ms, empty_from_ms):
            page, listed = self._go_on(after)
            if around is None or any(
                dated and _is_after(start, stored, dated) and dated.main.reach.end_ms <= around.start_ms
                for stored, dated in listed
            ):
                return page, listed
            # The root's last key before the range lies further back.
            self._pages, self._empty_from = None, (start, time_ms)
        return None


def _is_after(start: str, stored: StoredObject, dated: DatedKey | None) -> bool:
    """Whether the key's date follows exactly this text."""
    return dated is not None and dated.main.start == len(start) and stored.key.startswith(start)
