"""Fluentd's objects, which may last far longer than their names say."""

import pytest

from hydration_core.time_range import TimeRange
from tests.support.archives import lines
from tests.support.filing import DAY, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0
from tests.support.reading import line
from tests.support.searching import hide_ends, search_and_read

DAYS_FOLDERS = ["web/%Y/%m/%d/", "%Y/%m/%d/%H/", "%Y/%m/%d/web/", "%Y%m%d/", "%Y-%m-%d/web/", "%Y/%-m/%-d/"]


@pytest.fixture(autouse=True)
def large_objects(monkeypatch):
    """A check does not see where such an object ends."""
    hide_ends(monkeypatch)


@pytest.mark.parametrize(
    ("template", "length", "into"),
    [
        ("%Y%m%d%H_{n}.log", 6 * HOUR, 4 * HOUR),
        *(("%Y%m%d_{n}.log", 7 * DAY, ms) for ms in (4 * DAY, 7 * DAY - HOUR)),
    ],
)
@pytest.mark.parametrize("timezone", [None, "UTC"])
def test_a_long_timekeys_object_is_found_beside_a_late_chunk(template, length, into, timezone):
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
def test_a_timekey_as_long_as_the_keys_period_costs_no_further_read(template, length, read):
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


def test_a_months_object_that_was_uploaded_after_the_range_is_found_beside_a_late_chunk():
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
    short, long, days_in, folders, timezone
):
    """The month's object is its root's first key."""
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
def test_months_of_fluentds_objects_that_were_copied_back_are_not_taken_for_long_ones(template, hours):
    opened = {key_at(template + "_0.log", T0 + ms): ms for ms in range(-210 * DAY, DAY, hours * HOUR)}
    archive = archive_of({key: lines([line("x", ms)]) for key, ms in opened.items()}, timezone="UTC")
    archive.storage.modified_ms = {
        f"a/{key}": T0 + (ms + HOUR if ms < -70 * DAY else 200 * DAY) for key, ms in opened.items()
    }
    records, keys = search_and_read(archive)
    assert len(records) == 1 and len(keys) <= 9


def test_a_weeks_object_is_found_among_hourly_ones_that_seem_late_in_their_zone():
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
def test_a_months_object_is_read_whatever_else_came_late(uploads, settings):
    records, _ = search_and_read(daily_and_monthly(uploads, **settings))
    assert sorted(each.message for each in records) == ["daily", "monthly"]


@pytest.mark.parametrize("hours_apart", [0, 1])
def test_a_backlog_or_a_slow_copy_is_not_read(hours_apart):
    uploads = [(day, 100 * DAY + day * hours_apart * HOUR) for day in range(5, 25)]
    assert not [key for key in search_and_read(daily_and_monthly(uploads))[1] if key.endswith("_1.log")]


def test_names_within_the_horizon_are_checked_though_they_turn_out_to_be_copies():
    opened = {key_at("%Y%m%d%H_0.log", T0 + ms): ms for ms in range(-23 * HOUR, HOUR, HOUR)}
    objects = {key: lines([line("x", ms)]) for key, ms in opened.items()}
    objects[min(objects)] = lines([line("misfiled", 0)])
    archive = archive_of(objects)
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, T0 + 200 * DAY)
    assert sorted(each.message for each in search_and_read(archive)[0]) == ["misfiled", "x"]


def test_the_few_days_of_a_copied_root_are_not_taken_for_long_ones():
    opened = {
        key_at("%Y%m%d_{n}.log", T0 + day * DAY, n): day * DAY - HOUR
        for day in range(-3, 1)
        for n in range(10)
    }
    archive = archive_of({key: lines([line("x", ms)]) for key, ms in opened.items()}, timezone="UTC")
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, T0 + 200 * DAY)
    assert not [key for key in search_and_read(archive)[1] if opened[key.removeprefix("a/")] < -2 * DAY]


