"""How far an object's records may reach, by the pace of its first ones."""

from itertools import combinations
from statistics import median_low

from hydration_core.finding.dated_keys import LONGEST_OPEN_MS
from hydration_core.record import HOUR_MS
from hydration_core.scan.samples import Sample

_GROUPS = 8
# Hosts that flush in turn put a few groups out of order. Records in no order have so few once in 360 times.
_SHARE_OUT_OF_ORDER = 3 / 28
# A writer may slow down, later bytes compress better, and half of the first may be a block that is not yet whole.
_ALLOWANCE = 3
# Further before the first record, a few times are taken for a wrong clock's. They would have every later object read.
_STRAGGLING_MS = 24 * HOUR_MS


def latest_ms(sample: Sample, stated_ms: int | None = None) -> int:
    """Takes the time at which the object says that it was closed, if it does."""
    middles = _middles(sample.times)
    length_ms = _length_ms(middles, sample.share)
    # A header has the time of the opening where records are compressed as they come, or where members are appended.
    if stated_ms and middles[0] + length_ms // 2 <= stated_ms:
        return max(stated_ms, *sample.times)
    return max(middles[0] + _with_allowance(length_ms), *sample.times)


def earliest_ms(sample: Sample) -> int:
    """Exports often have their newest record first."""
    near = [ms for ms in sample.times if ms >= sample.times[0] - _STRAGGLING_MS]
    sampled_ms = min(near if len(near) > len(sample.times) * 3 / 4 else sample.times)
    # Turned around, newest first is oldest first.
    middles = _middles([-ms for ms in sample.times])
    if len(middles) == _GROUPS and (length_ms := _length_ms(middles, sample.share)):
        return min(sampled_ms, -middles[0] - _with_allowance(length_ms))
    return sampled_ms


def _middles(times: list[int]) -> list[int]:
    """Of even groups. A straggler does not move a median."""
    count = min(_GROUPS, len(times))
    return [median_low(times[n * len(times) // count : (n + 1) * len(times) // count]) for n in range(count)]


def _length_ms(middles: list[int], share: float) -> int:
    """It is 0 for records in no order, and where the sample leaves nothing to guess."""
    pairs = list(combinations(middles, 2))
    out_of_order = sum(later < earlier for earlier, later in pairs)
    if (
        share >= 1
        or not pairs
        or out_of_order / len(pairs) > _SHARE_OUT_OF_ORDER
        or middles[-1] <= middles[0]
    ):
        return 0
    step_ms = (max(middles) - min(middles)) / (len(middles) - 1)
    return min(round(step_ms * len(middles) / share), LONGEST_OPEN_MS)


def _with_allowance(length_ms: int) -> int:
    """The first hour gets none, or every hourly object would pass for a long one."""
    return min(length_ms, HOUR_MS) + _ALLOWANCE * max(0, length_ms - HOUR_MS)
