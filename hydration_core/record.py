"""The record: one log line, whatever shape it had in the archive."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

# Facets, each with the value true, that say how a record was read.
JOINED_FACET = "hydration_joined"
UNDATED_FACET = "hydration_undated"

EPOCH = datetime.fromtimestamp(0, UTC)
HOUR_MS = 3_600_000
# Nanoseconds fit a signed 64-bit integer, as every backend needs, until the year 2262.
LAST_MS = (2**63 - 1) // 1_000_000

_MILLIS = [f"{millis:03d}Z" for millis in range(1000)]


class Seat(NamedTuple):
    """Tells an object's version from all others of its job, as an origin does, but by small numbers."""

    # The clock hour, counted from 1970, in which the job's hour that has the object starts. Restamping moves it too.
    hour: int = 0
    # Among that hour's objects, from 0.
    number: int = 0
    # How often the object was started over.
    restarts: int = 0


class Record(msgspec.Struct, gc=False):
    """Its text is valid Unicode, and its labels and facets hold only JSON values.

    Records may share one `labels` or `facets` dict: replace it, never change it.
    """

    time_ns: int
    message: str
    labels: dict[str, Any]
    facets: dict[str, Any]
    # Its place among all the records of its object, from 0. The same on every read, under any filter.
    position: int = 0
    # About how many bytes it takes as JSON, for bounding batches. The same on every read.
    size: int = 0
    # It stated no time, or no year, and took one from the record before it or from its object.
    undated: bool = False
    # 32 hex digits for its job, key and ETag, set on the way to a destination.
    origin: str = ""
    # Set only for a destination that `needs_ranks`. Of the matches that share an object and a millisecond, each has
    # a higher rank than the one before. Both are the same on every read by one job.
    rank: int = 0
    seat: Seat = Seat()

    @property
    def id(self) -> str:
        """The stable id, by which a destination can recognise a resent line."""
        return f"{self.origin}-{self.position}"


def format_time(time_ns: int) -> str:
    """RFC 3339 in UTC, with as many of 3, 6 or 9 decimals as the time needs."""
    seconds, nanos = divmod(time_ns, 1_000_000_000)
    millis, rest = divmod(nanos, 1_000_000)
    if not rest:
        return _up_to_decimals(seconds) + _MILLIS[millis]
    return _up_to_decimals(seconds) + (f"{nanos:09d}Z" if nanos % 1000 else f"{nanos // 1000:06d}Z")


@lru_cache(maxsize=4096)
def _up_to_decimals(seconds: int) -> str:
    return f"{EPOCH + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%S}."


class _NativeLine(msgspec.Struct, gc=False):
    """The shape in which a line is printed, returned and exported."""

    timestamp: str
    message: str
    labels: dict[str, Any]
    facets: dict[str, Any]


def _native_lines(records: list[Record]) -> list[_NativeLine]:
    return [
        _NativeLine(format_time(each.time_ns), each.message, each.labels, each.facets) for each in records
    ]


def native(record: Record) -> dict[str, Any]:
    (line,) = _native_lines([record])
    return msgspec.structs.asdict(line)


def ndjson(records: list[Record]) -> bytes:
    return msgspec.json.Encoder().encode_lines(_native_lines(records))
