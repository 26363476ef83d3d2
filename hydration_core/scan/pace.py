"""How far an object's records may reach, by the pace of its first ones."""

from itertools import combinations
from statistics import median_low

from hydration_core.finding.dated_keys import LONGEST_OPEN_MS
from hydration_core.record import HOUR_MS
from hydration_core.scan.samples import Sample, in_runs

_GROUPS = 8
# Hosts that flush in turn put a few groups out of order. Records in no order have so few once in 360 times.
_SHARE_OUT_OF_ORDER = 3 / 28
# A writer may slow down, later bytes compress better, and half of the first may be a block that is not yet whole.
_ALLOWANCE = 3


def latest_ms(sample: Sample, stated_ms: int | None = None) -> int:
    """Takes the time at which the object says that it was closed, if it does."""
    middles = _middles(sample.times)
    length_ms = _length_ms(middles, sample.share, _SHARE_OUT_OF_ORDER)
    # A header has the time of the opening where records are compressed as they come, or where members are appended.
    if stated_ms and middles[0] + length_ms // 2 <= stated_ms:
        return max(stated_ms, *sample.times)
    return max(middles[0] + _with_allowance(length_ms), *sample.times)


def earliest_ms(sample: Sample) -> int | None:
    """None if nothing seems to lie before the first record. Exports often have their newest one first."""
    times, first_ms = sample.times, sample.times[0]
    # Turned around, newest first is oldest first.
    middles = _middles([-ms for ms in times])
    if len(middles) == _GROUPS and (length_ms := _length_ms(middles, sample.share, 0)):
        times = [*times, -middles[0] - _with_allowance(length_ms)]
    elif times != sorted(times, reverse=True):
        # One device whose clock was never set would otherwise have every later object read.
        times = [ms for ms in times if ms >= first_ms - LONGEST_OPEN_MS]
    return min(times) if min(times) < first_ms else None


def _middles(times: list[int]) -> list[int]:
    """A straggler does not move a median."""
    return [median_low(group) for group in in_runs(times, _GROUPS)]


def _length_ms(middles: list[int], share: float, share_out_of_order: float) -> int:
    """It is 0 for records in no order, and where the sample leaves nothing to guess."""
    pairs = list(combinations(middles, 2))
    out_of_order = sum(later < earlier for earlier, later in pairs)
    if share >= 1 or not pairs or out_of_order / len(pairs) > share_out_of_order:
        return 0
    step_ms = (max(middles) - min(middles)) / (len(middles) - 1)
    return min(round(step_ms * len(middles) / share), LONGEST_OPEN_MS)


def _with_allowance(length_ms: int) -> int:
    """The first hour gets none, or every hourly object would pass for a long one."""
    return min(length_ms, HOUR_MS) + _ALLOWANCE * max(0, length_ms - HOUR_MS)
