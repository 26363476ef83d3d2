"""Ordinary logs that look like something else, each of which must not fool a guess."""

import json

import pytest

from hydration_core.record import LAST_MS, format_time
from hydration_core.time_range import TimeRange
from tests.support.reading import read_bytes

T = "2024-07-03T10:20:30.000Z"
OLD = "2023-01-01T00:00:00Z"


def records(content, **options):
    text = content if isinstance(content, str) else json.dumps(content)
    outcome = read_bytes(text.encode(), span=TimeRange(0, LAST_MS), **options)
    assert outcome.errors == []
    return outcome.records


ONE_RECORD_AT_T = {
    "a certificate in a trace": f"{T} ERROR tls\n  NotAfter: {OLD}\nCaused by: NotAfter: Sun Jan 01 00:00:00 IST 2023",
    "a list of old dates": f"{T} expired\n" + f"NotAfter: {OLD}\n" * 5,
    "indented rows that start with a date": f"{T} history\n  2023-01-01 00:00:00 issued\n  2023-02-01 00:00:00 renewed",
    "a recent date in a trace": f"{T} ERROR x\njava.lang.E: token expired at 2024-07-03T01:00:00Z",
    "a recent date after a label": f"{T} ERROR x\nNotAfter: 2024-07-03T02:00:00Z",
    "a date in a statement": f"{T} STATEMENT: INSERT\n\t'2024-07-03 01:00:00', 7",
    "an access log's time in a trace": f"{T} ERROR x\nValueError: bad [01/Jan/2020:10:00:00 +0000]",
    "an alert's entities": {"TimeGenerated": T, "Entities": [{"CreatedTimeUtc": "2024-07-01T00:00:00Z"}]},
    "a last login": {"asctime": "2024-07-03 10:20:30,000", "last_login_at": "2024-07-02T18:00:00Z", "message": "x"},
    "a due date": f"Created,Due date,user\n{T},2024-07-03T18:00:00Z,ann",
    "a size like a time": f"{T} copied\n1073741824 bytes\nblock 1500000000",
    "a date in an open order": f"{T} invoice\ndue 07/04/2024 10:00:00 at the latest",
    "durations": f"{T} report\nload 00:00:12\nsave 00:01:40\n  10:00:00",
    "addresses": f"{T} peers\nmac 00:11:22:33:44:55\nat 2024-07-03 10.20.30.40\nv1.2.3 2001:db8::10:20:30",
    "a payload under its line": f'{T} got\n  {{"createdAt": "{OLD}"}}\n{{\n "time": "{OLD}"\n}}',
    "a Python dict under its line": f"{T} got\n{{'expires': '2023-01-01 00:00:00'}}",
    "pairs in a trace": f"{T} token\nuser=ann expires_at={OLD}",
    "a second time in the line": f"{T} renewed until {OLD}",
    "an id before the time": f"1234567890 {T} paid",
    "a word like a zone": "2024-07-03 10:20:30 WEST gate opened",
    "a method like a zone": "2024-07-03 10:20:30 GET /cart",
    "a parser like a zone": "2024-07-03 10:20:30 AST built",
    "a title like a header": f"{T} Starting, time limit\n1, 20240101",
    "an invoice's date": {"timestamp": T, "log": "sent", "date": OLD},
    "a payload's local time": {"date": T, "log": "paid", "timestamp": "2024-07-03 19:20:30"},
    "a duration called time": {"time": 250_000_000, "ts": T},
    "a duration like Unix seconds": {"response_time": 1_500_000_000, "timeout": 1_200_000_000, "logged": T},
    "a birthday": {"user": {"birth_time": "1990-01-01T00:00:00Z"}, "meta": {"seen_at": T}},
    "a message with its own time": {"time": T, "host": "a", "message": f'{{"timestamp": "{OLD}"}}'},
    "a quoted envelope": {"@t": T, "Records": [{"eventTime": OLD}, {"eventTime": OLD}]},
    "an order's items": {"placed_at": T, "items": [{"added_at": OLD}, {"added_at": OLD}]},
    "a document with an id and a date": {"_id": "1", "date": "2024-07-03", "timestamp": T, "message": "a"},
    "a cut line": f'{{"born":"{OLD}","timestamp":"{T}","message":"ha',
}  # fmt: skip


