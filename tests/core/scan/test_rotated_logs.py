"""A script files each rotated log under the day when it was opened or uploaded, in its host's zone."""

import random
from datetime import datetime
from zoneinfo import ZoneInfo

import msgspec
import pytest

from hydration_core.finding.listing import Progress
from hydration_core.finding.rotated_logs import LogName
from hydration_core.scan.search import Search
from hydration_core.time_range import TimeRange
from tests.support.filing import DAY, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, LONG_TEXT, T0, line, packed
from tests.support.reading import archive_at
from tests.support.searching import search_and_read

pytestmark = pytest.mark.usefixtures("checks_in_turn")

MIDNIGHT = T0 - 10 * HOUR
KNOWN = ["%Y/%m/%d/HOST/a.gz", "%Y%m%d/HOST/a.gz", "dt=%Y%m%d/HOST.gz", "year=%Y/month=%m/day=%d/HOST.gz"]
OTHERS = ["date=%Y-%m-%d/HOST.gz", "dt=%Y-%m-%d/HOST/a.gz", "%Y/%-m/%-d/HOST.gz", "access.log-%Y%m%d-HOST.gz"]


def rotated(template, zone_hours=0, page_size=1000, hosts=3, days=1, **settings):
    """Each host has a line an hour."""
    objects = {}
    for opened in range(MIDNIGHT - 9 * days * DAY, MIDNIGHT + 9 * days * DAY, days * DAY):
        data = packed([line(opened + (hour - zone_hours) * HOUR, "x") for hour in range(24 * days)])
        key = key_at(template, opened + days * DAY)
        objects |= {key.replace("HOST", f"web{host}"): data for host in range(hosts)}
    return archive_of(objects, page_size, remote=True, **settings)


def lines_found(archive, moments):
    return {len(search_and_read(archive, TimeRange(ms, ms + HOUR))[0]) for ms in moments}


@pytest.mark.parametrize("page_size", [2, 1000])
@pytest.mark.parametrize("zone_hours", [-8, 2, 14])
@pytest.mark.parametrize("template", [*KNOWN, *OTHERS, "%Y/%m/%d/%H/HOST.gz"])
def test_each_hour_of_a_nightly_upload_is_found(template, zone_hours, page_size):
    archive = rotated(template, zone_hours, page_size)
    assert lines_found(archive, range(MIDNIGHT, MIDNIGHT + DAY, 2 * HOUR)) == {3}


@pytest.mark.parametrize("page_size", [2, 1000])
@pytest.mark.parametrize("name", ["%Y%m%d_1.gz", "%Y%m%d02_1.gz"])
@pytest.mark.parametrize("folders", ["HOST/", "%Y/%m/%d/HOST/"])
def test_it_is_found_under_a_name_like_fluentds(folders, name, page_size):
    archive = rotated(folders + name, 9, page_size)
    assert lines_found(archive, range(MIDNIGHT, MIDNIGHT + DAY, 2 * HOUR)) == {3}


@pytest.mark.parametrize("template", OTHERS)
def test_it_is_found_for_each_of_many_hosts(template):
    assert lines_found(rotated(template, 9, hosts=30), [MIDNIGHT + 16 * HOUR]) == {30}


def test_it_is_found_in_the_first_hour_of_a_day_of_25():
    start_ms = int(datetime(2024, 10, 27, tzinfo=ZoneInfo("Europe/Berlin")).timestamp()) * 1000
    objects = {"date=2024-10-28/a.gz": packed([line(start_ms, "x")])}
    assert lines_found(archive_of(objects, timezone="Europe/Berlin"), [start_ms]) == {1}


