"""An archive's span is in true UTC, whatever zone its keys are in. A job on it gets every line."""

import os
import random
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.filing import DAY, MINUTE, key_at
from tests.support.numbered import HOUR
from tests.support.searching import hide_ends
from tests.support.spans import ms_at, span_of_objects

HOURLY, DAILY = "%Y%m%d%H_{n}.log", "%Y%m%d_{n}.log"
LOGSTASH = "ls.s3.{id}-1111-4222-8333-444455556666.%Y-%m-%dT%H.%M.part0.txt"
ZONES = ["UTC", "Asia/Tokyo", "Asia/Kolkata", "Europe/Berlin", "America/Los_Angeles", "Pacific/Auckland"]


def span_of(monkeypatch, template, zone, times):
    """Each key's lines are one object."""
    held = {}
    for ms in times:
        offset = datetime.fromtimestamp(ms / 1000, ZoneInfo(zone)).utcoffset()
        key = key_at(template, ms + offset.total_seconds() * 1000, ms // MINUTE * ("{id}" in template))
        held.setdefault(key, []).append(ms)
    return span_of_objects(monkeypatch, held)


@pytest.mark.parametrize(
    ("template", "zone", "written", "shown"),
    [
        (HOURLY, "Asia/Tokyo", "07-03T10 07-03T14", "07-03T10 07-03T14"),
        (HOURLY, "Asia/Kolkata", "07-03T10 07-03T14", "07-03T09 07-03T15"),
        (DAILY, "Asia/Tokyo", "07-03T16 07-07T14", "07-03T15 07-07T15"),
        (DAILY, "America/Los_Angeles", "07-03T16 07-07T06", "07-03T07 07-07T07"),
        (f"%Y/%m/%d/{DAILY}", "America/Los_Angeles", "07-03T16 07-07T06", "07-03T07 07-07T07"),
        (HOURLY, "Europe/Berlin", "10-25T10 10-29T14", "10-25T10 10-29T14"),
        (LOGSTASH, "America/New_York", "11-01T10 11-05T14", "11-01T10 11-05T14"),
    ],
)
def test_it_is_that_of_the_first_and_the_last_key_in_utc(monkeypatch, template, zone, written, shown):
    """Of a large object, a check sees only the start."""
    hide_ends(monkeypatch)
    written, shown = (tuple(ms_at(f"2024-{each}") for each in ends.split()) for ends in (written, shown))
    assert span_of(monkeypatch, template, zone, range(*written, 30 * MINUTE)) == shown


@pytest.mark.parametrize("seed", range(int(os.environ.get("PROPERTY_SEEDS", 40))))
def test_it_holds_every_line_of_a_quiet_writer_too(monkeypatch, seed):
    rng = random.Random(seed)
    template, zone = rng.choice([HOURLY, DAILY, LOGSTASH]), rng.choice(ZONES)
    start = ms_at(rng.choice(["2024-03-06", "2024-03-27", "2024-07-03", "2024-10-23"])) + rng.randrange(
        5 * DAY
    )
    length = rng.choice([HOUR, DAY, 6 * DAY])
    times = sorted(start + rng.randrange(length) for _ in range(rng.choice([1, 10, 300])))
    first_ms, end_ms = span_of(monkeypatch, template, zone, times)
    most_ms = 2 * DAY if template == DAILY else 3 * HOUR
    assert times[0] - most_ms < first_ms <= times[0] <= times[-1] < end_ms < times[-1] + most_ms


@pytest.mark.parametrize("hours_ahead", [0, 9, -7])
@pytest.mark.parametrize("minute", range(1, 15, 3))
def test_keys_that_state_the_upload_cut_no_line_off(monkeypatch, hours_ahead, minute):
    hide_ends(monkeypatch)
    opened = range(ms_at("2024-07-03T08") + minute * MINUTE, ms_at("2024-07-03T14:35"), 15 * MINUTE)
    held = {
        key_at("%Y/%m/%d/%H/{n}", ms + 15 * MINUTE + hours_ahead * HOUR, ms): [ms, ms + 14 * MINUTE]
        for ms in opened
    }
    first_ms, end_ms = span_of_objects(monkeypatch, held)
    # In another zone, a late upload looks like a quiet writer's who is an hour further east.
    starts = [ms_at("2024-07-03T08"), *[ms_at("2024-07-03T07")] * bool(hours_ahead)]
    assert first_ms in starts and end_ms == ms_at("2024-07-03T15")


def test_a_file_that_is_written_each_morning_shows_no_zone(monkeypatch):
    days, held = range(ms_at("2024-07-03"), ms_at("2024-07-09"), DAY), {}
    for ms in days:
        held[key_at("dt=%Y-%m-%d/backup.log", ms)] = [ms + 9 * HOUR]
        held[key_at("dt=%Y-%m-%d/web.log", ms)] = range(ms, ms + DAY, HOUR)
    assert span_of_objects(monkeypatch, held) == (days.start, days.stop)


@pytest.mark.parametrize(
    ("template", "length", "hours_ahead"),
    [("%Y/%m/%d/%H/%M/00-object{id}", 25 * MINUTE, 0), (HOURLY, 6 * HOUR, 9), (DAILY, 7 * DAY, 0)],
)
def test_it_ends_with_the_last_record_of_an_object_that_outlasts_its_key(
    monkeypatch, template, length, hours_ahead
):
    hide_ends(monkeypatch)
    start = ms_at("2024-07-03")
    opened = range(start, start + 8 * length, length)
    held = {key_at(template, ms + hours_ahead * HOUR): range(ms, ms + length, length // 5) for ms in opened}
    last_ms = opened.stop - length // 5
    assert span_of_objects(monkeypatch, held) == (start, last_ms - last_ms % HOUR + HOUR)


@pytest.mark.parametrize("template", [HOURLY, "%Y/%m/%d/%H/{id}"])
def test_the_last_of_a_periods_many_chunks_ends_it(monkeypatch, template):
    """Chunks with no number show their order by their times of modification."""
    hide_ends(monkeypatch)
    start = ms_at("2024-07-03")
    held = {key_at(template, start, n): [start + n * 30 * MINUTE] for n in range(12)}
    modified_ms = {key: times[0] for key, times in held.items() if "{id}" in template}
    assert span_of_objects(monkeypatch, held, modified_ms) == (start, start + 6 * HOUR)


def test_an_object_that_starts_with_no_time_still_ends_it(monkeypatch):
    start = ms_at("2024-07-03")
    held = {"20240703/00/a": [None, start, start + 5 * HOUR]}
    assert span_of_objects(monkeypatch, held) == (start, start + 6 * HOUR)


@pytest.mark.parametrize(("last", "modified"), [("2026-05-01", "2026-06-01"), ("2024-07-09", "2024-07-04")])
def test_a_wrong_clock_in_the_last_record_does_not_stretch_it(monkeypatch, last, modified):
    start, key = ms_at("2024-07-03T10"), "20240703/10/a"
    held = {key: [start, start + MINUTE, ms_at(last)]}
    assert span_of_objects(monkeypatch, held, {key: ms_at(modified)}) == (start, start + HOUR)


def test_it_does_not_end_in_the_future(monkeypatch):
    start = int(time.time() * 1000) // HOUR * HOUR - HOUR
    held = {key_at("%Y%m%d/%H/a", start): [start, start + 20 * HOUR]}
    assert span_of_objects(monkeypatch, held) == (start, start + HOUR)


@pytest.mark.parametrize(
    ("others", "odd"),
    [
        pytest.param([(HOURLY, 9)], (HOURLY, 9), id="it takes their zone"),
        pytest.param([(HOURLY, -1)], (HOURLY, 0), id="which does not cut the span"),
        pytest.param([(HOURLY, 9)] * 11 + [(HOURLY, 8)], (HOURLY, 0), id="the last ones disagree"),
        pytest.param([(HOURLY, 9)], ("%Y/%m/%d/%H/x", 0), id="it has another layout"),
        pytest.param([(LOGSTASH, 9)], ("app-%Y-%m-%d-%H.log", 0), id="neither has a known layout"),
    ],
)
def test_it_holds_the_lines_of_a_root_that_is_not_checked(monkeypatch, others, odd):
    """Of 60 pods, the sixth is passed over, and starts two hours early. Each has its keys and their offset."""
    start, held = ms_at("2024-07-03T00"), {}
    for pod in range(60):
        template, offset = odd if pod == 5 else others[pod * len(others) // 60]
        for ms in range(start - 2 * HOUR * (pod == 5), start + 4 * HOUR, HOUR):
            held[key_at(f"pod-{pod:02}/{template}", ms + offset * HOUR)] = [ms]
    assert span_of_objects(monkeypatch, held)[0] == start - 2 * HOUR


def test_a_zone_is_told_without_fetching_any_last_lines(monkeypatch):
    times = range(ms_at("2024-07-03T10"), ms_at("2024-07-03T14"), 5000)
    monkeypatch.setattr("hydration_core.scan.starts.last_times", lambda *_: pytest.fail("they were fetched"))
    assert span_of(monkeypatch, HOURLY, "Asia/Tokyo", times) == (times.start, times.stop)


@pytest.mark.parametrize("hours_ahead", [9, 5.5, -7])
def test_logstashs_zone_shows_though_its_files_wait_for_their_first_line(monkeypatch, hours_ahead):
    opened = range(ms_at("2024-07-03T10"), ms_at("2024-07-03T14"), 15 * MINUTE)
    held = {
        key_at(LOGSTASH, ms + hours_ahead * HOUR, n): [ms + (13, 1, 9)[n % 3] * MINUTE]
        for n, ms in enumerate(opened)
    }
    assert span_of_objects(monkeypatch, held) == (opened.start, opened.stop)


def test_a_zone_that_is_set_stands_though_each_days_file_starts_at_nine(monkeypatch):
    days = range(ms_at("2022-07-03"), ms_at("2022-08-03"), DAY)
    held = {key_at(DAILY, ms): [ms + 9 * HOUR] for ms in days}
    assert span_of_objects(monkeypatch, held, timezone="UTC") == (days.start, days.stop)


@pytest.mark.parametrize("hours_ahead", [9, 5.5, -7])
def test_a_quiet_exporters_zone_shows_though_its_batches_start_at_any_time(monkeypatch, hours_ahead):
    template = "year=%Y/month=%m/day=%d/hour=%H/minute=%M/logs_1.json"
    opened = range(ms_at("2024-07-03T10"), ms_at("2024-07-03T13:30"), 15 * MINUTE)
    held = {
        key_at(template, ms + 15 * MINUTE + hours_ahead * HOUR): [ms + (13, 1, 7)[n % 3] * MINUTE]
        for n, ms in enumerate(opened)
    }
    assert span_of_objects(monkeypatch, held) == (opened.start, ms_at("2024-07-03T14"))


@pytest.mark.parametrize("minutes_before", [[7], [7, 40, 7]], ids=["one object", "they disagree"])
def test_uploads_that_show_no_zone_leave_the_keys_hours_in_it(monkeypatch, minutes_before):
    template, start = "year=%Y/month=%m/day=%d/hour=%H/minute=%M/logs_1.json", ms_at("2024-07-03T10:45")
    held = {
        key_at(template, start + n * MINUTE + 9 * HOUR): [start - minutes * MINUTE]
        for n, minutes in enumerate(minutes_before)
    }
    assert span_of_objects(monkeypatch, held) == (ms_at("2024-07-03T10"), ms_at("2024-07-03T20"))
