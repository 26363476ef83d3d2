"""A date that stands anywhere in a key which fits no layout, such as `syslog-20240707.gz`."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from hydration_core.record import HOUR_MS
from hydration_core.time_range import Period

_DATE = re.compile(
    r"(?<!\d)(20\d\d)(?:[-_.]|/(?:[a-z]+=)?)?(\d\d)(?:[-_.]|/(?:[a-z]+=)?)?(\d\d)(?:\d\d){0,3}(?!\d)"
)


def day_named_in(key: str) -> Period | None:
    """The last one. It shows which year a line means, or which order, but not what the object holds."""
    for year, month, day in reversed(_DATE.findall(key)):
        with suppress(ValueError):
            start_ms = int(datetime(int(year), int(month), int(day), tzinfo=UTC).timestamp()) * 1000
            return Period(start_ms, start_ms + 24 * HOUR_MS)
    return None
