"""Which objects a range reads and checks, by their keys."""

import pytest

from hydration_core.finding.late import Earlier, read_back_to
from hydration_core.scan.search import Search
from hydration_core.time_range import TimeRange
from tests.support.filing import DAY, MINUTE, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0

ONE_HOUR = TimeRange(T0, T0 + HOUR)


def verdicts(archive):
    """The keys to read, and those to check."""
    search = Search(archive, ONE_HOUR)
    read = list(search.by_key())
    return [sorted(found.stored.key[2:] for found in each) for each in (read, search.to_check)]


def hourly(hours, template="%Y%m%d/%H/a"):
    return sorted(key_at(template, T0 + hour * HOUR) for hour in hours)


@pytest.mark.parametrize(
    ("settings", "read", "checked"),
    [
        ({}, range(-1, 2), [*range(-24, -1), *range(2, 25)]),
        ({"margin": "0s", "horizon": "2h"}, [0], [-2, -1, 1, 2]),
        ({"margin": "150m", "horizon": "0s"}, range(-3, 4), []),
    ],
)
def test_the_margin_is_read_and_the_horizon_is_checked(settings, read, checked):
    assert verdicts(archive_of(hourly(range(-40, 40)), **settings)) == [hourly(read), hourly(checked)]


def test_what_was_written_long_before_the_range_is_not_checked():
    keys = hourly([-9, -8, -7, 0])
    archive = archive_of(keys)
    times = [T0 - DAY - 1, T0 - DAY, 0, T0 - 9 * DAY]
    archive.storage.modified_ms = {f"a/{key}": ms for key, ms in zip(keys, times, strict=True)}
    assert verdicts(archive) == [keys[3:], keys[1:3]]


def test_a_few_names_are_read_and_many_are_checked():
    def weekly(count):
        return [key_at("app.log-%Y%m%d.gz", T0 + (4 + 7 * week) * DAY) for week in range(-10, count - 10)]

    assert verdicts(archive_of(weekly(20), page_size=7)) == [weekly(20), []]
    assert verdicts(archive_of(weekly(21), page_size=7)) == [[], weekly(21)]
    assert verdicts(archive_of(weekly(21), horizon="0s")) == [[], []]


@pytest.mark.parametrize(
    ("template", "days"),
    [
        ("E1EXAMPLE.%Y-%m-%d-%H.0a1b2c3d.gz", [4]),
        ("%Y-%m-%d-%H-50-02-0A1B2C3D4E5F6A7B", [4]),
        ("%Y%m%d%H20_0.gz", [4]),
        ("111122223333_CloudTrail_eu-west-1_%Y%m%dT%H20Z_a.json.gz", [4]),
        ("ls.s3.0a1b2c3d-1111-4222-8333-444455556666.%Y-%m-%dT%H.05.part0.txt", [-3, 4]),
    ],
)
def test_of_a_known_writers_far_names_only_the_neighbours_are_checked(template, days):
    keys = hourly(range((4 - 70) * 24, 200 * 24, 7 * 24), template)
    assert verdicts(archive_of(keys)) == [[], hourly([day * 24 for day in days], template)]


@pytest.mark.parametrize(
    ("name", "hours_read"),
    [
        ("elasticloadbalancing_eu-west-1_app.web.0a1b", range(-1, 2)),
        ("CloudTrail_eu-west-1", range(-1, 14)),
        ("elasticloadbalancing_eu-west-1_classic", range(-10, 14)),
    ],
)
def test_the_time_in_an_aws_name_narrows_its_days_folder(name, hours_read):
    template = f"AWSLogs/1/x/eu-west-1/%Y/%m/%d/111122223333_{name}_%Y%m%dT%H05Z_a.log.gz"
    read, checked = verdicts(archive_of(hourly(range(-10, 14), template)))
    assert read == hourly(hours_read, template) and len(read + checked) == 24


@pytest.mark.parametrize("folder", ["%Y/%m/%d", "dt=%Y-%m-%d"])
def test_a_days_folder_applies_whatever_time_is_in_the_name(folder):
    keys = hourly([-33, -11, -10, 0, 13, 14, 37], f"{folder}/app-%Y%m%dT%H%MZ.log")
    assert verdicts(archive_of(keys)) == [keys[2:5], keys[:2] + keys[5:]]