@pytest.mark.parametrize("page_size", [2, 7, 1000])
@pytest.mark.parametrize("days", [7, 30])
@pytest.mark.parametrize("template", [*KNOWN, "%Y/%m/%d/HOST-0a1b2c3d.gz", "date=%Y-%m-%d/HOST-0a1b2c3d.gz"])
def test_each_day_of_a_weekly_or_monthly_upload_is_found(template, days, page_size):
    archive = rotated(template, 0, page_size, hosts=5, days=days)
    assert lines_found(archive, range(T0, T0 + days * DAY, days // 7 * DAY)) == {5}


@pytest.mark.parametrize("page_size", [2, 7, 1000])
@pytest.mark.parametrize("hosts", [5, 30])
@pytest.mark.parametrize("template", KNOWN + OTHERS)
def test_the_first_hours_of_a_weekly_upload_are_found_east_of_utc(template, hosts, page_size):
    """They lie before the day of the upload before it."""
    archive = rotated(template, 14, page_size, hosts, days=7)
    assert lines_found(archive, [MIDNIGHT - 14 * HOUR, MIDNIGHT - 3 * HOUR]) == {hosts}


@pytest.mark.parametrize(
    ("template", "settings", "days"),
    [
        (KNOWN[0], {}, 3),
        (KNOWN[0], {"horizon": "0s"}, 0),
        ("AWSLogs/1/%Y/%m/%d/HOST.gz", {}, 2),
    ],
)
def test_it_costs_at_most_one_more_day_of_checks(template, settings, days):
    search = Search(rotated(template, **settings), TimeRange(T0 + 8 * HOUR, T0 + 9 * HOUR))
    assert (len(list(search.by_key())), len(search.to_check)) == (3, 3 * days)


def test_a_listing_leaps_on_after_the_first_day_though_each_page_holds_one():
    keys = [key_at("%Y%m%d/{id}.gz", T0 + day * DAY, n) for day in range(200) for n in range(10)]
    archive = archive_of(keys, 10, remote=True)
    assert len(list(Search(archive, TimeRange(T0, T0 + HOUR)).by_key())) == 10
    assert archive.storage.listings < 30


@pytest.mark.parametrize("template", ["dt=%Y-%m-%d/hour=%H/NAME", "%Y/%m/%d/%H/NAME"])
def test_a_late_upload_does_not_hide_an_hours_object_before_the_range(template):
    running = [line(T0 - 5 * HOUR, random.Random(1).randbytes(20_000).hex()), line(T0, "x")]
    objects = {
        key_at(template, T0 - 5 * HOUR).replace("NAME", "app.gz"): packed(running),
        key_at(template, T0 + 31 * HOUR).replace("NAME", "cron.gz"): packed([line(T0 - 2 * HOUR, "cron")]),
    }
    assert lines_found(archive_of(objects), [T0]) == {1}


@pytest.mark.parametrize("template", OTHERS[1:3])
def test_a_quarterly_upload_from_east_of_utc_is_found_in_an_unknown_layout(template):
    archive = rotated(template, 14, page_size=7, hosts=20, days=91)
    assert lines_found(archive, [MIDNIGHT - 3 * HOUR]) == {20}


@pytest.mark.parametrize("is_listed_as_cold", [False, True])
@pytest.mark.parametrize("page_size", [10, 45, 100])
def test_each_cold_weekly_upload_is_needed_though_the_earlier_ones_are_listed_last(
    page_size, is_listed_as_cold
):
    keys = [
        key_at("%Y/%m/%d/web{n}.gz", T0 + day * DAY, n)
        for day in range(-70, 40)
        for n in range(day % 7, 70, 7)
    ]
    archive = archive_of(keys, page_size)
    archive.storage.is_cold = is_listed_as_cold
    steps = archive.list_in_steps(TimeRange(T0, T0 + HOUR), Progress())
    later = [found for step in steps for found in step if found.period.start_ms > T0]
    assert len({found.stored.key.rpartition("/")[2] for found in later if found.is_needed_if_cold}) == 70


@pytest.mark.parametrize("page_size", [50, 10_000])
def test_no_new_pod_is_needed_past_the_horizon_though_the_earlier_ones_are_listed_last(page_size):
    days = range(-70, 40)
    keys = [
        key_at("%Y/%m/%d/job-{n}.gz", T0 + day * DAY, 10 * (day + 70) + n) for day in days for n in range(10)
    ]
    archive, progress, later = archive_of(keys, page_size), Progress(), []
    archive.storage.is_cold = True
    while progress.stretches:
        step = next(archive.list_in_steps(TimeRange(T0, T0 + HOUR), progress))
        later += [found for found in step if found.period.start_ms > T0]
        progress = msgspec.json.decode(msgspec.json.encode(progress), type=Progress)
    assert len({found.stored.key for found in later}) == len(later) == 320
    assert sum(found.is_needed_if_cold for found in later) == 20


@pytest.mark.parametrize(
    ("name", "has_id"),
    [(name, False) for name in ("WEBSERVER01", "prodweb01a", "k8snode1", "syslog-1720310400", "a-06-25-01")]
    + [(name, True) for name in ("0a1b2c3d", "abcdef12", "q7Lm20Xc", "1720000800-a", "t+0+0000012345")],
)
def test_a_hosts_name_and_a_time_are_no_ids(name, has_id):
    assert LogName.of(archive_of([]).key_dates.read(f"a/2024/07/03/{name}.gz")).has_id == has_id


@pytest.mark.parametrize(("template", "days", "hour"), [(KNOWN[0], 6, 3), (OTHERS[0], 2, 12)])
def test_a_stopped_hosts_last_upload_does_not_hide_the_object_before_the_range(template, days, hour):
    start_ms = MIDNIGHT + hour * HOUR
    running = [line(MIDNIGHT - 20 * HOUR, random.Random(1).randbytes(20_000).hex()), line(start_ms, "x")]
    objects = {
        key_at(template, MIDNIGHT - DAY): packed(running),
        key_at(template, MIDNIGHT + days * DAY): packed([line(MIDNIGHT - 5 * HOUR, "stopped")]),
    }
    assert lines_found(archive_of(objects), [start_ms]) == {1}


@pytest.mark.parametrize(
    ("template", "days_checked"),
    [
        ("%Y/%m/%d/pod-{id}/%Y%m%dT%H%MZ.gz", 2),
        ("%Y/%m/%d/pod{n}/%Y%m%dT%H%MZ.gz", 32),
        ("pod{n}/%Y/%m/%d/a.gz", 32),
    ],
)
def test_short_lived_pods_cost_bounded_checks_and_memory(template, days_checked):
    keys = [key_at(template, T0 + day * DAY, 5 * day + pod) for day in range(90) for pod in range(5)]
    progress, checked = Progress(), 0
    for step in archive_of(keys, 50).list_in_steps(TimeRange(T0 + 2 * HOUR, T0 + 3 * HOUR), progress):
        checked += sum(not found.why for found in step)
        assert len(progress.memory.open_roots) <= 1 and len(progress.memory.logs) <= 1
    assert checked == 5 * days_checked


def test_names_that_never_recur_are_checked_for_a_thousand_after_the_range():
    keys = [
        key_at("%Y/%m/%d/p{n}.gz", T0 + day * DAY, 300 * (day + 40) + n)
        for day in range(-40, 40)
        for n in range(300)
    ]
    search = Search(archive_of(keys), TimeRange(T0, T0 + HOUR))
    assert len(list(search.by_key())) == 300
    days = [(found.period.start_ms - MIDNIGHT) // DAY for found in search.to_check]
    # The day on which the thousand is reached is finished.
    assert sorted(days) == [day for day in (-1, 1, 2, 3, 4, 5, 6) for _ in range(300)]


def test_a_layout_spares_the_month():
    keys = [key_at("%Y/%m/%d/p{n}.gz", T0 + day * DAY, day + 40) for day in range(-40, 40)]
    search = Search(archive_of(keys, layout="%Y/%m/%d/"), TimeRange(T0, T0 + HOUR))
    assert (len(list(search.by_key())), len(search.to_check)) == (1, 3)


@pytest.mark.parametrize("horizon", ["12h", "23h", "48h"])
def test_another_horizon_finds_each_hour_too(horizon):
    assert lines_found(rotated(KNOWN[0], 9, horizon=horizon), range(MIDNIGHT, MIDNIGHT + DAY, HOUR)) == {3}


@pytest.mark.parametrize("template", ["job-{n}/%Y/%m/%d/0.log.gz", "%Y/%m/%d/job-{n}.log.gz"])
def test_a_copy_of_short_lived_pods_is_not_read_for_a_month(template):
    days = range(MIDNIGHT - 25 * DAY, MIDNIGHT + 20 * DAY, DAY)
    data = {ms: packed([line(ms, random.Random(ms).randbytes(20_000).hex())]) for ms in days}
    archive = archive_of({key_at(template, ms, n): data[ms] for n, ms in enumerate(days)})
    _, keys = search_and_read(archive, TimeRange(T0 + 10 * DAY, T0 + 10 * DAY + HOUR))
    # The range's day, and the one before it.
    assert len(keys) == 2


@pytest.mark.parametrize(("modified_days", "lines"), [(4, 1), (-1, 0)])
def test_a_lone_file_is_found_while_it_is_still_written(modified_days, lines):
    key = "job-7/2024/06/27/app.log.gz"
    first = line(T0 - 6 * DAY, random.Random(1).randbytes(20_000).hex())
    archive = archive_of({key: packed([first, line(T0, "x")])})
    archive.storage.modified_ms = {f"a/{key}": T0 + modified_days * DAY}
    assert lines_found(archive, [T0]) == {lines}


def test_a_copied_file_lasts_for_all_of_a_month_that_is_longer_than_the_last():
    start_ms = T0 - 94 * DAY
    first = line(start_ms - 30 * DAY, random.Random(1).randbytes(20_000).hex())
    objects = {
        "2024/02/01/a.gz": packed([first]),
        "2024/03/01/a.gz": packed([first, line(start_ms, "31 March")]),
    }
    assert lines_found(archive_of(objects), [start_ms]) == {1}


@pytest.mark.parametrize("page_size", [2, 7, 1000])
@pytest.mark.parametrize("next_day", [0, 1, 20])
@pytest.mark.parametrize("template", [*KNOWN, *OTHERS[:3]])
def test_a_copied_file_lasts_until_its_logs_next_one(template, next_day, page_size):
    """Each host's rotation has stalled, on a day of its own."""
    long_line, objects = line(T0 - 30 * DAY, random.Random(1).randbytes(20_000).hex()), {}
    for host in range(12):
        for day in [*range(-70, -2 - host), *range(next_day, next_day + 3)]:
            records = [long_line, line(T0, "x")] if day == -3 - host else [line(T0 + day * DAY - 1, "y")]
            objects[key_at(template, T0 + day * DAY).replace("HOST", f"web{host}")] = packed(records)
    archive, progress, keys = archive_of(objects, page_size, remote=True), Progress(), []
    assert lines_found(archive, [T0]) == {12}
    while progress.stretches and page_size > 2:
        keys += [each.stored.key for each in next(archive.list_in_steps(TimeRange(T0, T0 + HOUR), progress))]
        progress = msgspec.json.decode(msgspec.json.encode(progress), type=Progress)
    assert len(keys) == len(set(keys))


@pytest.mark.parametrize(("other", "day"), [("11/1/web0", 12), ("11/10/web0", 9)])
def test_a_copied_logs_last_file_does_not_hide_another_in_unpadded_folders(other, day):
    start_ms = MIDNIGHT + 135 * DAY
    first = line(start_ms - 20 * DAY, random.Random(1).randbytes(20_000).hex())
    objects = {
        f"2024/{other}.gz": packed([line(start_ms - 5 * DAY, "y")]),
        f"2024/11/{day}/app-a1b2c3d4e5.gz": packed([first, line(start_ms, "x")]),
    }
    assert lines_found(archive_of(objects), [start_ms]) == {1}


@pytest.mark.parametrize(("hour", "days"), [(14, ["06/28", "07/03"]), (15, ["07/03"])])
def test_a_copied_file_is_not_needed_from_14_hours_after_its_logs_next_date(hour, days):
    keys = [key_at("%Y/%m/%d/a.gz", T0 + day * DAY) for day in (-7, -6, -5, 0, 1, 2)]
    steps = archive_of(keys).list_in_steps(
        TimeRange(MIDNIGHT + hour * HOUR, MIDNIGHT + 16 * HOUR), Progress()
    )
    needed = [
        found.stored.key[7:12] for step in steps for found in step if found.why or found.is_read_when_cold
    ]
    assert sorted(needed) == [*days, "07/04", "07/05"]


@pytest.mark.parametrize("page_size", [1000, 100_000])
@pytest.mark.parametrize("days", [7, 30])
def test_each_of_thousands_of_hosts_has_its_next_upload_checked(days, page_size):
    keys = [
        key_at("%Y/%m/%d/web{n}.gz", T0 + day * DAY, n)
        for day in range(-70, 40)
        for n in range(day % days, 2100, days)
    ]
    search = Search(archive_of(keys, page_size, remote=True), TimeRange(T0, T0 + HOUR))
    list(search.by_key())
    later = [found.stored.key.rpartition("/")[2] for found in search.to_check if found.period.start_ms > T0]
    # East of UTC, tomorrow's uploads may be made within the range, so their next ones count too.
    assert (len(set(later)), len(later)) == (2100, 2100 + 2100 // days)


def test_a_new_log_is_checked_after_a_thousand_that_have_begun():
    keys = [key_at("%Y/%m/%d/web{n}.gz", T0 + day * DAY, n) for day in (-2, 5) for n in range(1200)]
    search = Search(archive_of([*keys, "2024/07/09/new.gz"], 10_000), TimeRange(T0, T0 + HOUR))
    list(search.by_key())
    assert "a/2024/07/09/new.gz" in {found.stored.key for found in search.to_check}


def test_hosts_before_the_date_have_a_nightly_and_a_weekly_log():
    objects = {}
    for log, days in (("access", 1), ("audit", 7)):
        names = rotated(f"i-0abc12de0HOST-{log}.log-%Y%m%d.gz", 9, hosts=30, days=days).storage.objects
        objects |= {key[2:].replace("web", "ab"): data for key, data in names.items()}
    assert lines_found(archive_of(objects), [MIDNIGHT - 3 * HOUR, MIDNIGHT + 2 * DAY]) == {60}


@pytest.mark.parametrize("name", ["web1", "0a1b2c3d"])
@pytest.mark.parametrize("page_size", [7, 50])
def test_a_nightly_upload_is_found_among_a_shippers_hours(page_size, name):
    hours = range(MIDNIGHT - 5 * DAY, MIDNIGHT + 5 * DAY, HOUR)
    objects = {
        key_at("%Y/%m/%d/%H/{id}.gz", ms, n): packed([line(MIDNIGHT - DAY, "x")])
        for ms in hours
        for n in range(5)
    }
    objects[f"2024/07/05/{name}.gz"] = packed([line(MIDNIGHT + 15 * HOUR, "from Tokyo")])
    assert lines_found(archive_of(objects, page_size, remote=True), [MIDNIGHT + 15 * HOUR]) == {1}


@pytest.mark.parametrize("page_size", [29, 37, 50])
def test_a_weekly_upload_is_found_among_nightly_ones_and_a_shippers_hours(page_size):
    hours = range(MIDNIGHT - 9 * DAY, MIDNIGHT + 12 * DAY, HOUR)
    keys = [key_at(each, ms) for ms in hours for each in ("%Y/%m/%d/%H/{id}.gz", "%Y/%m/%d/nightly.gz")]
    objects = dict.fromkeys(keys, packed([line(T0 + 50 * DAY, "x")]))
    objects["2024/07/09/weekly.gz"] = packed([line(T0, "x")])
    assert lines_found(archive_of(objects, page_size, remote=True), [T0]) == {1}


def test_the_next_upload_with_an_id_is_found_though_a_later_day_sorts_before_it():
    objects = {
        key_at("%Y/%-m/%-d/{id}.gz", MIDNIGHT + day * DAY, n): packed(
            [line(MIDNIGHT + day * DAY - 57 * HOUR, "x")]
        )
        for day in range(-1, 40, 2)
        for n in range(12)
    }
    for page_size in (3, 10, 50):
        assert lines_found(archive_of(objects, page_size, remote=True), [MIDNIGHT + 15 * HOUR]) == {12}


def test_a_cold_log_is_needed_where_it_may_hold_the_range_but_a_shippers_is_not(server):
    for day in range(-5, 10):
        server.put("a/" + key_at("%Y/%m/%d/nightly.gz", T0 + day * DAY), b"x", "GLACIER")
        server.put("a/" + key_at("%Y/%m/%d/{id}.gz", T0 + day * DAY), b"x", "GLACIER")
    for key in ("02/weekly", "09/weekly", "11/new-pod"):
        server.put(f"a/2024/07/{key}.gz", b"x", "GLACIER")
    server.put("a/2024/07/10/damaged.gz", b"\x1f\x8b no log")
    search = Search(archive_at(server.storage_url), TimeRange(T0 + 2 * HOUR, T0 + 3 * HOUR))
    assert len(list(search.by_key())) == 2
    days = ["02/nightly", "02/weekly", "04/nightly", "05/nightly", "09/weekly"]
    assert sorted(stored.key for stored in search.late()) == [f"a/2024/07/{each}.gz" for each in days]


def test_a_damaged_upload_that_is_only_named_is_needed():
    objects = rotated("app.log-%Y%m%d-HOST.gz", 9).storage.objects | {
        "a/app.log-20240705-web0.gz": b"\x1f\x8b"
    }
    search = Search(
        archive_of({key[2:]: data for key, data in objects.items()}), TimeRange(T0 + 6 * HOUR, T0 + 7 * HOUR)
    )
    list(search.by_key())
    assert "a/app.log-20240705-web0.gz" in {stored.key for stored in search.late()}


@pytest.mark.parametrize("seed", range(40))
def test_each_host_may_have_its_own_rotation_zone_and_day(seed):
    rng = random.Random(seed)
    template = rng.choice([*KNOWN, *OTHERS, "HOST/%Y/%m/%d/a.gz", "%Y/%m/%d/HOST-%Y%m%dT%H%MZ.gz"])
    hosts = [
        rng.choice(["web{}", "webserver{:02}", "i-0abc12de{:04x}"]).format(n)
        for n in range(rng.choice([3, 12]))
    ]
    start_ms, is_copy = MIDNIGHT + rng.randrange(24) * HOUR, rng.random() < 0.5
    objects, modified_ms = {}, {}
    for host in hosts:
        days, zone_ms = rng.choice([1, 7, 30]), rng.choice([0, -8, 9, 14]) * HOUR
        first_ms, filed_after_ms = MIDNIGHT + (rng.randrange(days) - 70) * DAY, rng.choice([0, days * DAY])
        for local_ms in range(first_ms, MIDNIGHT + 40 * DAY, days * DAY):
            opened_ms, closed_ms = local_ms - zone_ms, local_ms - zone_ms + days * DAY
            records = [line(opened_ms - 1, "first")]
            # A check does not see as far as the line.
            if opened_ms <= start_ms < closed_ms:
                records += [line(opened_ms - 1, LONG_TEXT), line(start_ms, host)]
            key = key_at(template, local_ms + filed_after_ms).replace("HOST", host)
            objects[key] = packed(records)
            modified_ms[f"a/{key}"] = MIDNIGHT + 200 * DAY if is_copy else closed_ms
    archive = archive_of(objects, rng.choice([3, 50, 1000]), remote=True)
    archive.storage.modified_ms = modified_ms
    records, _ = search_and_read(archive, TimeRange(start_ms, start_ms + 1))
    assert sorted(record.message for record in records) == sorted(hosts)
