"""How far a root's keys are from UTC, as the starts of a few of its objects show. It only places spans and charts."""

import msgspec

from hydration_core.finding.key_dates import DatedKey
from hydration_core.record import HOUR_MS
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import Period

WIDEST_ZONE_MS = 14 * HOUR_MS

_SAMPLES = 3
_QUARTER_MS = HOUR_MS // 4
# How far from the start of its key's period a busy writer's first record lies.
_SLACK_MS = 5 * 60_000


class Samples(msgspec.Struct):
    """Objects of one root, each with another period in its key."""

    by_period: dict[Period, StoredObject] = {}

    def wants(self, period: Period) -> bool:
        return len(self.by_period) < _SAMPLES and period not in self.by_period

    def offer(self, stored: StoredObject, dated: DatedKey, period: Period) -> None:
        layout = dated.main.layout
        is_utc = layout is not None and layout.always_utc and not dated.may_be_in_host_zone
        if not is_utc and not stored.cold and self.wants(period):
            self.by_period[period] = stored


def offset_ms(starts: list[tuple[Period, int]]) -> int:
    """Takes keys' periods, each with the time of its object's first record. 0 unless they all agree."""
    if not starts or all(_fits(period, first_ms, 0) for period, first_ms in starts):
        return 0
    leads = [period.start_ms - first_ms for period, first_ms in starts]
    exact = round(max(leads) / _QUARTER_MS) * _QUARTER_MS
    whole_hours = -(-(max(leads) - _SLACK_MS) // HOUR_MS) * HOUR_MS
    is_busy = len(leads) > 1 and all(abs(lead - exact) <= _SLACK_MS for lead in leads)
    # A quiet writer's first record can lie anywhere in a day, so then a day's key tells nothing.
    if not is_busy and any(period.end_ms - period.start_ms > 2 * HOUR_MS for period, _ in starts):
        return 0
    offset = exact if is_busy else whole_hours
    agree = all(_fits(period, first_ms, offset) for period, first_ms in starts)
    return offset if agree and abs(offset) <= WIDEST_ZONE_MS else 0


def _fits(period: Period, first_ms: int, offset: int) -> bool:
    return period.start_ms - _SLACK_MS <= first_ms + offset < max(period.end_ms, period.start_ms + _SLACK_MS)
