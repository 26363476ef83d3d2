"""An object whose first record is after the range may still hold lines of it."""

import random

import pytest

from hydration_core.scan.ends import ends_of
from hydration_core.scan.pace import earliest_ms
from hydration_core.scan.samples import Sample
from hydration_core.storage.base import StoredObject
from tests.support.filing import DAY, MINUTE, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0
from tests.support.paces import (
    WRITERS,
    as_json,
    as_parquet,
    copy_of,
    evenly,
    events,
    timeless_gzip,
)
from tests.support.packing import parquet
from tests.support.searching import search_and_read

TEMPLATE = "%Y%m%d/%H/{id}"
WITH_TEXT = WRITERS | {"plain": as_json}


def with_later_hours(data):
    """The object is uploaded just after its newest record, so a check need not look for its end."""
    later = {key_at(TEMPLATE, T0 + hour * HOUR): as_json(events([T0 + hour * HOUR])) for hour in range(2, 12)}
    archive = archive_of(later | {key_at(TEMPLATE, T0 + 9 * HOUR, 1): data}, remote=True)
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, T0 + 9 * HOUR + MINUTE)
    return archive


@pytest.mark.parametrize("count", [30, 3000])
@pytest.mark.parametrize("writer", WITH_TEXT)
def test_an_object_with_its_newest_record_first_is_found(writer, count):
    data = WITH_TEXT[writer](events(evenly(-HOUR, 10 * HOUR, count)[::-1]))
    records, keys = search_and_read(with_later_hours(data))
    assert (len(records), len(keys)) == (count // 10, 1)


@pytest.mark.parametrize("writer", WITH_TEXT)
def test_one_that_holds_only_its_hour_is_not_read(writer):
    data = WITH_TEXT[writer](events(evenly(8 * HOUR, HOUR)[::-1]))
    assert search_and_read(with_later_hours(data)) == ([], [])


def test_daily_exports_that_are_named_for_the_next_morning():
    days = range(-25 * DAY - 10 * HOUR, 25 * DAY, DAY)
    exports = {
        key_at("export-%Y%m%d.csv.gz", T0 + ms + DAY): WRITERS["csv"](events(evenly(ms, DAY, 720)[::-1]))
        for ms in days
    }
    assert len(search_and_read(copy_of(exports))[0]) == 30


@pytest.mark.parametrize("seed", range(5))
def test_an_object_in_no_order_is_found(seed):
    times = evenly(-HOUR, 10 * HOUR)
    random.Random(seed).shuffle(times)
    records, _ = search_and_read(with_later_hours(timeless_gzip(as_json(events([T0 + 8 * HOUR, *times])))))
    assert len(records) == 300


@pytest.mark.parametrize(("count", "shown"), [(5, T0), (6, T0 - 3 * DAY)])
def test_times_from_days_before_count_where_they_are_a_quarter_of_the_sample(count, shown):
    times = [T0 - 3 * DAY if n % 4 == 1 and n < 4 * count else T0 for n in range(24)]
    assert earliest_ms(Sample(times, 1)) == shown


def test_a_few_records_that_happen_to_fall_show_no_pace():
    assert earliest_ms(Sample([T0, T0 - MINUTE, T0 - 2 * MINUTE], 0.001)) == T0 - 2 * MINUTE


def test_a_small_table_may_go_back_for_months():
    data = WRITERS["csv"](events(evenly(-90 * DAY, 90 * DAY + 9 * HOUR, 40)[::-1]))
    ends = ends_of(StoredObject("a/export", "e", len(data)), data, archive_of([]).source.settings, T0)
    assert ends.earliest_ms == T0 - 90 * DAY


@pytest.mark.parametrize("seed", range(10))
def test_it_may_be_slightly_out_of_order(seed):
    rng = random.Random(seed)
    times = [ms + rng.randrange(5 * MINUTE) for ms in evenly(-HOUR, 10 * HOUR - 5 * MINUTE)[::-1]]
    records, _ = search_and_read(with_later_hours(timeless_gzip(as_json(events(times)))))
    assert len(records) == sum(T0 <= ms < T0 + HOUR for ms in times)


@pytest.mark.parametrize(("start_ms", "count"), [(HOUR - 1, 1), (HOUR, 0)])
def test_it_is_read_if_it_goes_back_to_the_ranges_last_moment(start_ms, count):
    records, keys = search_and_read(with_later_hours(as_parquet(events(evenly(start_ms, 8 * HOUR)[::-1]))))
    assert len(records) == len(keys) == count


def test_a_tables_statistics_may_go_back_for_months():
    times = [T0 + 8 * HOUR, T0 + 9 * HOUR, *evenly(-60 * DAY, 60 * DAY + HOUR, 1441)]
    assert len(search_and_read(with_later_hours(as_parquet(events(times))))[0]) == 1


@pytest.mark.parametrize("other", ["session_start_time", "date"])
def test_the_statistics_of_another_column_do_not_count(other):
    times, texts = zip(*events(evenly(8 * HOUR, HOUR)), strict=True)
    own = "timestamp" if other == "date" else "event_time"
    data = parquet({own: times, other: [T0 - 10 * HOUR] * len(times), "text": texts})
    assert search_and_read(with_later_hours(data)) == ([], [])
