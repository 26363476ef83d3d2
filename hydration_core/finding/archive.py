"""An archive: which of its objects a time range must read, and which it must check."""

from collections.abc import Iterator, Sequence

from hydration_core.background import Waiter, call_in_background
from hydration_core.finding import listing
from hydration_core.finding.found import Found, Reach
from hydration_core.finding.gaps import Gaps
from hydration_core.finding.key_dates import KeyDates
from hydration_core.finding.listing import WALKS_AT_ONCE, LateObjects, Progress
from hydration_core.finding.route import Listed, Route, Stretch
from hydration_core.record import LAST_MS
from hydration_core.source import Source
from hydration_core.storage import open_archive_storage
from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder.landmarks import Landmark
from hydration_core.time_range import TimeRange


class Archive:
    """Its calls block."""

    def __init__(self, source: Source, landmarks: Sequence[Landmark] = ()) -> None:
        self.source = source
        self.storage = open_archive_storage(
            source.storage, source.prefix, source.settings.follow_links, landmarks
        )
        self.key_dates = KeyDates(source.prefix, source.settings)
        self._waiter = Waiter(WALKS_AT_ONCE if self.storage.remote else 0)

    def list_in_steps(
        self, span: TimeRange, progress: Progress, late: LateObjects | None = None
    ) -> Iterator[list[Found]]:
        """After each step, `progress` says how to go on from there.

        A job passes its `late` objects. Those that have changed then come too,
        as do all empty objects, with neither `why` nor `period`.
        """
        reach = Reach.of(span, self.source.settings)
        gaps, stops = Gaps(reach, progress.memory.stated_hours), late.far_off if late else ()
        route = Route(self.storage, self.source.prefix, self.key_dates, reach, gaps, stops=stops)
        return listing.steps(route, progress, self._waiter, late)

    def list_ends(self) -> Iterator[Listed]:
        """Pages that hold, among others, the first and the last key of every root."""
        after_all = Reach(TimeRange(LAST_MS, LAST_MS), 0, 0)
        route = Route(
            self.storage, self.source.prefix, self.key_dates, after_all, Gaps(after_all, {}), to_ends=True
        )
        return listing.pages(route, [Stretch()], self._waiter)

    def restore(self, stored: StoredObject) -> None:
        """Asks for a cold object to be restored, unless that is under way or done."""
        tier, days = self.source.settings.restore_tier, self.source.settings.restore_days
        call_in_background(lambda: self.storage.restore(stored, tier, days))
