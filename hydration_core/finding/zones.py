"""How far a root's keys are from UTC, as the starts of a few of its objects show. It only places spans and charts."""

from typing import NamedTuple

import msgspec

from hydration_core.finding.dated_keys import LONGEST_OPEN_MS, WIDEST_ZONE_MS, DatedKey
from hydration_core.record import HOUR_MS
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import Period

SAMPLES = 3
_HALF_HOUR_MS, _QUARTER_MS = HOUR_MS // 2, HOUR_MS // 4
# How far from the start of its key's period a busy writer's first record lies.
_SLACK_MS = 5 * 60_000
# It holds all that was written before rotation was set up. An earlier time is that of a clock which was not set.
_OLDEST_FIRST_FILE_MS = 10 * 365 * 24 * HOUR_MS


class Samples(msgspec.Struct):
    """Of one root, the first object of each of its earliest periods, or of its latest."""

    keeps_latest: bool = False
    by_period: dict[Period, StoredObject] = {}
    are_exact: bool = False
    layout_name: str | None = None

    def wants(self, period: Period) -> bool:
        return period not in self.by_period and period in self._kept_with(period)

    def offer(self, stored: StoredObject, dated: DatedKey, period: Period) -> None:
        layout = dated.main.layout
        is_utc = layout is not None and layout.always_utc and not dated.may_be_in_host_zone
        if not is_utc and not stored.cold and self.wants(period):
            self.by_period = {each: self.by_period.get(each, stored) for each in self._kept_with(period)}
            self.are_exact = dated.timekey is not None
            writers = (dated.timekey or dated.main).layout
            self.layout_name = writers.name if writers else None

    def _kept_with(self, period: Period) -> list[Period]:
        return sorted([*self.by_period, period], reverse=self.keeps_latest)[:SAMPLES]


class Shown(NamedTuple):
    """What the check of a sample has shown."""

    key_period: Period
    # From its first record to the last that the check saw.
    records: Period
    # As Fluentd's does, the key states the records' time, and this object is its period's first.
    is_exact: bool

    @property
    def lead_ms(self) -> int:
        return self.key_period.start_ms - self.records.start_ms

    @property
    def is_near_key(self) -> bool:
        """Records from further off may have a wrong clock's time."""
        return self.key_period.widened(LONGEST_OPEN_MS).holds(self.records)

    def fits(self, offset_ms: int) -> bool:
        """Logstash opens a file every quarter of an hour, which may then wait for its first record."""
        start_ms, end_ms = self.key_period
        return start_ms - _SLACK_MS <= self.records.start_ms + offset_ms < max(end_ms, start_ms + _QUARTER_MS)


def offset_ms(shown: list[Shown]) -> int | None:
    """How far the keys are ahead of UTC. None unless the samples all agree."""
    if not shown:
        return None
    is_daily = any(each.key_period.end_ms - each.key_period.start_ms > 2 * HOUR_MS for each in shown)
    # Most days in a zone west of UTC start within the same day in UTC.
    if all(map(_passes_for_utc, shown)) and not (is_daily and shown[0].is_exact):
        return 0
    longest_ms = max(each.lead_ms for each in shown)
    exact = round(longest_ms / _QUARTER_MS) * _QUARTER_MS
    # A writer starts at any moment of its first period.
    telling = sorted(shown)[1 - SAMPLES :]
    is_busy = len(shown) > 1 and all(abs(each.lead_ms - exact) <= _SLACK_MS for each in telling)
    # A quiet writer's first record can lie anywhere in a day, so then a day's key tells nothing.
    if is_daily and not is_busy:
        return None
    rounded_up = [-(-(longest_ms - _SLACK_MS) // step) * step for step in (HOUR_MS, _HALF_HOUR_MS)]
    for offset in [exact] if is_busy else rounded_up:
        if abs(offset) <= WIDEST_ZONE_MS and all(each.fits(offset) for each in shown):
            return offset
    return _offset_of_uploads(shown)


def _offset_of_uploads(shown: list[Shown]) -> int | None:
    """Where keys state the upload, a quiet writer's batches start at any time in the half hour before it."""
    offset, *others = {each.lead_ms - each.lead_ms % _HALF_HOUR_MS for each in shown}
    is_agreed = len(shown) > 1 and not others and not shown[0].is_exact
    return offset if is_agreed and abs(offset) <= WIDEST_ZONE_MS else None


def is_named_at_close(shown: list[Shown], explained_ms: int = WIDEST_ZONE_MS) -> bool:
    """As by logrotate: several start longer before their keys than a zone explains."""
    return sum(explained_ms < each.lead_ms <= LONGEST_OPEN_MS + WIDEST_ZONE_MS for each in shown) > 1


def in_utc(keys: Period, earliest: list[Shown], latest: list[Shown]) -> Period:
    """A root's span. Each end has its own offset, since the clocks may have changed between them."""
    offsets = [each for each in (offset_ms(earliest), offset_ms(latest)) if each is not None] or [0]
    at_start, at_end = offsets[0], offsets[-1]
    # Keys that state the upload seem further ahead than they are, which must not cut the end off.
    if at_end and latest and not latest[0].is_exact:
        at_end = min(at_end, max(each.lead_ms for each in latest) + _SLACK_MS)
    span = Period(keys.start_ms - at_start, keys.end_ms - at_end)
    # It also holds the records that were seen, if a zone or names for the day of closing explain their times.
    plausible = keys.widened(WIDEST_ZONE_MS)
    if is_named_at_close(earliest):
        plausible = plausible._replace(start_ms=plausible.start_ms - LONGEST_OPEN_MS)
        span = span._replace(start_ms=min(span.start_ms, keys.start_ms - _first_lead_ms(keys, earliest)))
    for each in (*earliest, *latest):
        if plausible.holds(each.records):
            span = span.joined(each.records)
    return span


def _first_lead_ms(keys: Period, earliest: list[Shown]) -> int:
    """How long before its name a rotated log's first file starts. If no check shows that, as long as the next ones."""
    first = min(earliest)
    if first.key_period.start_ms == keys.start_ms and first.lead_ms <= _OLDEST_FIRST_FILE_MS:
        return first.lead_ms
    return max(each.lead_ms for each in earliest if each.lead_ms <= LONGEST_OPEN_MS + WIDEST_ZONE_MS)


def _passes_for_utc(shown: Shown) -> bool:
    """A key may state the upload, which comes some minutes after the first record."""
    return shown.fits(0) or (not shown.is_exact and 0 < shown.lead_ms < HOUR_MS - _SLACK_MS)
