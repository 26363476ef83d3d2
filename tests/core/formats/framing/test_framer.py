"""Encodings and framings."""

import json
import textwrap

import pytest

from hydration_core.formats.framing import buffer, gathering
from tests.support import archives
from tests.support.archives import START_MS, Event, gz, lines
from tests.support.reading import KEY, in_chunks, line, read_bytes

DOCUMENTS = [line(f"é {n}", n, nested={"a": [{"timestamp": n}, "}{"]}) for n in range(40)]
MESSAGES = [document["message"] for document in DOCUMENTS]
NDJSON = lines(DOCUMENTS, ensure_ascii=False)
BOM = b"\xef\xbb\xbf"
FRAMINGS = {
    "lines": NDJSON,
    "windows": BOM + NDJSON.replace(b"\n", b"\r\n \r\n").rstrip(),
    "blank start": b"\n\n\n" + NDJSON,
    "two files with a BOM each": BOM + lines(DOCUMENTS[:9]) + BOM + lines(DOCUMENTS[9:]),
    "two files with no last newline": lines(DOCUMENTS[:9]).rstrip() + lines(DOCUMENTS[9:]).rstrip(),
    "indented": b" " + NDJSON.replace(b"\n", b"\n  "),
    "array": json.dumps(DOCUMENTS).encode(),
    "pretty array": json.dumps(DOCUMENTS, indent=2).encode(),
    "array with no indent": json.dumps(DOCUMENTS, indent=0).encode(),
    "joined arrays": b"[]" + json.dumps(DOCUMENTS[:9]).encode() + json.dumps(DOCUMENTS[9:]).encode(),
    "an array on each line": lines([DOCUMENTS[:9], [], DOCUMENTS[9:]]),
    "joined": NDJSON.replace(b"\n", b""),
    "joined by spaces": NDJSON.replace(b"\n", b" "),
    "joined by a space, far down": NDJSON[:-1]
    .replace(b"\n", b" " * 2000 + b"\n", 20)[::-1]
    .replace(b"\n", b" ", 3)[::-1],
    "joined by BOMs": NDJSON.replace(b"\n", BOM)[:-3],
    "holes after a crash": lines(DOCUMENTS[:30]) + bytes(99) + lines(DOCUMENTS[30:]) + bytes(9),
    "trailing spaces": NDJSON.replace(b"\n", b" \n"),
    "trailing commas": NDJSON.replace(b"\n", b",\n"),
    "pretty and indented": textwrap.indent(
        "\n".join(json.dumps(each, indent=2) for each in DOCUMENTS), "  "
    ).encode(),
    "under an unlisted key": json.dumps({"events": DOCUMENTS, "nextToken": "a"}, indent=1).encode(),
    "carriage returns": NDJSON.replace(b"\n", b"\r"),
    "pretty": "\n".join(json.dumps(each, indent=2) for each in DOCUMENTS).encode(),
    "pretty after lines": lines(DOCUMENTS[:9]) + lines(DOCUMENTS[9:], indent="\t"),
    "pretty CloudTrail": json.dumps({"Records": DOCUMENTS}, indent=1).encode(),
}


@pytest.mark.parametrize("size", [1, 50, 10**6])
@pytest.mark.parametrize("framing", FRAMINGS)
def test_every_framing_gives_the_same_records(framing, size):
    outcome = read_bytes(in_chunks(FRAMINGS[framing], size))
    assert (outcome.messages, outcome.times, outcome.errors) == (MESSAGES, list(range(40)), [])


@pytest.mark.parametrize("framing", FRAMINGS)
def test_chunks_that_are_not_copied_give_the_same_records(framing, monkeypatch):
    """Blank lines take the reader past an object's start, which is always joined."""
    data = FRAMINGS[framing]
    if framing != "carriage returns":
        data = NDJSON + b" " * 70_000 + b"\n" + data
    whole = read_bytes(data)
    monkeypatch.setattr(gathering, "_MIN_PIECE_BYTES", 100)
    monkeypatch.setattr(buffer, "GATHERED_BYTES", 1000)
    outcome = read_bytes(in_chunks(data, 331))
    assert (outcome.records, outcome.error) == (whole.records, whole.error) and len(whole.records) >= 40


