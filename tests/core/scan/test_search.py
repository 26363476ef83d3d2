"""Checks, and the objects that they bring in."""

import random
import threading
from contextlib import closing

import pytest

from hydration_core.errors import UnavailableError
from hydration_core.filters.spec import Filter
from hydration_core.finding.late import Start
from hydration_core.scan.ends import FIRST_BYTES, EndsWatcher
from hydration_core.scan.reader import Reader
from hydration_core.scan.search import Search
from hydration_core.scan.starts import check_all
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import TimeRange
from tests.support import archives
from tests.support.archives import gz, lines
from tests.support.filing import DAY, HABITS, a_range, by_overlapping_writers, filed, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0
from tests.support.reading import archive_at, line, listed

ONE_HOUR = TimeRange(T0, T0 + HOUR)


def search_and_read(archive, span=ONE_HOUR, filters=()):
    """The matching records, and the keys that were read."""
    search, watcher, records, keys = Search(archive, span), EndsWatcher(), [], []
    reader = Reader(archive, span, filters, open_object=watcher.open)
    objects = [found.stored for found in search.by_key()] or search.late()
    while objects:
        with closing(reader.read((stored, 0) for stored in objects)) as opened:
            for stored, blocks in opened:
                matches = [record for block in blocks for record in block.records]
                search.note_read(stored.key, watcher.ends(span.start_ms), bool(matches))
                records += matches
                keys.append(stored.key[2:])
        objects = search.late()
    return records, keys


def check(data, key="a/20240703/10/x"):
    archive = archive_of({key[2:]: data})
    (result,) = check_all(archive, [StoredObject(key, "e", len(data), T0, T0 + HOUR)])
    return result


@pytest.mark.parametrize("seed", range(31))
def test_lines_under_late_shifted_and_mixed_keys_are_each_found_once(seed, monkeypatch):
    if seed % 3:
        # As with large objects, of which a check sees only the start.
        monkeypatch.setattr("hydration_core.scan.starts.last_time", lambda *_: None)
    rng = random.Random(seed)
    habits = HABITS if seed < 25 else [by_overlapping_writers]
    (objects, times), span = filed(rng, habits=habits), TimeRange(*a_range(rng))
    archive = archive_of(objects, page_size=50)
    # As in an archive that was copied.
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, T0 + 200 * DAY)
    filters = [Filter(field="odd", operation="eq", value="1")] * (seed % 2)
    records, _ = search_and_read(archive, span, filters)
    expected = [
        n for n, ms in enumerate(times) if span.start_ms <= ms < span.end_ms and (n % 2 or not filters)
    ]
    assert sorted(record.facets["n"] for record in records) == expected


@pytest.mark.parametrize(
    "template",
    [
        "dt=%Y-%m-%d/p{id}",
        "%Y/%-m/%-d/p{id}",
        "day=%Y-%m-%d/hour=00/part-{n}",
        "ds=%Y%m%d/{id}-%Y%m%dT0{n}00Z",
    ],
)
@pytest.mark.parametrize(("days", "is_named_last"), [(7, False), (7, True), (45, False), (45, True)])
@pytest.mark.parametrize("page_size", [30, 1000])
def test_a_weeks_or_a_months_files_are_found_under_the_folder_of_one_day(
    template, days, is_named_last, page_size, monkeypatch
):
    monkeypatch.setattr("hydration_core.scan.starts.last_time", lambda *_: None)
    objects = {}
    for first in range(-days // 2 - 20 * days, 20 * days, days):
        for host in range(3):
            records = [line(f"{host}", (first + day) * DAY) for day in range(host, days)]
            key = key_at(template, T0 + (first + days * is_named_last) * DAY, host)
            objects[key] = lines(records)
    archive = archive_of(objects, page_size=page_size, remote=True)
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, T0 + 2000 * DAY)
    records, keys = search_and_read(archive)
    assert sorted(each.message for each in records) == ["0", "1", "2"] and len(keys) <= 6


