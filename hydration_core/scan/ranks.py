"""Gives an object's matches numbers that tell apart those of one millisecond."""

from hydration_core.record import Record

# Milliseconds that are a multiple of this apart share a counter, which bounds the memory in whatever order times come.
# It is a prime, so that whole seconds spread over all the counters. Paused jobs rely on its value.
_COUNTERS = 65_521


class Ranks:
    """For one read of one object. It must be given every match, in order, from the object's start."""

    def __init__(self) -> None:
        self._next: dict[int, int] = {}

    def give(self, record: Record) -> None:
        counter = record.time_ns // 1_000_000 % _COUNTERS
        record.rank = self._next.get(counter, 0)
        self._next[counter] = record.rank + 1
