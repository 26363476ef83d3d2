"""Where an object's end cannot be seen, the pace of its first records hints at it."""

import gc
import gzip
import random
import tracemalloc

import pytest

from hydration_core.packing.byte_stream import ByteStream
from hydration_core.packing.compression import zstd
from hydration_core.scan import samples
from hydration_core.scan.ends import FIRST_BYTES, ends_of
from hydration_core.scan.pace import latest_ms
from hydration_core.scan.samples import Sample, sample_of
from hydration_core.storage.base import StoredObject
from tests.support.filing import DAY, MINUTE, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0
from tests.support.paces import (
    KEY,
    WRITERS,
    as_json,
    as_otlp,
    as_parquet,
    as_text,
    checked,
    copy_of,
    evenly,
    events,
    gzip_at,
    hourly_objects,
    timeless_gzip,
)
from tests.support.packing import zipped
from tests.support.searching import search_and_read


@pytest.mark.parametrize("writer", WRITERS)
def test_a_long_object_is_found_in_a_copy_behind_another_hosts_later_ones(writer):
    template, times = "%Y%m%d/%H/{id}", evenly(-9 * HOUR, 10 * HOUR)
    long = {key_at(template, T0 - 9 * HOUR, 1): WRITERS[writer](events(times))}
    records, keys = search_and_read(copy_of(hourly_objects(template) | long))
    assert (len(records), len(keys)) == (600 + 300, 3 + 1)


@pytest.mark.parametrize("seed", range(8))
def test_it_is_found_though_its_lines_come_in_bursts_with_stragglers_and_slow_down(seed):
    rng = random.Random(seed)
    bursts = [rng.randrange(-20 * HOUR, -10 * HOUR) for _ in range(600)]
    bursts += [rng.randrange(-10 * HOUR, HOUR) for _ in range(300)]
    times = [T0 + ms + rng.randrange(2000) for ms in sorted(bursts) for _ in range(rng.randrange(1, 6))]
    times[5::50] = [ms - HOUR for ms in times[5::50]]
    template = "app/%Y/%m/%d/%H/%M/%S-object{id}"
    long = {key_at(template, T0 - 20 * HOUR, 1): WRITERS[rng.choice(["zstd", "xz"])](events(times))}
    records, _ = search_and_read(copy_of(hourly_objects(template) | long))
    assert len(records) == 600 + sum(T0 <= ms < T0 + HOUR for ms in times)


@pytest.mark.parametrize("writer", WRITERS)
def test_an_hourly_object_does_not_pass_for_a_long_one(writer):
    assert HOUR // 2 < checked(WRITERS[writer](events(evenly(0, HOUR))))[0] < 2 * HOUR


@pytest.mark.parametrize("seed", range(20))
def test_records_in_no_order_show_only_how_far_they_go(seed):
    times = evenly(0, 10 * HOUR)
    random.Random(seed).shuffle(times)
    assert 7 * HOUR < checked(timeless_gzip(as_json(events(times))))[0] < 10 * HOUR


def test_a_first_line_from_long_ago_does_not_move_the_end():
    times = [T0 - 7 * DAY, *evenly(0, 5 * HOUR)]
    assert 5 * HOUR < checked(timeless_gzip(as_json(events(times))))[0] < 15 * HOUR


def test_an_absurd_pace_gives_a_time_that_can_be_stored():
    assert T0 + 31 * DAY < latest_ms(Sample(evenly(0, DAY, 24), 2**-30)) < T0 + 94 * DAY


def test_an_object_that_was_fetched_whole_shows_its_true_end():
    times = [*evenly(0, MINUTE, 500), T0 + 5 * HOUR]
    data = zstd.compress(as_json(events(times)))
    assert checked(data) == (5 * HOUR, [(0, FIRST_BYTES), (FIRST_BYTES, len(data))])


def test_it_ends_by_its_upload_unless_that_time_is_of_the_uploads_start():
    data, uploaded_ms = timeless_gzip(as_json(events(evenly(0, 3 * HOUR)))), T0 + 3 * HOUR + 1
    assert checked(data, "0a" * 16, uploaded_ms)[0] == 3 * HOUR + 1
    assert checked(data, "0a" * 16 + "-2", T0 + 10 * MINUTE)[0] > 3 * HOUR
    assert checked(data, "0a" * 16, 315_532_800_000)[0] > 3 * HOUR