@pytest.mark.parametrize(
    ("template", "length", "into"),
    [
        ("%Y%m%d%H_{n}.log", 6 * HOUR, 4 * HOUR),
        *(("%Y%m%d_{n}.log", 7 * DAY, ms) for ms in (4 * DAY, 7 * DAY - HOUR)),
    ],
)
@pytest.mark.parametrize("timezone", [None, "UTC"])
def test_a_long_timekeys_object_is_found_beside_a_late_chunk(template, length, into, timezone, monkeypatch):
    monkeypatch.setattr("hydration_core.scan.starts.last_time", lambda *_: None)
    # Long ago, the timekey was shorter.
    objects = {key_at(template, T0 - 90 * DAY + n * HOUR): lines([line("old", -90 * DAY)]) for n in range(25)}
    for opened in range(-into - 9 * length, 9 * length, length):
        during = [line("in time", ms) for ms in range(opened, opened + length, HOUR)]
        objects[key_at(template, T0 + opened, 0)] = lines(during)
        objects[key_at(template, T0 + opened, 1)] = lines([line("late", opened + into // 2)])
    archive = archive_of(objects, timezone=timezone)
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, T0 + 2000 * DAY)
    records, keys = search_and_read(archive)
    assert [each.message for each in records] == ["in time"] and len(keys) <= 6


@pytest.mark.parametrize(
    ("template", "length", "read"), [("%Y%m%d%H_0.log", HOUR, 3), ("%Y%m%d_0.log", DAY, 1)]
)
def test_a_timekey_as_long_as_the_keys_period_costs_no_further_read(template, length, read, monkeypatch):
    monkeypatch.setattr("hydration_core.scan.starts.last_time", lambda *_: None)
    opened = range(-T0 % length - 40 * length, 40 * length, length)
    archive = archive_of({key_at(template, T0 + ms): lines([line("x", ms)]) for ms in opened}, timezone="UTC")
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, T0 + 2000 * DAY)
    assert len(search_and_read(archive)[1]) == read


@pytest.mark.parametrize("days", [14, 30])
def test_a_timekey_may_have_any_length(days):
    opened = range((2 - 30 * days) * DAY, 9 * days * DAY, days * DAY)
    archive = archive_of(
        {
            key_at("%Y%m%d_0.log", T0 + ms): lines([line("x", ms + day * DAY) for day in range(days)])
            for ms in opened
        }
    )
    records, keys = search_and_read(archive)
    assert len(records) == 1 and len(keys) <= 2


def test_a_months_object_that_was_uploaded_after_the_range_is_found_beside_a_late_chunk(monkeypatch):
    monkeypatch.setattr("hydration_core.scan.starts.last_time", lambda *_: None)
    objects, modified_ms = {}, {}
    for opened in (-50 * DAY, -20 * DAY):
        whole, late = (key_at("%Y%m%d_{n}.log", T0 + opened, n) for n in (0, 1))
        objects[whole] = lines([line("in time", opened + day * DAY) for day in range(30)])
        objects[late] = lines([line("late", opened + 9 * DAY)])
        modified_ms |= dict.fromkeys([f"a/{whole}", f"a/{late}"], T0 + opened + 30 * DAY)
    archive = archive_of(objects)
    archive.storage.modified_ms = modified_ms
    assert [each.message for each in search_and_read(archive)[0]] == ["in time"]


@pytest.mark.parametrize("timezone", [None, "UTC"])
@pytest.mark.parametrize("folders", ["", "%Y/%m/"])
@pytest.mark.parametrize(
    ("short", "long", "days_in"),
    [(HOUR, 7 * DAY, 1), (DAY, 3 * DAY, 2), (DAY, 7 * DAY, 6), (DAY, 30 * DAY, 28), (7 * DAY, 30 * DAY, 28)],
)
def test_of_two_timekeys_in_a_root_the_shorter_does_not_hide_the_longer(
    short, long, days_in, folders, timezone, monkeypatch
):
    """The month's object is its root's first key."""
    monkeypatch.setattr("hydration_core.scan.starts.last_time", lambda *_: None)
    objects, modified_ms, midnight = {}, {}, -10 * HOUR
    for n, (length, first) in enumerate([(short, -25 * DAY), (long, -days_in * DAY)]):
        template = folders + ("%Y%m%d%H_{n}.log" if length < DAY else "%Y%m%d_{n}.log")
        for opened in range(midnight + first, 200 * length, length):
            key, closed = key_at(template, T0 + opened, n), opened + length
            during = [ms for ms in {opened, 0} if opened <= ms < closed]
            objects[key] = lines([line(f"writer {n}", ms) for ms in sorted(during)])
            modified_ms[f"a/{key}"] = T0 + closed
    # Or else the root has so few objects that all are read.
    for n in range(2, 22):
        key = key_at(folders + "%Y%m%d_{n}.log", T0 - 25 * DAY, n)
        objects[key], modified_ms[f"a/{key}"] = lines([line("old", -25 * DAY)]), T0 - 24 * DAY
    archive = archive_of(objects, timezone=timezone)
    archive.storage.modified_ms = modified_ms
    assert sorted(each.message for each in search_and_read(archive)[0]) == ["writer 0", "writer 1"]


@pytest.mark.parametrize(("template", "hours"), [("%Y%m%d%H", 1), ("%Y%m%d%H", 3), ("%Y%m%d", 7 * 24)])
def test_months_of_fluentds_objects_that_were_copied_back_are_not_taken_for_long_ones(
    template, hours, monkeypatch
):
    monkeypatch.setattr("hydration_core.scan.starts.last_time", lambda *_: None)
    opened = {key_at(template + "_0.log", T0 + ms): ms for ms in range(-210 * DAY, DAY, hours * HOUR)}
    archive = archive_of({key: lines([line("x", ms)]) for key, ms in opened.items()}, timezone="UTC")
    archive.storage.modified_ms = {
        f"a/{key}": T0 + (ms + HOUR if ms < -70 * DAY else 200 * DAY) for key, ms in opened.items()
    }
    records, keys = search_and_read(archive)
    assert len(records) == 1 and len(keys) <= 9


def test_a_weeks_object_is_found_among_hourly_ones_that_seem_late_in_their_zone(monkeypatch):
    monkeypatch.setattr("hydration_core.scan.starts.last_time", lambda *_: None)
    opened = {key_at("%Y%m%d%H_0.log", T0 + ms - 12 * HOUR): ms for ms in range(-9 * DAY, DAY, HOUR)}
    weekly, daily = key_at("%Y%m%d_0.log", T0 - 4 * DAY), key_at("%Y%m%d_0.log", T0 - 2 * DAY)
    objects = {key: lines([line("hourly", ms)]) for key, ms in opened.items()}
    # Otherwise the weekly object would be the last daily name.
    objects[daily] = lines([line("daily", -2 * DAY)])
    archive = archive_of(objects | {weekly: lines([line("weekly", ms) for ms in (-4 * DAY, 0)])})
    archive.storage.modified_ms = {f"a/{key}": T0 + ms + HOUR for key, ms in opened.items()}
    archive.storage.modified_ms[f"a/{weekly}"] = T0 + 3 * DAY
    archive.storage.modified_ms[f"a/{daily}"] = T0 - 20 * HOUR
    assert sorted(each.message for each in search_and_read(archive)[0]) == ["hourly", "weekly"]


def daily_and_monthly(uploads=(), **settings):
    """The month's object is the root's first key. Each upload is a day before the range, and when it was written."""
    opened = {key_at("%Y%m%d_0.log", T0 + day * DAY): day * DAY - 10 * HOUR for day in range(-25, 2)}
    objects = {key: lines([line("daily", ms + 10 * HOUR)]) for key, ms in opened.items()}
    modified_ms = {key: ms + DAY for key, ms in opened.items()}
    monthly = key_at("%Y%m%d_0.log", T0 - 28 * DAY)
    objects[monthly], modified_ms[monthly] = lines([line("monthly", ms) for ms in (-28 * DAY, 0)]), 2 * DAY
    for day, ms in uploads:
        key = key_at("%Y%m%d_1.log", T0 - day * DAY)
        objects[key], modified_ms[key] = lines([line("old", -day * DAY)]), ms
    archive = archive_of(objects, **settings)
    archive.storage.modified_ms = {f"a/{key}": T0 + ms for key, ms in modified_ms.items()}
    return archive


@pytest.mark.parametrize(
    ("uploads", "settings"),
    [
        pytest.param([(day, 2 * HOUR) for day in range(2, 20)], {}, id="a backlog"),
        pytest.param([(day, day * DAY) for day in range(5, 25, 3)], {}, id="stray chunks"),
        pytest.param([], {"horizon": "720h"}, id="a wide horizon"),
    ],
)
def test_a_months_object_is_read_whatever_else_came_late(uploads, settings, monkeypatch):
    monkeypatch.setattr("hydration_core.scan.starts.last_time", lambda *_: None)
    records, _ = search_and_read(daily_and_monthly(uploads, **settings))
    assert sorted(each.message for each in records) == ["daily", "monthly"]


@pytest.mark.parametrize("hours_apart", [0, 1])
def test_a_backlog_or_a_slow_copy_is_not_read(hours_apart, monkeypatch):
    monkeypatch.setattr("hydration_core.scan.starts.last_time", lambda *_: None)
    uploads = [(day, 100 * DAY + day * hours_apart * HOUR) for day in range(5, 25)]
    assert not [key for key in search_and_read(daily_and_monthly(uploads))[1] if key.endswith("_1.log")]


def test_names_within_the_horizon_are_checked_though_they_turn_out_to_be_copies():
    opened = {key_at("%Y%m%d%H_0.log", T0 + ms): ms for ms in range(-23 * HOUR, HOUR, HOUR)}
    objects = {key: lines([line("x", ms)]) for key, ms in opened.items()}
    objects[min(objects)] = lines([line("misfiled", 0)])
    archive = archive_of(objects)
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, T0 + 200 * DAY)
    assert sorted(each.message for each in search_and_read(archive)[0]) == ["misfiled", "x"]