@pytest.mark.parametrize(
    ("template", "step", "most_if_copied", "most"),
    [
        ("app.log-%Y%m%d.gz", DAY, 70, 40),
        ("%Y-%m-%d/web/app.log", DAY, 70, 40),
        ("app-%Y-%m-%d-%H.log.gz", 4 * HOUR, 60, 40),
        ("logs-%Y%m%dT%H%M%SZ-{id}.json.gz", 4 * HOUR, 800, 40),
        ("{id}-%Y%m%dT%H%M%SZ.json.gz", 4 * HOUR, 800, 40),
    ],
)
def test_an_hour_among_three_years_of_an_unknown_writers_names_checks_few(
    template, step, most_if_copied, most
):
    moments = range(T0 - 700 * DAY, T0 + 400 * DAY, step)
    closed_at = {key_at(template, ms, n): ms + step for n, ms in enumerate(moments)}
    archive = archive_of(list(closed_at))
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, T0 + 500 * DAY)
    assert 0 < len(verdicts(archive)[1]) < most_if_copied
    archive.storage.modified_ms = {f"a/{key}": ms for key, ms in closed_at.items()}
    assert 0 < len(verdicts(archive)[1]) < most


@pytest.mark.parametrize("template", ["web-{id}0-%Y%m%d.log", "app-%Y%m%d.log"])
def test_every_far_name_is_checked_that_was_still_written_to_when_others_had_ended(template):
    ended, *lasting = sorted(key_at(template, T0 - (3 + n) * DAY, n) for n in range(2500))
    archive = archive_of([ended, *lasting])
    archive.storage.modified_ms = {f"a/{key}": T0 + DAY for key in lasting} | {f"a/{ended}": T0 - 2 * DAY}
    assert verdicts(archive) == [[], lasting]


def test_the_files_of_many_processes_that_all_still_run_are_checked():
    keys = sorted(key_at("web-{id}0-%Y%m%d.log", T0 - (5 + n % 3) * DAY, n) for n in range(400))
    assert verdicts(archive_of(keys)) == [[], keys]


def test_a_quiet_hosts_next_rotation_is_checked_among_those_of_busy_hosts():
    template = "i-0a1b2c3d4e{}-app.log-%Y%m%d.gz"
    busy = [key for host in range(1, 9) for key in hourly(range(-2400, 2400, 24), template.format(host))]
    quiet = hourly([-2000, 1000, 2000], template.format(0))
    checked = verdicts(archive_of(busy + quiet))[1]
    assert quiet[1] in checked and quiet[2] not in checked


def test_a_counter_that_passes_through_dates_is_no_date():
    keys = [f"segment-{n}.log" for n in range(20230090, 20230400)]
    assert verdicts(archive_of(keys, page_size=50)) == [keys, []]


@pytest.mark.parametrize(
    "layout", ["logs-%Y-%m-%d/%H/", "%d.%m.%Y/%H", "%H/%Y/%d/%m/", "app (1)/%Y%m%dT%H%M", "y%Y/%Y-%m-%d-%H."]
)
def test_a_configured_layout_is_followed_and_what_does_not_fit_it_is_read(layout):
    keys = [*hourly(range(-9000, 900, 7), layout + "x"), *hourly([0], layout + "x"), "20200101/00/other"]
    expected = {
        *hourly([0], layout + "x"),
        *hourly({-1, 1} & {*range(-9000, 900, 7)}, layout + "x"),
        keys[-1],
    }
    assert verdicts(archive_of(keys, page_size=50, layout=layout, horizon="0s")) == [sorted(expected), []]


def test_markers_and_test_files_are_not_logs():
    logs = ["20240703/10/metrics_1.json", "20240703/10/my_SUCCESS"]
    others = ["20240703/10/_SUCCESS", ".DS_Store", "x/aws-logs-write-test", "AWSLogs/1/ELBAccessLogTestFile"]
    others += [
        "AWSLogs/1/CloudTrail-Digest/r/2024/07/03/a",
        "logstash-programmatic-access-test-object-1720000000",
    ]
    empty = dict.fromkeys(["", "20240703/", "20240703/10/empty.gz"], b"")
    assert verdicts(archive_of(dict.fromkeys(logs + others, b"x") | empty)) == [logs, []]


@pytest.mark.parametrize(
    ("minutes_before", "holding", "read"),
    [
        ([300, 330, 360, 700], [], [300, 330]),
        ([300, 330, 700, 730, 900], [330], [300, 330, 700, 730]),
        ([300, 700, 900, 1000], [300, 700], [300, 700, 900]),
        # The last one holds lines and the one after it does not, so the earlier ones need not be tried.
        ([20, 80, 140, 200], [20], [20, 80]),
        (range(5, 200, 10), [5], range(5, 85, 10)),
    ],
)
def test_objects_are_read_backwards_while_they_hold_lines(minutes_before, holding, read):
    starts = [Earlier(T0 - each * MINUTE, each in holding) for each in minutes_before]
    floor_ms = read_back_to(starts, HOUR)
    assert [(T0 - each.first_ms) // MINUTE for each in starts if each.first_ms > floor_ms] == list(read)
