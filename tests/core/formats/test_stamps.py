"""Lines that multilog or svlogd has stamped. Times are in seconds from 10:00."""

import pytest

from hydration_core.time_range import TimeRange
from tests.support.archives import START_MS
from tests.support.reading import read_bytes

HOUR = 3600
ERROR = "2024-07-03T10:20:03Z ERROR x"
RUBY = "I, [2024-07-03T{}.000000 #1]  INFO -- : x"


def times_of(*stamped):
    text = "".join(f"@40000000{START_MS // 1000 + at + 10:08x}00000000 {each}\n" for at, each in stamped)
    outcome = read_bytes(text.encode(), span=TimeRange(0, 2 * START_MS))
    assert not outcome.error and not any(each.undated for each in outcome.records)
    assert "\n".join(outcome.messages) + "\n" == text
    return [each.time_ns // 10**9 - START_MS // 1000 for each in outcome.records]


def test_a_stamp_is_read_to_the_nanosecond():
    text = b"@40000000668525f800000005 starting\n@40000000668525f93b9ac9ff ready\n"
    at_ns = (START_MS + 1230 * 1000) * 10**6
    assert [each.time_ns for each in read_bytes(text).records] == [at_ns + 5, at_ns + 1_999_999_999]


@pytest.mark.parametrize(
    "line",
    [
        "2024-07-03T10:00:05Z x",
        " [2024-07-03 10:00:05] x",
        "\x1b[2m2024-07-03T10:00:05Z\x1b[0m x",
        "web: 2024-07-03 10:00:05 x",
        "1720000805.123 12 TCP_MISS/200",
        RUBY.format("10:00:05"),
    ],
)
def test_the_programs_own_time_beats_a_stamp_that_a_buffer_delayed(line):
    assert times_of((1230, line), (1230, line)) == [5, 5]


def test_so_does_one_at_the_start_of_a_rare_line():
    assert times_of(*[(0, "x")] * 20, (1230, "2024-07-03T10:00:05Z x"))[-1] == 5


def test_so_does_one_from_hours_before_if_another_shows_the_zone():
    assert times_of((0, RUBY.format("05:00:00")), (0, RUBY.format("10:00:00"))) == [-5 * HOUR, 0]


@pytest.mark.parametrize(
    "line",
    [
        pytest.param("2024-07-03 19:20:30 INFO x", id="Tokyo"),
        pytest.param("2024-07-03 09:20:30 INFO x", id="the Azores"),
        pytest.param("2024-07-03 10:20:00 CST x", id="a zone with several meanings"),
        "lease granted expires=2024-07-03T18:00:00Z",
        "last seen at 2024-07-03T10:00:00Z",
        "2019-01-01 00:00:00 row dumped",
        "\x1b[32minfo\x1b[39m: x",
    ],
)
def test_any_other_line_has_its_stamp(line):
    assert times_of((1230, line), (1235, line)) == [1230, 1235]


def test_so_has_one_that_quotes_a_time_where_few_do():
    assert times_of(*[(0, "x")] * 20, (1230, "cached copy 2024-07-03T10:00:05Z used"))[-1] == 1230


def test_so_has_one_whose_usual_time_is_ahead():
    assert times_of((0, RUBY.format("10:00:00")), (0, RUBY.format("15:00:00"))) == [0, 0]


@pytest.mark.parametrize(
    ("lines", "times"),
    [
        ([ERROR, "java.lang.Throwable", "Detail: y", "\tat a.B.c(B.java:1)"], [1203]),
        ([ERROR, "  2019-01-01 00:00:00 row dumped"], [1203]),
        (["2024-07-03 19:20:30 ERROR x", "goroutine 1 [running]:"], [1230]),
        (["ERROR x", "\tat a.B.c(B.java:1)", "", "ValueError: y"], [1230, 1230]),
        (["ERROR x", " INFO y"], [1230, 1230]),
        ([ERROR, '{"n": 1}'], [1203, 1230]),
    ],
    ids=["a trace", "a quoted date", "a local time", "no own time", "a padded level", "JSON"],
)
def test_lines_that_came_together_are_joined_as_they_would_be_with_no_stamp(lines, times):
    assert times_of(*[(1230, each) for each in lines]) == times


def test_a_crash_long_after_the_last_line_has_its_own_stamp():
    crash = [(5 * HOUR, "Traceback (most recent call last):"), (5 * HOUR, '  File "a.py", line 1')]
    assert times_of((1203, ERROR), *crash, (6 * HOUR, "\tgone")) == [1203, 5 * HOUR, 6 * HOUR]


def test_a_stamp_with_nothing_after_it_is_a_blank_line():
    text = b"@40000000668525f800000000 x\n@40000000668525f800000001\n@40000000668525ff00000000\n"
    assert len(read_bytes(text).records) == 2
