"""A shipper that was down leaves a gap in its root's hours. It then sends its backlog, mixed with live lines.

So the first objects after a gap may hold old lines anywhere, whatever they start with.
"""

import msgspec

from hydration_core.finding.dated_keys import WIDEST_ZONE_MS, DatedKey
from hydration_core.finding.dates import DAY
from hydration_core.finding.found import Reach
from hydration_core.record import HOUR_MS


class Gaps(msgspec.Struct, array_like=True):
    """The hours whose folders have shown under one prefix. A listing does not always see them in order."""

    hours: set[int] = set()

    def note(self, dated: DatedKey, reach: Reach) -> None:
        if (hour := _hour_of(dated)) is not None and hour * HOUR_MS < reach.to_list.end_ms:
            # Those that are before the range's end in any zone count as one, so that the set stays small.
            self.hours.add(max(hour, (reach.span.end_ms - WIDEST_ZONE_MS) // HOUR_MS - 1))

    def backlog_ms(self, dated: DatedKey) -> int:
        """In the first two hours after a gap: from the start of the last hour before it to the end of its own."""
        hour = _hour_of(dated)
        if hour is None or {hour - 1, hour - 2} <= self.hours:
            return 0
        before_gap = max((each for each in self.hours if each <= hour - 2), default=None)
        return 0 if before_gap is None else (hour + 1 - before_gap) * HOUR_MS


def _hour_of(dated: DatedKey) -> int | None:
    """That of its folder. Fluentd files each line by its own time, however late it comes."""
    date = dated.main
    is_hours_folder = date.is_filed and len(date.date) > DAY and dated.timekey is None
    return date.reach.start_ms // HOUR_MS if is_hours_folder else None
