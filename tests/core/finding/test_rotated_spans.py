"""The span of rotated logs, whose files are named at their close, and whose live file has no date."""

import pytest

from hydration_core.finding.description import ArchiveEnds
from hydration_core.replay import span_end
from hydration_core.storage.base import StoredObject
from tests.support.filing import DAY, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR
from tests.support.spans import ms_at, outline_of, span_of_objects


@pytest.mark.parametrize("days", [1, 7, 31])
@pytest.mark.parametrize("is_live_file_long", [False, True])
def test_it_reaches_from_logrotates_first_line_to_the_live_files_last(monkeypatch, days, is_live_file_long):
    start, length = ms_at("2022-07-03T03"), days * DAY
    opened = range(start, start + 22 * length, length)
    held = {key_at("app.log-%Y%m%d", ms + length): [ms, ms + length - 1] for ms in opened}
    held |= {
        "README": [start],
        "lastlog": [start],
        "app.log": [opened.stop, last_ms := opened.stop + length - 2 * HOUR],
    }
    if is_live_file_long:
        monkeypatch.setattr(span_end, "_MOST_BYTES_READ_WHOLE", 0)
        held["app.log"][:1] *= 200
    assert span_of_objects(monkeypatch, held, {"app.log": last_ms, "lastlog": last_ms + 1}) == (
        start,
        last_ms + HOUR,
    )


@pytest.mark.parametrize("name", ["app.log-%Y%m%d", "app-%Y-%m-%d.log", "app.%Y-%m-%d.log"])
def test_so_it_does_where_the_zone_is_set(monkeypatch, name):
    start = ms_at("2022-07-03T03")
    opened = range(start, start + 22 * 7 * DAY, 7 * DAY)
    held = {key_at(name, ms + 7 * DAY): [ms, ms + 6 * DAY] for ms in opened}
    held["app.log"] = [opened.stop, opened.stop + 2 * DAY]
    assert span_of_objects(monkeypatch, held, timezone="Asia/Tokyo") == (start, opened.stop + 2 * DAY + HOUR)


def test_a_wrong_clock_in_a_live_file_or_a_first_record_does_not_stretch_it(monkeypatch):
    start = ms_at("2024-07-03")
    held = {"app.log-20240703T00": [start - 25 * DAY, start], "app.log": [start, start + 32 * DAY]}
    assert span_of_objects(monkeypatch, held, {"app.log": start + HOUR}) == (start, start + HOUR)


def test_it_holds_the_first_lines_of_files_that_are_rotated_at_noon_in_a_zone_that_is_set(monkeypatch):
    opened = range(ms_at("2022-07-03T12"), ms_at("2022-08-03T12"), DAY)
    held = {key_at("app.log-%Y%m%d", ms + DAY): [ms, ms + DAY - 1] for ms in opened}
    assert span_of_objects(monkeypatch, held, timezone="UTC") == (opened.start, opened.stop)


ROTATED = range(ms_at("2022-07-03T03"), ms_at("2022-07-31T03"), 7 * DAY)


FOUR_WEEKS = {key_at("app.log-%Y%m%d", ms + 7 * DAY): [ms, ms + 6 * DAY] for ms in ROTATED} | {
    "app.log": [ROTATED.stop, ROTATED.stop + 2 * DAY]
}


@pytest.mark.parametrize("settings", [{}, {"timezone": "Asia/Tokyo"}])
def test_it_holds_logrotates_default_of_four_weeks(monkeypatch, settings):
    span = span_of_objects(monkeypatch, FOUR_WEEKS, **settings)
    assert span == (ROTATED.start, ROTATED.stop + 2 * DAY + HOUR)


@pytest.mark.parametrize("other", ["notes.log", "web-2/app.log", "api-2022.01.15/app.log"])
def test_those_give_no_span_that_would_leave_out_another_log(monkeypatch, other):
    assert outline_of(monkeypatch, FOUR_WEEKS | {other: [ms_at("2022-01-15")]}).first_hour_ts_ms is None