def test_the_few_days_of_a_copied_root_are_not_taken_for_long_ones(monkeypatch):
    monkeypatch.setattr("hydration_core.scan.starts.last_time", lambda *_: None)
    opened = {
        key_at("%Y%m%d_{n}.log", T0 + day * DAY, n): day * DAY - HOUR
        for day in range(-3, 1)
        for n in range(10)
    }
    archive = archive_of({key: lines([line("x", ms)]) for key, ms in opened.items()}, timezone="UTC")
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, T0 + 200 * DAY)
    assert not [key for key in search_and_read(archive)[1] if opened[key.removeprefix("a/")] < -2 * DAY]


def test_a_months_file_is_found_among_daily_ones_in_dated_folders():
    objects = {
        key_at("dt=%Y-%m-%d/app.log", T0 + day * DAY): lines([line("x", day * DAY - 1)])
        for day in range(-60, 9)
    }
    objects["dt=2024-06-10/audit.log"] = lines([line("opened", -23 * DAY), line("wanted")])
    assert [each.message for each in search_and_read(archive_of(objects))[0]] == ["wanted"]


@pytest.mark.parametrize("named_after_days", [-300, 300], ids=["when opened", "when closed"])
@pytest.mark.parametrize("long_writer", "ab", ids=["named as the others", "named apart"])
def test_a_file_that_was_open_for_months_is_found_among_very_many_copied_names(named_after_days, long_writer):
    def name(days, writer):
        return key_at(f"app-%Y%m%d.{writer}.log", T0 + days * DAY)

    objects = {name(days, "a"): lines([line("other", days * DAY + 2 * HOUR)]) for days in range(-1100, 400)}
    objects[name(named_after_days, long_writer)] = lines(
        [*[line("opened", -300 * DAY)] * 400, line("wanted")]
    )
    archive = archive_of(objects)
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, T0 + 500 * DAY)
    records, keys = search_and_read(archive)
    assert [each.message for each in records] == ["wanted"] and len(keys) < 5


