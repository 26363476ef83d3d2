"""The shortcuts give what the plain path gives, and do spare it the work."""

import os
import random
from decimal import Decimal

import pytest

from hydration_core.filters.spec import Filter
from hydration_core.formats import reader
from hydration_core.formats.framing import buffer, framer, gathering, json_stream
from hydration_core.formats.shapes.parser import Parser
from hydration_core.scan import selection
from hydration_core.scan.fast import odd_lines, pieces, prefilter
from hydration_core.scan.fast.named_values import NamedValues
from hydration_core.slow_imports import SlowImport
from tests.core.filters.plain import passes
from tests.core.scan.fast.generating import SHAPES, Generator
from tests.core.scan.fast.generating_filters import FilterGenerator
from tests.support.archives import START_MS, Event, datadog, iso, lines
from tests.support.reading import KEY, in_chunks, line, read_bytes

# PROPERTY_SEEDS=500 makes it a long search.
SEEDS = int(os.environ.get("PROPERTY_SEEDS", "15"))
SETTINGS = [
    {"timezone": "Europe/Lisbon"},
    {"message_field": "level"},
    {"time_field": "time"},
    {"parse": False},
]
SETTINGS += [{"pattern": r"(?P<status>5\d\d)"}, {"format": "text"}, {"format": "json"}, *[{}] * 12]


@pytest.fixture(autouse=True)
def switched_on(monkeypatch):
    monkeypatch.delenv("HYDRATION_SHORTCUTS", raising=False)


def counts(outcome):
    names = ("matched", "undated", "undated_outside")
    return [sum(getattr(block, name) for block in outcome.blocks) for name in names], outcome.total


@pytest.mark.parametrize("shape", SHAPES)
def test_any_filters_cursor_and_chunking_give_what_the_plain_path_gives(shape, monkeypatch):
    # An object's start is always joined, and would be all of these.
    monkeypatch.setattr(reader, "_FIRST_LINES_BYTES", 4000)
    monkeypatch.setattr(framer, "_START_BYTES", 4000)
    found = 0
    for seed in range(SEEDS):
        rng = random.Random(f"{shape} {seed}")
        generator = Generator(rng)
        data = generator.object(shape, rng.choice([5, 40, 150]))
        given = {"settings": rng.choice(SETTINGS), "key": rng.choice([KEY, "a/2024/07/03/10/00/00-objectA"])}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(json_stream, "_BATCH_BYTES", 0)
            everything = read_bytes(data, **given, shortcuts=False)
        for _ in range(6):
            filters, cursor = (
                FilterGenerator(rng).filters(),
                rng.choice([0, 0, rng.randrange(everything.total + 1)]),
            )
            expected = [
                each for each in everything.records if each.position >= cursor and passes(each, filters)
            ]
            plain = read_bytes(data, **given, filters=filters, cursor=cursor, shortcuts=False)
            chunks = in_chunks(data, rng.choice([61, 700, 3000, 12_000, 10**6]))
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(framer, "BLOCK_BYTES", rng.choice([200, 2000, 6000, 10**6]))
                patch.setattr(gathering, "_MIN_PIECE_BYTES", rng.choice([1, 1, 10**9]))
                patch.setattr(buffer, "GATHERED_BYTES", rng.choice([1500, 10**7]))
                patch.setattr(json_stream, "_BATCH_BYTES", rng.choice([300, 10**5]))
                patch.setattr(prefilter, "_MAX_HIT_RATE", rng.choice([-9, 9, 9]))
                patch.setattr(pieces, "_MIN_BYTES_PER_HIT", rng.choice([0, 2000]))
                patch.setattr(odd_lines, "_NUMPY", SlowImport("numpy", pays_after=0))
                patch.setattr(odd_lines, "_MIN_BYTES_FOR_ARRAYS", rng.choice([200, 10**9]))
                if rng.random() < 0.7:
                    patch.setattr(NamedValues, "pays", lambda *_: True)
                patch.setattr(selection, "_MAX_RECORDS", rng.choice([3, 2000]))
                read = read_bytes(chunks, **given, filters=filters, cursor=cursor)
                counted = read_bytes(chunks, **given, filters=filters, cursor=cursor, count_only=True)
            case = (seed, given, filters, cursor)
            assert read.records == plain.records == expected, case
            assert counts(read) == counts(counted) == counts(plain) and counted.records == [], case
            assert read.error == counted.error == everything.error, case
            for before, block in zip(
                [cursor, *(each.end for each in read.blocks)], read.blocks, strict=False
            ):
                assert before < block.end and all(
                    before <= each.position < block.end for each in block.records
                )
            found += len(expected)
    assert found > SEEDS * 15


@pytest.fixture
def parsed(monkeypatch):
    """The lines that the plain path reads."""
    seen, entries = [], Parser.entries
    monkeypatch.setattr(Parser, "entries", lambda self, line: seen.append(line) or entries(self, line))
    return seen


