"""Makes equal lines differ in their time, for a Loki that would keep only one of them.

Before 3.7, Loki drops an entry whose time and line equal another's in its stream, whatever their metadata.
"""

import re

import msgspec

from hydration_core.record import Record

_FIRST_TO_KEEP_EQUAL_LINES = (3, 7)
_MILLISECOND = 1_000_000
_ROOM_FOR_ID = _MILLISECOND * 9 // 10
# Counting on from an object's start wraps round no sooner than this.
_LINES_KEPT_IN_ORDER = 100_000


class _BuildInfo(msgspec.Struct):
    version: str


def keeps_equal_lines(build_info: bytes) -> bool:
    """False where the answer does not tell, as with Grafana Cloud's weekly builds."""
    try:
        version = msgspec.json.decode(build_info, type=_BuildInfo).version
    except (msgspec.DecodeError, UnicodeDecodeError):
        return False
    found = re.match(r"(?:v|release-)?(\d{1,4})\.(\d{1,4})\.", version)
    return found is not None and (int(found[1]), int(found[2])) >= _FIRST_TO_KEEP_EQUAL_LINES


def distinct_time(record: Record) -> int:
    """A time in the same millisecond, chosen by its stable id, which keeps the order within its object.

    A time in nanoseconds has no digit to spare, and can still be another line's: from a coarse clock, or in a
    copy. So a time's own digits are squeezed into a tenth of the millisecond, and the id gets the rest.
    """
    millis, nanos = divmod(record.time_ns, _MILLISECOND)
    start = int(record.origin[:12], 16) % (_ROOM_FOR_ID - _LINES_KEPT_IN_ORDER)
    return millis * _MILLISECOND + nanos // 10 + (start + record.position) % _ROOM_FOR_ID


class DistinctTimes:
    """For one request. Lines that still have the same time and text move on, within their millisecond."""

    def __init__(self) -> None:
        self._taken: set[tuple[int, str]] = set()

    def of(self, record: Record, line: str) -> int:
        time_ns = distinct_time(record)
        while (time_ns, line) in self._taken:
            time_ns += 1 if (time_ns + 1) % _MILLISECOND else 1 - _MILLISECOND
        self._taken.add((time_ns, line))
        return time_ns
