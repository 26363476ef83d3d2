"""Where a listing goes on from, after a page that ends in a long root.

A leap passes only keys that start with the root and a far-off date, and only where keys can be trusted: in dated
folders, and in the names of known writers. Whatever else is long and outside the margin is put off, and listed last.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from hydration_core.finding.dated_keys import LONGEST_OPEN_MS, NEAR_MS, WIDEST_ZONE_MS, DatedKey
from hydration_core.finding.dates import DAY
from hydration_core.finding.folder_leaps import FolderLeap, ShallowListings, levels_of
from hydration_core.finding.layouts import FLUENTD_DAILY, FLUENTD_HOURLY, Naming, holds_logs
from hydration_core.finding.neighbours import FEW_OBJECTS
from hydration_core.finding.roots import judged_together
from hydration_core.finding.rotated_logs import LogName, dates_of_files
from hydration_core.finding.route import Listed, Route
from hydration_core.finding.sorted_keys import LAST_CHARACTER, SortedKeys, sorts_by_time
from hydration_core.record import HOUR_MS
from hydration_core.storage.base import StoredObject, first_page
from hydration_core.time_range import Period

_PAGES_WORTH_PUTTING_OFF = 3
_MONTH_MS = 31 * 24 * HOUR_MS


class LongRoot(NamedTuple):
    """The root in which a page ends, if it fills half of that."""

    # The page's last key, and what stands before its date.
    key: str
    last: DatedKey
    start: str
    on_page: list[DatedKey]
    # About how much time a page of its keys holds.
    page_ms: int
    # The page has other keys among the root's years.
    is_mixed: bool

    @classmethod
    def of(cls, page: Listed) -> "LongRoot | None":
        if not page or not (last := page[-1][1]):
            return None
        key = page[-1][0].key
        start = key[: last.main.start]
        on_page = [dated for stored, dated in page if dated and _is_dated_after(start, stored, dated)]
        if 2 * len(on_page) < len(page):
            return None
        times = [dated.main.period.start_ms for dated in on_page]
        page_ms = (max(times) - min(times)) * len(page) // len(on_page)
        others = (
            stored for stored, dated in page if stored.size and not _is_dated_after(start, stored, dated)
        )
        is_mixed = any(stored.key.startswith((f"{start}19", f"{start}20")) for stored in others)
        return cls(key, last, start, on_page, page_ms, is_mixed)

    def is_own(self, stored: StoredObject, dated: DatedKey | None) -> bool:
        """Of Fluentd's root. Another writer's keys may sort among its own."""
        last = self.last
        if not (dated and judged_together(dated) == judged_together(last) and holds_logs(stored)):
            return False
        # A leap over folders passes all of their tags, and one over names only its own.
        return last.is_fluentds_in_folders or dated.series == last.series

    @property
    def is_shippers_days(self) -> bool:
        """Most of a sample of its bare days' keys have an id."""
        sample = [each for each in self.on_page if each.is_bare_day][-FEW_OBJECTS:]
        return 2 * sum(LogName.of(each).has_id for each in sample) > len(sample)

    @property
    def is_restore(self) -> bool:
        """A folder that holds many other dates, as that of a restore does, says nothing of the next key's."""
        own = self.last.main.period
        periods = {each.applying[-1].period for each in self.on_page if each.main.period == own}
        return sum(each.distance_to(own) > NEAR_MS for each in periods) > FEW_OBJECTS


class Leap(NamedTuple):
    # A place that is not after the page's last key means no leap.
    after: str = ""
    # What it passes is still to be listed.
    puts_off: bool = False
    # Likewise, unless it lands among the root's names before the range: the last of those are to be checked.
    may_pass_last: bool = False


