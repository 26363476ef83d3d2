"""The prefilter and the columns give what parsing every line and judging it plainly would give."""

import os
import random

import pytest

from hydration_core.formats.framing import json_stream as documents
from hydration_core.formats.framing import lines as framing
from hydration_core.formats.shapes import Parser
from hydration_core.record import LAST_MS
from hydration_core.scan import selection
from hydration_core.scan.fast import columns, prefilter
from hydration_core.time_range import TimeRange
from tests.core.filters.plain import passes
from tests.core.scan.generating import SHAPES, Generator
from tests.support.archives import START_MS, Event, datadog, lines
from tests.support.reading import SPAN, in_chunks, line, read_bytes

# PROPERTY_SEEDS=500 makes it a long search.
SEEDS = int(os.environ.get("PROPERTY_SEEDS", "25"))


def every_record(data, settings):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(columns.Columns, "sift", lambda self, lines: ([], list(range(len(lines)))))
        patch.setattr(Parser, "parse_objects", lambda self, lines: None)
        patch.setattr(documents, "_BATCH_BYTES", 0)
        return read_bytes(data, settings, span=TimeRange(0, LAST_MS))


@pytest.mark.parametrize("shape", SHAPES)
def test_any_filters_cursor_and_chunking_give_what_the_plain_evaluator_gives(shape):
    found = 0
    for seed in range(SEEDS):
        rng = random.Random(f"{shape} {seed}")
        generator = Generator(rng)
        data = generator.object(shape, rng.choice([5, 40, 150]))
        settings = rng.choice([{}, {}, {}, {"timezone": "Europe/Lisbon"}, {"message_field": "level"}])
        plain = every_record(data, settings)
        assert [record.position for record in plain.records] == list(range(plain.total))
        in_range = [each for each in plain.records if SPAN.start_ms <= each.time_ns // 10**6 < SPAN.end_ms]
        for _ in range(8):
            filters, cursor = generator.filters(), rng.choice([0, 0, rng.randrange(plain.total + 1)])
            expected = [each for each in in_range if each.position >= cursor and passes(each, filters)]
            chunks = in_chunks(data, rng.choice([61, 3000, 12_000, 10**6]))
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(framing, "BLOCK_BYTES", rng.choice([200, 2000, 6000, 10**6]))
                patch.setattr(documents, "_BATCH_BYTES", rng.choice([300, 10**5]))
                patch.setattr(prefilter, "_MAX_HIT_RATE", rng.choice([-9, 9, 9]))
                patch.setattr(selection, "_MIN_LINES_TO_SIFT", rng.choice([1, 8]))
                patch.setattr(selection, "_MAX_RECORDS", rng.choice([3, 2000]))
                read = read_bytes(chunks, settings, filters=filters, cursor=cursor)
                counted = read_bytes(chunks, settings, filters=filters, cursor=cursor, count_only=True)
            case = (seed, filters, cursor)
            assert read.records == expected, case
            assert (read.matched, counted.matched, counted.records) == (len(expected), len(expected), []), (
                case
            )
            assert sum(each.undated for each in counted.blocks) == sum(each.undated for each in expected), (
                case
            )
            assert read.total == counted.total == (plain.total if cursor < plain.total else 0), case
            assert read.error == counted.error == plain.error, case
            for before, block in zip(
                [cursor, *(each.end for each in read.blocks)], read.blocks, strict=False
            ):
                assert before < block.end and all(
                    before <= each.position < block.end for each in block.records
                )
            found += len(expected)
    assert found > SEEDS * 20


@pytest.fixture
def parsed(monkeypatch):
    seen, parse = [], Parser.parse
    monkeypatch.setattr(Parser, "parse", lambda self, line: seen.append(line) or parse(self, line))
    monkeypatch.setattr(Parser, "parse_objects", lambda self, lines: None)
    return seen


@pytest.mark.parametrize(
    "where",
    ["message*=needle", "message=~.*(needle|pin) 7.*", "n=1234", "k.zone=~far-.*", "message=~[m-o].*"],
)
def test_only_lines_that_match_are_parsed(parsed, where):
    documents = [line(f"hay {n}", 1, n=n, k={"zone": "near"}) for n in range(3000)]
    documents[1234] = line("needle 7", 1, n=1234, k={"zone": "far-1"})
    outcome = read_bytes(lines(documents), where=[where])
    assert (outcome.messages, outcome.total, len(parsed)) == (["needle 7"], 3000, 1)


@pytest.mark.parametrize("shape", [lambda event: line("hay", 1, level=event.level), datadog])
def test_counting_parses_no_line(parsed, shape):
    data = lines(shape(Event(START_MS + 1, ["info", "warn"][n % 2], "hay")) for n in range(3000))
    outcome = read_bytes(in_chunks(data, 50_000), where=["level!=info"], count_only=True)
    assert (outcome.matched, outcome.total, parsed) == (1500, 3000, [])


def test_text_lines_that_lack_the_literal_are_not_parsed(parsed):
    data = b"2024-07-03T10:00:01Z hay\n" * 3000 + b"2024-07-03T10:00:02Z needle\n"
    assert (read_bytes(data, where=["message*=needle"]).times, len(parsed)) == ([2000], 1)


@pytest.mark.parametrize(
    ("where", "spelt"),
    [
        ("v=/v1/cart", rb'"\/v1\/cart"'),
        ("v=Zürich", rb'"Z\u00FCrich"'),
        ("v*=a😀", rb'"a\ud83d\ude00"'),
        ("v=123456", b"1.23456e5"),
        ("v=123456", b"[123455.99999999999999]"),
        ("message*=nlines", rb'"two\u000alines"'),
        ('message*="v":[1.5,true]', b"[ 15e-1, true ]"),
    ],
)
def test_another_spelling_never_hides_a_line(where, spelt):
    data = b'{"ts":1720000801,"v":"hay"}\n' * 100 + b'{"ts":1720000802,"v":%b}\n' % spelt
    assert read_bytes(data, where=[where]).times == [2000]
