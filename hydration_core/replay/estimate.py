"""The objects and bytes that a job would read, from listings and the starts of a few objects."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from statistics import median_high

import msgspec

from hydration_core.filters.spec import Filter
from hydration_core.finding.archive import Archive
from hydration_core.finding.found import Found, Reach, Why
from hydration_core.finding.layouts import FLUENTD_LASTING_FILE
from hydration_core.finding.route import Stretch
from hydration_core.finding.zones import SAMPLES, Samples, offset_ms
from hydration_core.index.listing import search_with
from hydration_core.record import HOUR_MS, LAST_MS
from hydration_core.replay.time_limit import TimeUpError, time_limit
from hydration_core.replay.zone_checks import check_samples, likely_offsets
from hydration_core.scan.ends import FIRST_BYTES
from hydration_core.source import Source
from hydration_core.storage.base import StoredObject
from hydration_core.storage_settings import WritableStorageSettings
from hydration_core.ticks import ticking
from hydration_core.time_range import USUAL_UPLOAD_SECONDS, Period, TimeRange

LISTING_SECONDS = 10.0
# A listing that runs out of time has seen the range's own keys first, which still need their zone.
_ZONE_SECONDS = 3.0


class HourEstimate(msgspec.Struct, rename="camel"):
    start_ts_ms: int
    objects: int = 0
    bytes: int = 0


class PeriodEstimate(msgspec.Struct, rename="camel"):
    """The objects whose keys stand for one period, taken to whole hours of true UTC."""

    start_ts_ms: int
    end_ts_ms: int
    objects: int = 0
    bytes: int = 0


class Estimate(msgspec.Struct, rename="camel"):
    hours: list[HourEstimate]
    periods: list[PeriodEstimate] = []
    objects: int = 0
    bytes: int = 0
    cold_objects: int = 0
    skipped_objects: int = 0
    objects_to_check: int = 0
    bytes_to_check: int = 0
    key_start_ts_ms: int | None = None
    key_end_ts_ms: int | None = None
    complete: bool = False


def estimate(
    source: Source,
    span: TimeRange,
    filters: Sequence[Filter] = (),
    index: WritableStorageSettings | None = None,
) -> Estimate:
    """Filters matter only to the index."""
    archive, result = Archive(source), Estimate([])
    search, by_key, offsets = search_with(index, archive, span, filters), list[Found](), Counter[str]()
    is_listed, deadline = False, time.monotonic() + LISTING_SECONDS + _ZONE_SECONDS
    with suppress(TimeUpError), time_limit(LISTING_SECONDS):
        by_key += ticking(search.by_key())
        is_listed = True
    with suppress(TimeUpError), time_limit(deadline - time.monotonic()):
        samples = _samples(archive, by_key + search.to_check, span.period)
        shown = check_samples(archive, samples)
        offsets.update({root: offset_ms(each) or 0 for root, each in shown.items()})
        offsets.update(likely_offsets(samples, shown))
        result.complete = is_listed
    result.hours = [HourEstimate(start) for start in range(span.start_ms, span.end_ms, HOUR_MS)]
    reach, result.skipped_objects = Reach.of(span, source.settings), search.skipped_objects
    to_read: list[tuple[Found, Period | None]] = []
    timekeys = _long_timekeys_ms(by_key + search.to_check)
    for found in by_key + search.to_check:
        period = found.period and found.period.shifted(-offsets[found.root])
        if period and found.root in timekeys:
            period = _lasting(period, timekeys[found.root], found.stored)
        # In another zone or with a long timekey, a check will show that the object is in range.
        if found.why is Why.KEY or (period and period != found.period and period.overlaps(reach.to_read)):
            to_read.append((found, period))
        elif found.why or (found.stored.cold and found.is_read_when_cold):
            to_read.append(
                (found, found.indexed.period if found.indexed and found.why is Why.INDEXED else None)
            )
        else:
            result.objects_to_check += 1
            result.bytes_to_check += min(found.stored.size, FIRST_BYTES)
    for found, period in to_read:
        _count(result, span, found, period)
    result.periods = _by_period(to_read)
    if result.objects_to_check:
        unlisted = _unlisted_checks(archive, reach, search.progress.stretches, by_key + search.to_check)
        result.bytes_to_check += result.bytes_to_check * unlisted // result.objects_to_check
        result.objects_to_check += unlisted
    return result


def _long_timekeys_ms(listed: list[Found]) -> dict[str, int]:
    """By root, where Fluentd's names come at an even step."""
    starts: dict[str, set[int]] = defaultdict(set)
    for found in listed:
        if found.period and FLUENTD_LASTING_FILE.search(found.stored.key):
            starts[found.root].add(found.period.start_ms)
    timekeys = {}
    for root, of_root in starts.items():
        gaps = sorted(later - earlier for earlier, later in pairwise(sorted(of_root)))
        if gaps[1:] and gaps[0] == gaps[1] and not any(gap % gaps[0] for gap in gaps):
            timekeys[root] = gaps[0]
    return timekeys


