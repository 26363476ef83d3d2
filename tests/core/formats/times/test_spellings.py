from time import gmtime, strftime

import pytest

from hydration_core.formats.times.clock import Clock
from hydration_core.formats.times.in_text import TextTimes
from hydration_core.record import format_time
from hydration_core.source import ArchiveSettings
from hydration_core.time_range import Period
from tests.support.archives import HOUR_MS, START_MS
from tests.support.reading import read_bytes

TEN = START_MS * 10**6


def clock(**settings):
    return Clock(ArchiveSettings(**settings), Period(START_MS, START_MS + HOUR_MS), None, "")


def of_value(value, **settings):
    time = clock(**settings).of_value(value)
    return time and time.ns


def in_line(line, **settings):
    found = TextTimes(clock(**settings), lambda: [line]).leftmost(line)
    return found and found.time.ns


SPELLINGS = [
    *(
        "2024-07-03T10:00:00",
        "2024/07/03 10:00:00",
        "2024.07.03 10:00:00",
        "2024-7-3 10:00:00",
        "2024-07-03   10:00:00",
    ),
    *(
        "2024/07/03 - 10:00:00",
        "2024-07-03-10.00.00.000000",
        "2024-07-03_10-00-00",
        "2024-07-03 10:00:00:000",
    ),
    *(
        "20240703T100000Z",
        "20240703T1000Z",
        "20240703T120000+0200",
        "20240703-10:00:00.000",
        "20240703100000",
    ),
    *(
        "03/Jul/2024:12:00:00 +0200",
        "03-Jul-2024 10:00:00.000",
        "03 Jul 2024 10:00:00.000",
        "03-JUL-24 10.00.00 AM",
    ),
    *(
        "Jul  3 10:00:00",
        "Jul 03 10:00:00.000",
        "Jul 03 2024 10:00:00",
        "3 Jul 10:00:00",
        "2024-Jul-03 10:00:00",
    ),
    *("Wed Jul 03 10:00:00 2024", "Wed Jul  3 03:00:00 PDT 2024", "Wed Jul 03 10:00:00.000000 2024"),
    *(
        "Wed, 03 Jul 2024 10:00:00 GMT",
        "Wed, 3 Jul 2024 06:00:00 -0400",
        "Wednesday, July 3rd, 2024 at 10:00:00 AM",
    ),
    *("Jul 03, 2024 10:00:00 AM", "Jul 3, 2024, 12:00:00\u202fPM GMT+2", "Jul 3, 2024 12:00:00 AM -1000"),
    *(
        "Wed Jul 03 2024 12:00:00 GMT+0200 (Central European Summer Time)",
        "2024-07-03T12:00:00+02:00[Europe/Paris]",
    ),
    *(
        "2024-07-03 12:00:00 +0200 CEST m=+0.001",
        "2024-07-03 12:00:00 Europe/Berlin",
        "2024-07-03 19:00:00 JST",
    ),
    *(
        "07/03/2024 10:00:00",
        "03.07.2024 10:00:00",
        "7/3/24, 10:00 AM",
        "24/07/03 10:00:00",
        "I0703 10:00:00.000000",
    ),
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_spelling_is_read_in_a_field_and_anywhere_in_a_line(spelling):
    found = [of_value(spelling), in_line(f"{spelling} [7] paid"), in_line(f"web cart x [{spelling}] paid")]
    assert found == [TEN] * 3


@pytest.mark.parametrize(
    ("value", "after_ten"),
    [
        ("2024-07-03T10:00:00Z", 0),
        ("2024-07-03t10:00:00.123456789z", 123_456_789),
        ("2024-07-03T15:30:00.5+05:30", 500_000_000),
        ("2024-07-03T03:00:00-0700", 0),
        ("2024-07-03T12:00:00+02", 0),
        ("2024-07-03 10:00:00,25", 250_000_000),
        ("2024-07-03 12:00:00.1 +0200 CEST", 100_000_000),
        ("2024-07-03 10:00:00 UTC", 0),
        ("2024-07-03T09:59:60Z", 0),
        ("2024-07-03T10:00Z", 0),
        (1_720_000_800, 0),
        (1_720_000_800.123, 123_000_000),
        ("1720000800.123456789", 123_456_789),
        (1_720_000_800_001, 10**6),
        ("1720000800000001", 1000),
        (TEN + 1, 1),
        ("1.7200008e9", 0),
        (20240703100001, 10**9),
        ({"seconds": "1720000800", "nanos": 5}, 5),
        ({"epochSecond": 1720000800, "nanoOfSecond": 5}, 5),
    ],
)
def test_each_spelling_is_read_to_the_nanosecond(value, after_ten):
    assert of_value(value) == TEN + after_ten


@pytest.mark.parametrize(
    "value",
    [
        *("0001-01-01T00:00:00Z", "9999-12-31T00:00:00Z", "2024-02-30T00:00:00Z", "2024-07-03T10:00:61Z"),
        *(
            978_307_199,
            978_307_199_000,
            "2024-07-03",
            "10:00:00",
            "1.2.3 10:00:00",
            "",
            0.25,
            20240703,
            -1,
            10**19,
            True,
        ),
        *(None, [], {}),
    ],
)
def test_what_is_not_surely_a_time_of_64_bits_is_unreadable(value):
    assert of_value(value) is None


def test_only_a_time_with_no_zone_takes_the_archives():
    zone = {"timezone": "Asia/Kolkata"}
    assert of_value("2024-07-03 15:30:00", **zone) == of_value("2024-07-03 10:00:00Z", **zone) == TEN
    assert in_line("2024-07-03 15:30:00 -1234 units", **zone) == TEN


def test_one_time_lends_nothing_to_another_of_its_second():
    reader = clock()
    endings = ["1 +0200 MESZ", "1Z", "1+01:00", "1234567891Z", "1_0Z", "\u0663Z", "1 Z"]
    found = [reader.of_value(f"2024-07-03T10:00:00.{ending}") for ending in endings]
    tenth, hour = TEN + 10**8, 3600 * 10**9
    assert [time and time.ns for time in found] == [
        tenth - 2 * hour,
        tenth,
        tenth - hour,
        TEN + 123_456_789,
        None,
        None,
        tenth,
    ]


@pytest.mark.parametrize(
    ("nanos", "text"), [(0, "000"), (5 * 10**6, "005"), (5000, "000005"), (5, "000000005")]
)
def test_a_time_is_written_with_the_decimals_that_it_needs(nanos, text):
    assert format_time(TEN + nanos) == f"2024-07-03T10:00:00.{text}Z"


@pytest.mark.parametrize(
    "text",
    [
        "2024-07-03\t10:00:00\tLAX1",
        "2024-07-03 12:00:00 GMT+0200 started",
        "2024-07-03 04:30:00 UTC-05:30 started",
        "2024-07-03 10:00:00 GMT started",
        "2024-07-03 10:00:00,000-1234-INFO",
        "2024-07-03 10:00:00-4567 started",
        "2024-07-03 10:00:00-87-INFO",
        "2024-07-03 03:00:00-07 started",
        "2024-07-03T03:00:00-0700 started",
        "2024-07-03T11:23:00+01:23 started",
    ],
)
def test_what_follows_a_text_lines_time_is_an_offset_only_if_it_is_one(text):
    assert in_line(text) == TEN


@pytest.mark.parametrize(
    ("template", "settings"),
    [
        (b'{"date":%b}', {}),
        (b'{"Records":[{"a":{"at":%b}}]}', {}),
        (b'{"a":{"b":%b}}', {"time_field": "a.b"}),
    ],
)
def test_nine_decimals_in_a_json_number_come_out_whole(template, settings):
    (record,) = read_bytes(template % b"1720000800.123456789", settings).records
    assert format_time(record.time_ns) == "2024-07-03T10:00:00.123456789Z"


@pytest.mark.parametrize("key", ["syslog", "syslog-20240704.gz", "syslog-20250101.gz", "syslog-20251201.gz"])
@pytest.mark.parametrize("period", [None, Period(START_MS, START_MS + 31 * 24 * HOUR_MS)])
def test_the_assumed_year_is_the_one_that_lines_get(key, period):
    clock = Clock(ArchiveSettings(), period, START_MS, key)

    def is_right(ms):
        return clock.of_value(strftime("%b %d %H:%M:%S", gmtime(ms // 1000))).ns // 10**9 == ms // 1000

    year = clock.assumed_year
    assert is_right(year.start_ms + 60_000) and is_right(year.end_ms - 60_000)
    assert not any(map(is_right, year.widened(25 * HOUR_MS)))