@pytest.mark.parametrize(
    "where",
    ["message*=needle", "message=~.*(needle|pin) 7.*", "n=1234", "k.zone=~far-.*", "message=~[m-o].*"],
)
def test_only_lines_that_match_are_parsed(parsed, where):
    documents = [line(f"hay {n}", 1, n=n, k={"zone": "near"}) for n in range(3000)]
    documents[1234] = line("needle 7", 1, n=1234, k={"zone": "far-1"})
    outcome = read_bytes(lines(documents), where=[where])
    assert (outcome.messages, outcome.total) == (["needle 7"], 3000) and len(parsed) <= 3


@pytest.mark.parametrize(
    "query",
    [
        '"needle"',
        '"123456"',
        "anywhere cidr 10.1.0.0/16",
        'k.zone = far or ("needle" and n != 0) or message *= pin',
        "n > 2999 or k.zone != near",
        "k.zone != near and anywhere !~ hay.*",
        f"anywhere word ({', '.join(f'10.1.2.{n}' for n in range(256))})",
        f"anywhere word ({', '.join(f'{n:032x}' for n in range(300))})",
        f"id in ({', '.join(f'{n:032x}' for n in range(300))})",
    ],
    ids=lambda query: query[:30],
)
def test_only_lines_that_match_a_query_are_parsed(parsed, query):
    documents = [line(f"hay {n}", 1, n=n, took=0.25, k={"zone": "near"}) for n in range(3000)]
    documents[1234] = line("needle 7", 1, n=123456, k={"zone": "far"}, ip="10.1.2.3", id=f"{7:032x}")
    outcome = read_bytes(lines(documents), query=query)
    assert (outcome.messages, outcome.total) == (["needle 7"], 3000) and len(parsed) <= 3


@pytest.mark.parametrize("pad", [str.ljust, str.rjust], ids=["unlike starts", "one start"])
@pytest.mark.parametrize("length", [12, 13, 15, 32])
def test_one_of_many_long_values_is_found_at_any_offset(length, pad):
    values = [pad(f"{n:x}.é(", length, "z") for n in range(100)]
    documents = [line("-" * n + value, 1) for n, value in enumerate(values)] + [line("hay" * 100, 1)] * 1000
    assert (
        read_bytes(
            lines(documents), filters=[Filter(type="anywhere", operation="word", values=values)]
        ).matched
        == 100
    )


@pytest.mark.parametrize(
    ("query", "spelt"),
    [
        ('"123456"', b"[0, 1.23456e5]"),
        ('"123456"', b"123455.99999999999999"),
        ('"123456"', rb'1,"log":"{\"n\":\n 123456000E-3}"'),
        ('"1.5e-7"', b"0.00000015"),
        ('"10000000000000000000"', b"9999999999999999999.0"),
        ('"Zoë"', rb'1,"log":"{\"user\":\"Zo\\u00eb\"}"'),
        ("anywhere = error", rb'1,"log":"E0703 10:00:02.1 a.go:1] no"'),
        ("""anywhere *= '"v":true'""", b"  true"),
        ("anywhere *= db8::7", rb'"db8\u003a:7"'),
    ],
)
def test_another_spelling_never_hides_a_value_anywhere(query, spelt):
    data = b'{"ts":1720000801,"v":"hay"}\n' * 100 + b'{"ts":1720000802,"v":%b}\n' % spelt
    assert read_bytes(data, query=query).times == [2000]


def spelling_near(rng, number):
    """With the point at any place, and perhaps off by less than a float can tell."""
    near = Decimal(number) * (1 + rng.choice([0, 1, -1]) * Decimal("1e-19"))
    shift = rng.randint(-20, 20)
    return f"{near.scaleb(-shift).normalize():f}{rng.choice('eE')}{shift}"


def test_a_number_is_found_in_any_spelling_of_a_float():
    for seed in range(SEEDS * 4):
        rng = random.Random(seed)
        digits = rng.choice("19") + "".join(rng.choices("0912", k=rng.choice([2, 3, 5, 9, 10, 14, 18])))
        number = float(digits) / rng.choice([1, 1, -1, 100])
        text = str(int(number)) if number.is_integer() else repr(number)
        data = b'{"ts":1720000801,"v":"hay"}\n' * 20
        data += "".join(f'{{"ts":1720000802,"v":{spelling_near(rng, text)}}}\n' for _ in range(30)).encode()
        data += b'{"ts":1720000801,"v":"hay"}\n' * 20
        query = f"{rng.choice(['v', 'anywhere'])} {rng.choice(['=', 'word', '*='])} {text}"
        assert read_bytes(data, query=query).matched == 30, query


def test_a_word_of_digits_takes_no_second_pass(monkeypatch):
    monkeypatch.delattr(prefilter, "lines_matching")
    assert read_bytes(lines([line("hay", n=n) for n in range(123400, 123500)]), query='"123456"').matched == 1


def test_anywhere_finds_a_facet_that_no_line_spells():
    data = b'{"ts":1720000801,"v":"hay"}\n' * 100 + b'{"v":"undated"}\n'
    assert read_bytes(data, query="anywhere = true").messages == ['{"v":"undated"}']


