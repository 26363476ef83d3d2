import random
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from hydration_core.errors import InvalidError
from hydration_core.finding.survey import Plan
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import TimeRange
from tests.support.archives import HOUR_MS, START_MS, lines, write
from tests.support.reading import SPAN, archive_at, line, listed, read, read_folder

DAY_MS = 24 * HOUR_MS
MIDNIGHT = START_MS - 10 * HOUR_MS
DAY = TimeRange(MIDNIGHT, MIDNIGHT + DAY_MS)
ONE_HOUR = TimeRange(START_MS, START_MS + HOUR_MS)
# A key's template, the hours in its period, and the hours past the margin that its zone may be off.
WRITERS = {
    "native": ("%Y%m%d/%H/p.gz", 1, 0),
    "native daily": ("%Y%m%d/p.gz", 24, 0),
    "datadog": ("dt=%Y%m%d/hour=%H/p.gz", 1, 0),
    "firehose": ("%Y/%m/%d/%H/p", 1, 0),
    "daily": ("%Y/%m/%d/p", 24, 0),
    "fluent bit": ("%Y/%m/%d/%H/00/00-objectAAAAAAAA", 1, 0),
    "alb": ("AWSLogs/111122223333/elasticloadbalancing/eu-west-1/%Y/%m/%d/p.gz", 24, 0),
    "vector": ("date=%Y-%m-%d/p.gz", 24, 0),
    "vector no slash": ("date=%Y-%m-%d1720000000-p.gz", 24, 0),
    "otel": ("year=%Y/month=%m/day=%d/hour=%H/minute=00/logs_1.json", 1, 14),
    "hive hourly": ("year=%Y/month=%m/day=%d/hour=%H/p.gz", 1, 14),
    "hive daily": ("year=%Y/month=%m/day=%d/p.gz", 24, 14),
    "fluentd": ("%Y%m%d%H_0.gz", 1, 14),
    "fluentd daily": ("%Y%m%d_0.gz", 24, 14),
}


def key_at(template, ms):
    return datetime.fromtimestamp(ms / 1000, UTC).strftime(template)


def folder_of(root, keys, **settings):
    write(root / "a", dict.fromkeys(keys, b"x"))
    return archive_at(root, **settings)


def bucket_of(server, keys, **settings):
    server.put_all(dict.fromkeys(keys, b"x"), "a/")
    return archive_at(server.storage_url, **settings)


def names(archive, span=SPAN):
    return sorted(stored.key.removeprefix("a/") for stored in listed(archive, span))


def by_hour(archive, span):
    plan = msgspec.json.decode(msgspec.json.encode(archive.survey(span)), type=Plan)
    return [(hour, stored) for hour in range(span.hours) for stored in archive.list_hour(plan, span, hour)]


