"""What a spelling leaves open: the zone, the year and the order of a date. And the settings that say."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, available_timezones

import pytest

from hydration_core import settings
from hydration_core.errors import InvalidError
from hydration_core.record import LAST_MS, format_time
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import TimeRange
from tests.support.archives import HOUR_MS, gz, lines
from tests.support.reading import Chunks, archive_at, read


def ms(day):
    return day and int(datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp() * 1000)


def reading(text, day=None, modified="2024-08-01", key="app.log", where=(), **given):
    """`day` is the period of the object's key."""
    data = text if isinstance(text, bytes) else text.encode()
    archive = archive_at("unused", **given)
    archive.storage = Chunks([data])
    stored = StoredObject(
        key, "etag", len(data), ms(day), day and ms(day) + 24 * HOUR_MS, modified_ms=ms(modified)
    )
    return read(archive, [stored], span=TimeRange(0, LAST_MS), where=where)


def times(text, **options):
    outcome = reading(text, **options)
    assert outcome.errors == []
    return [format_time(record.time_ns)[:16] + "?" * record.undated for record in outcome.records]


@pytest.mark.parametrize(
    ("rest", "zone", "hour"),
    [
        ("PDT [41] LOG: up", None, "17:00"),
        ("CEST started", None, "08:00"),
        ("GMT+2 started", None, "08:00"),
        ("WEST [41] LOG: up", None, "09:00"),
        ("-03 [41] LOG: up", None, "13:00"),
        ("IST [41] LOG: up", "Asia/Kolkata", "04:30"),
        ("IST [41] LOG: up", "Europe/Dublin", "09:00"),
        ("CST started", "Asia/Shanghai", "02:00"),
        ("PST started", "Asia/Manila", "02:00"),
        ("PDT started", "Asia/Tokyo", "17:00"),
        ("ChST started", None, "00:00"),
        ("YEKT started", "Asia/Yekaterinburg", "05:00"),
    ],
)
def test_a_zones_name_is_its_offset(rest, zone, hour):
    assert times(f"2024-07-03 10:00:00 {rest}", timezone=zone) == [f"2024-07-03T{hour}"]


@pytest.mark.parametrize(
    "text",
    [
        'date=2024-07-03 time=12:00:00 tz="+0200"',
        '{"datetime": {"date": "2024-07-03 12:00:00.000000", "timezone_type": 3, "timezone": "Europe/Berlin"}}',
        '{"timestamp": "2024-07-03 10:00:00", "timezone": "Asia/Tokyo", "tz": "+0900"}',
    ],
)
def test_a_zone_in_another_field_counts_only_where_its_writer_means_it(text):
    assert times(text) == ["2024-07-03T10:00"]


def test_a_name_is_a_zone_only_where_the_lines_keep_one():
    def hours(*rests):
        return {time[11:13] for time in times("\n".join(f"2024-07-03 10:00:00 {rest}" for rest in rests))}

    assert (
        hours("EST connection from a", "closed", "listening")
        == hours("WEST gate opened", "WEST gate shut")
        == {"10"}
    )
    assert hours("WEST server started", "WEST listening", "WEST stopped") == {"09"}


@pytest.mark.parametrize("zone", [None, "Europe/Paris", "America/New_York"])
@pytest.mark.parametrize(
    "text", ["2024-07-03 10:00:00 CST [1] secret", '{"time": "2024-07-03 10:00:00 CST", "a": "secret"}']
)
def test_a_zone_with_several_meanings_fails_naming_the_setting_and_no_content(text, zone):
    outcome = reading(text, timezone=zone)
    assert (
        outcome.records == [] and "timezone" in outcome.error and "9999-99-99 99:99:99 aaa" in outcome.error
    )
    assert "secret" not in outcome.error


def test_every_name_in_the_tz_database_is_read_or_asks_for_the_setting():
    moments = (
        datetime(year, month, 3, 10, tzinfo=zone)
        for zone in map(ZoneInfo, sorted(available_timezones()))
        for year in (2008, 2024)
        for month in (1, 7)
    )
    by_name = {moment.tzname(): moment for moment in moments if moment.utcoffset()}
    assert len(by_name) > 50
    for moment in by_name.values():
        text = f"{moment:%F %T %Z} Started"
        unset = reading(text)
        assert "timezone" in unset.error or format_time(unset.records[0].time_ns)[11:16] != "10:00", text
        assert times(text, timezone=moment.tzinfo.key) == [f"{moment.astimezone(UTC):%FT%R}"], text


@pytest.mark.parametrize("text", ["2024-07-03 10:00:00 ALMT started", '{"time": "2024-07-03 10:00:00 XYZ"}'])
def test_a_name_with_no_fixed_offset_is_the_archives_zone(text):
    assert "timezone" in reading(text).error
    assert times(text, timezone="Asia/Tokyo") == ["2024-07-03T01:00"]