class Leaps:
    """Those of one walk."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._shallow = ShallowListings(route.storage)
        # The root and the year in which it last searched for a root's last key.
        self._searched = ("", 0)
        # The latest root that it has seen go past the range, and where the first of those keys is dated.
        self._first_after: tuple[str, int] | None = None

    def leap_from(self, root: LongRoot, is_put_off: bool) -> Leap:
        route, last, date = self._route, root.last, root.last.main
        self._note_first_after(root)
        if root.is_restore or last.overlaps(route.reach.to_read) or route.gaps.ends_past_horizon(last):
            return Leap()
        window = self._window(root)
        is_far = not last.overlaps(window)
        if is_far and date.is_filed and (levels := levels_of(root.key, date)):
            is_known = all(each.main.layout for each in root.on_page)
            has_months = len(levels[0].siblings.groupindex) < DAY
            # In an unknown layout a leap looks into each month's folder, which costs more than a quiet root's pages.
            if has_months and not (is_known or route.to_ends) and root.page_ms > _MONTH_MS:
                return Leap()
            over_folders = FolderLeap(
                self._shallow,
                root.key,
                date,
                levels,
                route,
                route.gaps.widen(window, last),
                self._margin_in_any_zone(root),
                root.page_ms,
                is_known,
                root.is_mixed,
            )
            target = over_folders.target()
            # In any other layout, the leap itself stops at the last folder before the range.
            if not over_folders.is_known:
                return Leap(target)
            return self._keeping_last(root, target, is_put_off)
        if not sorts_by_time(date):
            return Leap()
        keys = SortedKeys(root.key, date)
        if route.to_ends:
            return self._towards_last_key(root, keys, partial(_is_dated_after, root.start), LAST_CHARACTER)
        if not is_far or last.naming is Naming.UNKNOWN:
            return self._put_off(root, keys, window)
        if last.is_only_named and self._is_first_after(root):
            return Leap()
        return self._keeping_last(root, self._past_far_names(root, keys), is_put_off)

    def _window(self, root: LongRoot) -> Period:
        """In which no key of the root is passed."""
        reach = self._route.reach
        # A script's days may lie among a shipper's hours.
        dated = next((each for each in reversed(root.on_page) if each.is_bare_day), root.last)
        near = reach.near(dated)
        window = Period(near.start_ms - self._look_back_ms(root), near.end_ms)
        if not (dates := dates_of_files(dated, reach)):
            return window
        if not root.is_shippers_days:
            return window.joined(dates)
        # A shipper's objects are one log, so nothing is wanted after the first day that may be its next upload's.
        end_ms = min(dates.end_ms, self._first_after[1] + 1) if self._first_after else dates.end_ms
        return Period(window.start_ms, max(window.end_ms, end_ms))

    def _margin_in_any_zone(self, root: LongRoot) -> Period:
        """The root's neighbours of the range are the nearest outside this."""
        reach = self._route.reach
        # With a shorter horizon, a leap would pass the folders that lie between the two.
        if root.last.is_unknown_writers_time and reach.horizon_ms >= reach.margin_ms + WIDEST_ZONE_MS:
            return reach.to_read.widened(WIDEST_ZONE_MS)
        is_wider = reach.has_checks and root.last.is_bare_day
        return Period(reach.to_read.start_ms, reach.after_in_any_zone_ms) if is_wider else reach.to_read

    def _look_back_ms(self, root: LongRoot) -> int:
        """For how long before the horizon Fluentd's names are listed."""
        last = root.last
        if not (last.timekey and self._route.reach.has_checks):
            return 0 if last.is_fluentds_in_folders else last.lasts_ms
        # One page holds the month before the range too, so that costs no listing.
        if root.page_ms > LONGEST_OPEN_MS + _MONTH_MS:
            return LONGEST_OPEN_MS
        # A day's folder may hold both kinds of its names.
        may_be_weekly = last.is_fluentds_in_folders or last.may_last_for_days
        return FLUENTD_DAILY.lasts_ms if may_be_weekly else last.lasts_ms

    def _keeping_last(self, root: LongRoot, target: str, is_put_off: bool) -> Leap:
        """A leap to the target, which does not lose Fluentd's last names before the range."""
        reach, date = self._route.reach, root.last.main
        if not (root.last.timekey and reach.has_checks) or date.period.start_ms >= reach.to_read.end_ms:
            return Leap(target)
        if is_put_off:
            # Where no folder is near the range, the target lies beyond it.
            keys = SortedKeys(root.key, date)
            until = min(target, keys.before(keys.date_at(reach.to_list.start_ms)))
            return self._towards_last_key(root, keys, root.is_own, until)
        return Leap(target, may_pass_last=True)

    def is_to_be_made_up(self, root: LongRoot, leap: Leap, landing: Listed, has_more: bool) -> bool:
        """Whether what a leap has passed is still to be listed. Takes the page after it."""
        if not leap.may_pass_last:
            return leap.puts_off
        near, to_list = self._route.reach.to_read, self._route.reach.to_list
        recent = Period(to_list.start_ms - FLUENTD_HOURLY.lasts_ms, to_list.end_ms)

        def is_earlier(stored: StoredObject, dated: DatedKey | None) -> bool:
            if not (dated and dated.timekey and root.is_own(stored, dated)) or dated.overlaps(near):
                return False
            return dated.timekey.period.start_ms + WIDEST_ZONE_MS < near.start_ms

        if has_more and landing and is_earlier(*landing[-1]):
            return False
        # Names that stop days before the range may have given way to a timekey of weeks.
        return not any(
            dated and dated.overlaps(recent) and is_earlier(stored, dated) for stored, dated in landing
        )

    def _past_far_names(self, root: LongRoot, keys: SortedKeys) -> str:
        reach, last = self._route.reach, root.last
        stop = keys.past_far_names(reach.to_list, self._look_back_ms(root))
        if not last.timekey or len(last.main.date) == DAY:
            return stop
        # Fluentd's daily name sorts after its day's hourly ones, and may last for longer than they do.
        lasts_ms = FLUENTD_DAILY.lasts_ms if reach.has_checks else 0
        days = Period(reach.to_read.start_ms - lasts_ms, reach.to_list.end_ms)
        return min(stop, keys.past_hours_of_day(days))

    def _note_first_after(self, root: LongRoot) -> None:
        end_ms = self._margin_in_any_zone(root).end_ms
        starts = [ms for each in root.on_page if (ms := each.main.period.start_ms) >= end_ms]
        # 2024/7/10/ is listed before 2024/7/6/.
        if self._first_after and self._first_after[0] == root.start:
            starts.append(self._first_after[1])
        self._first_after = (root.start, min(starts)) if starts else None

    def _is_first_after(self, root: LongRoot) -> bool:
        """The page ends among the first keys after the range, all of which are to be checked."""
        return self._first_after == (root.start, root.last.main.period.start_ms)

    def _towards_last_key(
        self,
        root: LongRoot,
        keys: SortedKeys,
        counts: Callable[[StoredObject, DatedKey | None], bool],
        until: str,
    ) -> Leap:
        """Of those keys that count, up to `until`."""
        route, start, year = self._route, root.start, root.last.main.date[0]
        if self._searched == (start, year):
            return Leap()
        self._searched = start, year

        def has_keys_after(after: str) -> bool:
            if after >= until:
                return False
            page = first_page(route.storage.pages(start, shallow=False, after=after, first=FEW_OBJECTS))
            return any(
                each.key <= until and counts(each, route.key_dates.read(each.key)) for each in page.objects
            )

        return Leap(keys.towards_last_key(root.page_ms, has_keys_after))

    def _put_off(self, root: LongRoot, keys: SortedKeys, window: Period) -> Leap:
        """Leaves pages of objects to check for later, so that they hold up no line."""
        reach, now_ms = self._route.reach, root.last.main.period.start_ms
        if now_ms < reach.to_read.start_ms:
            end_ms, after = reach.to_read.start_ms, keys.before(keys.date_at(reach.to_read.start_ms))
        elif reach.has_checks and root.last.is_bare_day and root.is_shippers_days:
            # Its window ends with a day that is still to be seen.
            return Leap()
        else:
            # A gap shows only to a walk that has seen the hours before it.
            until_ms = self._route.gaps.widen(window, root.last).end_ms
            end_ms, after = window.end_ms, keys.after(keys.date_at(until_ms))
        is_long = end_ms - now_ms > _PAGES_WORTH_PUTTING_OFF * root.page_ms
        return Leap(after, puts_off=True) if is_long else Leap()


def _is_dated_after(start: str, stored: StoredObject, dated: DatedKey | None) -> bool:
    """Whether the key's date follows exactly this text."""
    return dated is not None and dated.main.start == len(start) and stored.key.startswith(start)
