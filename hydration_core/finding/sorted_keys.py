"""Where other dates lie among the keys of a root that sorts by time. Each place is a key to list after."""

from collections.abc import Callable
from datetime import datetime
from itertools import pairwise

from hydration_core.finding.dated_keys import KeyDate
from hydration_core.finding.dates import DAY, HOUR, MONTH, UNITS, YEAR, Date, period_of
from hydration_core.record import HOUR_MS
from hydration_core.time_range import Period

# Sorts after every name.
LAST_CHARACTER = "\U0010ffff"


def sorts_by_time(date: KeyDate) -> bool:
    places = [date.places[unit] for unit in UNITS[: len(date.date)]]
    is_padded = all(end - start == 2 for start, end in places[1:])
    return len(places) >= DAY and is_padded and all(one < other for one, other in pairwise(places))


class SortedKeys:
    """Takes one of the root's keys, and its date."""

    def __init__(self, key: str, date: KeyDate) -> None:
        self._key, self._date = key, date

    def date_at(self, ms: int) -> Date:
        """As finely as the keys state it, down to the hour."""
        moment = datetime.fromtimestamp(ms / 1000, self._date.zone)
        return moment.timetuple()[: min(len(self._date.date), HOUR)]

    def before(self, date: Date) -> str:
        text = self._spell(date)
        return text[:-1] + chr(ord(text[-1]) - 1) + LAST_CHARACTER

    def after(self, date: Date) -> str:
        return self._spell(date) + LAST_CHARACTER

    def past_far_names(self, window: Period, lasts_ms: int) -> str:
        """It stops wherever a name could lie that starts with a year, or with one of the window's months.

        It also stops `lasts_ms` before the window.
        """
        year, month = self._date.date[:MONTH]
        # An hour more, since the clocks may change.
        first, last = map(self.date_at, window.widened(HOUR_MS))
        stops = [self.after((year, 12)), self.before(first[:MONTH])]
        # A lone digit, as in 2024-1.tar or 2024-07-2.tar, sorts just before the tens that start with it.
        if first[:MONTH] <= (year, 1) <= last[:MONTH]:
            stops.append(self.after((year, 9)))
        if first[:MONTH] <= (year, month) <= last[:MONTH]:
            stops += [self.after((year, month, day)) for day in (9, 19, 29, 31)]
        # A day's folder, such as 20240703/, sorts before that day's names, such as 2024070300_0.gz.
        if len(first) == HOUR and self._date.places["d"][1] == self._date.places["H"][0]:
            stops.append(self.before(first[:DAY]))
        stop = min(each for each in stops if each > self._key)
        nearest = self.before(self.date_at(window.start_ms - HOUR_MS - lasts_ms))
        return min(stop, nearest) if self._date.period.start_ms < window.start_ms else stop

    def past_hours_of_day(self, window: Period) -> str:
        """Of the first of the window's days that is still to come, if any is."""
        day = max(self._date.date, self.date_at(window.start_ms))[:DAY]
        return self.after((*day, 23)) if day <= self.date_at(window.end_ms)[:DAY] else LAST_CHARACTER

    def towards_last_key(self, page_ms: int, has_keys_after: Callable[[str], bool]) -> str:
        """The end of this year, or else about a page before the root's last key, found by halving."""
        if has_keys_after(year_end := self.after((self._date.date[0], 12))):
            return year_end
        low_ms, high_ms = (
            self._date.period.start_ms,
            period_of(self._date.date[:YEAR], self._date.zone).end_ms,
        )
        while high_ms - low_ms > max(page_ms, self._date.reach.end_ms - self._date.reach.start_ms):
            middle_ms = (low_ms + high_ms) // 2
            is_before_last = has_keys_after(self.before(self.date_at(middle_ms)))
            low_ms, high_ms = (middle_ms, high_ms) if is_before_last else (low_ms, middle_ms)
        return self.before(self.date_at(low_ms))

    def _spell(self, date: Date) -> str:
        """The key up to the end of its date, with this date in place of that."""
        text = ""
        for unit, value in zip(UNITS, date, strict=False):
            text += f"{self._key[len(text) : self._date.places[unit][0]]}{value:02}"
        return text
