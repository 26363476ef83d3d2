"""A shipper that was down leaves a gap in its root's hours. It then sends its backlog, mixed with live lines.

So the first objects after a gap may hold old lines anywhere, whatever they start with.
"""

from hydration_core.finding.dated_keys import WIDEST_ZONE_MS, DatedKey, KeyDate
from hydration_core.finding.dates import DAY, HOUR
from hydration_core.finding.found import Reach
from hydration_core.finding.layouts import has_aws_name
from hydration_core.finding.roots import prefix_of
from hydration_core.finding.sorted_keys import sorts_by_time
from hydration_core.record import HOUR_MS
from hydration_core.time_range import Period

# A gap that ends later after the range is taken for a root that was out of use.
_LATEST_END_MS = 7 * 24 * HOUR_MS
_MOST_SHARDS = 16


class Gaps:
    """Finds gaps among the keys seen so far. In a listing that is out of order, a gap can seem longer than it is."""

    def __init__(self, reach: Reach, hours: dict[str, set[int]]) -> None:
        """It changes `hours` in place: by prefix, those that keys have stated, counted from 1970."""
        self._reach, self._hours = reach, hours
        # A day before the range's end in any zone. All earlier days count as the one that starts then.
        self._first_hour = (reach.span.end_ms - WIDEST_ZONE_MS) // HOUR_MS - 24
        self._horizon_ms = reach.to_list.end_ms
        self._until_ms = max(self._horizon_ms, reach.span.end_ms + _LATEST_END_MS)

    def note(self, dated: DatedKey) -> None:
        if (date := _date_with_hour(dated)) and date.reach.start_ms < self._until_ms:
            hour = date.reach.start_ms // HOUR_MS
            hour = max(hour, self._first_hour + (hour - self._first_hour) % 24)
            self._hours.setdefault(prefix_of(dated.root), set()).add(hour)

    def widen(self, window: Period, last: DatedKey) -> Period:
        """So that a leap from that key does not pass the end of a gap."""
        date = self._date_if_followed(last)
        if not (date and date.reach.start_ms < self._horizon_ms):
            return window
        return Period(window.start_ms, max(window.end_ms, self._until_ms))

    def ends_past_horizon(self, dated: DatedKey) -> bool:
        """It follows a gap that may have begun before the range ended, and that outlasts the horizon."""
        date = self._date_if_followed(dated)
        if not (date and self._horizon_ms <= date.reach.start_ms < self._until_ms):
            return False
        backlog_ms = self._since_gap_ms(dated, date)
        return bool(backlog_ms) and date.reach.end_ms - backlog_ms < self._reach.after_in_any_zone_ms

    def backlog_ms(self, dated: DatedKey) -> int:
        """How long before its first line the object's others may lie."""
        if not (date := _date_with_hour(dated)):
            return 0
        backlog_ms = self._since_gap_ms(dated, date)
        if backlog_ms and self._may_be_first_shard(dated):
            # A shard has objects from all of its day. Only those that start in its hour then reach the range.
            return min(backlog_ms, date.reach.end_ms - self._reach.span.end_ms)
        return backlog_ms

    def _date_if_followed(self, dated: DatedKey) -> KeyDate | None:
        """Past the horizon. Logstash's names start with an id, and 2024/7/20/ is listed before 2024/7/3/."""
        is_in_order = dated.main.is_filed and sorts_by_time(dated.main)
        return _date_with_hour(dated) if is_in_order and self._reach.has_checks else None

    def _since_gap_ms(self, dated: DatedKey, date: KeyDate) -> int:
        """In the first two hours after a gap: from the start of the last hour before it to the end of its own."""
        hour, hours = date.reach.start_ms // HOUR_MS, self._hours.get(prefix_of(dated.root), set())
        if hour not in hours or {hour - 1, hour - 2} <= hours or has_aws_name(dated.key):
            return 0
        before_gap = max((each for each in hours if each <= hour - 2), default=None)
        return 0 if before_gap is None else (hour + 1 - before_gap) * HOUR_MS

    def _may_be_first_shard(self, dated: DatedKey) -> bool:
        """A day's shards are numbered from 00 or 01, and pass for its first hours. So a gap seems to end each night."""
        date = dated.main
        if not (date.is_filed and len(date.date) == HOUR and date.date[DAY] <= 2 and date in dated.applying):
            return False
        midnight = date.reach.start_ms // HOUR_MS - date.date[DAY]
        return all((each - midnight) % 24 <= _MOST_SHARDS for each in self._hours[prefix_of(dated.root)])


def _date_with_hour(dated: DatedKey) -> KeyDate | None:
    """Fluentd files each line by its own time, however late it comes."""
    date = dated.main if len(dated.main.date) > DAY else dated.applying[-1]
    # Where old days' folders are written anew, their names state that time, and not a shipper's return.
    is_in_its_folder = dated.main.reach.widened(WIDEST_ZONE_MS).overlaps(date.reach)
    return date if len(date.date) > DAY and is_in_its_folder and dated.timekey is None else None
