"""The objects and bytes that a job would read, from listings and the starts of a few objects."""

from collections import Counter
from contextlib import suppress

import msgspec

from hydration_core.finding.archive import Archive
from hydration_core.finding.found import Found, Reach, Why
from hydration_core.finding.zones import Samples
from hydration_core.record import HOUR_MS
from hydration_core.replay.time_limit import TimeUpError, time_limit
from hydration_core.replay.zone_offsets import MOST_ROOTS, zone_offsets
from hydration_core.scan.ends import FIRST_BYTES
from hydration_core.scan.search import Search
from hydration_core.source import Source
from hydration_core.ticks import ticking
from hydration_core.time_range import Period, TimeRange

LISTING_SECONDS = 10.0


class HourEstimate(msgspec.Struct, rename="camel"):
    start_ts_ms: int
    objects: int = 0
    bytes: int = 0


class Estimate(msgspec.Struct, rename="camel"):
    hours: list[HourEstimate]
    objects: int = 0
    bytes: int = 0
    cold_objects: int = 0
    objects_to_check: int = 0
    bytes_to_check: int = 0
    key_start_ts_ms: int | None = None
    key_end_ts_ms: int | None = None
    complete: bool = False


def estimate(source: Source, span: TimeRange) -> Estimate:
    archive, result = Archive(source), Estimate([])
    search, by_key, offsets = Search(archive, span), list[Found](), Counter[str]()
    with suppress(TimeUpError), time_limit(LISTING_SECONDS):
        by_key += ticking(search.by_key())
        offsets.update(zone_offsets(archive, _samples(archive, by_key + search.to_check)))
        result.complete = True
    result.hours = [HourEstimate(start) for start in range(span.start_ms, span.end_ms, HOUR_MS)]
    to_read = Reach.of(span, source.settings).to_read
    for found in by_key + search.to_check:
        period = found.period and found.period.shifted(-offsets[found.root])
        # In another zone, a check will show that the object is in range.
        if found.why is Why.KEY or (period and offsets[found.root] and period.overlaps(to_read)):
            _count(result, span, found, period)
        elif found.why:
            _count(result, span, found, None)
        else:
            result.objects_to_check += 1
            result.bytes_to_check += min(found.stored.size, FIRST_BYTES)
    return result


def _samples(archive: Archive, listed: list[Found]) -> dict[str, Samples]:
    samples: dict[str, Samples] = {}
    for found in listed:
        if found.period and (found.root in samples or len(samples) < MOST_ROOTS):
            of_root = samples.setdefault(found.root, Samples())
            if of_root.wants(found.period) and (dated := archive.key_dates.read(found.stored.key)):
                of_root.offer(found.stored, dated, found.period)
    return samples


def _count(result: Estimate, span: TimeRange, found: Found, period: Period | None) -> None:
    for tally in (result, result.hours[span.hour_of(period and period.start_ms)]):
        tally.objects += 1
        tally.bytes += found.stored.size
    result.cold_objects += found.stored.cold
    if period:
        result.key_start_ts_ms = min(period.start_ms, result.key_start_ts_ms or period.start_ms)
        result.key_end_ts_ms = max(period.end_ms, result.key_end_ts_ms or period.end_ms)