def access(event):
    return f'192.0.2.1 - {event.level} [03/Jul/2024:10:00:01 +0000] "GET / HTTP/1.1" 200 1\n'.encode()


@pytest.mark.parametrize(
    ("shape", "field"),
    [
        (lambda event: lines([line("hay", 1, level=event.level)]), "level"),
        (lambda event: lines([datadog(event)]), "level"),
        (
            lambda event: lines(
                [{"date": iso(event.ms), "log": f'{{"level":"{event.level}","msg":"hay"}}\n'}]
            ),
            "level",
        ),
        (access, "user"),
    ],
)
def test_counting_parses_only_a_line_or_two_of_each_block(parsed, shape, field):
    data = b"".join(shape(Event(START_MS + 1, ["info", "warn"][n % 2], "hay")) for n in range(3000))
    outcome = read_bytes(data, where=[f"{field}!=info"], count_only=True)
    assert (outcome.matched, outcome.total) == (1500, 3000) and len(parsed) <= 5


@pytest.mark.parametrize(
    ("query", "matches"),
    [("anywhere != needle", 2998), ("anywhere != needle and anywhere != pin and n > 9", 2987)],
)
def test_lines_that_lack_a_negated_literal_are_counted_unparsed(parsed, query, matches):
    documents = [line("hay", 1, n=n) for n in range(3000)]
    for n, value in {100: "needle", 200: ["needle"], 300: "needles", 400: "pin"}.items():
        documents[n]["k"] = {"deep": value}
    data = lines(documents).replace(b'["needle', rb'["n\u0065edle')
    assert read_bytes(data, query=query, count_only=True).matched == matches and len(parsed) <= 8


def test_the_shortcuts_can_be_switched_off(parsed, monkeypatch):
    monkeypatch.setenv("HYDRATION_SHORTCUTS", "off")
    assert (read_bytes(lines([line("hay")] * 100), where=["message=needle"]).total, len(parsed)) == (100, 100)


def test_text_lines_that_lack_the_literal_are_not_parsed(parsed):
    data = b"2024-07-03T10:00:01Z hay\n" * 3000 + b"2024-07-03T10:00:02Z needle\n"
    assert read_bytes(data, where=["message*=needle"]).times == [2000] and len(parsed) <= 3


@pytest.mark.parametrize(
    ("where", "spelt"),
    [
        ("v=/v1/cart", rb'"\/v1\/cart"'),
        ("v=Zürich", rb'"Z\u00FCrich"'),
        ("v*=a😀", rb'"a\ud83d\ude00"'),
        ("v=123456", b"1.23456e5"),
        ("v=123456", b"[123455.99999999999999]"),
        ("message*=nlines", rb'"two\u000alines"'),
        ("user=Zoë", rb'1,"log":"{\"user\":\"Zo\\u00eb\"}"'),
        ("user=ann", rb'1,"log":"{\"user\":\"\u005cu0061nn\"}"'),
        ("n=123456", rb'1,"log":"{\u0022n\u0022:1.23456e5}"'),
        ("n=123456", rb'1,"log":"{\"n\":\n 1.23456e5}"'),
        ("level=error", rb'1,"log":"E0703 10:00:02.1 a.go:1] no"'),
        ("level=error", rb'1,"log":"ERROR no"'),
        ('message*="v":[1.5,true]', b"[ 15e-1, true ]"),
    ],
)
def test_another_spelling_never_hides_a_line(where, spelt):
    data = b'{"ts":1720000801,"v":"hay"}\n' * 100 + b'{"ts":1720000802,"v":%b}\n' % spelt
    assert read_bytes(data, where=[where]).times == [2000]


@pytest.mark.parametrize(
    "query",
    [
        'note = "a not paid"',
        'note *= not and note *= "ot paid"',
        '"not paid"',
        'note *= " paid" or note = "no such"',
    ],
)
@pytest.mark.parametrize(
    "carried", [lambda text: f"{text}\n".encode(), lambda text: lines([line(text, app="a")])]
)
def test_a_colour_code_that_stands_for_a_space_never_hides_a_field(carried, query):
    hay, odd = (carried(f'{iso(START_MS)} n=1 note="{note}"') for note in ("hay", "a not\x1b[0mpaid"))
    assert read_bytes(hay * 100 + odd + hay * 100, query=query).matched == 1


def test_one_literal_never_hides_another_that_it_overlaps():
    documents = [line("hay", 1)] * 100 + [line(text, 2) for text in ("cart", "trace", "cartrace")]
    assert read_bytes(lines(documents), where=["message*=cart", "message*=trace"]).messages == ["cartrace"]


def test_a_key_that_is_the_message_only_among_fewer_keys_is_still_opened():
    documents = [{"time": START_MS, "event": "a", "env": "p"}] * 20 + [
        {"time": START_MS, "event": "ERROR no"}
    ] * 20
    assert read_bytes(lines(documents), where=["level!=error"]).matched == 20
