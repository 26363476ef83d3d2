"""Times as logs spell them, in Unix nanoseconds."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from functools import lru_cache

from hydration_core.record import EPOCH, LAST_MS

_SECOND = timedelta(seconds=1)
_LAST_NS = LAST_MS * 10**6
# Smaller numbers, which would fall before 1973, are durations or dates such as 20240703.
_FIRST_UNIX_SECOND = 10**8

# A time in UTC up to its decimal point -> its nanoseconds.
_SECONDS: dict[str, int] = {}
_MAX_SECONDS = 20_000
_NANOS: list[int] = [10 ** (9 - decimals) for decimals in range(10)]

# The minute, the second and its decimals.
_ISO = r"(\d{4}-\d\d-\d\d[Tt \t]\d\d:\d\d)(?::(\d\d)(?:[.,](\d+))?)?"
# Where a number could be something else, such as a process id, only a real offset is taken for one.
_REAL_OFFSET = r"[+-](?:0\d|1[0-4]):?(?:00|30|45)"
_SPACED_ZONE = rf" (?:(?:UTC|GMT)?{_REAL_OFFSET}|UTC|GMT|Z)\b"
_WHOLE = re.compile(
    rf"\s*{_ISO}([Zz]|[+-]\d\d(?::?\d\d)?|{_SPACED_ZONE})?"
    r"(?: [A-Z]{3,5}(?<=UTC|GMT)|(?<=[ ][+-]\d{4}) [A-Z]{3,5})?\s*",
    re.ASCII,
)
# A field may start with a terminal's colour codes, a bracket or logfmt's key.
_BEFORE = r'(?:\x1b\[[0-9;]*m|\[|(?:time|ts|timestamp)="?)*+'
_TEXT_ZONE = rf"[Zz]|[+-]\d\d:\d\d|{_REAL_OFFSET}|[+-](?:0\d|1[0-4])|{_SPACED_ZONE}"
_LEADING = re.compile(rf"\s*+(?:\S++\s++)??{_BEFORE}{_ISO}({_TEXT_ZONE})?(?!\d)", re.ASCII)
_NUMBER = re.compile(r"\s*\d{1,19}(?:\.\d{1,30})?(?:[eE]\+?\d\d?)?\s*", re.ASCII)


def parse_time(value: object, zone: tzinfo) -> int | None:
    """Takes any JSON value. None unless it is a time that fits 64 bits."""
    if type(value) is str:
        # Most times are in UTC with decimals, and share their second with their neighbours.
        if (second := _SECONDS.get(value[:20])) and value[-1] == "Z":
            decimals = value[20:-1]
            if len(decimals) <= 9 and decimals.isdigit() and decimals.isascii():
                return second + int(decimals) * _NANOS[len(decimals)]
        if match := _WHOLE.fullmatch(value):
            time_ns = _of_iso(match, zone)
            if time_ns and match.start(3) == 20 and match.start(1) == 0 and value[-1] == "Z":
                if len(_SECONDS) > _MAX_SECONDS:
                    _SECONDS.clear()
                _SECONDS[value[:20]] = time_ns - time_ns % 10**9
            return time_ns
        return _of_number(Decimal(value)) if _NUMBER.fullmatch(value) else None
    if type(value) is int:
        return _of_number(value)
    if type(value) is not float:
        return None
    if _FIRST_UNIX_SECOND <= value < _LAST_NS // 10**9:
        seconds, _, decimals = repr(value).partition(".")
        return int(seconds + decimals[:9].ljust(9, "0"))
    return _of_number(Decimal(repr(value)))


def leading_time(line: str, zone: tzinfo) -> int | None:
    """The time in a text line's first or second field."""
    match = _LEADING.match(line)
    return _of_iso(match, zone) if match else None


def _of_number(number: int | Decimal) -> int | None:
    if number < _FIRST_UNIX_SECOND:
        return None
    time_ns = int(
        number * (10**9 if number < 10**11 else 10**6 if number < 10**14 else 10**3 if number < 10**17 else 1)
    )
    return time_ns if time_ns <= _LAST_NS else None


def _of_iso(match: re.Match[str], zone: tzinfo) -> int | None:
    minute, second, decimals, offset = match.groups("0")
    start = _minute_ns(minute, offset, zone)
    if start is None or second > "60":
        return None
    return start + int(second + decimals[:9].ljust(9, "0"))


@lru_cache(maxsize=4096)
def _minute_ns(minute: str, offset: str, zone: tzinfo) -> int | None:
    offset = offset.lstrip(" UTCGM") or "Z"
    try:
        moment = datetime.fromisoformat(minute + offset if offset[0] in "+-" else minute)
    except ValueError:
        return None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=zone if offset == "0" else UTC)
    time_ns = (moment - EPOCH) // _SECOND * 10**9
    return time_ns if abs(time_ns) < _LAST_NS - 61 * 10**9 else None
