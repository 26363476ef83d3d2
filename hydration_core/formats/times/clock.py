"""Turns a spelt time into a moment. What the spelling leaves out comes from the object and the settings."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any

import msgspec

from hydration_core.finding.spellings import day_named_in
from hydration_core.formats.times import spellings, time_format, unix
from hydration_core.formats.times.spellings import Date
from hydration_core.formats.times.zones import zone_of_name, zone_of_offset
from hydration_core.record import EPOCH
from hydration_core.source import ArchiveSettings
from hydration_core.time_range import Period

DAY_NS = 86_400 * 10**9
# The spelling of a Unix time.
NUMBER = "1720000800"

_PLAUSIBLE_NS = 35 * DAY_NS
_YEAR_MS = 365 * 86_400_000
_SECOND = timedelta(seconds=1)
_NUMBER = re.compile(r"\s*\d{1,19}(?:\.\d{1,30})?(?:[eE]\+?\d\d?)?\s*", re.ASCII)
_COMPACT_DATE = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d")
_LONGEST_VALUE = 200
# A 29 February can be this many years away.
_YEARS_TRIED = 4
_MOST_MINUTES = 256


class Time(msgspec.Struct, frozen=True, gc=False):
    # The best guess, if the rest leaves any doubt.
    ns: int
    # An example of its spelling.
    spelling: str
    # Where its date could be in several orders: each one that exists, and how far that is from `ns`.
    orders: dict[str, int] | None = None
    # Why it cannot be used, with the setting that mends that.
    problem: str = ""
    # Its year rests on the object's modified time, which a copy changes.
    is_guessed: bool = False

    @property
    def is_certain(self) -> bool:
        return not (self.orders or self.problem or self.is_guessed)


class Clock:
    """Reads the times of one object."""

    def __init__(
        self, settings: ArchiveSettings, key_period: Period | None, modified_ms: int | None, key: str
    ) -> None:
        self.key_period = key_period
        # What settles a missing year, or the order of a date's parts.
        self._key_date = key_period or day_named_in(key)
        self._modified_ns = None if modified_ms is None else modified_ms * 10**6
        self._zone = settings.zone()
        self._zone_if_set = self._zone if settings.timezone else None
        given = settings.time_format
        self.format = time_format.compile_time_format(given) if given and given != time_format.NONE else None
        self._minutes = _shared_minutes(settings.timezone, self._key_date) if self._key_date else {}

    def is_near(self, time_ns: int) -> bool:
        """Within a day of the key's period. With no such period, every time is."""
        return _distance(time_ns, self.key_period) <= DAY_NS

    def is_plausible(self, time_ns: int) -> bool:
        """For a time that may as well be a payload's."""
        return _distance(time_ns, self.key_period) <= _PLAUSIBLE_NS

    def agrees_with_key(self, time_ns: int) -> bool:
        return self._key_date is not None and self._from_key(time_ns) <= DAY_NS

    def _from_key(self, time_ns: int) -> int:
        return _distance(time_ns, self._key_date)

    def is_after_writing(self, time_ns: int) -> bool:
        return self._modified_ns is not None and time_ns > self._modified_ns + DAY_NS

    @property
    def assumed_year(self) -> Period:
        """A line from these twelve months gets its true time even if it states no year."""
        if self._key_date:
            end_ms = (self._key_date.start_ms + self._key_date.end_ms + _YEAR_MS) // 2
        else:
            end_ms = ((self._modified_ns or 0) + DAY_NS) // 10**6
        return Period(end_ms - _YEAR_MS + 1, end_ms)

    def of_value(self, value: Any, *, before_2001: bool = False) -> Time | None:
        """Takes any JSON value that is a time and nothing else."""
        kind = type(value)
        if kind is dict:
            if "timezone_type" in value:  # as PHP writes a time
                return self.of_value(f"{value.get('date')} {value.get('timezone')}")
            return _of_unix(unix.seconds_and_nanos(value), before_2001)
        if kind is int or kind is float:
            if not self.format and unix.YEAR_2001_NS // 10**9 <= value < 10**13:
                return _of_unix(unix.unix_ns(value), before_2001)
            value = str(value)
        elif kind is not str or len(value) > _LONGEST_VALUE:
            return None
        if self.format and (match := self.format.fullmatch(value.strip())):
            return self.of_format(match)
        if match := spellings.WHOLE_VALUE.fullmatch(value):
            return self.of_spelling(match)
        if _NUMBER.fullmatch(value) and not _COMPACT_DATE.fullmatch(value):
            return _of_unix(unix.unix_ns(value), before_2001)
        return None

    def of_spelling(
        self, match: re.Match[str], *, has_zone: bool = True, has_half: bool = True
    ) -> Time | None:
        """Without `has_zone` or `has_half`, what looks like a zone, AM or PM is a word of the message."""
        zone = match["zone_before_year"] or (match["zone"] if has_zone else None)
        half = match["half"] if has_half else None
        spelt: tuple[Any, ...] = (*match.group("date", "year", "hour", "minute"), half, match["offset"], zone)
        try:
            minute = self._minutes[spelt]
        except KeyError:
            if len(self._minutes) >= _MOST_MINUTES:
                self._minutes.clear()
            minute = self._minutes[spelt] = self._read_minute(*spelt)
        return minute and _with_seconds(minute, match["second"], match["fraction"])

    def of_format(self, match: re.Match[str]) -> Time | None:
        parts = match.groupdict()
        year = spellings.year_of(parts["year"]) if "year" in parts else None
        clock = _time_of_day(parts.get("hour", "0"), parts.get("minute", "0"), parts.get("half"))
        if "month" in parts:
            date = Date(year, spellings.month_of(parts["month"]), int(parts["day"]))
        elif "day_of_year" in parts:
            date, clock = Date(year, 1, 1), clock + timedelta(days=int(parts["day_of_year"]) - 1)
        else:
            date = None
        minute = self._moment(date, clock, parts.get("offset"), parts.get("zone"), "time_format")
        return minute and _with_seconds(minute, parts.get("second"), parts.get("fraction"))

    def _read_minute(
        self,
        date_text: str,
        year: str | None,
        hour: str,
        minute: str,
        half: str | None,
        offset: str | None,
        zone: str | None,
    ) -> Time | None:
        spelling, dates = spellings.dates_of(date_text)
        if int(hour) > 24:
            return None
        readings = {}
        for order, date in dates.items():
            whole = date._replace(year=int(year)) if year else date
            if time := self._moment(whole, _time_of_day(hour, minute, half), offset, zone, spelling.example):
                readings[order] = time
        best = min(readings.values(), key=lambda time: self._from_key(time.ns), default=None)
        if best is None or len(spelling.orders) == 1:
            return best
        return msgspec.structs.replace(best, orders={order: t.ns - best.ns for order, t in readings.items()})

    def _moment(
        self, date: Date | None, clock: timedelta, offset: str | None, zone: str | None, spelling: str
    ) -> Time | None:
        """Of the moments that it could be, the one nearest to the key, or else the last before the writing."""
        moments, problem = [], ""
        for day in self._days(date):
            with suppress(ValueError, OverflowError):
                in_zone = self._zone_of(offset, zone, day.year)
                if in_zone is None:
                    problem = "a time's zone is unknown or has several meanings: set the archive's timezone"
                time_ns = ((day + clock).replace(tzinfo=in_zone or UTC) - EPOCH) // _SECOND * 10**9
                if abs(time_ns) < unix.LAST_NS - 61 * 10**9:
                    moments.append(time_ns)
        if not moments:
            return None
        if self._key_date or (date and date.year):
            return Time(min(moments, key=self._from_key), spelling, problem=problem)
        if date is None or self._modified_ns is None:
            problem = "a time has no date or no year, and neither has the key: set the archive's layout"
        last = max((each for each in moments if not self.is_after_writing(each)), default=moments[0])
        return Time(last, spelling, problem=problem, is_guessed=True)

    def _days(self, date: Date | None) -> Iterator[datetime]:
        around_ns = self._key_date.start_ms * 10**6 if self._key_date else self._modified_ns or 0
        around = (EPOCH + timedelta(microseconds=around_ns // 1000)).astimezone(self._zone)
        if date is None:
            day = datetime(around.year, around.month, around.day)
            yield from (day + timedelta(days=shift) for shift in (0, 1, -1))
            return
        for year in [date.year] if date.year else range(around.year - _YEARS_TRIED, around.year + 2):
            with suppress(ValueError):
                yield datetime(year, date.month, date.day)

    def _zone_of(self, offset: str | None, name: str | None, year: int) -> tzinfo | None:
        if offset:
            return zone_of_offset(offset)
        return zone_of_name(name, year, self._zone_if_set) if name else self._zone


@lru_cache(maxsize=32)
def _shared_minutes(timezone: str | None, key_date: Period) -> dict[tuple[Any, ...], Time | None]:
    """Neighbouring lines share their minute, and so do objects. With a date in the key, nothing else bears on it."""
    return {}


def _distance(time_ns: int, period: Period | None) -> int:
    return max(0, period.start_ms * 10**6 - time_ns, time_ns - period.end_ms * 10**6) if period else 0


def _time_of_day(hour: str, minute: str, half: str | None) -> timedelta:
    hours = int(hour)
    if half and hours <= 12:
        hours = hours % 12 + (12 if half.lower() == "pm" else 0)
    return timedelta(hours=hours, minutes=int(minute))


def _with_seconds(minute: Time, second: str | None, fraction: str | None) -> Time | None:
    if second is None:
        return minute
    if len(second) == 2 and second > "60":
        return None
    nanos = int(second + fraction[:9].ljust(9, "0")) if fraction else int(second) * 10**9
    return Time(minute.ns + nanos, minute.spelling, minute.orders, minute.problem, minute.is_guessed)


def _of_unix(time_ns: int | None, before_2001: bool) -> Time | None:
    return Time(time_ns, NUMBER) if time_ns and (before_2001 or time_ns >= unix.YEAR_2001_NS) else None
