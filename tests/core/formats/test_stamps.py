"""Lines that multilog or svlogd has stamped. Times are in seconds from 10:00."""

import pytest

from hydration_core.scan.ends import records_in
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject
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
        "\x1b[32m[Nest] 12  - \x1b[39m2024-07-03 10:00:05 LOG x",
        "[worker=1] 2024-07-03 10:00:05 x",
        "app INFO: 2024-07-03 10:00:05 x",
        "[app] 1720000805.123 x",
        '{"level": "info", "time": "2024-07-03T10:00:05Z"}',
        '{"log": {"level": "info"}, "@timestamp": "2024-07-03T10:00:05Z"}',
        '{"a":{"b":{"c":1}},"msg":"bad \\"{\\"","time":"2024-07-03T10:00:05Z"}',
        "[app] info: 2024-07-03 10:00:05 x",
        'level=info time="2024-07-03T10:00:05Z"',
        "ts=2024-07-03T10:00:05Z level=info",
        "web: 2024-07-03 10:00:05 x",
        "1720000805.123 12 TCP_MISS/200",
        RUBY.format("10:00:05"),
    ],
)
def test_the_programs_own_time_beats_a_stamp_that_a_buffer_delayed(line):
    assert times_of((1230, line), (1230, line)) == [5, 5]


def test_so_does_one_at_the_start_of_a_rare_line():
    assert times_of(*[(0, "x")] * 20, (1230, "2024-07-03T10:00:05Z x"))[-1] == 5


def test_so_does_one_whose_hour_is_not_padded():
    assert times_of((0, "Jul 3, 2024 8:00:00 AM x"), (0, "Jul 3, 2024 10:00:00 AM y")) == [-2 * HOUR, 0]


def test_so_does_one_from_days_before_but_not_from_months():
    lines = [(0, f"2024-{day}T10:00:00Z x") for day in ("05-28", "05-30", "07-03")]
    assert times_of(*lines) == [0, -34 * 24 * HOUR, 0]


def test_so_does_one_that_is_a_little_ahead():
    assert times_of((0, "2024-07-03T10:00:30Z x")) == [30]


def test_so_does_one_from_hours_before_if_another_shows_the_zone():
    assert times_of((0, RUBY.format("05:00:00")), (0, RUBY.format("10:00:00"))) == [-5 * HOUR, 0]


@pytest.mark.parametrize(
    "line",
    [
        pytest.param("2024-07-03 19:20:30 INFO x", id="Tokyo"),
        pytest.param("2024-07-03 09:20:30 INFO x", id="the Azores"),
        pytest.param("2024-07-03 09:20:40 INFO x", id="the Azores, with a clock that is ahead"),
        "poll ok cursor=2024-07-03T10:00:00Z",
        "poll ok 1720000800.5",
        '{"seen":"2024-07-03T10:00:00Z","n":1}',
        '{"msg":"got","event":{"timestamp":"2024-07-03T10:00:00Z"}}',
        'msg="got event time=2024-07-03T10:00:00Z"',
        "job done start-time=2024-07-03T10:00:00Z",
        "sent a.txt modification time: 2024-07-03 10:00:00",
        "last error: 2024-07-03 10:00:00",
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


def test_so_has_a_local_time_beside_one_with_a_zone():
    assert times_of((0, "2024-07-03T10:00:00Z x"), (5, "2024-07-03T06:00:05 y")) == [0, 5]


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
        (['{"time": "2024-07-03T10:20:03Z"}', "panic: x"], [1203, 1230]),
    ],
    ids=["a trace", "a quoted date", "a local time", "no own time", "a padded level", "JSON", "after JSON"],
)
def test_lines_that_came_together_are_joined_as_they_would_be_with_no_stamp(lines, times):
    assert times_of(*[(1230, each) for each in lines]) == times


def test_a_crash_long_after_the_last_line_has_its_own_stamp():
    crash = [(5 * HOUR, "Traceback (most recent call last):"), (5 * HOUR, '  File "a.py", line 1')]
    assert times_of((1203, ERROR), *crash, (5 * HOUR + 1, "\tgone")) == [1203, 5 * HOUR, 5 * HOUR + 1]


def test_a_stamp_with_nothing_after_it_is_a_blank_line():
    text = b"@40000000668525f800000000 x\n@40000000668525f800000001\n@40000000668525ff00000000\n"
    assert len(read_bytes(text).records) == 2


def test_the_stamp_gives_the_programs_time_its_year():
    text = b"@40000000668525f800000000 Jul  3 10:00:05 web app[7]: paid\n"
    stored = StoredObject("a/current", "etag", len(text), modified_ms=START_MS + 9 * 3_600_000)
    (record,) = records_in(stored, text, ArchiveSettings())
    assert (record.time_ns, record.undated) == ((START_MS + 5000) * 10**6, False)


def test_a_unix_time_counts_after_quiet_days():
    assert times_of((-48 * HOUR, "starting"), (9, "1720000805.123 12 TCP_MISS/200")) == [-48 * HOUR, 5]


@pytest.mark.parametrize(
    ("line", "where"),
    [
        ("error: db down", "level=error"),
        ("2024-07-03 10:20:30 error db down", "level=error"),
        ('{"time":"2024-07-03T10:20:30Z","level":"error","user":"ann"}', "user=ann"),
        ('{"level":"error","ts":1720002030.25,"user":"ann"}', "level=error"),
        ("time=2024-07-03T10:20:30Z level=error user=ann", "user=ann"),
    ],
)
def test_a_stamped_line_keeps_its_level_and_its_fields(line, where):
    assert len(read_bytes(f"@40000000668525f800000000 {line}\n".encode() * 3, where=[where]).records) == 3
