"""The names of the index's files. A listing of them tells which are worth opening."""

import re
from datetime import timedelta
from typing import NamedTuple

from hydration_core.index.file_format import FORMAT_VERSION, Seal
from hydration_core.record import EPOCH
from hydration_core.time_range import Period

# The day of the objects whose keys have no date.
NO_DAY = "undated"

_NAME = re.compile(
    rf"(\w+)\.v{FORMAT_VERSION}\.(\w+)\.(\d+)-(\d+)\.(\d+)-(\d+)\.(\d+)-(\w+)\.parquet", re.ASCII
)


class FileName(NamedTuple):
    # That of its objects' keys.
    day: str
    # Stands for the storage, the reader and the settings under which its objects were read.
    reading: str
    # What those keys state, or else the same as `records`.
    keys: Period
    records: Period
    seal: Seal

    def __str__(self) -> str:
        pairs = (f"{first}-{second}" for first, second in (self.keys, self.records, self.seal))
        return ".".join([self.day, f"v{FORMAT_VERSION}", self.reading, *pairs, "parquet"])

    @classmethod
    def parse(cls, name: str) -> "FileName | None":
        """None if it is of another version, or is no file of the index."""
        if not (match := _NAME.fullmatch(name)):
            return None
        day, reading, *numbers, digest = match.groups()
        keys_start, keys_end, start, end, footer_bytes = map(int, numbers)
        return cls(day, reading, Period(keys_start, keys_end), Period(start, end), Seal(footer_bytes, digest))


def day_of(key_period: Period | None) -> str:
    return f"{EPOCH + timedelta(milliseconds=key_period.start_ms):%Y%m%d}" if key_period else NO_DAY


def day_in(name: str) -> str:
    """Every version starts a name with its day."""
    return name.partition(".")[0]
