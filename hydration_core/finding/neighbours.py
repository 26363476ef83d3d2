"""The names of a root that lie outside the margin, and which of them are nearest to the range."""

import msgspec

from hydration_core.finding.dated_keys import WIDEST_ZONE_MS, DatedKey
from hydration_core.finding.found import Found, Reach
from hydration_core.record import HOUR_MS

# So few objects prove no habit of naming.
FEW_OBJECTS = 20
# More are checked at once, though later keys may rule them out, so that memory stays flat.
MOST_NAMES_HELD = 1000


class Name(msgspec.Struct, array_like=True):
    """An object that is named outside the margin."""

    found: Found
    series: str | None
    # Its rotated log calls for it, or it is the first after the range of a writer that has an id.
    is_called_for: bool
    is_before: bool
    distance_ms: int
    # It is within the horizon, or otherwise so near that it is always checked.
    is_near: bool
    # It is Fluentd's and named before the range, but was modified since that began.
    is_late: bool = False
    # It is late, and a timekey of up to a month can have its name.
    may_be_open: bool = False

    @property
    def hour_modified(self) -> int:
        return (self.found.stored.modified_ms or 0) // HOUR_MS


class Side(msgspec.Struct, array_like=True):
    """How far the nearest names are so far, before the range or after it, and those that lie past the horizon."""

    distance_ms: int
    neighbours: list[Name] = []
    # How far the next nearest are.
    second_ms: int | None = None
    # Set where the nearest names count only if their timekey may reach the range: the longest that they can have.
    longest_ms: int | None = None

    def note(self, distance_ms: int) -> None:
        nearest = sorted({distance_ms, self.distance_ms, self.second_ms or self.distance_ms})
        self.distance_ms, self.second_ms = nearest[0], nearest[1] if nearest[1:] else None

    @property
    def may_reach_range(self) -> bool:
        """A timekey is no longer than the gap between two of its names."""
        if self.longest_ms is None:
            return True
        timekey_ms = self.longest_ms if self.second_ms is None else self.second_ms - self.distance_ms
        return self.distance_ms < timekey_ms + WIDEST_ZONE_MS


def place_of(found: Found, dated: DatedKey, reach: Reach) -> tuple[bool, int, bool]:
    """As in Name. The files of a folder are equally far, whatever time is in their names, but for Fluentd's."""
    assert found.period
    is_in_folder = dated.filed_period and dated.filed_period.holds(found.period)
    period = dated.main.reach if is_in_folder else found.period
    if dated.timekey:
        period = dated.timekey.period
    is_before, distance_ms = period.start_ms < reach.span.start_ms, period.distance_to(reach.span.period)
    if is_before and dated.main.is_filed:
        # The last folder is the one that starts last. 2023/10/27/3/ passes for a day, and so ends after 27/10/.
        distance_ms = reach.span.start_ms - period.start_ms
    return is_before, distance_ms, dated.overlaps(reach.near(dated))
