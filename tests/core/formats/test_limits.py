import itertools
import json
import random
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import msgspec
import pytest

import hydration_core
from hydration_core.formats import crowded
from hydration_core.formats.decoding import MAX_DEPTH, loads, loads_exactly
from hydration_core.formats.framing import marks
from hydration_core.formats.framing.buffer import BOM, MAX_RECORD_BYTES
from hydration_core.record import ndjson
from tests.support import archives
from tests.support.archives import START_MS, Event, gz, lines
from tests.support.reading import KEY, in_chunks, line, read_bytes

MIB = 2**20
BEFORE, AFTER = (json.dumps(line(name)).encode() for name in ("before", "after"))
OVERSIZED = f"{KEY}: a record is larger than 16 MiB"


def of_size(size):
    return json.dumps(line("x" * (size - len(json.dumps(line("")))))).encode()


@pytest.mark.parametrize("frame", [b"%b\n%b\n%b", b"[%b,%b,%b]", b"%b%b%b"])
def test_a_record_may_be_16_mib_and_a_larger_one_is_named_and_passed(frame):
    fits = read_bytes(in_chunks(frame % (BEFORE, of_size(MAX_RECORD_BYTES), AFTER), MIB))
    assert (len(fits.records), fits.errors) == (3, [])
    for size in (MAX_RECORD_BYTES + 1, 19 * MIB):
        outcome = read_bytes(in_chunks(frame % (BEFORE, of_size(size), AFTER), MIB))
        assert (outcome.messages, outcome.error) == (["before", "after"], OVERSIZED)


def test_a_fault_before_the_cursor_still_fails_the_object():
    outcome = read_bytes(b"\n".join([BEFORE, b"x" * (17 * MIB), AFTER]), cursor=2)
    assert (outcome.records, outcome.error) == ([], OVERSIZED)


@pytest.mark.parametrize(
    "document",
    [lambda events: archives.otlp(events), archives.cloudtrail, archives.cloudwatch],
    ids=["otlp", "cloudtrail", "cloudwatch"],
)
def test_an_envelope_may_be_larger_than_a_record(document):
    events = [Event(START_MS + n, "info", "x" * MIB) for n in range(18)]
    outcome = read_bytes(in_chunks(json.dumps(document(events)).encode() + b"\n" + AFTER, MIB))
    small = read_bytes(lines([document(events[:2])]))
    assert (outcome.times, outcome.errors, outcome.records[:2]) == ([*range(18), 0], [], small.records)
    assert max(len(block.records) for block in outcome.blocks) <= 2


def test_protobuf_names_an_oversized_record_and_an_oversized_document():
    events = [Event(START_MS, "info", text) for text in ("before", "x" * (17 * MIB), "after")]
    outcome = read_bytes(archives.protobuf(archives.otlp(events)))
    assert (outcome.messages, outcome.error) == (["before", "after"], OVERSIZED)
    assert "larger than 256 MiB" in read_bytes(b"\n\x81\x80\x80\x80\x01\x12\x00").error


def nested(depth):
    return b'{"ts":1720000801,"message":"deep","a":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


@pytest.mark.parametrize("frame", [b"%b\n%b", b"[%b,%b]"])
@pytest.mark.parametrize("depth", [MAX_DEPTH + 1, 20_000])
def test_json_nested_too_deep_keeps_the_deeper_part_as_text(depth, frame):
    outcome = read_bytes(frame % (nested(depth), AFTER))
    assert (outcome.messages, outcome.times, outcome.errors) == (["deep", "after"], [1000, 0], [])
    value = outcome.records[0].facets["a"]
    for _ in range(MAX_DEPTH - 1):
        (value,) = value
    assert value == "[" * (depth - MAX_DEPTH) + "]" * (depth - MAX_DEPTH)


@pytest.mark.parametrize(
    "text", [b"[" * 5000 + b"]" * 5000, b'{"a":' + b"[" * 5000 + b"}"], ids=["array", "open"]
)
def test_deep_brackets_that_are_no_object_are_text(text):
    outcome = read_bytes(b"\n".join([BEFORE, text, AFTER]))
    assert (outcome.messages, outcome.errors) == (["before", text.decode(), "after"], [])


