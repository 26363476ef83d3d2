"""The names of the index's files. A listing of them tells which are worth opening."""

import re
from datetime import timedelta
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from hydration_core.index.file_format import FORMAT_VERSION, Seal
from hydration_core.record import EPOCH, HOUR_MS
from hydration_core.time_range import Period

# The day of the objects whose keys have no date.
NO_DAY = "undated"

_SPAN = r"(\d+)-(\d+)"
_NAME = re.compile(
    rf"(\w+)\.v{FORMAT_VERSION}\.(\w+)\.{_SPAN}\.(\d+)\.{_SPAN}\.(\d+)-(\w+)\.parquet", re.ASCII
)
# A file's keys all start in one day, so there is no gap between them after this many hours.
# The records of undated objects can have later gaps, which are not told.
_HOURS_WITH_GAPS = 24


class FileName(NamedTuple):
    # That of its objects' keys.
    day: str
    # Stands for the storage, the reader and the settings under which its objects were read.
    reading: str
    # The whole hours that those keys state, or else that its records lie in.
    keys: Period
    # Bit n is set if none of them covers the nth of those hours.
    gaps: int
    records: Period
    seal: Seal

    def __str__(self) -> str:
        keys, records, seal = (f"{first}-{second}" for first, second in (self.keys, self.records, self.seal))
        return f"{self.day}.v{FORMAT_VERSION}.{self.reading}.{keys}.{self.gaps}.{records}.{seal}.parquet"

    @classmethod
    def of(cls, day: str, reading: str, keys: list[Period], records: list[Period], seal: Seal) -> "FileName":
        """Takes the periods of each object's key, and of its records."""
        start_ms, end_ms = _envelope(keys)
        hours = Period(start_ms - start_ms % HOUR_MS, end_ms + -end_ms % HOUR_MS)
        gaps = sum(1 << n for n, hour in enumerate(_stretches(hours)) if not any(map(hour.overlaps, keys)))
        return cls(day, reading, hours, gaps, _envelope(records), seal)

    @classmethod
    def parse(cls, name: str) -> "FileName | None":
        """None if it is of another version, or is no file of the index."""
        if not (match := _NAME.fullmatch(name)):
            return None
        day, reading, *numbers, digest = match.groups()
        keys_start, keys_end, gaps, start, end, footer_bytes = map(int, numbers)
        return cls(
            day, reading, Period(keys_start, keys_end), gaps, Period(start, end), Seal(footer_bytes, digest)
        )

    def covered(self) -> list[Period]:
        return [hour for n, hour in enumerate(_stretches(self.keys)) if not self.gaps >> n & 1]


def day_of(key_period: Period | None) -> str:
    return f"{EPOCH + timedelta(milliseconds=key_period.start_ms):%Y%m%d}" if key_period else NO_DAY


def day_in(name: str) -> str:
    """Every version starts a name with its day."""
    return name.partition(".")[0]


def _envelope(periods: list[Period]) -> Period:
    start_ms, end_ms = reduce(Period.joined, periods) if periods else (0, 0)
    return Period(max(start_ms, 0), max(end_ms, 0))


def _stretches(hours: Period) -> list[Period]:
    """Its first hours one by one, and then any rest as one."""
    starts = range(hours.start_ms, hours.end_ms, HOUR_MS)[: _HOURS_WITH_GAPS + 1]
    return [Period(*ends) for ends in pairwise([*starts, hours.end_ms])]
