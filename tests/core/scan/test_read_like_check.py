"""A whole read may spare a check. Then it must show as much, or a job's lines would depend on which job ran first."""

import gzip
from contextlib import closing

import pytest

from hydration_core.scan.ends import FIRST_BYTES, Ends, EndsWatcher
from hydration_core.scan.reader import Reader
from hydration_core.scan.starts import check_all
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import TimeRange
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, LONG_TEXT, T0
from tests.support.paces import KEY, TRACE, WRITERS, as_json, as_parquet, as_text, evenly, events
from tests.support.packing import zipped

ALL_WRITERS = WRITERS | {
    "plain": as_json,
    "a long first line": lambda made: as_text([(made[0][0], LONG_TEXT[:20_000]), *made[1:]], "{} INFO {}\n"),
    "a zip of tables": lambda made: zipped({"a": as_parquet(made[:50]), "b": as_parquet(made[50:])}),
    "a table and text": lambda made: zipped({"a": as_parquet(made[:50]), "b": as_json(made[50:])}),
}


def newest_first(count):
    return evenly(-10 * HOUR, 10 * HOUR, count)[::-1]


def with_backlog(count):
    return [*evenly(0, 1000, count // 30), *evenly(-8 * HOUR, 1000, count // 20), *evenly(1000, HOUR, count)]


def check_and_read(data, period=(None, None), **options):
    archive, watcher = archive_of({KEY: data}), EndsWatcher(to_remember=True)
    stored = StoredObject(
        f"a/{KEY}", "e", len(data), modified_ms=T0 + HOUR, period_start_ms=period[0], period_end_ms=period[1]
    )
    (check,) = check_all(archive, [stored])
    reader = Reader(archive, TimeRange(T0 - 10 * HOUR, T0 + HOUR), (), open_object=watcher.open, **options)
    with closing(reader.read([(stored, 0)])) as opened:
        for _, blocks in opened:
            list(blocks)
            ends = watcher.ends(T0 - 10 * HOUR)
    return check, ends


@pytest.mark.parametrize("times", [newest_first, with_backlog])
@pytest.mark.parametrize("writer", ALL_WRITERS)
def test_a_read_shows_the_checks_earliest_time_or_none(writer, times):
    for count in (100, 500, 1500):
        data = ALL_WRITERS[writer](events(times(count)))
        for options in ({}, {"most_matches": 1000}, {"count_only": True}):
            check, read = check_and_read(data, **options)
            if read.earliest_ms is not None:
                assert read.earliest_ms == check.earliest_ms, (count, options)
                assert len(data) > FIRST_BYTES or read.last_ms == check.last_ms, (count, options)


@pytest.mark.parametrize("writer", ["plain", "gzip with no time", "zstd", "otlp", "parquet"])
def test_a_read_of_a_common_format_takes_the_sample(writer):
    check, read = check_and_read(ALL_WRITERS[writer](events(newest_first(3000))))
    assert read.earliest_ms == check.earliest_ms <= T0 - 10 * HOUR


@pytest.mark.parametrize("writer", ["zstd", "bzip2"])
def test_an_object_that_is_fetched_whole_shows_its_oldest_record(writer):
    assert check_and_read(WRITERS[writer](events(newest_first(500))))[0].earliest_ms == T0 - 10 * HOUR


def test_a_small_tables_statistics_show_both_its_ends():
    times = [T0, T0 + 1, T0 - 8 * HOUR, T0 + HOUR, *evenly(2, 1000, 100)]
    check, _ = check_and_read(as_parquet(events(times)))
    assert (check.earliest_ms, check.last_ms) == (T0 - 8 * HOUR, T0 + HOUR)


@pytest.mark.parametrize("first", [as_parquet, as_json])
def test_a_read_that_passes_a_table_in_a_zip_does_not_show_the_end(first):
    later = as_parquet(events(evenly(2 * HOUR, HOUR, 20)))
    check, read = check_and_read(zipped({"a": first(events([T0, T0 + 1])), "b": later}))
    assert check.last_ms > T0 + 2 * HOUR and read == Ends(T0)


@pytest.mark.parametrize("second", [as_parquet, as_json])
def test_a_small_zip_does_not_end_with_a_first_table_of_one_row(second):
    later = second(events(times := evenly(1, HOUR, 18)))
    check, _ = check_and_read(zipped({"a": as_parquet(events([T0])), "b": later}))
    assert check.last_ms == times[-1]


@pytest.mark.parametrize("ending", [TRACE, TRACE[:-1], 900 * TRACE, (900 * TRACE)[:-1]], ids=len)
@pytest.mark.parametrize("count", [20, 2000])
def test_a_small_log_that_ends_in_a_trace_shows_its_last_record(ending, count):
    times = evenly(-9 * HOUR, 10 * HOUR, count)
    text = as_text([(ms, "failed") for ms in times], "{} ERROR {}\n" + TRACE) + ending.encode()
    check, read = check_and_read(gzip.compress(text))
    assert check.last_ms == read.last_ms == times[-1]


def test_a_straggler_with_no_line_end_is_not_taken_for_the_end():
    times = evenly(-9 * HOUR, 10 * HOUR, 1500)
    check, read = check_and_read(gzip.compress(as_json([(ms, "x") for ms in [*times, times[1]]])[:-1]))
    assert check.last_ms == read.last_ms == times[-1]


@pytest.mark.parametrize("writer", ["plain", "gzip with no time", "csv", "one document", "zip"])
@pytest.mark.parametrize(("count", "strays"), [(3, 1), (50, 1), (110, 10)])
def test_a_small_object_shows_the_records_from_other_hours_in_its_middle(writer, count, strays):
    for at in range(1, count - strays, 7):
        for stray_ms in (T0 - 40 * HOUR, T0 + 4 * HOUR):
            times = evenly(0, 1000, count)
            times[at : at + strays] = [stray_ms] * strays
            data = ALL_WRITERS[writer](events(times, 4))
            assert len(data) <= FIRST_BYTES
            for shown in check_and_read(data):
                assert (shown.earliest_ms, shown.last_ms) == (min(times), max(times)), at


def test_a_read_does_not_show_the_start_of_a_large_object_that_begins_with_no_time():
    check, read = check_and_read(
        b"starting\n" + as_text(events(evenly(0, HOUR)), "{} INFO {}\n"), (T0, T0 + HOUR)
    )
    assert (check.first_ms, check.has_undated, read) == (T0, True, Ends())