def test_a_copy_of_a_known_writers_names_is_not_read_back_to_the_horizon():
    def name(hour):
        return key_at("E1EXAMPLE.%Y-%m-%d-%H.0a1b2c3d", T0 + hour * HOUR)

    archive = archive_of({name(hour): lines([line("x", hour * HOUR)] * 400) for hour in range(-30, 3)})
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, T0 + 500 * DAY)
    assert search_and_read(archive)[1] == [name(hour) for hour in (-1, 0, 1)]


def test_a_check_sees_the_end_of_a_small_object():
    objects = {"20240703/01/x": lines([line("opened", -9 * HOUR), line("wanted")])}
    objects |= {"20240703/07/x": lines([line("ended", -3 * HOUR)])}
    assert [each.message for each in search_and_read(archive_of(objects))[0]] == ["wanted"]


def test_the_way_back_does_not_depend_on_the_filters():
    def lasting(hours, message):
        return lines([line("start", -hours * HOUR), *[line("filler", -1)] * 400, line(message, 5)])

    objects = {"20240703/07/x": lasting(3, "other"), "20240703/04/x": lasting(6, "wanted")}
    objects |= {f"20240703/{hour:02}/x": lines([line("old", (hour - 10) * HOUR)]) for hour in (0, 2)}
    wanted = [Filter(type="message", operation="contains", value="wanted")]
    records, keys = search_and_read(archive_of(objects), filters=wanted)
    assert len(records) == 1 and keys == ["20240703/07/x", "20240703/04/x", "20240703/02/x"]


