"""Blocks that are large enough to stay in pieces."""

import json
import random
import re

import pytest

from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.framing import buffer
from hydration_core.formats.framing.buffer import Buffer
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.starts import RECORD_STARTS
from hydration_core.scan.fast import odd_lines
from hydration_core.slow_imports import SlowImport
from tests.support.reading import in_chunks, line, read_bytes

ACCESS = '10.0.0.{} - - [03/Jul/2024:10:00:{:02} +0000] "GET /a/long/enough/path HTTP/1.1" 200 512 "-" "curl/8.5.0"\n'
OBJECT = json.dumps(line("an ordinary line", pad="x" * 40, kind="usual"), separators=(",", ":")) + "\n"


@pytest.fixture(autouse=True)
def switched_on(monkeypatch):
    monkeypatch.delenv("HYDRATION_SHORTCUTS", raising=False)


def counted(data, where, **options):
    outcome = read_bytes(in_chunks(data.encode(), 200_000), where=where, count_only=True, **options)
    return sum(block.matched for block in outcome.blocks), outcome.total, outcome.error


@pytest.mark.parametrize(
    "odd",
    [
        "short",
        "10.0.0.1 wrote a line with no time in it, which is long enough to be looked at with the others",
        "10.0.0.1 - - [this is no time, though it stands in brackets] and goes on for long enough",
        "10.0.0.1 has its bracket so near to the end of the line, that no [03/Jul",
        '\tat shop.Pay.run [03/Jul/2024:10:00:00 +0000] "quoted in a stack trace, and long enough"',
    ],
)
def test_one_line_that_continues_another_is_noticed_among_thousands(odd):
    usual = "".join(ACCESS.format(number % 200, number % 60) for number in range(3000))
    data, where = usual + odd + "\n" + usual, ["client_ip=10.0.0.177"]
    assert counted(data, where) == counted(data, where, shortcuts=False) and counted(data, where)[1] == 6000


@pytest.mark.parametrize(("where", "matches"), [("more=deep", 0), ("more!=deep", 4001), ("more*=[", 1)])
def test_an_array_that_is_nested_past_the_limit_is_counted_as_the_text_that_it_is_read_as(where, matches):
    deep = OBJECT.replace('"usual"', '"usual","more":' + "[" * 250 + '"deep"' + "]" * 250)
    usual = OBJECT.replace('"usual"', '"usual","more":1') * 2000
    data = usual + deep + usual
    assert counted(data, [where]) == counted(data, [where], shortcuts=False) == (matches, 4001, "")


def test_the_lines_heads_show_what_the_pattern_does(monkeypatch):
    monkeypatch.setattr(odd_lines, "_MIN_BYTES_FOR_ARRAYS", 0)
    monkeypatch.setattr(odd_lines, "_NUMPY", SlowImport("numpy", pays_after=0))
    rng, start = random.Random(1), RECORD_STARTS[1]
    for _ in range(300):
        some = [ACCESS.format(number, number) for number in range(rng.randrange(2, 12))]
        for _ in range(rng.randrange(4)):
            at, column = rng.randrange(len(some)), rng.randrange(50)
            change = rng.choice(["", "\n", "[", "x", "7", "é", " " * rng.randrange(45, 55)])
            some[at] = some[at][:column] + change + some[at][rng.choice([column, column + 1, -1]) :]
        data = "".join(some).removesuffix("\n").encode() + b"\n"
        lacking = [
            at for at, each in enumerate(Lines(data).split()) if not re.match(start.from_line_start, each)
        ]
        cut = data.find(b"\n", rng.randrange(len(data))) + 1
        pieces = Lines.joined([Lines(memoryview(piece)) for piece in (data[:cut], data[cut:]) if piece])
        assert list(odd_lines._lines_without(pieces, start)) == lacking, data
        assert pieces.some(range(pieces.count)[-1:]) == Lines(data).split()[-1:]


@pytest.mark.parametrize("where", ["kind=rarer", "kind=~r.*", "kind!=usual", "message=~[x-z]+"])
def test_lines_keep_their_positions_in_and_between_chunks_that_are_never_joined(where):
    rare = OBJECT.replace("usual", "rarer").replace("an ordinary line", "x" * 16)
    across = [200_000 * chunk // len(OBJECT) for chunk in range(1, 5)]
    positions = sorted({7000, *(at + shift for at in across for shift in (-1, 0, 1))})
    data = "".join(rare if at in positions else OBJECT for at in range(8000))
    outcome = read_bytes(in_chunks(data.encode(), 200_000), where=[where])
    assert ([record.position for record in outcome.records], outcome.total) == (positions, 8000)


@pytest.mark.parametrize(
    ("where", "matches"), [("zone=~[a-c]", 4001), ("zone!~[d-f]", 4001), ("zone=~[^a]", 1)]
)
def test_a_field_is_found_in_a_place_where_no_earlier_line_had_it(where, matches):
    usual = json.dumps(line("hay", labels={"zone": "a"}, facets={"n": 1})) + "\n"
    moved = json.dumps(line("hay", labels={"n": 1}, facets={"zone": "b"})) + "\n"
    assert counted(usual * 3001 + moved + usual * 999, [where]) == (matches, 4001, "")


def test_chunks_are_searched_as_they_come_and_each_only_once(monkeypatch):
    monkeypatch.setattr(buffer, "GATHERED_BYTES", 500_000)
    searched, found = [], 0

    def search(piece):
        searched.append(len(piece))
        return bytes(piece).count(b"usual")

    text = Buffer(iter(in_chunks(OBJECT.encode() * 20_000, 200_000)), ReadErrors("a"))
    first = text.lines_to(len(text.data))
    first.searched(search)
    text.pos = len(text.data)
    while block := text.next_block(lambda _: True):
        before = len(searched)
        found += sum(count for _, count in block.searched(search))
        assert len(searched) == before
    assert (found + first.count, sum(searched)) == (20_000, 20_000 * len(OBJECT))
