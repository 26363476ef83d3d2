"""Stretches of time, in Unix milliseconds. Each holds its start and not its end."""

from typing import NamedTuple

import msgspec

from hydration_core.record import HOUR_MS


class Period(NamedTuple):
    start_ms: int
    end_ms: int

    def overlaps(self, other: "Period") -> bool:
        return self.start_ms < other.end_ms and other.start_ms < self.end_ms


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

    def period_of(self, hour: int) -> Period:
        start_ms = self.start_ms + hour * HOUR_MS
        return Period(start_ms, min(start_ms + HOUR_MS, self.end_ms))

    def hour_of(self, key_time_ms: int | None) -> int:
        """The one hour that reads an object whose key states this time."""
        if key_time_ms is None:
            return 0
        return max(0, min((key_time_ms - self.start_ms) // HOUR_MS, self.hours - 1))
