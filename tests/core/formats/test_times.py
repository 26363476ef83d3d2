from datetime import UTC
from zoneinfo import ZoneInfo

import pytest

from hydration_core.formats.times import leading_time, parse_time
from hydration_core.record import format_time
from tests.support.reading import read_bytes

TEN = 1_720_000_800 * 10**9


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
    ],
)
def test_each_spelling_is_read_to_the_nanosecond(value, after_ten):
    # The second reading finds its second in the cache.
    assert [parse_time(value, UTC) for _ in range(2)] == [TEN + after_ten] * 2


@pytest.mark.parametrize(
    "value",
    [
        *("0001-01-01T00:00:00Z", "9999-12-31T00:00:00Z", "2024-02-30T00:00:00Z", "2024-07-03T10:00:61Z"),
        *(
            "03/07/2024 10:00:00",
            "2024-07-03",
            "2024-07-03 10:00:00 PST",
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
    assert parse_time(value, UTC) is None


def test_only_a_time_with_no_zone_takes_the_archives():
    zone = ZoneInfo("Asia/Kolkata")
    assert parse_time("2024-07-03 15:30:00", zone) == parse_time("2024-07-03 10:00:00Z", zone) == TEN
    assert leading_time("2024-07-03 15:30:00 -1234 units", zone) == TEN


def test_a_remembered_second_lends_nothing_to_other_spellings():
    endings = ["1Z", "1+01:00", "1234567891Z", "1_0Z", "\u0663Z", "Z", "1 Z"]
    found = [parse_time(f"2024-07-03T10:00:00.{ending}", UTC) for ending in endings]
    assert found == [
        TEN + 10**8,
        TEN + 10**8 - 3600 * 10**9,
        TEN + 123_456_789,
        None,
        None,
        None,
        TEN + 10**8,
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
    assert leading_time(text, UTC) == TEN


def test_a_time_in_the_third_field_is_not_the_lines():
    assert leading_time("expired on 2024-07-03T10:00:00Z", UTC) is None


@pytest.mark.parametrize(
    ("template", "settings"), [(b'{"date":%b}', {}), (b'{"a":{"b":%b}}', {"time_field": "a.b"})]
)
def test_nine_decimals_in_a_json_number_come_out_whole(template, settings):
    (record,) = read_bytes(template % b"1720000800.123456789", settings).records
    assert format_time(record.time_ns) == "2024-07-03T10:00:00.123456789Z"
