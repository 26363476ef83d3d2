"""`job-logs` gives what the matcher alone would, however much Postgres leaves out first."""

import os
import random

import pytest
import re2

from hydration_core.destinations.postgres import reading
from hydration_core.destinations.postgres.narrowing import EVERY_LINE, MOST_NEEDLES, narrowing
from hydration_core.destinations.postgres.reading import read_lines
from hydration_core.destinations.settings import PostgresSettings
from hydration_core.filters.matcher import Matcher
from hydration_core.filters.operations import operation_names
from hydration_core.filters.spec import Filter, check
from tests.core.destinations.lines import T0, Job, line, numbered

SEEDS = int(os.environ.get("PROPERTY_SEEDS", "15"))
PIECES = [
    *(
        "cart",
        "error",
        "Error",
        "ann@example.com",
        "10.0.0.1",
        "::ffff:10.0.1.9",
        "2001:db8::7",
        "503",
        "true",
    ),
    *(
        '"',
        "\\",
        "\\n",
        "\n",
        "\t",
        "\x01",
        "\x7f",
        "\0",
        "\ufffd",
        "\\u0000",
        "é",
        "東京",
        "😀",
        "\u2028",
        "/",
    ),
    *("%", "%s", "%(count)s", "_", "'", "'); --", "{table}", " ", "", "long" * 20),
]
NUMBERS = [0, -0.0, 503, 503.0, -7, 2.5, 1.5e-7, 1e15, 1e16, -1.25e18, 3e20, 1e21, 2**63 + 1, True, False]
NUMBER_TEXTS = [
    "0",
    "503",
    "503.0",
    "-7",
    "2.5",
    "1.5e-7",
    "1e16",
    "0000",
    *(str(int(n)) for n in NUMBERS[7:13]),
]
NETWORKS = ["10.0.0.0/8", "10.0.0.1", "10.0.1.0/24", "0.0.0.0/0", "2001:db8::/32"]
FIELDS = ["a", "b", "a.b", 'q"']


def text(chance):
    return "".join(chance.choices(PIECES, k=chance.choice([1, 1, 1, 2, 3])))


def value(chance, depth=0):
    kind = chance.randrange(8 if depth < 2 else 6)
    if kind < 6:
        return text(chance) if kind < 3 else chance.choice([*NUMBERS, None])
    return [value(chance, depth + 1) for _ in range(2)] if kind == 6 else fields(chance, depth + 1)


def fields(chance, depth=0):
    return {name: value(chance, depth) for name in chance.sample(FIELDS, 2)}


def operand(chance, operation):
    if operation in ("cidr", "ncidr"):
        return chance.choice(NETWORKS)
    if operation in ("gt", "gte", "lt", "lte"):
        return chance.choice(NUMBER_TEXTS)
    given = chance.choice(NUMBER_TEXTS) if chance.random() < 0.3 else text(chance) or "x"
    if operation.endswith("regex"):
        return chance.choice(["{}", "(?s).*{}.*", "(?i){}", "{}|cart", "(?:{})?.*", "{}.+"]).format(
            re2.escape(given)
        )
    return given


def tree(chance, depth=0):
    if depth < 3 and chance.random() < 0.3:
        members = [tree(chance, depth + 1) for _ in range(chance.randint(1, 3))]
        return Filter(type=chance.choice(["or", "or", "and"]), filters=members)
    operation, kind = chance.choice(list(operation_names().items()))
    operation = chance.choice([operation, kind.name])
    operands = [operand(chance, operation) for _ in range(chance.choice([1, 3, MOST_NEEDLES + 9]))]
    place = chance.choice([{"field": chance.choice(FIELDS)}, {"type": "message"}, {"type": "anywhere"}])
    given = {"values": operands} if chance.choice(kind.takes) == "values" else {"value": operands[0]}
    return Filter(operation=operation, **place, **given)


def candidates(job, test=EVERY_LINE, count=50):
    found, after = [], None
    while page := read_lines(job.settings, job.id, after, count, test):
        found += page
        after = page[-1].time_ns, page[-1].origin, page[-1].position
    return found


@pytest.fixture
def job(database_url):
    # The id is a label of every line, so a random one would sometimes hold what a test looks for.
    return Job(PostgresSettings(url=database_url), job_id="aaaaaaaa-bbbb-4ccc-8ddd-eeeeeeeeeeee")


def test_random_filters_keep_the_same_lines(job, monkeypatch):
    chance, narrowed = random.Random(0), 0
    job.replay(
        [line(text(chance), fields(chance), fields(chance), T0 + chance.randrange(99)) for _ in range(300)]
    )
    every = candidates(job)
    assert len(every) == 300
    each_piece = [[Filter(type="anywhere", operation="eq", value=each)] for each in PIECES + NUMBER_TEXTS]
    trees = [[tree(chance) for _ in range(chance.choice([1, 1, 2]))] for _ in range(SEEDS * 20)]
    for filters in each_piece + trees:
        check(filters)
        monkeypatch.setattr(reading, "SEARCHED_BYTES", chance.choice([5000, 1 << 20]))
        matcher = Matcher(filters)
        found, expected = candidates(job, narrowing(matcher.conditions)), list(filter(matcher.matches, every))
        assert list(filter(matcher.matches, found)) == expected, filters
        narrowed += bool(expected) and len(found) < len(every) / 2
    assert narrowed > len(trees) / 6


@pytest.mark.parametrize(
    "wanted",
    [
        Filter(field="n", operation="eq", value="777"),
        Filter(type="message", operation="regex", value="(?s).*ine 777"),
        Filter(type="or", filters=[Filter(type="anywhere", operation="word", values=["777", "absent"])] * 2),
    ],
)
def test_postgres_returns_only_a_rare_line_and_a_place_to_go_on_from(job, monkeypatch, wanted):
    job.replay(lines := numbered(1000))
    test = narrowing(Matcher([wanted]).conditions)
    assert [each.position for each in candidates(job, test)] == [777]
    monkeypatch.setattr(reading, "SEARCHED_BYTES", sum(each.size for each in lines[:600]))
    assert [each.position for each in read_lines(job.settings, job.id, None, 50, test)] == [599]
    assert [each.position for each in candidates(job, test)] == [599, 777]
