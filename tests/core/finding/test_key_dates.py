from datetime import UTC, datetime

import pytest

from hydration_core.errors import InvalidError
from hydration_core.finding.key_dates import KeyDates
from hydration_core.finding.spellings import day_named_in
from hydration_core.source import ArchiveSettings
from tests.support.archives import START_MS, iso, lines
from tests.support.memory import archive_of
from tests.support.reading import line, listed, read

UUID = "0a1b2c3d-1111-4222-8333-202407031000"
LENGTHS = {86_400_000: 10, 3_600_000: 13, 60_000: 16, 1000: 19}


def dated(key, **settings):
    return KeyDates("a/", ArchiveSettings(**settings)).read(f"a/{key}")


def spelt(period):
    start = datetime.fromtimestamp(period.start_ms / 1000, UTC)
    return f"{start:%Y-%m-%d %H:%M:%S}"[: LENGTHS[period.end_ms - period.start_ms]]


@pytest.mark.parametrize(
    ("key", "expected", "of_records"),
    [
        ("20240703/10/a", "2024-07-03 10", "2024-07-03 10"),
        ("20240703/misc/a", "2024-07-03", "2024-07-03"),
        ("2024/07/03/99/a", "2024-07-03", "2024-07-03"),
        ("2024/07/03/5/a", "2024-07-03", "2024-07-03"),
        ("t/2024/07/03/10/20/30-objectAbCd1234", "2024-07-03 10:20:30", "2024-07-03 10:20:30"),
        ("2024/07/03/10/s-1-2024-07-03-10-00-05-a", "2024-07-03 10:00:05", "2024-07-03 10"),
        ("AWSLogs/1/elb/2024/07/03/1_elb_20240703T1045Z_5e6f.log.gz", "2024-07-03 10:45", "2024-07-03"),
        ("dt=20240703/hour=10/a", "2024-07-03 10", "2024-07-03 10"),
        ("date=2024-07-031720000000-a.gz", "2024-07-03", "2024-07-03"),
        ("date=2024-07-03/hour=9/a", "2024-07-03 09", "2024-07-03"),
        ("eventDay=20240703/a", "2024-07-03", "2024-07-03"),
        ("year=2024/month=07/day=03/hour=10/minute=20/a", "2024-07-03 10:20", "2024-07-03 10:20"),
        ("y=2024/m=07/d=03/h=10/m=00/PT1H.json", "2024-07-03 10", "2024-07-03 10"),
        ("2024070310_0.gz", "2024-07-03 10", "2024-07-03 10"),
        ("20240703_12.gz", "2024-07-03", "2024-07-03"),
        ("2024/7/3/a", "2024-07-03", None),
        ("2024/7/3/5/a", "2024-07-03 05", None),
        ("2024-07-03/10/a", "2024-07-03 10", None),
        ("event_date=2024-07-03/a", "2024-07-03", None),
        ("datehour=2024-07-03-10/a", "2024-07-03 10", None),
        ("2024/07/20240703/10/a", "2024-07-03 10", "2024-07-03 10"),
        ("2024/07/2024070310_0.gz", "2024-07-03 10", "2024-07-03 10"),
        ("2024/07/2024-07-03/10/a", "2024-07-03 10", None),
        ("2025/1/2024/07/03/10/a", "2024-07-03 10", "2024-07-03 10"),
        ("logs2024/07/03/10/s-1-2024-07-03-10-00-05-a", "2024-07-03 10:00:05", None),
        ("2024/08/01/10/2024/07/03/10/a", "2024-08-01 10, 2024-07-03 10", "2024-07-03 10"),
        ("07/03/20240703/10/a", "2024-07-03 10", "2024-07-03 10"),
        ("cluster-01/02/2024/07/03/10/a", "2024-07-03 10", "2024-07-03 10"),
        ("2024/Jul/03/2024070310_0.gz", "2024-07-03 10", "2024-07-03 10"),
        ("2024/08/01/web-1-12-2024-07-03.log", "2024-08-01, 2024-07-03", "2024-08-01"),
        ("12/3/2024/07/03/10/a", "2024-07-03 10", "2024-07-03 10"),
        ("12/3/2024/07/03/2024070310_0.gz", "2024-07-03 10", "2024-07-03"),
        ("01/02/2024/07/03/10/20/30-objectAb", "2024-07-03 10:20:30", "2024-07-03 10:20:30"),
        ("42/99/2024/07/03/10/a", "2024-07-03 10", "2024-07-03 10"),
        ("2025/2024/07/03/10/a", "2024-07-03 10", "2024-07-03 10"),
        ("20240801/20240703/10/a", "2024-08-01, 2024-07-03 10", "2024-07-03 10"),
        ("api-2024.01.15/20240703/a", "2024-01-15, 2024-07-03", "2024-07-03"),
    ],
)
def test_a_date_in_folders_is_read(key, expected, of_records):
    found = dated(key)
    assert ", ".join(spelt(each.period) for each in found.applying) == expected
    assert (found.records_period and spelt(found.records_period), found.is_only_named) == (of_records, False)


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("E1.2024-07-03-10.0a1b2c3d.gz", "2024-07-03 10"),
        (f"ls.s3.{UUID}.2024-07-03T10.05.part0.txt", "2024-07-03 10:05"),
        ("202407031020_0", "2024-07-03 10:20"),
        ("logs/2024-07-03-10-50-02-0A1B2C3D4E5F6A7B", "2024-07-03 10:50:02"),
        ("20240703_093000.log", "2024-07-03 09:30:00"),
        ("app.log-20240707.gz", "2024-07-07"),
        ("2024/07/03.log", "2024-07-03"),
        ("year=2024/month=07/2024-07-03.log", "2024-07-03"),
        ("app-2024-07-20240703.log", "2024-07-03"),
        ("v1.2-2024-07-03.log", "2024-07-03"),
        ("market-01-2024-07-03.log", "2024-07-03"),
        ("ip-10-0-1-12-2024-07-03.log", "2024-07-03"),
        ("logs-to-s3-1-2024-07-03-10-00-05-a.gz", "2024-07-03 10:00:05"),
        ("node-1-2-20240703T100500Z.log", "2024-07-03 10:05:00"),
        ("node-1-2-2024-07-03T10-05.log", "2024-07-03 10:05"),
        ("ls.s3.10.0.1.12.2024-07-03T10.05.part0.txt", "2024-07-03 10:05"),
        ("summary-01-2024-07-03.log", "2024-07-03"),
        ("api-2024.01.15/pod/app.log", "2024-01-15"),
        ("2024-07-15/app.log", "2024-07-15"),
        ("export_date=20240801/part-0.json", "2024-08-01"),
        ("ingest_date=2024-07-06/hour=10/a", "2024-07-06 10"),
    ],
)
def test_a_date_in_a_name_gives_the_records_no_period(key, expected):
    found = dated(key)
    assert (spelt(found.main.period), found.is_only_named, found.records_period) == (expected, True, None)
    assert spelt(day_named_in(key)) == expected[:10]