def test_the_deepest_record_can_be_filtered_and_written_and_brackets_in_text_are_not_depth():
    outcome = read_bytes(
        nested(MAX_DEPTH) + b"\n" + lines([line('\\"{[' * 5000 + "\\", b="{" * 500)]), where=["a!=x"]
    )
    assert (ndjson(outcome.records).count(b"\n"), outcome.errors) == (2, [])


PEAK = """
import resource, sys
from tests.support.reading import read_bytes
start, filler, mebibytes, end = sys.argv[1:]
chunk = filler.encode() * (2**20 // len(filler))
outcome = read_bytes([start.encode(), *[chunk] * int(mebibytes), end.encode(), b'\\n{"message":"after"}'])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0], outcome.messages, outcome.error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("start", "filler", "mebibytes", "end"),
    [("", "x", 1024, ""), ('{"message":"', "x", 1024, '"}'), ('{"a":[', "{},", 15, "{}]}")],
)
def test_a_monstrous_line_is_named_in_little_memory(start, filler, mebibytes, end):
    command = [sys.executable, "-c", PEAK, start, filler, str(mebibytes), end]
    kilobytes, rest = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split(" ", 1)
    assert int(kilobytes) < 300_000 and rest.startswith(f"['after'] {KEY}: a record")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_an_array_of_three_million_short_strings_takes_little_memory():
    """With an object for each string, it takes 330 MB."""
    command = [sys.executable, "-c", PEAK, '{"message":"large","a":[', '"ab",', "15", '"ab"]}']
    kilobytes, rest = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split(" ", 1)
    assert int(kilobytes) < 200_000 and rest.strip() == "['large', 'after']"


@pytest.mark.parametrize("decode", [loads, loads_exactly])
def test_a_record_that_is_crowded_with_objects_takes_half_the_usual_memory(decode, monkeypatch):
    """A hundredth of the limit. Each usually takes 240 bytes."""
    monkeypatch.setattr(crowded, "MANY", crowded.MANY // 100)
    text = json.dumps({"all": [{"a": "bc"}] * 10_000}).encode()
    tracemalloc.start()
    try:
        document, (held, _) = decode(text), tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert document == json.loads(text) and held < 120 * 10_000


@pytest.mark.parametrize("seed", range(10))
def test_sharing_among_tiny_values_changes_no_value(seed, monkeypatch):
    rng = random.Random(seed)
    scalars = ["", "a", "é", ",", '"', "\\", "]", '","', "[{", 1, 1.0, 0, 0.0, -0.0, True, None, 10**30]
    flat = [rng.choices(scalars, k=size) for size in (0, 1, 30, 30_000)]
    document = {"a": flat[3], "b": [flat, {"c": flat[2]}, "[" * 40 + "]"], "d": [[flat[2]], 1]}
    names = ["", "a", "b", "é", "__class__", "__dict__", *"uvwxyz"]
    document["e"] = [
        {name: rng.choice([*scalars, {}, {"a": []}]) for name in rng.sample(names, rng.choice([1, 2, 3, 12]))}
        for _ in range(1500)
    ]
    text = json.dumps(
        document, ensure_ascii=seed % 2 == 0, separators=(", " if seed % 3 else ",", ":")
    ).encode()
    monkeypatch.setattr(crowded, "MANY", 0)
    assert json.dumps(loads(text)) == json.dumps(document)
    assert msgspec.json.encode(loads(text)) == msgspec.json.encode(document)
    assert loads(text.replace(b"true", b"NaN"))["a"] == ["NaN" if each is True else each for each in flat[3]]
    assert loads(text.replace(b"true", b"oops")) is None and loads(text[:-9]) is None


@pytest.mark.parametrize(("start", "joint", "end"), [(b"", b"\n", b""), (b"[", b",", b"]")])
def test_memory_is_flat_when_an_object_grows_tenfold(start, joint, end):
    member = gz((of_size(1000) + joint) * 1000)

    def peak(members):
        tracemalloc.start()
        try:
            chunks = itertools.chain([gz(start)], itertools.repeat(member, members), [gz(AFTER + end)])
            outcome = read_bytes(chunks, where=["message=after"])
            assert (outcome.messages, outcome.total) == (["after"], members * 1000 + 1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(200) < 1.2 * peak(20)


def test_blocks_are_bounded_however_short_the_lines():
    assert max(len(block.records) for block in read_bytes(b"x\n" * 20_000).blocks) <= 2000


STARTS = [
    "",
    "2024-07-03T10:00:00Z ",
    "h2 2024-07-03T10:00:00Z app/a ",
    '1 - - [03/Jul/2024:10:00:00 +0000] "',
    "time,a\n",
]


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "filler", ["a", " ", "1", "1:", "a=", 'a="', "1.1.11 11:11 ", "a, ", '\\"', '",', "[", "a ", "ERRO"]
)
def test_no_line_makes_a_pattern_take_quadratic_time(filler):
    """At this length, quadratic time would be hours."""
    for start in STARTS:
        text = start + filler * (300_000 // len(filler)) + "!"
        assert read_bytes(lines([{"date": START_MS, "log": text}]) + text.encode()).total >= 2
        assert read_bytes(text.encode()).total >= 1


def test_each_possessive_group_ends_in_a_branch_that_fails():
    """Before Python 3.11.5, as on Debian 12, `(?:ab)*+` keeps an `a` that no `b` follows. `(?:ab|(?!))*+` does not."""
    sources = "\n".join(path.read_text() for path in Path(hydration_core.__file__).parent.rglob("*.py"))
    assert re.findall(r".*(?<!\\)(?<!\(\?!\))\)[*+?]\+.*", sources) == [] and "|(?!))*+" in sources


@pytest.mark.timeout(60)
@pytest.mark.parametrize("opening", [b'{"a":', b'[{"a":', b'{"a":[', b'{"a":"'])
def test_lines_that_only_open_values_take_linear_time(opening):
    assert read_bytes(BEFORE + b"\n" + (opening + b"\n") * 10_000 + b"text\n" + AFTER).messages[-1] == "after"


def calls_to_read(unit, count, **options):
    """Of functions in Python and in C, which stand for the time that it takes."""
    chunks, calls = in_chunks(BEFORE + b"\n" + unit * count + b"\n" + AFTER, 2**17), itertools.count()
    sys.setprofile(lambda *_: next(calls))
    try:
        outcome = read_bytes(chunks, **options)
    finally:
        sys.setprofile(None)
    assert outcome.messages[-1] == "after"
    return next(calls)


@pytest.mark.parametrize(
    "unit",
    [*b'{"a":|[|{|}|"|{"a":"|[{"a":|{"a":[|{"a":1,|{"a":1},| {"a":|}{"|[]'.split(b"|"), b'{"a":\r', BOM],
)
def test_a_line_of_half_json_costs_about_as_much_as_an_ordinary_one(unit):
    ordinary = calls_to_read(b"2024-07-03 10:20:30 INFO paid\n", 300, shortcuts=False)
    some, more = (calls_to_read(unit + b"\n", count, where=["message=after"]) for count in (300, 1200))
    assert some < 4 * ordinary and more < 4.5 * some


@pytest.mark.parametrize("unit", [b"\n", b"\r\n", b" \n", b"\t\r\n"])
def test_blocks_of_blank_lines_are_not_looked_into(unit, monkeypatch):
    looked, search = [], marks.marked_lines
    monkeypatch.setattr(marks, "marked_lines", lambda lines: looked.append(len(lines.data)) or search(lines))
    chunks = [BEFORE + b"\n", *[unit * (MIB // len(unit))] * 64, AFTER]
    assert read_bytes(chunks, where=["message=after"]).messages == ["after"]
    assert sum(looked) < 3 * MIB  # the first block is read for its first line


def test_a_long_name_is_not_copied_for_each_value_under_it():
    tracemalloc.start()
    try:
        assert read_bytes(lines([{"k" * 50_000: [{}] * 16_000, "msg": "a"}])).messages == ["a"]
        assert tracemalloc.get_traced_memory()[1] < 30 * MIB
    finally:
        tracemalloc.stop()
