"""An hour is empty where the archive has a gap, whatever the keys seem to say."""

import pytest

from tests.support.filing import MINUTE, key_at
from tests.support.numbered import HOUR, LONG_TEXT, T0, key_of, line, packed, put, written_at
from tests.support.paces import as_text, evenly, events

GAP = [2, 3, 4]


def empty_hours(rig, job):
    count = rig.finish(job)["emptyHours"]
    hours = [n for n, hour in enumerate(rig.act("job-hours", job)["hours"]) if hour["state"] == "empty"]
    assert count == len(hours)
    return hours


def write(rig, key, start_ms, length_ms, text="x"):
    """It is closed just after its last line."""
    times = range(T0 + start_ms, T0 + start_ms + length_ms, 20 * MINUTE)
    path = put(rig.root, key, packed([line(ms, text) for ms in times]))
    written_at(path, times[-1] + MINUTE)


@pytest.mark.parametrize("text", ["x", LONG_TEXT], ids=["small", "large"])
@pytest.mark.parametrize("template", ["%Y%m%d%H_0.gz", "%Y/%m/%d/%H/a.gz"])
@pytest.mark.parametrize("hours_ahead", [0, 1, 9, -7])
def test_a_gap_shows_in_utc_under_keys_of_any_zone(rig, hours_ahead, template, text):
    for hour in set(range(-12, 20)) - set(GAP):
        write(rig, key_at(f"a/{template}", T0 + (hour + hours_ahead) * HOUR), hour * HOUR, HOUR, text)
    assert empty_hours(rig, rig.submit("a", 8, isDryRun=True)) == GAP


@pytest.mark.parametrize("horizon", ["24h", "0s"])
def test_an_object_covers_the_hours_for_which_it_was_open(rig, horizon):
    rig.configure(rest=f'[archives.a]\npath = "a"\nhorizon = "{horizon}"\n')
    for hour in (0, 6):
        write(rig, key_at("a/%Y%m%d%H_0.gz", T0 + hour * HOUR), hour * HOUR, 6 * HOUR)
    assert empty_hours(rig, rig.submit("a", 14, isDryRun=True)) == [12, 13]


def test_a_range_that_is_all_gap_is_not_covered_by_its_margin(rig):
    for hour in (-1, 3):
        write(rig, key_of("a", hour), hour * HOUR, HOUR)
    assert empty_hours(rig, rig.submit("a", 3, isDryRun=True)) == [0, 1, 2]


def test_a_backlog_covers_its_hours_once_a_refresh_has_read_it(rig):
    write(rig, key_of("a", 0), 0, HOUR)
    job = rig.submit("a", 5, isDryRun=True)
    assert empty_hours(rig, job) == [1, 2, 3, 4]
    write(rig, key_of("a", 9), HOUR, 3 * HOUR)
    rig.act("refresh", job)
    assert empty_hours(rig, job) == [4]


def test_an_object_that_could_not_be_read_covers_its_keys_hour(rig):
    put(rig.root, key_of("a", 1), b"\x1f\x8b damaged")
    assert empty_hours(rig, rig.submit("a", 3, isDryRun=True)) == [0, 2]


@pytest.mark.parametrize("text", ["x", LONG_TEXT], ids=["small", "large"])
def test_neither_a_late_upload_nor_a_straggler_hides_a_gap(rig, text):
    for hour in (0, 1, 5):
        times = [T0 + hour * HOUR + minute * MINUTE for minute in (30, -300, 59)]
        path = put(rig.root, key_of("a", hour), packed([line(ms, text) for ms in times]))
        written_at(path, times[-1] + 10 * MINUTE)
    assert empty_hours(rig, rig.submit("a", 6, isDryRun=True)) == GAP


def test_an_object_that_was_closed_within_an_hour_covers_what_came_well_before_that(rig):
    write(rig, key_of("a", 9), 50 * MINUTE, HOUR, LONG_TEXT)
    assert empty_hours(rig, rig.submit("a", 3, isDryRun=True)) == [2]


def test_a_key_that_states_the_upload_covers_its_hour(rig):
    path = put(
        rig.root, key_of("a", 1), packed([line(T0 + minute * MINUTE, LONG_TEXT) for minute in (59, 61)])
    )
    written_at(path, T0 + 62 * MINUTE)
    assert empty_hours(rig, rig.submit("a", 3, isDryRun=True)) == [2]


@pytest.mark.parametrize(("count", "empty"), [(5, [0, 4]), (20_000, [4])], ids=["small", "by its pace"])
def test_an_export_with_its_newest_record_first_covers_the_hours_that_it_may_go_back_to(rig, count, empty):
    put(rig.root, key_of("a", 9), as_text(events(evenly(HOUR, 3 * HOUR, count)[::-1]), "{} INFO {}\n"))
    assert empty_hours(rig, rig.submit("a", 5, isDryRun=True)) == empty


def test_a_copy_of_one_of_awss_logs_does_not_cover_the_hours_until_it_was_copied(rig):
    folder = "a/AWSLogs/123456789012/CloudTrail/us-east-1/2024/07/03"
    key = f"{folder}/123456789012_CloudTrail_us-east-1_20240703T1005Z_Ab12Cd34Ef56Gh78.json.gz"
    put(rig.root, key, packed([line(T0, LONG_TEXT)]))
    assert empty_hours(rig, rig.submit("a", 3, isDryRun=True)) == [1, 2]