@pytest.mark.parametrize("writer", WRITERS)
def test_it_costs_no_request(writer):
    data = WRITERS[writer](events(evenly(0, 5 * HOUR)))
    until_ms, ranges = checked(data)
    assert until_ms > 4 * HOUR and ranges == checked(data, seeks_ends=False)[1]


def test_parquets_statistics_show_its_end_with_no_request():
    data = as_parquet(events([*evenly(0, MINUTE), T0 + 5 * HOUR]))
    assert checked(data) == (5 * HOUR, checked(data, seeks_ends=False)[1])


@pytest.mark.parametrize("seed", range(20))
def test_it_is_seen_where_hosts_flush_in_turn(seed):
    rng = random.Random(seed)
    phases = sorted(rng.randrange(5 * MINUTE) for _ in range(5))
    flushes = [ms + phase for ms in range(0, 10 * HOUR, 5 * MINUTE) for phase in phases]
    times = [ms for flush in flushes for ms in evenly(flush - 5 * MINUTE, 5 * MINUTE, 15)]
    assert checked(timeless_gzip(as_json(events(times))))[0] > 10 * HOUR


def test_equal_times_are_in_order_and_the_groups_stand_for_the_whole_sample():
    times = [T0 + minutes * MINUTE for minutes in (0, 0, 0, 0, 7, 7, 7, 7)]
    assert latest_ms(Sample(times, 0.2)) == T0 + 40 * MINUTE


def test_a_header_that_fits_the_pace_gets_no_allowance():
    assert checked(gzip_at(events(evenly(0, 6 * HOUR)), T0 + 6 * HOUR))[0] == 6 * HOUR