EVENTS = [Event(START_MS + n, "info", f"{n}") for n in range(40)]
CUTTABLE = {name: FRAMINGS[name] for name in ("lines", "array", "joined", "pretty", "pretty CloudTrail")} | {
    "text": archives.fluentd(EVENTS),
    "cloudwatch": json.dumps(archives.cloudwatch(EVENTS)).encode(),
    "otlp": json.dumps(archives.otlp(EVENTS)).encode(),
    "protobuf": archives.protobuf(archives.otlp(EVENTS)),
}


@pytest.mark.parametrize("name", CUTTABLE)
def test_a_cut_anywhere_gives_a_true_beginning_and_fails(name):
    data = CUTTABLE[name]
    whole = read_bytes(data).records
    for end in [*range(0, len(data), 37), *range(len(data) - 9, len(data))]:
        outcome = read_bytes(gz(data[:end])[:-8])
        assert outcome.records == whole[: len(outcome.records)] and "cut off" in outcome.error
        assert len(outcome.records) >= 40 * end // len(data) - 4


@pytest.mark.parametrize("name", ["array", "pretty", "pretty CloudTrail", "cloudwatch", "otlp"])
def test_a_cut_in_an_uncompressed_document_is_noticed_too(name):
    outcome = read_bytes(CUTTABLE[name][:-30])
    assert (outcome.total, outcome.error) == (39, f"{KEY}: cut off: it ends inside a JSON value")


@pytest.mark.parametrize(
    "text",
    [
        *(
            "panic: oh no",
            '{"message": "half',
            '{"a":',
            '{"a": 1,,}',
            '{"Records": [,]}',
            "{",
            '{"a": 1} and more',
            "42",
        ),
        *('[{"a": 1}, oops]', '[{"a": 1}] and more', "[INFO] hi", "{'a': 1}", '["a", "b"]', "a\x00b", "}"),
    ],
)
def test_a_line_that_is_not_a_json_object_is_a_text_record(text):
    outcome = read_bytes(lines([line("a", 3)]) + text.encode() + b"\n" + lines([line("b", 4), line("c", 5)]))
    assert (outcome.messages, outcome.times, outcome.errors) == (["a", text, "b", "c"], [3, 3, 4, 5], [])


def test_half_an_object_does_not_swallow_the_text_after_it():
    data = lines([line("a")]) + b'{"half": 1,\n' + b"2024-07-03T10:00:01Z text\n" * 3 + b"}\n"
    assert read_bytes(data).times == [0, 0, 1000, 1000, 1000]


def test_text_lines_may_end_in_a_lone_carriage_return():
    assert read_bytes(b"2024-07-03T09:00:00Z early\r2024-07-03T10:00:01Z wanted\r").times == [1000]


def test_a_long_first_line_does_not_decide_what_a_carriage_return_is():
    long = "x" * 5000
    assert read_bytes(f"{long}\rb\r".encode()).messages == [long, "b"]
    assert read_bytes(f"1%\r{long}\nb\n".encode()).messages == [f"1%\r{long}", "b"]


@pytest.mark.parametrize("text", ["[]", '[{"id": 1}, {"id": 2}]'])
def test_an_array_printed_inside_a_text_log_stays_a_line(text):
    outcome = read_bytes(f"2024-07-03T10:00:01Z got\n{text}\n".encode(), dated=False)
    assert (outcome.messages, outcome.errors) == ([f"2024-07-03T10:00:01Z got\n{text}"], [])


@pytest.mark.parametrize("text", ["[][main] 2024-07-03 10:00:00 started", '[{"a": [1]}] and more'])
def test_a_first_line_that_only_starts_like_an_array_stays_whole(text):
    assert read_bytes(f"{text}\n{text}\n".encode()).messages == [text, text]


def test_a_title_does_not_hide_the_pretty_json_under_it():
    assert read_bytes(b"# exported logs\n" + FRAMINGS["pretty array"]).messages == [
        "# exported logs",
        *MESSAGES,
    ]


def test_json_printed_inside_a_text_log_stays_with_its_line():
    outcome = read_bytes(b'2024-07-03T10:00:01Z got\n{\n "time": 1\n}\n', dated=False)
    assert (outcome.messages, outcome.errors) == (['2024-07-03T10:00:01Z got\n{\n "time": 1\n}'], [])