@pytest.mark.parametrize(
    "rest", ["SBT [info] up", "TKT [12] shut", "BOT: up", "EAST 12", "VOLT 230.1", "TFT init"]
)
@pytest.mark.parametrize("first", ["", "2024-07-03 09:00:00 up\n"])
def test_a_tag_that_was_once_a_zones_name_starts_the_message(first, rest):
    assert times(first + f"2024-07-03 10:00:00 {rest}\n" * 3)[-3:] == ["2024-07-03T10:00"] * 3


@pytest.mark.parametrize(
    "text",
    ["Wed Jul 03 10:00:00 PYT 2024 up", '{"time": "2024-07-03 10:00:00 PYT"}', "2024-07-03 10:00:00 LHST up"],
)
def test_a_retired_name_that_can_be_nothing_else_asks_for_the_setting(text):
    assert "timezone" in reading(text).error


@pytest.mark.parametrize(
    "rests",
    [
        ["PYT started"],
        ["PYT [41] LOG:  up", "PYT [41] STATEMENT:  SELECT\n\t'2024-07-01 00:00:00'", "PYT [42] LOG:  down"],
        ["PYT INFO up\nwhere at > '2024-07-01 00:00:00'", "PYST INFO up"],
    ],
)
def test_a_retired_name_of_three_letters_is_a_zone_where_every_line_has_it(rests):
    text = "".join(f"2024-07-03 10:00:00 {rest}\n" for rest in rests)
    outcome = reading(text)
    assert "timezone" in outcome.error and not any("PYT" in each for each in outcome.messages)
    assert times(text, timezone="America/Asuncion")[0] == "2024-07-03T14:00"


@pytest.mark.parametrize(
    "rests",
    [
        ["GET /index", "GET /cart"],
        ["VOLT low", "VOLT low"],
        ["SRT connection accepted", "SRT connection closed"],
        ["RET 0"],
        ["NRT index refreshed"],
        ["SCT up", "SCT up", "SCT up", "WEB up"],
        ["SCT [1] up", "NCT [2] up", "EST connection"],
        ["up", "PYT up", "PYT down"],
        ["+0000 SCT up", "+0000 SCT down"],
    ],
)
def test_a_word_or_a_name_that_comes_and_goes_starts_the_message(rests):
    text = "".join(f"2024-07-03 10:00:00 {rest}\n" for rest in rests)
    assert times(text) == ["2024-07-03T10:00"] * len(rests)


def test_a_zone_is_seen_where_the_first_lines_have_gmt():
    assert times("2024-03-31 00:59:00 GMT a\n" * 2 + "2024-03-31 02:01:00 BST b")[2] == "2024-03-31T01:01"


def test_a_missing_year_is_the_nearest_to_the_keys_date():
    text = "Dec 31 23:59:00 web a: b\nJan  1 00:01:00 web a: b"
    expected = ["2021-12-31T23:59", "2022-01-01T00:01"]
    assert times(text, day="2022-01-01") == times(text, key="syslog-20220102") == expected


def test_with_no_date_in_the_key_it_is_the_last_before_the_writing_and_the_line_is_undated():
    text = "Aug  1 20:00:00 web a: b\nAug  3 00:00:00 web a: b\nFeb 29 00:00:00 web a: b"
    assert times(text, modified="2023-08-01") == [
        "2023-08-01T20:00?",
        "2022-08-03T00:00?",
        "2020-02-29T00:00?",
    ]


@pytest.mark.parametrize(("day", "expected"), [("2024-07-03", "2024-07-03"), ("2024-03-07", "2024-03-07")])
def test_the_key_decides_the_order_of_a_date(day, expected):
    assert (
        times("07/03/2024 10:00:00 a", day=day)
        == times('{"time":"07/03/2024 10:00"}', day=day)
        == [f"{expected}T10:00"]
    )


@pytest.mark.parametrize("between", [0, 30_000])
def test_a_line_that_allows_one_order_decides_however_far_down_and_whatever_the_filter(between):
    text = "07/03/2024 10:00:00 first\n" + "08/03/2024 10:00:00 b\n" * between + "13/03/2024 10:00:00 c\n"
    assert times(gz(text.encode()), where=["message*=first"]) == ["2024-03-07T10:00"]


def test_a_line_overrules_the_key_and_a_quoted_date_decides_nothing():
    assert times("07/03/2024 10:00:00 a\n13/03/2024 10:00:00 b", day="2024-07-03")[0] == "2024-03-07T10:00"
    assert "time_format" in reading("07/03/2024 10:00:00 a\n  due 13/03/2024 10:00:00").error