def _lasting(period: Period, timekey_ms: int, stored: StoredObject) -> Period:
    """An object that was uploaded sooner is more likely that of a task which runs at that step."""
    closed_ms = (stored.modified_ms or LAST_MS) - USUAL_UPLOAD_SECONDS * 1000
    return Period(period.start_ms, max(period.end_ms, min(period.start_ms + timekey_ms, closed_ms)))


def _unlisted_checks(archive: Archive, reach: Reach, stretches: list[Stretch], listed: list[Found]) -> int:
    """Time runs out in a dense horizon, which is listed last. Its rest is taken to be as dense as what was seen."""
    hours: dict[str, Counter[int]] = defaultdict(Counter)
    for found in listed if stretches else []:
        if found.period and found.period.end_ms - found.period.start_ms <= HOUR_MS:
            hours[found.root][found.period.start_ms // HOUR_MS] += 1
    unlisted = 0
    for stretch in stretches:
        dated = archive.key_dates.read(stretch.after) if stretch.is_put_off else None
        if dated and (seen := hours.get(dated.writer or dated.root)):
            hour = max(dated.main.period.start_ms, reach.to_list.start_ms) // HOUR_MS
            is_before = hour < reach.to_read.start_ms // HOUR_MS
            end_ms = reach.to_read.start_ms if is_before else reach.to_list.end_ms
            unlisted += max(0, (end_ms // HOUR_MS - hour) * median_high(seen.values()) - seen[hour])
    return unlisted


def _samples(archive: Archive, listed: list[Found], wanted: Period) -> dict[str, Samples]:
    samples: dict[str, Samples] = {}
    in_utc: set[str] = set()
    # Further from the range, the clocks may have changed.
    for found in sorted(listed, key=lambda each: each.period.distance_to(wanted) if each.period else 0):
        if found.period and found.root not in in_utc:
            of_root = samples.setdefault(found.root, Samples())
            is_wanted = len(of_root.by_period) < SAMPLES and of_root.wants(found.period)
            if is_wanted and (dated := archive.key_dates.read(found.stored.key)):
                of_root.offer(found.stored, dated, found.period)
                if not (of_root.by_period or found.stored.cold):
                    in_utc.add(found.root)
    return samples


def _by_period(to_read: list[tuple[Found, Period | None]]) -> list[PeriodEstimate]:
    tallies: dict[Period, PeriodEstimate] = {}
    for found, period in to_read:
        if period:
            hours = Period(
                period.start_ms - period.start_ms % HOUR_MS, period.end_ms + -period.end_ms % HOUR_MS
            )
            tally = tallies.setdefault(hours, PeriodEstimate(*hours))
            tally.objects += 1
            tally.bytes += found.stored.size
    return [tallies[hours] for hours in sorted(tallies)]


def _count(result: Estimate, span: TimeRange, found: Found, period: Period | None) -> None:
    for tally in (result, result.hours[span.hour_of(period and period.start_ms)]):
        tally.objects += 1
        tally.bytes += found.stored.size
    result.cold_objects += found.stored.cold
    if period:
        result.key_start_ts_ms = min(period.start_ms, result.key_start_ts_ms or period.start_ms)
        result.key_end_ts_ms = max(period.end_ms, result.key_end_ts_ms or period.end_ms)