def written(writers, is_copied, page_size=50):
    """A writer is its keys, its timekey, and how far into one the range starts. Each has one line in range."""
    objects, modified_ms = {}, {}
    for template, length, into in writers:
        for opened in range(-into - 120 * DAY // length * length, 30 * DAY, length):
            for n in range(max(1, length // DAY)):
                key, closed = key_at(template, T0 + opened, n), opened + length
                during = [line("in range", 0)] if n == 0 and opened <= 0 < closed else []
                objects[key] = lines([line("first", opened - 1), *during])
                modified_ms[f"a/{key}"] = T0 + (300 * DAY if is_copied else closed)
    archive = archive_of(objects, page_size, remote=True)
    archive.storage.modified_ms = modified_ms
    return archive


def lines_in_range(records):
    return sum(each.message == "in range" for each in records)


@pytest.mark.parametrize("is_copied", [False, True])
@pytest.mark.parametrize("folders", DAYS_FOLDERS)
@pytest.mark.parametrize(("days", "days_in"), [(1, 0), (3, 2), (7, 6), (30, 20), (90, 80)])
def test_a_timekey_of_days_is_found_under_days_folders_and_little_else_is_read(
    days, days_in, folders, is_copied
):
    writer = folders + "%Y%m%d_{n}.log", days * DAY, days_in * DAY + 10 * HOUR
    records, keys = search_and_read(written([writer], is_copied))
    assert lines_in_range(records) == 1 and len(keys) <= 2 * days


@pytest.mark.parametrize("page_size", [20, 1000])
@pytest.mark.parametrize("folders", ["%Y/%m/%d/", "%Y-%m-%d/", "dt=%Y-%m-%d/"])
@pytest.mark.parametrize("days_in", [2, 6])
def test_a_weekly_tag_is_found_beside_an_hourly_one_in_the_same_days_folders(days_in, folders, page_size):
    hourly = folders + "web/%Y%m%d%H_{n}.log", HOUR, 0
    weekly = folders + "audit/%Y%m%d_{n}.log", 7 * DAY, days_in * DAY + 10 * HOUR
    records, keys = search_and_read(written([hourly, weekly], False, page_size))
    assert lines_in_range(records) == 2 and len(keys) <= 24 + 7


def test_each_tag_in_days_folders_has_its_own_last_object_before_the_range():
    daily = "%Y/%m/%d/web/%Y%m%d_{n}.log", DAY, 10 * HOUR
    weekly = "%Y/%m/%d/audit/%Y%m%d_{n}.log", 7 * DAY, 4 * DAY + 10 * HOUR
    assert lines_in_range(search_and_read(written([daily, weekly], True, 1000))[0]) == 2


@pytest.mark.parametrize("folders", ["", "%Y/%m/%d/"])
def test_hourly_names_do_not_end_a_daily_named_object_in_a_copied_root(folders):
    hourly = folders + "%Y%m%d%H_{n}.log", HOUR, 0
    weekly = folders + "%Y%m%d_{n}.log", 7 * DAY, 4 * DAY + 10 * HOUR
    assert lines_in_range(search_and_read(written([hourly, weekly], True, 10_000))[0]) == 2


@pytest.mark.parametrize("tags", [("audit", "web"), ("pod-a1b2c3d4e5", "pod-b1b2c3d4e5")])
def test_a_leap_within_one_tags_folder_does_not_lose_the_rest_of_its_last_objects(tags):
    """Each of a month's objects holds a line in range, and they fill several pages."""
    long, short = (f"%Y-%m-%d/{tag}/%Y%m%d_{{n}}.log" for tag in tags)
    month = lines([line("first", -20 * DAY), line("in range", 0)])
    objects = {key_at(long, T0 - 20 * DAY, n): month for n in range(70)}
    objects |= {key_at(short, T0 + day * DAY): lines([line("first", day * DAY - 1)]) for day in range(-20, 0)}
    objects |= {key_at(short, T0 - 20 * DAY, n): lines([line("first", -20 * DAY)]) for n in range(30)}
    assert lines_in_range(search_and_read(archive_of(objects, 20, remote=True))[0]) == 70


def copied(times_by_key):
    """Each object's last line is in range if its time is 0."""
    archive = archive_of(
        {
            key: lines([line("first" if ms else "in range", ms) for ms in times])
            for key, times in times_by_key.items()
        }
    )
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, T0 + 300 * DAY)
    return archive


@pytest.mark.parametrize("folders", ["dt=%Y-%m-%d/", "%Y/%-m/%-d/"])
def test_in_folders_of_no_known_layout_the_first_name_after_the_range_is_checked(folders):
    times = {key_at(folders + "%Y%m%d%H_0.log", T0 + ms): [ms] for ms in (-3 * HOUR, 80 * HOUR, 200 * HOUR)}
    times[key_at(folders + "%Y%m%d%H_0.log", T0 + 72 * HOUR)] = [-2 * HOUR, 0]
    assert lines_in_range(search_and_read(copied(times))[0]) == 1


@pytest.mark.parametrize("folders", ["%Y/%m/%d/", "%Y-%m-%d/"])
def test_each_pod_with_an_id_has_its_own_last_object(folders):
    first, second = (key_at(f"{folders}web-{n}d9f8c6b5d/%Y%m%d_0.log", T0 - 20 * DAY) for n in (1, 2))
    archive = copied({first: [-20 * DAY, 0], second: [-19 * DAY]})
    assert lines_in_range(search_and_read(archive)[0]) == 1


@pytest.mark.parametrize("name", ["%Y%m%d_0.log", "%Y%m%d%H_0.log"])
@pytest.mark.parametrize("folders", ["%Y/%m/%d/", "%Y-%m-%d/", "dt=%Y-%m-%d/"])
def test_a_weekly_tag_is_found_however_many_tags_came_before_it(folders, name):
    daily = [(f"app-{n}", day * DAY) for n in range(12) for day in range(-40, 0)]
    times = {key_at(f"{folders}{tag}/{name}", T0 + ms): [ms] for tag, ms in daily}
    times[key_at(f"{folders}audit/{name}", T0 - 5 * DAY)] = [-5 * DAY, 0]
    gone = key_at(f"{folders}gone/{name}", T0 - 35 * DAY)
    records, keys = search_and_read(copied(times | {gone: [-35 * DAY]}))
    assert lines_in_range(records) == 1 and gone not in keys


def test_unpadded_folders_keep_their_first_name_after_the_range_on_days_that_look_padded():
    october = 107 * DAY
    times = {key_at("%Y/%-m/%-d/%Y%m%d%H_0.log", T0 + october + day * DAY): [day * DAY] for day in (-17, -2)}
    late = key_at("%Y/%-m/%-d/%Y%m%d%H_0.log", T0 + october + 3 * DAY)
    assert late == "2024/10/21/2024102110_0.log"
    archive = copied(times | {late: [october]})
    assert len(search_and_read(archive, TimeRange(T0 + october, T0 + october + HOUR))[0]) == 1


@pytest.mark.parametrize(
    ("name", "lived", "read"), [("%Y%m%d", [0], 31), ("%Y%m%d", [DAY, 0], 1), ("%Y%m%d%H", [0], 7)]
)
def test_a_copied_archive_of_pods_that_are_gone_is_not_read_whole(name, lived, read):
    """A pod ended each day. A single name may have had a timekey of a month, or of a week if it is hourly."""
    times = {
        key_at(f"pod-{day}/%Y/%m/%d/{name}_0.log", T0 + day * DAY - ms): [day * DAY - ms]
        for day in range(-200, 0)
        for ms in lived
    }
    assert len(search_and_read(copied(times))[1]) == read
