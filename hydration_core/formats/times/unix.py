"""Unix times, whose unit shows in their size."""

from decimal import Decimal
from typing import Any

from hydration_core.record import LAST_MS

LAST_NS = LAST_MS * 10**6
# An earlier number is more likely a duration, a size or an id.
YEAR_2001_NS = 978_307_200 * 10**9
# A smaller number is in seconds.
FIRST_MILLISECOND = 10**11

_SECONDS = ("seconds", "epochSecond", "sec", "secs", "secs_since_epoch", "tv_sec")
_NANOS = ("nanos", "nanoOfSecond", "nanoseconds", "nsec", "nanos_since_epoch", "tv_nsec")


def unix_ns(number: int | float | str) -> int | None:
    """Takes seconds to nanoseconds. None unless it is after 1970 and fits 64 bits."""
    exact = number if isinstance(number, int) else Decimal(str(number))
    if exact < FIRST_MILLISECOND:
        time_ns = int(exact * 10**9)
    elif exact < 10**14:
        time_ns = int(exact * 10**6)
    elif exact < 10**17:
        time_ns = int(exact * 10**3)
    else:
        time_ns = int(exact)
    return time_ns if 0 < time_ns <= LAST_NS else None


def seconds_and_nanos(value: dict[str, Any]) -> int | None:
    """As protobuf, Java and Rust write a time: `{"seconds": 1720000800, "nanos": 5}`."""
    seconds = next((value[name] for name in _SECONDS if name in value), None)
    nanos = next((value[name] for name in _NANOS if name in value), 0)
    if isinstance(seconds, str) and seconds.isascii() and seconds.isdigit() and len(seconds) <= 10:
        seconds = int(seconds)
    if type(seconds) is not int or type(nanos) is not int or not 0 <= nanos < 10**9:
        return None
    return seconds * 10**9 + nanos if 0 < seconds < LAST_NS // 10**9 else None