@pytest.mark.parametrize("dated", [True, False], ids=["dated key", "undated key"])
@pytest.mark.parametrize("name", ONE_RECORD_AT_T)
def test_it_is_one_record_at_its_own_time(name, dated):
    (record,) = records(ONE_RECORD_AT_T[name], dated=dated)
    assert (format_time(record.time_ns), record.undated) == (T, False)


@pytest.mark.parametrize(
    "text",
    [
        *("check passed, no error found", "GET /ERROR/page 200", "set ERROR_RATE to 5", "wrote error.log"),
        *(
            "error-handler ready",
            "sent mail with the subject FATAL",
            "user=ann&next=/a b",
            "see https://a.example/?b=c",
        ),
        *("connection failed: timeout", "set x=1 and y=2", "key YWJjZA=", 'got {"level": "error"} back'),
    ],
)
def test_prose_has_no_fields(text):
    for content in (f"{T} {text}", {"time": T, "log": text}):
        (record,) = records(content)
        assert (record.labels, record.facets) == ({}, {})


@pytest.mark.parametrize("first", ["Loading config, start time", "time, said the walrus", "a;b;time"])
def test_prose_is_no_header(first):
    assert [each.message for each in records(f"{first}\nthis, too; then; ends\n{T} up")][::2] == [
        first,
        f"{T} up",
    ]


def test_a_backlog_keeps_its_time_beside_the_moment_of_its_filing():
    (record,) = records(
        {"@timestamp": "2024-06-30T00:00:00Z", "message": "a", "ingested_at": T, "eta": {"when": T}}
    )
    assert format_time(record.time_ns) == "2024-06-30T00:00:00.000Z"


@pytest.mark.parametrize(
    "text", ["order 1234567890 paid", "4155550123 called", "user 7 born 1990-01-01 00:00:00"]
)
def test_a_number_or_a_date_far_from_the_key_leaves_a_line_undated(text):
    assert [record.undated for record in records(f"{text}\n{text}")] == [True, True]


@pytest.mark.parametrize("line", ["web-1 {} paid", "a b [{}] paid", "WARN {} paid"])
def test_an_old_banner_does_not_swallow_the_lines_under_it(line):
    found = records("\n".join(["2024-06-20T00:00:00Z starting", *[line.format(T)] * 3]), dated=False)
    assert [format_time(record.time_ns) for record in found[1:]] == [T] * 3


def test_a_stray_quote_does_not_swallow_the_rows_after_it():
    found = records(f'time\tsize\n{T}\t"5 inch\n{T}\t6\n{T}\t7')
    assert [record.facets["size"] for record in found] == ["5 inch", 6, 7]


@pytest.mark.parametrize(
    ("ordinary", "odd"),
    [
        ("07-03 10:20:30.000  1702  2395 E W: a", "07-03 10:20:30.000  2012  2395 E W: b"),
        ("Jul  3 10:20:30 12 bytes read", "Jul  3 10:20:30 2048 bytes read"),
        ("2024-07-03 10:20:30 usb 1-1: new", "2024-07-03 10:20:30 PM: suspend entry"),
        ("2024-07-03 10:20:30 zone is", "2024-07-03 10:20:30 PDT"),
    ],
)
def test_a_word_or_a_number_after_one_lines_time_is_no_part_of_it(ordinary, odd):
    assert {format_time(record.time_ns) for record in records(f"{ordinary}\n{odd}\n{ordinary}")} == {T}


def test_a_banner_does_not_make_a_decimal_comma_a_separator():
    banner, record = records("Logging started, level INFO\n2024-07-03 10:20:30,123 ERROR up")
    assert (banner.undated, record.labels, record.time_ns % 10**9) == (True, {"level": "error"}, 123_000_000)


def test_a_log_line_with_no_time_is_no_envelope():
    (record,) = records(
        {"level": "error", "event": "failed", "items": [{"updated_at": T}, {"updated_at": T}]}
    )
    assert len(record.facets["items"]) == 2


def test_a_second_header_names_the_columns_anew():
    found = records(f"time,user,n\n{T},ann,1\nn,time,user\n2,{T},bo\n")
    assert [(record.facets["user"], record.facets["n"]) for record in found] == [("ann", 1), ("bo", 2)]