@pytest.mark.parametrize("wrap", [b"%b", b"[%b]", b"%b{}"])
@pytest.mark.parametrize(
    ("spelt", "value"),
    [
        (b'"caf\xe9"', "caf\ufffd"),
        (rb'"\ud83d \ud83d\ude00 \\ud83d \uDE00"', "\ufffd 😀 \\ud83d \ufffd"),
        (b"1e999", "1e999"),
        (b"NaN", "NaN"),
        (b"[Infinity,-Infinity]", ["Infinity", "-Infinity"]),
        (b'"a\tb\x1b[0m"', "a\tb\x1b[0m"),
        (b'"Error: no\n\tat frame\nend"', "Error: no\n\tat frame\nend"),
        pytest.param(b"7" * 5000, "7" * 5000, id="huge"),
    ],
)
def test_values_that_python_cannot_hold_keep_their_record(spelt, value, wrap):
    record = read_bytes(wrap % (b'{"ts":1720000801,"v":%b}' % spelt)).records[0]
    assert (record.facets, record.undated) == ({"v": value}, False)


def test_a_broken_array_is_named_and_later_lines_are_read():
    elements = [json.dumps(line(name)) for name in "abc"]
    outcome = read_bytes(f'[{elements[0]},\n{{"half": "of,\n{elements[1]},\n{elements[2]}]'.encode())
    assert (outcome.messages, outcome.error) == (list("abc"), f"{KEY}: corrupt: an array holds broken JSON")


@pytest.mark.parametrize("size", [1, 10**6])
def test_a_string_that_is_cut_short_does_not_swallow_the_next_record(size):
    data = lines([line("a")]) + lines([line("half", 7)])[:-4] + b"\n" + lines([line("b", 9)])
    outcome = read_bytes(in_chunks(data, size))
    assert (outcome.times, outcome.messages[2], outcome.errors) == ([0, 7, 9], "b", [])


def test_a_dated_title_does_not_make_the_json_under_it_text():
    outcome = read_bytes(b"Exported 2024-07-03 11:00:00\n" + FRAMINGS["pretty array"])
    assert outcome.messages[1:] == MESSAGES


@pytest.mark.parametrize("size", [1, 70, 10**6])
def test_a_runtimes_partial_lines_are_joined_for_each_stream(size):
    pieces = [
        "stdout P a",
        "stderr P x ",
        "stdout P b",
        "stderr F y",
        "stdout F c",
        "stdout F",
        "stdout P end",
    ]
    data = "".join(f"2024-07-03T10:00:0{n}Z {piece}\n" for n, piece in enumerate(pieces)).encode()
    outcome = read_bytes(in_chunks(data, size))
    assert (outcome.messages, outcome.times) == (["x y", "abc", "", "end"], [1000, 0, 5000, 6000])


MEMBERS = '"ts": 1720000801, "msg": "a,}", "b": [1, {"c": "\\",]",},]'


@pytest.mark.parametrize("where", [(), ["b=1"]])
@pytest.mark.parametrize("before", ["", '{"ts": 1720000800}\n', "2024-07-03T10:00:00Z text\n" * 2])
@pytest.mark.parametrize("frame", ["{%s}", "{%s,}", "{%s},", "{%s , } , ", "{%s,}{}"])
def test_a_trailing_comma_costs_a_record_neither_its_time_nor_its_fields(frame, before, where):
    outcome = read_bytes(f"{before}{frame % MEMBERS}\n".encode() * 2, where=where)
    found = [(each.time_ns, each.facets) for each in outcome.records if each.message == "a,}"]
    assert found == [(1720000801 * 10**9, {"b": [1, {"c": '",]'}]})] * 2 and not outcome.errors


@pytest.mark.parametrize(
    "text",
    [
        '{\n "ts": 1720000801,\n "b": 1,\n}',
        '[{"ts": 1720000801, "b": 1,},]',
        '{"Records": [{"ts": 1720000801, "b": 1,},],}',
        '2024-07-03T10:00:01Z\ttag\t{"b": 1,}',
        '2024-07-03T10:00:01Z {"b": 1},',
        json.dumps({"date": 1720000801, "log": '{"b": 1,}'}),
    ],
)
def test_a_trailing_comma_is_accepted_wherever_json_stands(text):
    assert read_bytes(f"{text}\n".encode() * 20, where=["b=1"]).times == [1000] * 20


def test_a_list_printed_under_a_line_of_text_stays_with_it():
    text = '2024-07-03T10:00:01Z got\n{"id": 1},\n  {"id": 2},\n  {"id": 3}'
    assert read_bytes(text.encode()).messages == [text]
