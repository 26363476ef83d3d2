"""The objects that checks bring in."""

import random

import pytest

from hydration_core.filters.spec import Filter
from hydration_core.time_range import TimeRange
from tests.support.archives import gz, lines
from tests.support.filing import (
    DAY,
    HABITS,
    a_range,
    behind_live_lines,
    by_overlapping_writers,
    filed,
    key_at,
)
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, LONG_TEXT, T0
from tests.support.reading import line
from tests.support.searching import hide_ends, search_and_read


@pytest.mark.parametrize("seed", range(37))
def test_lines_under_late_shifted_and_mixed_keys_are_each_found_once(seed, monkeypatch):
    if seed % 3:
        hide_ends(monkeypatch)
    rng = random.Random(seed)
    habits = HABITS if seed < 25 else [by_overlapping_writers] if seed < 31 else [behind_live_lines]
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
    hide_ends(monkeypatch)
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
    objects[name(named_after_days, long_writer)] = gz(lines([line(LONG_TEXT, -300 * DAY), line("wanted")]))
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
    archive = archive_of(objects)
    # They seem closed at once, so only the way back leads to them.
    archive.storage.modified_ms = {"a/20240703/07/x": T0 - 3 * HOUR, "a/20240703/04/x": T0 - 6 * HOUR}
    records, keys = search_and_read(archive, filters=wanted)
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