@pytest.mark.parametrize(
    "key",
    [
        *("2024/a", "2024/07/a", "20240231/10/a", "1720000800.log", "tenant=2025/shard=3/part=4/a"),
        *(f"{UUID}.log", "ab20240703cd.log", "logs+0+2024070310.avro", "120240703.log", "2024/07/03-a.log"),
        *("tenant-2025/10/11/12/a", "tenant=2025/10/11/12/a"),
    ],
)
def test_years_ids_and_offsets_are_no_dates(key):
    assert dated(key) is None


@pytest.mark.parametrize(
    "key",
    [
        *(
            "app-07-03-2024-05-10.log",
            "app_23_07_2024_05_10_00.log",
            "7.3.2024.10.15.log",
            "03-07-2024/10/05/00/a",
        ),
        *(
            "03Jul2024-05-10.log",
            "3rd-Jul-2024-05-10.log",
            "03-September-2024-05-10.log",
            "app-Jul-03-2024-05-10.log",
        ),
        *(
            "03/07/2024/10/05/00/a",
            "web/03/Jul/2024/10/05/a",
            "dt=07/23/2024/10/05/a",
            "03-07-2024101500.log",
        ),
        *("7/3/2024/10/05/a", "web/23/7/2024/9/5/a", "7/3/2024/10/05.log", "logs-03/07/2024/10/05/a"),
        *(f"{host}-03-07-2024-10-01.log" for host in ("192.168.10.5", "ip-10-0-10-5", "app-10-1")),
        *(
            "03-07-2024-10-01-00-01.log",
            "03-07-2024-10-01-00-0001.log",
            "03-07-2024-10-01-000001.log",
            "03-07-20241001-000001.log",
            "03-07-2024-10-01Test.log",
            "03/07/2024/10/05/app-20240703.log",
            "3/7/2024/10/05/app-3-7-2024-10-05.log",
        ),
    ],
)
def test_a_time_after_a_date_with_its_year_last_is_no_month_and_day(key):
    assert dated(key) is None


def test_a_name_that_may_have_its_year_last_still_gives_lines_their_year():
    assert spelt(day_named_in("web-1-12-2024-07-03.log")) == "2024-07-03"


def test_a_root_is_what_stands_before_the_date_less_ids():
    one, other = (dated(f"web/ls.s3.{first}{UUID[1:]}.2024-07-03T10.05.txt").root for first in "01")
    assert one == other != dated(f"db/ls.s3.{UUID}.2024-07-03T10.05.txt").root
    assert dated("20240801/20240703/10/a").root == "a/20240801/"


def test_the_timezone_applies_unless_the_date_says_utc():
    assert spelt(dated("2024070319_0.gz", timezone="Asia/Tokyo").main.period) == "2024-07-03 10"
    assert spelt(dated("x_20240703T1045Z.gz", timezone="Asia/Tokyo").main.period) == "2024-07-03 10:45"
    repeated = dated("2024102702_0.gz", timezone="Europe/Berlin").main.period
    assert repeated.end_ms - repeated.start_ms == 7_200_000


def test_a_day_before_its_month_asks_for_the_layout():
    with pytest.raises(InvalidError, match=r"^a/2024/25/07/: .*layout"):
        listed(archive_of(["2024/25/07/a"]))
    assert listed(archive_of(["2024/25/07/a"], layout="%Y/%d/%m/")) == []


@pytest.mark.parametrize(
    "key", ["api-2024.01.15/app.log", "app.log-20240707.gz", "20240501_093000.log", "2024070319_5f3a9c.gz"]
)
def test_a_name_costs_no_record_its_time(key):
    records = [{"message": "banner"}, {"updatedAt": iso(START_MS), "message": "finding"}, line("plain", 1)]
    outcome = read(archive_of({key: lines(records)}))
    assert (outcome.times, outcome.errors) == ([0, 0, 1], [])