@pytest.mark.parametrize("count", [20, 500], ids=["small", "fetched whole"])
@pytest.mark.parametrize(
    ("most_ms", "last_ms"),
    [(-8 * HOUR, [0, -8 * HOUR]), (0, [-8 * HOUR] * 5)],
    ids=["a straggler", "by host"],
)
def test_the_last_line_is_not_taken_for_the_latest(count, most_ms, last_ms):
    template = "%Y%m%d/%H/{id}"
    times = [T0 - 9 * HOUR, *evenly(most_ms, HOUR // 2, count), *(T0 + ms for ms in last_ms)]
    long = {key_at(template, T0 - 9 * HOUR, 1): WRITERS["zstd"](events(times))}
    records, _ = search_and_read(copy_of(hourly_objects(template) | long))
    assert len(records) == 600 + sum(ms >= T0 for ms in times)


def test_undated_records_are_not_sampled():
    data = b"no time here\n" * 100 + as_json(events([T0]))
    stored = StoredObject(f"a/{KEY}", "e", len(data), period_start_ms=T0, period_end_ms=T0 + HOUR)
    assert sample_of(stored, data, archive_of([]).source.settings) == Sample([T0], 1)


@pytest.mark.parametrize(("unpacked", "copies"), [(as_otlp, 3000), (as_json, 100_000)])
def test_few_bytes_that_unpack_to_very_many_records_are_not_sampled_to_their_end(unpacked, copies):
    data = zstd.compress(unpacked(events([T0] * 10)) * copies + unpacked(events([T0 + DAY] * 10)) * copies)
    sample = sample_of(StoredObject(f"a/{KEY}", "e", len(data)), data, archive_of([]).source.settings)
    assert set(sample.times) == {T0}


@pytest.mark.parametrize(
    ("written", "count"),
    [(as_json, 3000), (WRITERS["zstd"], 500), (lambda made: gzip_at(made, T0 + HOUR), 3000)],
    ids=["plain", "fetched whole", "gzip with a time"],
)
def test_a_late_record_in_the_sample_counts_whatever_the_end_shows(written, count):
    times = evenly(0, HOUR, count)
    times[25:50] = [T0 + 5 * HOUR] * 25
    assert checked(written(events(times)))[0] == 5 * HOUR


def test_a_last_line_from_after_the_upload_is_not_the_end():
    data = as_json(events([T0, T0 + HOUR, T0 + 900 * DAY]))
    stored = StoredObject(f"a/{KEY}", "e", len(data), modified_ms=T0 + HOUR)
    assert ends_of(stored, data, archive_of([]).source.settings, T0).last_ms == T0 + HOUR


@pytest.mark.parametrize(
    "written", [as_json, lambda made: as_text(made, "{} INFO {}\n")], ids=["json", "text"]
)
def test_undated_json_at_the_end_does_not_hide_the_last_time(written):
    data = written(events(evenly(0, 100 * MINUTE, 100), 8)) + b'{"message":"bye"}\n' * 3
    stored = StoredObject(f"a/{KEY}", "e", len(data))
    assert ends_of(stored, data, archive_of([]).source.settings, T0).last_ms == T0 + 99 * MINUTE


def test_the_pace_holds_where_only_a_part_of_what_is_unpacked_is_parsed():
    made = [(ms, "healthy " * 200) for ms in evenly(0, 50 * MINUTE, 20_000)]
    data = zstd.compress(as_json(made))
    sample = sample_of(
        StoredObject(f"a/{KEY}", "e", len(data)), data[: len(data) // 2], archive_of([]).source.settings
    )
    assert sample.share < 0.05 and 40 * MINUTE < latest_ms(sample) - T0 < HOUR


def count_streams():
    return sum(type(held) is ByteStream for held in gc.get_objects())


def test_a_sample_leaves_no_decompressor_for_the_collector():
    data = WRITERS["zstd"](events(evenly(0, HOUR)))
    archive, stored = archive_of({KEY: data}), StoredObject(f"a/{KEY}", "e", len(data))
    gc.disable()
    try:
        before = count_streams()
        assert sample_of(stored, data[: len(data) // 2], archive.source.settings).times
        assert count_streams() <= before
    finally:
        gc.enable()


def test_gzips_header_counts_for_an_object_that_was_fetched_whole():
    made = [*events([T0], 20_000), *events(evenly(0, MINUTE, 100))]
    assert checked(gzip_at(made, T0 + 5 * HOUR))[0] == 5 * HOUR


def test_two_stragglers_at_the_end_do_not_hide_the_last_time():
    data = as_json(events([*evenly(0, 100 * MINUTE, 100), T0, T0], 8))
    stored = StoredObject(f"a/{KEY}", "e", len(data))
    assert ends_of(stored, data, archive_of([]).source.settings, T0).last_ms == T0 + 99 * MINUTE


def test_the_memory_of_a_check_that_streams_does_not_grow_with_the_object():
    def peak_bytes(blank_mib):
        data = (b" " * 1023 + b"\n") * 1024 * blank_mib + as_json(events([T0]))
        tracemalloc.start()
        try:
            assert checked(data)[0] == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak_bytes(36) < 1.2 * peak_bytes(12)


def test_a_hole_at_the_start_does_not_use_up_the_sample():
    data = gzip.compress(bytes(2 * 2**20 - 100) + as_json(events(evenly(0, 10 * HOUR))), mtime=0)
    assert 10 * HOUR < checked(data)[0] < 30 * HOUR


def test_a_last_line_counts_where_all_are_from_after_the_upload():
    data = as_json(events([T0, T0 + HOUR]))
    stored = StoredObject(f"a/{KEY}", "e", len(data), modified_ms=T0 - 5 * DAY)
    assert ends_of(stored, data, archive_of([]).source.settings, T0).last_ms == T0 + HOUR


@pytest.mark.parametrize(("unpacked", "copies"), [(as_otlp, 3000), (as_json, 10_000)])
def test_very_many_records_that_are_compressed_inside_a_container_are_not_sampled_to_their_end(
    unpacked, copies
):
    member = zstd.compress(unpacked(events([T0] * 10)) * copies + unpacked(events([T0 + DAY] * 10)) * copies)
    data = zipped({"a.zst": member, "b.zst": zstd.compress(unpacked(events([T0 + DAY])))})
    sample = sample_of(StoredObject(f"a/{KEY}", "e", len(data)), data, archive_of([]).source.settings)
    assert set(sample.times) == {T0}


def test_what_is_unpacked_is_counted_only_so_far(monkeypatch):
    monkeypatch.setattr(samples, "_COUNTED_BYTES", 4 * 2**20)
    data = zstd.compress(as_json(events([T0])) * 300_000)
    sample = sample_of(StoredObject(f"a/{KEY}", "e", len(data)), data, archive_of([]).source.settings)
    assert 1 / 16 < sample.share < 1 / 4
