"""Leaping along a run of names that differ first in their dates, such as CloudFront's or Fluentd's."""

from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

from hydration_core.finding.dates import DAY, HOUR, MONTH, UNITS, Date, period_of
from hydration_core.finding.folder_leaps import LAST_CHARACTER
from hydration_core.finding.key_dates import KeyDate
from hydration_core.record import HOUR_MS
from hydration_core.time_range import Period


def sorts_by_time(date: KeyDate) -> bool:
    places = [date.places[unit] for unit in UNITS[: len(date.date)]]
    is_padded = all(end - start == 2 for start, end in places[1:])
    return len(places) >= DAY and is_padded and all(one < other for one, other in pairwise(places))


def targets(
    key: str, date: KeyDate, window: Period, page_ms: float, empty_from_ms: int | None
) -> Iterator[tuple[str, int]]:
    """Where to go on listing from, each with its time. Each further one is half as far as the one before.

    No leap passes the end of a year, where other names that start with digits may lie.
    `page_ms` is about how much time a page holds, and `empty_from_ms` is a target that proved too far.
    """
    year_end_ms = period_of(date.date[:1], date.zone).end_ms
    now_ms = date.period.start_ms
    # An hour earlier, since the clocks may change.
    goal_ms = min(window.start_ms - HOUR_MS, year_end_ms) if now_ms < window.start_ms else year_end_ms
    if empty_from_ms is not None and now_ms < empty_from_ms <= goal_ms:
        goal_ms = (now_ms + empty_from_ms) // 2
    if goal_ms == year_end_ms:
        yield _spell(key, date, (date.date[0], 12)) + LAST_CHARACTER, goal_ms
        goal_ms = (now_ms + goal_ms) // 2
    while goal_ms - now_ms > page_ms:
        goal = datetime.fromtimestamp(goal_ms / 1000, date.zone).timetuple()
        after = _spell(key, date, goal[: min(len(date.date), HOUR)])
        if after <= key:
            return
        yield after, goal_ms
        goal_ms = (now_ms + goal_ms) // 2


def _spell(key: str, date: KeyDate, other: Date) -> str:
    """The key up to the end of its date, with another date in place of that."""
    assert len(other) >= MONTH
    text = ""
    for unit, value in zip(UNITS, other, strict=False):
        text += f"{key[len(text) : date.places[unit][0]]}{value:02}"
    return text
