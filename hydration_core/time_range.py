"""Stretches of time, in Unix milliseconds. Each holds its start and not its end."""

from typing import NamedTuple

import msgspec

from hydration_core.record import HOUR_MS, LAST_MS

# Most shippers have uploaded a line by this long after it was written.
USUAL_UPLOAD_SECONDS = 900


class Period(NamedTuple):
    start_ms: int
    end_ms: int

    def overlaps(self, other: "Period") -> bool:
        return self.start_ms < other.end_ms and other.start_ms < self.end_ms

    def holds(self, other: "Period") -> bool:
        return self.start_ms <= other.start_ms and other.end_ms <= self.end_ms

    def distance_to(self, other: "Period") -> int:
        """The gap between the two, which is 0 if they touch or overlap."""
        return max(0, self.start_ms - other.end_ms, other.start_ms - self.end_ms)

    def widened(self, ms: int) -> "Period":
        return Period(self.start_ms - ms, self.end_ms + ms)

    def shifted(self, ms: int) -> "Period":
        return Period(self.start_ms + ms, self.end_ms + ms)

    def joined(self, other: "Period") -> "Period":
        return Period(min(self.start_ms, other.start_ms), max(self.end_ms, other.end_ms))


class TimeRange(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a job asks for. Its hours are counted from its start."""

    start_ms: int
    end_ms: int

    @property
    def hours(self) -> int:
        return -((self.start_ms - self.end_ms) // HOUR_MS)

    @property
    def period(self) -> Period:
        return Period(self.start_ms, self.end_ms)

    def hour_of(self, key_time_ms: int | None) -> int:
        """The one hour that reads an object whose key states this time."""
        if key_time_ms is None:
            return 0
        return max(0, min((key_time_ms - self.start_ms) // HOUR_MS, self.hours - 1))


ALL_TIME = TimeRange(0, LAST_MS)
