"""Keeps equal lines apart, for a Loki that would keep only one of them.

Before 3.7, Loki drops an entry whose time and line equal another's in its stream, whatever their metadata.
"""

import re
from enum import Enum, auto

import msgspec

from hydration_core.record import Record

_FIRST_TO_KEEP_EQUAL_LINES = (3, 7)


class Apart(Enum):
    """What tells two lines with the same time and text apart."""

    BY_METADATA = auto()
    BY_ID_IN_LINE = auto()
    # It leaves the text alone, but a time has too few digits to spare for this to be certain.
    BY_TIME = auto()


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
    """Its time, with the unused digits below a millisecond filled from its stable id."""
    room = next(unit for unit in (1_000_000, 1000, 1) if record.time_ns % unit == 0)
    # Objects start in the lower nine tenths, so that counting on from there seldom wraps round and upsets the order.
    start = int(record.origin[:12], 16) % max(1, room * 9 // 10)
    return record.time_ns + (start + record.position) % room


class DistinctTimes:
    """For one request. Lines that still have the same time and text are moved on by a nanosecond each."""

    def __init__(self) -> None:
        # For each time and line that is taken, a later time to try.
        self._try_next: dict[tuple[int, str], int] = {}

    def of(self, record: Record, line: str) -> int:
        wanted = time_ns = distinct_time(record)
        while later := self._try_next.get((time_ns, line)):
            time_ns = later
        self._try_next[wanted, line] = self._try_next[time_ns, line] = time_ns + 1
        return time_ns
