"""The objects and bytes that a job would read, from listings alone."""

from contextlib import suppress

import msgspec

from hydration_core.finding.archive import Archive
from hydration_core.record import HOUR_MS
from hydration_core.replay.time_limit import TimeUpError, time_limit
from hydration_core.source import Source
from hydration_core.time_range import TimeRange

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
    key_start_ts_ms: int | None = None
    key_end_ts_ms: int | None = None
    complete: bool = False


def estimate(source: Source, span: TimeRange) -> Estimate:
    found = Estimate([HourEstimate(start) for start in range(span.start_ms, span.end_ms, HOUR_MS)])
    tick = time_limit(LISTING_SECONDS)
    archive = Archive(source, tick)
    with suppress(TimeUpError):
        for hour, stored in archive.list_range(archive.survey(span), span):
            for tally in (found, found.hours[hour]):
                tally.objects += 1
                tally.bytes += stored.size
            found.cold_objects += stored.cold
            if (start := stored.period_start_ms) is not None and (end := stored.period_end_ms) is not None:
                found.key_start_ts_ms = min(start, found.key_start_ts_ms or start)
                found.key_end_ts_ms = max(end, found.key_end_ts_ms or end)
            tick()
        found.complete = True
    return found
