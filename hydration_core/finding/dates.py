"""A date as a key spells it, and the period that it stands for."""

import re
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache

from hydration_core.time_range import Period

# A year, then as many as are known of month, day, hour, minute and second.
Date = tuple[int, ...]
YEAR, MONTH, DAY, HOUR = 1, 2, 3, 4

# The letters of those, as strftime has them. Patterns name their groups so.
UNITS = "YmdHMS"
DIGITS = {
    "Y": "19[7-9][0-9]|20[0-9]{2}",
    "m": "0[1-9]|1[0-2]",
    "d": "[0-3][0-9]",
    "H": "[01][0-9]|2[0-3]",
    "M": "[0-5][0-9]",
    "S": "[0-5][0-9]",
}
MONTH_NAME = (
    "(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:tember|t)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)

# Where each unit's digits stand in a key.
Places = dict[str, tuple[int, int]]


def places_in(match: re.Match[str]) -> Places:
    return {unit: match.span(unit) for unit, text in match.groupdict().items() if text and unit in DIGITS}


def date_of(values: dict[str, int]) -> Date | None:
    """As far as no unit is left out. None if there is no such day."""
    date = []
    for unit in UNITS:
        if unit not in values:
            break
        date.append(values[unit])
    try:
        datetime(*date[:HOUR], *(1970, 1, 1)[len(date) :])  # type: ignore[arg-type]
    except ValueError:
        return None
    return tuple(date)


def date_at(key: str, places: Places) -> Date | None:
    return date_of({unit: int(key[start:end]) for unit, (start, end) in places.items()})


@lru_cache(maxsize=8192)
def period_of(date: Date, zone: tzinfo) -> Period:
    year, month, day, hour, minute, second = date + (0, 1, 1, 0, 0, 0)[len(date) :]
    first = datetime(year, month, day, hour, minute, second, tzinfo=zone)
    if len(date) == YEAR:
        following = first.replace(year=year + 1)
    elif len(date) == MONTH:
        following = (first + timedelta(days=31)).replace(day=1)
    else:
        following = first + timedelta(seconds=(86_400, 3600, 60, 1)[len(date) - DAY])
    # When clocks change, a local time means two moments or none: the period spans both readings.
    last = following - timedelta(seconds=1)
    start = min(first.replace(fold=fold).timestamp() for fold in (0, 1))
    end = max(last.replace(fold=fold).timestamp() for fold in (0, 1)) + 1
    return Period(int(start) * 1000, int(end) * 1000)