@pytest.mark.parametrize(
    "text",
    ["07/03/2024 10:00:00", "24/07/03 10:00:00", "07/03/2024 10:00\n13/03/2024 10:00\n03/13/2024 10:00"],
)
def test_where_nothing_decides_the_object_fails_naming_the_setting(text):
    assert "time_format" in reading(text).error


@pytest.mark.parametrize(
    ("text", "time_format", "expected"),
    [
        ("07/03/2024 10:20:30 a", "%d/%m/%Y %H:%M:%S", "2024-03-07T10:20"),
        ('{"time": "07/03/2024 10:20 PM"}', "%m/%d/%Y %I:%M %p", "2024-07-03T22:20"),
        ('{"time": 2407031020}', "%y%m%d%H%M", "2024-07-03T10:20"),
        ("web 2024.185 10h20 +0200 a", "%Y.%j %Hh%M %z", "2024-07-03T08:20"),
        ("10:20:30.123 [main] INFO a", "%T.%f", "2024-07-03T10:20"),
        ("2024年7月3日 10時20分 a", "%Y年%m月%d日 %H時%M分", "2024-07-03T10:20"),
        ("10:20:30.123 [main] INFO a", "none", "2024-07-03T00:00?"),
        ("01/02/2024 10:20:30 a", "none", "2024-07-03T00:00?"),
    ],
)
def test_time_format_mends_what_cannot_be_read(text, time_format, expected):
    assert times(text, day="2024-07-03", time_format=time_format) == [expected]


@pytest.mark.parametrize(
    ("text", "outline"),
    [
        ("10:20:30.123 [main] secret", "99:99:99.999 [aaaa] aaaaaa"),
        (
            "2024-07-01T00:00:00Z starting\n3 juil. 2024 10:20:30 a\n3 juil. 2024 10:20:31 b",
            "9 aaaa. 9999 99:99:99 a",
        ),
        ("Log opened 2024-07-03 00:00:01" + "\n[main] 10:20:30 INFO secret" * 3, "[aaaa] 99:99:99 aaaa"),
        ('{"time": "10:20:30", "msg": "secret"}', "`99:99:99`"),
    ],
)
def test_a_clock_in_an_unknown_spelling_fails_with_its_outline_and_loses_no_line(text, outline):
    outcome = reading(text, day="2024-07-03")
    assert "time_format" in outcome.error and outline in outcome.error and "secret" not in outcome.error
    assert "\n".join(outcome.messages).count("\n") == text.count("\n") and outcome.records


def test_time_field_applies_where_a_record_has_it_and_may_name_an_early_number():
    data = lines([{"a": {"b": 500_000_000}, "time": "2024-07-03T10:00Z"}, {"time": "2024-07-03T11:00Z"}])
    assert times(data, time_field="a.b") == ["1985-11-05T00:53", "2024-07-03T11:00"]
    assert "time_field" in reading(data, time_field="a.c").error


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ('time_format = "%Q"', "%Q is not one of"),
        ('time_format = "%Y %H"', "month and day"),
        ('time_format = "%d %e"', "twice"),
        ('format = "ngnix"', "access, alb"),
        ('format = "pattern"', "needs a pattern"),
        ("pattern = '(a)'", "named group"),
        ("pattern = '(?P<a>b)(?=c)'", "not a valid"),
        ("pattern = '(?P<a>[0-7].{1000}[x-z])'", "too slow"),
        ("pattern = '^a|(?P<a>[0-7].{1000}[x-z])'", "too slow"),
        (r"pattern = '^(?P<a>\pL{1000})'", "too large"),
    ],
)
def test_a_wrong_setting_stops_start_up_naming_it(setting, words, tmp_path):
    (tmp_path / "c.toml").write_text(f"[archives.edge]\n{setting}")
    with pytest.raises(InvalidError, match=f"archives.edge: {setting.split()[0]}.*{words}"):
        settings.load(tmp_path / "c.toml")


@pytest.mark.parametrize(
    "pattern",
    [
        r"^(?P<time>\S+ \S+) (?P<user>\w+) took (?P<ms>\d+)",
        r"^(?P<head>.{1000}) (?P<rest>.*)",
        r"trace=(?P<trace>[0-9a-f]{32}) span=(?P<span>[0-9a-f]{16})",
        r"(?P<time>\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}) \[(?P<id>[0-9a-f-]{36})\] (?P<level>\w+) (?P<text>.*)",
        "".join(rf'(?P<a{n}>\S+) "(?P<b{n}>[^"]*)" ' for n in range(20)),
    ],
)
def test_real_patterns_are_within_the_limits(pattern, tmp_path):
    (tmp_path / "c.toml").write_text(f"[archives.edge]\npattern = '{pattern}'")
    assert settings.load(tmp_path / "c.toml").archives["edge"].pattern == pattern
