"""Until when an object may go on, by the pace of its first records. This is for one whose end cannot be seen."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from statistics import median_low
from typing import TypeVar

from hydration_core.finding.dated_keys import LONGEST_OPEN_MS
from hydration_core.finding.modified import closed_by
from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.reader import ObjectReader
from hydration_core.record import HOUR_MS, Record
from hydration_core.scan.ends import HeldBytes
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject

T = TypeVar("T")

_SAMPLES_PER_BLOCK = 24
# Records in no order have so many groups in order once in 40,320 times.
_GROUPS = 8
# A writer may slow down, later bytes compress better, and half of the first may be a block that is not yet whole.
_ALLOWANCE = 3


def end_at_pace(stored: StoredObject, beginning: bytes, settings: ArchiveSettings) -> int | None:
    """It is no earlier than the records that are sampled from those first bytes."""
    times = list(_sampled_times(stored, beginning, settings))
    if not times:
        return None
    # A straggler does not move a median.
    middles = [median_low(group) for group in _cut(times, _GROUPS)]
    length_ms = min(round(_time_taken_ms(middles) * stored.size / len(beginning)), LONGEST_OPEN_MS)
    # The first hour gets no allowance, or every hourly object would pass for a long one.
    allowed_ms = min(length_ms, HOUR_MS) + _ALLOWANCE * max(0, length_ms - HOUR_MS)
    end_ms = max(middles[0] + allowed_ms, *times)
    return min(end_ms, closed_by(stored, times[0]) or end_ms)


def _time_taken_ms(middles: list[int]) -> float:
    """By all the groups. Records in no order show no pace, and give 0."""
    if len(middles) < 2 or any(later < earlier for earlier, later in pairwise(middles)):
        return 0
    return (middles[-1] - middles[0]) / (len(middles) - 1) * len(middles)


def _sampled_times(stored: StoredObject, beginning: bytes, settings: ArchiveSettings) -> Iterator[int]:
    reader = ObjectReader(stored, HeldBytes(stored.key, beginning), settings, ReadErrors(stored.key))
    for part in reader.parts():
        if isinstance(part, Lines):
            for lines in _cut(part.split(), _SAMPLES_PER_BLOCK):
                yield from islice(_times_of(reader.read(lines)), 1)
        else:
            yield from _times_of(part)


def _times_of(records: Iterable[Record]) -> Iterator[int]:
    return (record.time_ns // 10**6 for record in records if not record.undated)


def _cut(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """Into that many even runs, or fewer if one would be empty."""
    count = min(most, len(items))
    return [items[n * len(items) // count : (n + 1) * len(items) // count] for n in range(count)]
