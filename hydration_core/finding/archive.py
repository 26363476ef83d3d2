"""An archive: which of its objects a time range must read, and in which of its hours."""

from collections.abc import Iterable, Iterator
from itertools import chain as flatten

from hydration_core.background import Tick, Waiter, call_in_background, noop
from hydration_core.finding.description import Description, describe
from hydration_core.finding.layouts import KeyDates
from hydration_core.finding.listing import Listing
from hydration_core.finding.survey import Plan, Survey, folder_pages, holds_logs
from hydration_core.source import Source
from hydration_core.storage import open_storage
from hydration_core.storage.base import Page, StoredObject
from hydration_core.time_range import Period, TimeRange

_LISTINGS_AT_ONCE = 16

_Pages = Iterator[list[StoredObject]]


class Archive:
    """Its calls block, calling `tick` on the caller's thread as they wait. What `tick` raises ends them."""

    def __init__(self, source: Source, tick: Tick = noop) -> None:
        self.source = source
        self.storage = open_storage(source.storage_url)
        self._key_dates = KeyDates(source.prefix, source.settings)
        self._waiter = Waiter(tick, _LISTINGS_AT_ONCE if self.storage.remote else 0)

    def survey(self, span: TimeRange) -> Plan:
        """Recognises the layouts. The plan holds for this range only."""
        return Survey(self.storage, self._key_dates, span.period).run(self._waiter)

    def list_hour(self, plan: Plan, span: TimeRange, hour: int) -> Iterator[StoredObject]:
        own = span.period_of(hour)

        def listings() -> Iterator[_Pages]:
            if hour == 0:
                yield from self._undated(plan, span)
            for name, roots in plan.roots.items():
                whole = self._key_dates.widen(span.period, self._key_dates.layouts[name])
                start_ms = own.start_ms if hour else whole.start_ms
                end_ms = own.end_ms if hour < span.hours - 1 else whole.end_ms
                yield from self._dated(name, roots, Period(start_ms, end_ms), start_ms if hour else None)

        return (stored for stored in self._run(listings()) if span.hour_of(stored.period_start_ms) == hour)

    def list_range(self, plan: Plan, span: TimeRange) -> Iterator[tuple[int, StoredObject]]:
        """What all the hours would list, each object with its hour, in fewer requests."""

        def listings() -> Iterator[_Pages]:
            yield from self._undated(plan, span)
            for name, roots in plan.roots.items():
                yield from self._dated(
                    name, roots, self._key_dates.widen(span.period, self._key_dates.layouts[name])
                )

        return ((span.hour_of(stored.period_start_ms), stored) for stored in self._run(listings()))

    def covered(self, plan: Plan, span: TimeRange, hour: int) -> bool:
        """Whether an object of another hour, such as one in a daily folder, may hold lines of this one."""
        if plan.mixed or plan.undated:
            return True

        def listings() -> Iterator[_Pages]:
            for name, roots in plan.roots.items():
                window = self._key_dates.widen(
                    span.period_of(hour), self._key_dates.layouts[name], margin=False
                )
                yield from self._dated(name, roots, window)

        return any(span.hour_of(stored.period_start_ms) != hour for stored in self._run(listings()))

    def describe(self) -> Description:
        return describe(self.storage, self._key_dates, self._waiter)

    def restore(self, stored: StoredObject) -> None:
        """Asks for a cold object to be restored, unless that is under way or done."""
        tier, days = self.source.settings.restore_tier, self.source.settings.restore_days
        call_in_background(lambda: self.storage.restore(stored, tier, days), self._waiter.tick)

    def _run(self, listings: Iterable[_Pages]) -> Iterator[StoredObject]:
        return flatten.from_iterable(self._waiter.chain(listings))

    def _dated(
        self, name: str, roots: list[str], window: Period, floor_ms: int | None = None
    ) -> Iterator[_Pages]:
        listing = Listing(self.storage, self._key_dates, self._key_dates.layouts[name], window, floor_ms)
        for prefix, shallow in listing.prefixes():
            for root in roots:
                yield listing.objects(root, prefix, shallow)

    def _undated(self, plan: Plan, span: TimeRange) -> Iterator[_Pages]:
        def undated(page: Page) -> list[StoredObject]:
            return [
                each for each in page.objects if holds_logs(each) and not self._key_dates.locate(each.key)
            ]

        for folder in plan.mixed:
            yield map(undated, folder_pages(self.storage, self._key_dates, folder, span.period))
        for folder in plan.undated:
            yield map(undated, self.storage.pages(folder, shallow=False))
