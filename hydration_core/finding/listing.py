"""Lists the objects under one dated root whose keys fall in a window."""

from calendar import monthrange
from collections.abc import Iterator

import msgspec

from hydration_core.finding.layouts import DAY, HOUR, MONTH, YEAR, Date, KeyDates, Layout
from hydration_core.finding.survey import holds_logs
from hydration_core.storage.base import Storage, StoredObject
from hydration_core.time_range import Period

_YEAR_MS = 31_556_952_000


class Listing(msgspec.Struct, frozen=True):
    storage: Storage
    key_dates: KeyDates
    layout: Layout
    window: Period
    # The caller has no use for periods that start before this, so they need not be listed.
    floor_ms: int | None = None

    def prefixes(self) -> Iterator[tuple[str, bool]]:
        """The fewest prefixes that cover the window, each with whether only a part of it is wanted."""
        first, last = (1970 + ms // _YEAR_MS for ms in self.window)
        for year in range(max(first - 1, 1970), min(last + 1, 2099) + 1):
            yield from self._cover((year,))

    def _cover(self, date: Date) -> Iterator[tuple[str, bool]]:
        layout, period = self.layout, self.key_dates.period(date)
        if not period.overlaps(self.window):
            return
        wanted = self.floor_ms is None or period.start_ms >= self.floor_ms
        inside = self.window.start_ms <= period.start_ms and period.end_ms <= self.window.end_ms
        if len(date) == min(layout.finest, HOUR):
            if wanted or layout.finest > HOUR:
                yield layout.prefix(date), False
        elif inside and layout.ordered:
            yield layout.prefix(date), False
        elif wanted and len(date) == DAY and len(layout.steps) > 1:
            # A day's folder can hold objects of its own, beside its hours.
            yield layout.prefix(date), True
        else:
            for part in _parts(date):
                yield from self._cover((*date, part))

    def objects(self, root: str, prefix: str, shallow: bool) -> Iterator[list[StoredObject]]:
        """Yields once for each request."""
        for page in self.storage.pages(root + prefix, shallow=shallow):
            yield [dated for stored in page.objects if (dated := self.dated(root, stored))]
            for folder in page.folders:
                place = self.key_dates.locate(folder)
                if place and self.key_dates.period(place.date).overlaps(self.window):
                    yield from self.objects(root, folder[len(root) :], False)

    def dated(self, root: str, stored: StoredObject) -> StoredObject | None:
        place = self.key_dates.locate(stored.key) if holds_logs(stored) else None
        # A prefix can also match another root's keys, which that root lists.
        if not place or place.layout is not self.layout.base or place.root != root:
            return None
        # An object named after its first record holds later ones, so its whole hour counts.
        if not self.key_dates.period(place.date[:HOUR]).overlaps(self.window):
            return None
        start_ms, end_ms = self.key_dates.period(place.date)
        return msgspec.structs.replace(stored, period_start_ms=start_ms, period_end_ms=end_ms)


def _parts(date: Date) -> range:
    if len(date) == YEAR:
        return range(1, 13)
    return range(1, monthrange(date[0], date[1])[1] + 1) if len(date) == MONTH else range(24)