def test_an_object_in_the_hosts_zone_is_read_unless_it_is_known_to_end_before_the_range():
    key, on_time = "year=2024/month=07/day=03/hour=03/minute=30/logs_1.json", [line("wanted")] * 400
    objects = {key: lines([line("stale", -5 * HOUR), *on_time])}
    objects |= {"2024070302_0.log": lines([line("ended", -2 * HOUR)])}
    objects |= {"2024070301_0.log": lines([line("ended", -6 * HOUR)])}
    objects |= {"2024070300_0.log": lines([line("uploaded before", -7 * HOUR)] * 400)}
    archive = archive_of(objects)
    archive.storage.modified_ms = {"a/2024070300_0.log": T0 - 6 * HOUR}
    records, keys = search_and_read(archive)
    assert len(records) == 400 and sorted(keys) == ["2024070302_0.log", key]


def test_checks_stream_undated_objects_once_and_few_at_a_time(monkeypatch):
    monkeypatch.setattr("hydration_core.scan.starts._PIECE_BYTES", 2 * FIRST_BYTES)
    monkeypatch.setattr("hydration_core.scan.starts._BUDGET_BYTES", 4 * FIRST_BYTES)
    data = (b"no time here " * 80 + b"\n") * 200 + b"2024-07-03T10:00:00Z at last\n"
    archive = archive_of({f"20240703/20/{n}": data for n in range(6)}, remote=True)
    sizes, streaming, at_once, lock = [], set(), [], threading.Lock()

    def read(stored, start, end):
        with lock:
            sizes.append(end - start)
            if start >= 4 * FIRST_BYTES:
                streaming.add(stored.key)
                at_once.append(len(streaming))
            if end == len(data):
                streaming.remove(stored.key)
        # Lets the other threads run, as a request does.
        threading.Event().wait(0.005)
        return data[start:end]

    archive.storage.read = read
    objects = [StoredObject(key, "e", len(data), T0, T0 + HOUR) for key in archive.storage.objects]
    assert [start.first_ms for start in check_all(archive, objects)] == [T0] * 6
    assert max(sizes) == 3 * FIRST_BYTES and sum(sizes) == 6 * len(data) and max(at_once) <= 2


