"""A shipper that was down leaves a gap in its root's hours. It then sends its backlog, mixed with live lines.

So the first objects after a gap may hold old lines anywhere, whatever they start with.
"""

import msgspec

from hydration_core.finding.dated_keys import LONGEST_OPEN_MS, WIDEST_ZONE_MS, DatedKey, KeyDate
from hydration_core.finding.dates import DAY
from hydration_core.finding.found import Reach
from hydration_core.finding.layouts import has_aws_name
from hydration_core.finding.sorted_keys import sorts_by_time
from hydration_core.record import HOUR_MS
from hydration_core.time_range import ALL_TIME

# Shards under a day are numbered from 00 or 01 up to this, and pass for its first hours.
_LAST_SHARD = 16


class Gaps(msgspec.Struct, array_like=True):
    """The hours that keys with one prefix have shown. In a listing that is out of order, gaps can seem longer."""

    hours: set[int] = set()
    # Its folders' numbers are all those that shards can have.
    has_low_numbers: bool = True
    earliest_ms: int = ALL_TIME.end_ms
    has_key_within_horizon: bool = False
    first_past_horizon: int | None = None

    def note(self, dated: DatedKey, reach: Reach) -> None:
        if not (date := _date_with_hour(dated)):
            return
        self.has_low_numbers &= date.is_filed and date.date[DAY] <= _LAST_SHARD
        self.earliest_ms = min(self.earliest_ms, date.reach.start_ms)
        self.has_key_within_horizon |= date.reach.overlaps(reach.to_list)
        # The set stays small. Hours before the range's end in any zone count as one, and two are kept past the horizon.
        hour = max(date.reach.start_ms, reach.span.end_ms - WIDEST_ZONE_MS - HOUR_MS) // HOUR_MS
        if date.reach.start_ms >= reach.to_list.end_ms:
            self.first_past_horizon = min(hour, self.first_past_horizon or hour)
        if hour <= (self.first_past_horizon or hour) + 1:
            self.hours.add(hour)

    def ends_long_gap(self, dated: DatedKey, reach: Reach) -> bool:
        """It is past the horizon, and follows a gap that began near the range, as over a weekend."""
        date = _date_with_hour(dated)
        if not (date and self.has_key_within_horizon and reach.has_checks):
            return False
        is_past = reach.to_list.end_ms <= date.reach.start_ms < reach.span.end_ms + LONGEST_OPEN_MS
        # 2024/7/20/ is listed between 2024/7/2/ and 2024/7/3/.
        backlog_ms = self.backlog_ms(dated) if is_past and sorts_by_time(date) else 0
        return backlog_ms > 0 and date.reach.end_ms - backlog_ms < reach.after_in_any_zone_ms

    def backlog_ms(self, dated: DatedKey) -> int:
        """In the first two hours after a gap: from the start of the last hour before it to the end of its own.

        Takes a key that has been noted.
        """
        date = _date_with_hour(dated)
        if not date or self._seems_a_first_shard(date) or has_aws_name(dated.key):
            return 0
        hour = date.reach.start_ms // HOUR_MS
        if hour not in self.hours or {hour - 1, hour - 2} <= self.hours:
            return 0
        before_gap = max((each for each in self.hours if each <= hour - 2), default=None)
        return 0 if before_gap is None else (hour + 1 - before_gap) * HOUR_MS

    def _seems_a_first_shard(self, date: KeyDate) -> bool:
        """A root that is under two days old may simply have had no evening yet."""
        is_old = date.reach.start_ms - self.earliest_ms >= 48 * HOUR_MS
        return self.has_low_numbers and is_old and date.date[DAY] <= 2


def _date_with_hour(dated: DatedKey) -> KeyDate | None:
    """Fluentd files each line by its own time, however late it comes."""
    date = dated.main if len(dated.main.date) > DAY else dated.applying[-1]
    return date if len(date.date) > DAY and dated.timekey is None else None
