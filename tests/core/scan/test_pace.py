"""Where an object's end cannot be seen, the pace of its first records hints at it."""

import bz2
import gzip
import json
import lzma
import random
from functools import cache

import pytest

from hydration_core.errors import UnavailableError
from hydration_core.formats.compression import zstd
from hydration_core.scan.ends import FIRST_BYTES
from hydration_core.scan.pace import end_at_pace
from hydration_core.scan.starts import check_all
from hydration_core.storage.base import StoredObject
from tests.support.archives import iso, protobuf
from tests.support.filing import DAY, MINUTE, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0, line
from tests.support.packing import avro, parquet, zipped
from tests.support.searching import search_and_read

KEY = "20240703/10/a"
COPIED_MS = T0 + 300 * DAY
TRACE = "\tat shop.Pay.run(Pay.java:12)\n"


def evenly(start_ms, length_ms, count=3000):
    return [T0 + start_ms + n * length_ms // count for n in range(count)]


def events(times, length=40):
    rng = random.Random(times[0])
    return [(ms, rng.randbytes(length).hex()) for ms in times]


def as_json(made):
    return "".join(json.dumps(line(*each)) + "\n" for each in made).encode()


def as_otlp(made):
    logs = [{"timeUnixNano": str(ms * 10**6), "body": {"stringValue": text}} for ms, text in made]
    batches = [{"scopeLogs": [{"logRecords": logs[at : at + 10]}]} for at in range(0, len(logs), 10)]
    return protobuf({"resourceLogs": batches})


def as_parquet(made):
    return parquet({"ts": [ms for ms, _ in made], "text": [text for _, text in made]}, row_group_size=1000)


def as_text(made, row, header=""):
    return (header + "".join(row.format(iso(ms), text, seconds=ms / 1000) for ms, text in made)).encode()


def timeless_gzip(data):
    return gzip.compress(data, 1, mtime=0)


WRITERS = {
    "gzip with no time": lambda made: timeless_gzip(as_json(made)),
    "zstd": lambda made: zstd.compress(as_json(made)),
    "xz": lambda made: lzma.compress(as_json(made), preset=0),
    "bzip2": lambda made: bz2.compress(as_json(made), 3),
    "no line ends": lambda made: as_json(made).replace(b"\n", b""),
    "one document": lambda made: json.dumps([line(*each) for each in made], indent=1).encode(),
    "one envelope": lambda made: json.dumps({"Records": [line(*each) for each in made]}).encode(),
    "traces": lambda made: timeless_gzip(as_text(made, "{} ERROR {}\n" + 23 * TRACE)),
    "csv": lambda made: timeless_gzip(as_text(made, "{1},{0}\n", "Exported events\n\nmessage,timestamp\n")),
    "zeek": lambda made: timeless_gzip(as_text(made, "{1}\t{seconds}\n", "#path\tconn\n#fields\tuid\tts\n")),
    "otlp": as_otlp,
    "zip": lambda made: zipped({"a.log": as_json(made)}),
    "parquet": as_parquet,
    "avro": lambda made: avro({"ts": "long", "text": "string"}, [{"ts": ms, "text": t} for ms, t in made]),
}


def checked(data, etag="e", modified_ms=COPIED_MS, **options):
    """Until when it may have been open, from T0, and the ranges that were fetched."""
    archive, ranges = archive_of({KEY: data}), []
    archive.storage.read = lambda _, start, end: ranges.append((start, end)) or data[start:end]
    (start,) = check_all(
        archive, [StoredObject(f"a/{KEY}", etag, len(data), modified_ms=modified_ms)], **options
    )
    return start.open_until_ms and start.open_until_ms - T0, ranges


@cache
def hourly_objects(template):
    hours = range(-30 * HOUR, 2 * HOUR, HOUR)
    return {key_at(template, T0 + ms): timeless_gzip(as_json(events(evenly(ms, HOUR, 600)))) for ms in hours}


def copy_of(objects):
    archive = archive_of(objects, remote=True)
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, COPIED_MS)
    return archive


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
    data = timeless_gzip(as_json(events(evenly(0, 100 * DAY))))
    end_ms = end_at_pace(
        StoredObject(f"a/{KEY}", "e", 2**42), data[:FIRST_BYTES], archive_of([]).source.settings
    )
    assert T0 + 31 * DAY < end_ms < T0 + 94 * DAY


def test_an_object_that_was_fetched_whole_shows_its_true_end():
    times = [*evenly(0, MINUTE, 500), T0 + 5 * HOUR]
    data = zstd.compress(as_json(events(times)))
    assert checked(data) == (5 * HOUR, [(0, FIRST_BYTES), (FIRST_BYTES, len(data))])


def test_it_ends_by_its_upload_unless_that_time_is_of_the_uploads_start():
    data, uploaded_ms = timeless_gzip(as_json(events(evenly(0, 3 * HOUR)))), T0 + 3 * HOUR + 1
    assert checked(data, "0a" * 16, uploaded_ms)[0] == 3 * HOUR + 1
    assert checked(data, "0a" * 16 + "-2", T0 + 10 * MINUTE)[0] > 3 * HOUR
    assert checked(data, "0a" * 16, 315_532_800_000)[0] > 3 * HOUR


def test_it_costs_a_request_only_where_the_check_had_to_stream():
    made = events(evenly(0, 5 * HOUR, 9000))
    assert checked(timeless_gzip(as_json(made)))[1] == [(0, FIRST_BYTES)]
    data = WRITERS["bzip2"](made)
    for_start = checked(data, seeks_ends=False)[1]
    assert checked(data)[1] == [*for_start, (0, for_start[-1][1])] and for_start[-1][1] < len(data)


def test_parquets_statistics_show_its_end_with_no_request():
    data = as_parquet(events([*evenly(0, MINUTE), T0 + 5 * HOUR]))
    assert checked(data) == (5 * HOUR, checked(data, seeks_ends=False)[1])


def test_an_outage_while_the_first_bytes_are_fetched_again_is_no_answer():
    data = WRITERS["bzip2"](events(evenly(0, 5 * HOUR, 9000)))
    archive = archive_of({KEY: data})

    def down_for_the_second_fetch(_, start, end):
        if start == 0 and end > FIRST_BYTES:
            raise UnavailableError("down")
        return data[start:end]

    archive.storage.read = down_for_the_second_fetch
    with pytest.raises(UnavailableError):
        list(check_all(archive, [StoredObject(f"a/{KEY}", "e", len(data))]))