@pytest.mark.parametrize("seed", range(12))
def test_layouts_side_by_side_list_exactly_their_objects_each_in_one_hour(seed, tmp_path):
    rng = random.Random(seed)
    new_year = 1_704_067_200_000
    start = new_year + rng.randrange(-50, 30) * HOUR_MS + rng.choice([0, 1_234_567])
    span = TimeRange(start, start + rng.choice([1, HOUR_MS, 30 * HOUR_MS + 5, 40 * DAY_MS]))
    keys, expected = [], {}
    for template, hours, slack in rng.sample(list(WRITERS.values()), 5):
        for _ in range(40):
            ms = (
                (start + rng.randrange(-60, span.hours + 60) * HOUR_MS) // (hours * HOUR_MS) * hours * HOUR_MS
            )
            keys.append(key := rng.choice(["", "tag/", "2001/", "tag/x/"]) + key_at(template, ms))
            reach = (1 + slack) * HOUR_MS
            if ms < span.end_ms + reach and ms + hours * HOUR_MS > start - reach:
                expected[f"a/{key}"] = max(0, min((ms - start) // HOUR_MS, span.hours - 1))
    strays = ["notes.log", "tag/x/misc/notes.log", "2023backup/notes.log", "20231231_old.log"]
    expected |= {f"a/{key}": 0 for key in strays}
    archive = folder_of(tmp_path, keys + strays)
    hourly = by_hour(archive, span)
    assert sorted((stored.key, hour) for hour, stored in hourly) == sorted(expected.items())
    whole = list(archive.list_range(archive.survey(span), span))
    assert len(whole) == len(hourly) and set(whole) == set(hourly)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_day_of_ten_years_with_several_tags_lists_little(writer, server):
    template, hours, slack = WRITERS[writer]
    days = [MIDNIGHT + day * DAY_MS for day in range(-3300, 350)]
    moments = days + [MIDNIGHT + hour * HOUR_MS for hour in range(-48, 72)]
    keys = {key_at(template, ms) for ms in moments}
    server.objects, tags = {}, ["tag-1/", "tag-2/"]
    archive = bucket_of(server, [tag + key for tag in tags for key in keys])
    plan = archive.survey(DAY)
    assert len(server.requests) <= 1 + len(tags) * 13
    assert len(msgspec.json.encode(plan)) < 300

    server.requests.clear()
    found = [stored for hour in range(24) for stored in archive.list_hour(plan, DAY, hour)]
    assert len(found) == len(tags) * (3 if hours == 24 else 26 + 2 * slack)
    assert len(server.requests) <= len(tags) * (30 + 2 * slack)
    assert sum(request.listed for request in server.requests) <= len(found) + len(tags) * 3 * 24

    server.requests.clear()
    assert {stored for _, stored in archive.list_range(plan, DAY)} == set(found)
    assert len(server.requests) <= len(tags) * (5 + 2 * slack)


def test_a_long_run_of_dated_file_names_is_leapt_over_but_not_a_stray_after_it(server):
    keys = [f"date=2020-01-01{n:05}.gz" for n in range(6000)] + [f"20200101_{n}.gz" for n in range(6000)]
    wanted = ["2020notes", "20240703_0.gz", "date=2024-07-031.gz", "zebra.log"]
    assert names(bucket_of(server, keys + wanted)) == wanted
    assert sum(request.listed for request in server.requests) < 4500


def test_an_empty_hour_costs_one_request_and_a_year_few(server):
    archive, year = bucket_of(server, ["20240703/10/a"]), TimeRange(MIDNIGHT, MIDNIGHT + 365 * DAY_MS)
    plan = archive.survey(year)
    server.requests.clear()
    assert (list(archive.list_hour(plan, year, 5000)), len(server.requests)) == ([], 1)
    assert len(list(archive.list_range(plan, year))) == 1 and len(server.requests) < 50


def test_many_tags_are_listed_side_by_side(server):
    archive = bucket_of(server, [f"tag-{n}/20240703/10/a" for n in range(20)])
    plan = archive.survey(ONE_HOUR)
    server.latency, server.most_at_once = 0.05, 0
    assert len(list(archive.list_hour(plan, ONE_HOUR, 0))) == 20 and server.most_at_once > 1


def test_an_export_of_many_streams_is_not_listed_one_by_one(server):
    archive = bucket_of(server, [f"task/stream-{n}/000000.gz" for n in range(1500)])
    assert archive.survey(SPAN) == Plan(undated=["a/"])
    assert len(names(archive)) == 1500 and len(server.requests) < 20


def test_an_hour_is_listed_when_it_is_asked_for(tmp_path):
    archive = folder_of(tmp_path, ["20240101/00/a"])
    plan = archive.survey(SPAN)
    write(tmp_path, {"a/20240703/11/late": b"x"})
    assert [stored.key for stored in archive.list_hour(plan, SPAN, 1)] == ["a/20240703/11/late"]


@pytest.mark.parametrize(
    ("margin", "hours"), [("0s", [10, 11]), ("1h", range(9, 13)), ("150m", range(7, 15))]
)
def test_the_margin_reaches_past_both_ends(margin, hours, tmp_path):
    archive = folder_of(tmp_path, [f"20240703/{hour:02}/a" for hour in range(24)], margin=margin)
    assert names(archive) == [f"20240703/{hour:02}/a" for hour in hours]


def test_the_records_own_time_decides(tmp_path):
    objects = {"20240703/12/late": lines([line("late", 5)]), "20240703/10/a": lines([line("early", -1)])}
    assert read_folder(tmp_path, objects).messages == ["late"]


@pytest.mark.parametrize(
    "key", ["t/2024/07/04/20240704_0.gz", "2024/07/04/2024070400_0.gz", "20240703/23/202407032300_12.json"]
)
def test_fluentds_files_in_dated_folders_are_in_the_hosts_zone_too(key, tmp_path):
    archive = folder_of(tmp_path, [key])
    assert names(archive) == [stored.key[2:] for _, stored in by_hour(archive, SPAN)] == [key]
    assert [stored.key[2:] for stored in archive.describe().samples] == [key]
    assert names(archive_at(tmp_path, timezone="UTC")) == []


def test_a_timezone_ends_the_wider_search(tmp_path):
    archive = folder_of(tmp_path, [f"20240703{hour:02}_0.gz" for hour in range(24)], timezone="Asia/Kolkata")
    assert names(archive, ONE_HOUR) == [f"20240703{hour}_0.gz" for hour in range(14, 18)]


def test_an_hour_that_the_clocks_repeat_is_listed_for_both(tmp_path):
    archive = folder_of(tmp_path, ["2024102702_0.gz"], timezone="Europe/Berlin", margin="0s")
    midnight = int(datetime(2024, 10, 27, tzinfo=UTC).timestamp() * 1000)
    hours = [TimeRange(midnight + n * HOUR_MS, midnight + (n + 1) * HOUR_MS) for n in range(-1, 3)]
    assert [len(by_hour(archive, span)) for span in hours] == [0, 1, 1, 0]


@pytest.mark.parametrize(
    "layout", ["logs-%Y-%m-%d/%H/", "%d.%m.%Y/%H", "%H/%Y/%d/%m/", "app (1)/%Y%m%dT%H%M", "y%Y/%Y-%m-%d-%H."]
)
def test_a_configured_layout_is_followed_and_what_does_not_fit_it_is_read(layout, tmp_path):
    moments = [START_MS + hour * HOUR_MS for hour in range(-30, 30)] + [START_MS - 800 * DAY_MS]
    keys = [f"{key_at(layout, ms)}x" for ms in moments] + ["20200101/00/other"]
    archive = folder_of(tmp_path, keys, layout=layout)
    assert names(archive) == sorted([*keys[29:33], keys[-1]])
    assert sorted(stored.key[2:] for _, stored in by_hour(archive, SPAN)) == names(archive)
    assert archive.describe().first_ms == moments[-1]


def test_keys_that_fit_no_layout_are_read_wherever_they_lie(tmp_path):
    strays = ["2024/07/03/99/a", "2024/07/a", "2024/7/3/a", "2024/a", "2019/1/2/a", "20240231/10/a", "1999/a"]
    strays += ["20240601_093000.log", "20240601_093000.txt.gz", "20240601_0930.log"]
    strays += ["20240703/a", "20240703/misc/a", "dt=20240703/a", "dt=later/a", "a"]
    archive = folder_of(tmp_path, [*strays, "2024/07/03/10/a", "2024/07/01/10/far", "2023/07/03/10/far"])
    assert names(archive) == sorted([*strays, "2024/07/03/10/a"])


@pytest.mark.parametrize("key", ["backup/20250101/20240703/10/a", "2024/25/07/a"])
def test_an_ambiguous_layout_stops_naming_the_key_and_the_setting(key, tmp_path):
    with pytest.raises(InvalidError, match=rf"^a/{key[:11]}.*layout"):
        names(folder_of(tmp_path, [key]))


def test_the_layout_or_the_path_settles_two_dates(tmp_path):
    keys = ["backup/20250101/20240703/10/a"]
    assert names(folder_of(tmp_path, keys, layout="%Y%m%d/%H/")) == keys
    assert names(folder_of(tmp_path, keys, path="/a/backup/20250101/")) == keys


def test_markers_and_test_files_are_not_logs(server):
    otel = "year=2024/month=07/day=03/hour=10/minute=00/"
    logs = [
        "20240703/10/metrics_1.json",
        "20240703/10/my_SUCCESS",
        f"{otel}logs_1.json",
        f"{otel}metrics_logs_1.json",
    ]
    others = ["20240703/10/_SUCCESS", ".DS_Store", "x/aws-logs-write-test", "AWSLogs/1/ELBAccessLogTestFile"]
    others += ["AWSLogs/1/CloudTrail-Digest/r/2024/07/03/a"]
    server.put_all({"a/": b"", "a/20240703/": b"", "a/20240703/10/empty.gz": b""})
    assert names(bucket_of(server, logs + others)) == logs


@pytest.mark.parametrize(
    ("key", "after_ten", "length"),
    [
        ("t/2024/07/03/10/20/30-objectAbCd1234", timedelta(minutes=20, seconds=30), 1000),
        ("year=2024/month=07/day=03/hour=10/minute=20/logs_1", timedelta(minutes=20), 60_000),
        ("date=2024-07-03/a", timedelta(hours=-10), DAY_MS),
    ],
)
def test_an_object_has_the_finest_period_that_its_key_states(key, after_ten, length, tmp_path):
    (stored,) = listed(folder_of(tmp_path, [key]))
    start = START_MS + after_ten // timedelta(milliseconds=1)
    assert (stored.period_start_ms, stored.period_end_ms) == (start, start + length)


@pytest.mark.parametrize(
    ("keys", "covered"),
    [
        (["20240703/10/a"], [False, False]),
        (["20240703/a"], [True, False]),
        (["date=2024-07-03/a"], [True, False]),
        (["20240703/10/a", "undated"], [True, True]),
    ],
)
def test_an_hour_is_covered_by_a_coarser_object(keys, covered, tmp_path):
    archive, span = folder_of(tmp_path, keys), TimeRange(MIDNIGHT, MIDNIGHT + 2 * DAY_MS)
    assert [archive.covered(archive.survey(span), span, hour) for hour in (11, 35)] == covered


@pytest.mark.parametrize("writer", WRITERS)
def test_describe_finds_both_ends_in_few_requests(writer, server):
    moments = [MIDNIGHT - day * DAY_MS for day in range(2500)]
    description = bucket_of(server, [key_at(WRITERS[writer][0], ms) for ms in moments]).describe()
    assert (description.first_ms, description.last_ms) == (moments[-1], MIDNIGHT)
    assert description.samples[0].period_start_ms == MIDNIGHT
    assert len(description.layouts) == 1 and "YYYY" in description.layouts[0] and len(server.requests) < 35


def test_describe_offers_undated_objects_and_no_cold_one(server):
    server.put("a/20240703/10/cold", b"x", "GLACIER")
    description = bucket_of(server, ["plain.log"]).describe()
    assert description.layouts == ["native (YYYYMMDD/HH/)", "no date in the key"]
    assert [stored.key for stored in description.samples] == ["a/plain.log"]


def test_an_object_can_be_stored_and_read_elsewhere(tmp_path):
    write(tmp_path / "a", {name: lines([line("hi")]) for name in ("caf\udce9/\udcff.log", "\U0010fee9.log")})
    objects = msgspec.json.decode(msgspec.json.encode(listed(archive_at(tmp_path))), type=list[StoredObject])
    assert read(archive_at(tmp_path), objects).messages == ["hi", "hi"]