@pytest.mark.parametrize("template", ["2024/07/03/app-20240703T0000Z.log.gz", "app.log-202407{:02}.gz"])
def test_a_cold_object_whose_name_does_not_rule_it_out_is_needed(server, template):
    for day in (1, *range(7, 30)):
        server.put("a/" + template.format(day), b"x", "GLACIER")
    search = Search(archive_at(server.storage_url), ONE_HOUR)
    needed = [found.stored for found in search.by_key()] + search.late()
    assert {stored.key[2:] for stored in needed} == {template.format(1), template.format(7)}


def test_every_kind_of_object_shows_a_check_its_first_record(server):
    server.put_all(archives.all_objects())
    for name in archives.samples():
        archive = archive_at(server.storage_url, name)
        search = Search(archive, ONE_HOUR)
        starts = list(check_all(archive, [found.stored for found in [*search.by_key(), *search.to_check]]))
        times = {event.ms for event in archives.EVENTS}
        assert {start.first_ms for start in starts} - {None} <= times, name
        assert any(start.first_ms for start in starts), name


def test_a_check_fetches_more_only_until_it_has_a_dated_record(server):
    rng = random.Random(1)
    noise = [{"message": rng.randbytes(100).hex()} for _ in range(3000)]
    for name, records in {"early": [line("x"), *noise], "late": [*noise[:300], line("x", 7), *noise]}.items():
        server.put(f"a/20240703/10/{name}", gz(lines(records)))
    archive = archive_at(server.storage_url)
    assert list(check_all(archive, listed(archive))) == [Start(T0), Start(T0 + 7, has_undated=True)]
    ranges = sorted(request.headers["Range"] for request in server.seen("get"))
    assert ranges == [f"bytes=0-{FIRST_BYTES - 1}"] * 2 + [f"bytes={FIRST_BYTES}-{4 * FIRST_BYTES - 1}"]


def test_an_undated_record_is_no_evidence_but_keeps_its_place_in_its_folders_day():
    assert check(b"paid\n") == Start(None, has_undated=True)
    objects = {"2024/07/03/x_20240703T0100Z.log": b"paid\n", "2024/07/03/19/x": b"other\n"}
    records, _ = search_and_read(archive_of(objects))
    assert [(each.message, each.time_ns) for each in records] == [("paid", T0 * 10**6)]


def test_an_object_that_cannot_be_checked_is_needed_only_if_it_may_be_in_the_hosts_zone(server):
    for key in ("20240703/19/x", "2024070319_0.gz", "2024070406_0.gz"):
        server.put(f"a/{key}", b"x", "GLACIER")
    server.put("a/20240703/18/damaged.gz", gz(b"x")[:12])
    server.put("a/20240703/17/forbidden", b"x")
    for settings, needed in (({}, ["a/2024070319_0.gz"]), ({"timezone": "UTC"}, [])):
        server.fail(403, key="forbidden")
        search = Search(archive_at(server.storage_url, **settings), ONE_HOUR)
        assert list(search.by_key()) == []
        assert ([stored.key for stored in search.late()], search.unchecked_objects) == (needed, 5)


def test_a_passing_error_in_a_check_is_an_outage(server):
    server.put("a/20240703/19/x", lines([line("late")]))
    search = Search(archive_at(server.storage_url), ONE_HOUR)
    list(search.by_key())
    server.down = True
    with pytest.raises(UnavailableError):
        search.late()