@pytest.mark.parametrize("settings", [{}, {"timezone": "UTC"}])
def test_a_few_names_widen_the_span_of_other_keys_by_their_records(monkeypatch, settings):
    last_ms, exported_ms = ms_at("2022-09-01"), ms_at("2022-06-10")
    held = FOUR_WEEKS | {"20220901/00/a": [last_ms]}
    assert span_of_objects(monkeypatch, held, **settings) == (ROTATED.start, last_ms + HOUR)
    held |= {"export-20220615.json": [exported_ms], "v-2021.01.15/wrong-clock.log": [ms_at("2019-01-01")]}
    assert span_of_objects(monkeypatch, held, **settings) == (exported_ms, last_ms + HOUR)


def test_it_holds_a_first_file_and_a_live_one_that_last_for_months(monkeypatch):
    first_ms, last_ms = ROTATED.start - 200 * DAY, ROTATED.stop + 90 * DAY
    held = FOUR_WEEKS | {"app.log-20220710": [first_ms], "app.log": [ROTATED.stop, last_ms]}
    assert span_of_objects(monkeypatch, held) == (first_ms, last_ms + HOUR)


def test_a_first_file_that_cannot_be_checked_is_taken_to_be_as_long_as_the_next(monkeypatch):
    found = outline_of(monkeypatch, FOUR_WEEKS | {"app.log-20220710": ["no time"]})
    assert (found.first_hour_ts_ms, found.key_hours) == (ROTATED.start, 24)


def test_a_live_file_is_found_outside_the_folder_of_its_rotated_ones(monkeypatch):
    days = range(ms_at("2022-07-03"), ms_at("2022-08-03"), DAY)
    held = {key_at("old/app.log-%Y%m%d", ms): [ms] for ms in days} | {"app.log": [days.stop + 5 * DAY]}
    assert span_of_objects(monkeypatch, held) == (days.start, days.stop + 5 * DAY + HOUR)


def test_more_live_files_than_are_read_give_no_span_of_their_own(monkeypatch):
    held = {f"web-{host}/{key}": times for host in range(4) for key, times in FOUR_WEEKS.items()}
    assert outline_of(monkeypatch, held).first_hour_ts_ms is None


def test_other_hosts_files_of_the_same_name_do_not_take_its_place(monkeypatch):
    days = range(ms_at("2022-07-03"), ms_at("2022-08-03"), DAY)
    held = {key_at("web/app.log-%Y%m%d", ms): [ms] for ms in days} | {"web/app.log": [days.stop + 5 * DAY]}
    others = {f"{host}/app.log": [days.start] for host in "abc"}
    span = span_of_objects(monkeypatch, held | others, dict.fromkeys(others, days.stop + 9 * DAY))
    assert span == (days.start, days.stop + 5 * DAY + HOUR)


def test_nor_do_stale_live_files_that_lie_beside_their_rotated_ones(monkeypatch):
    days = range(ms_at("2022-07-03"), ms_at("2022-08-03"), DAY)
    held = {key_at("old/app.log-%Y%m%d", ms): [ms] for ms in days} | {"app.log": [days.stop + 5 * DAY]}
    for name in "abc":
        held |= {f"{name}.log": [days.start], key_at(f"{name}.log-%Y%m%d", days.start): [days.start]}
    span = span_of_objects(monkeypatch, held, {"app.log": days.stop + 5 * DAY})
    assert span == (days.start, days.stop + 5 * DAY + HOUR)


def test_a_file_beside_dated_folders_is_no_live_one(monkeypatch):
    hours = range(ms_at("2022-07-03"), ms_at("2022-07-04"), HOUR)
    held = {key_at("fh/%Y/%m/%d/%H/a", ms): [ms] for ms in hours} | {"fh/manifest": [hours.stop + 50 * DAY]}
    assert span_of_objects(monkeypatch, held) == (hours.start, hours.stop)


@pytest.mark.parametrize(("key", "years"), [("app.log-20220724", 3), ("app.log-20220710", 22)])
def test_a_clock_that_was_not_set_does_not_stretch_a_rotated_logs_span(monkeypatch, key, years):
    held = FOUR_WEEKS | {key: [ROTATED.start - years * 365 * DAY]}
    assert span_of_objects(monkeypatch, held)[0] == ROTATED.start


def test_a_cold_live_file_is_not_read():
    seen = ArchiveEnds()
    rotated, live = StoredObject("a/app.log-20220703", "e", 1), StoredObject("a/app.log", "e", 1, cold=True)
    seen.take([(rotated, archive_of([]).key_dates.read(rotated.key)), (live, None)])
    assert seen.roots and seen.live_files == []
