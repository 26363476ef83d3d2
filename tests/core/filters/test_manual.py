"""The examples in docs/filters.md give what the page says."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from hydration_core.filters.json_form import read_filters
from hydration_core.filters.operations import operation_names
from hydration_core.filters.operations.words import Word
from hydration_core.filters.query import with_query
from tests.support.archives import lines, write
from tests.support.reading import line, read_bytes

PAGE = (Path(__file__).parents[3] / "docs/filters.md").read_text()


def block(language):
    return re.search(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)[1]


SHOP = [
    line("to 198.51.100.77:443 refused", 0, service="cart", level="error", status=503, took=0.2),
    line("paid by ann@example.com", 1, service="payment-service", status=200, took=2.75),
    line("no stock", 2, service="search", level="error", status=500, client={"ip": "198.51.101.243"}),
    line("mail for joann@example.com", 3, service="cart", status=200, took=2, ip="198.51.101.244"),
    line("locked", 4, service="search", level="error", user={"mails": ["ann@example.com"]}),
    line("POST /login", 60_000, service="cart", level="error", status="502", form="to=ann@example.com&x"),
]


@pytest.fixture
def shell(tmp_path):
    write(tmp_path / "logs/shop", {"20240703/10/a.json": lines(SHOP)})
    (tmp_path / "addresses.txt").write_text(
        "".join(f"198.51.{100 + n // 256}.{n % 256}\n" for n in range(500))
    )
    command = f'hydration() {{ "{sys.executable}" -m cli "$@"; }}\n'
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    return lambda example: subprocess.run(
        ["bash", "-c", command + example], cwd=tmp_path, env=environment, capture_output=True, text=True
    )


def test_the_four_tasks(shell):
    *searches, counts = map(shell, re.findall(r"^```sh\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE))
    for done, expected in zip(searches, [[0, 1, 5], [0, 2], [1, 4, 5]], strict=True):
        messages = [json.loads(each)["message"] for each in done.stdout.splitlines()]
        assert (done.returncode, messages) == (0, [SHOP[n]["message"] for n in expected]), done.stderr
    assert [row.split()[:3] for row in counts.stdout.splitlines()[1:]] == [
        ["2024-07-03T10:00:00Z", "search", "2"],
        ["2024-07-03T10:00:00Z", "cart", "1"],
        ["2024-07-03T10:01:00Z", "cart", "1"],
    ]


def test_the_example_of_an_error(shell):
    command, printed = block("console").removeprefix("$ ").split("\n", 1)
    assert shell(command).stderr == printed


def section(heading):
    """The rows of its table, each a list of cells, each a list of the texts in backticks."""
    rows = re.findall(r"^\| `.*", PAGE.split(f"## {heading}\n")[1].split("\n#")[0], re.MULTILINE)
    return [[re.findall("`(.*?)`", cell) for cell in row.split("|")[1:]] for row in rows]


def test_each_operation_is_shown_in_a_query():
    shown = {}
    for names, queries, negations, negated, *_ in section("Operations"):
        shown |= zip(names + negations, queries + negated, strict=True)
    assert {name: with_query([], query)[0].operation for name, query in shown.items()} == {
        name: name for name in operation_names()
    }


def test_the_tables_of_queries_and_of_words():
    assert [len(with_query([], row[0][0])) for row in section("Queries")] == [1, 1, 1, 1, 1, 2, 1, 1, 1]
    verdicts = [(Word(*row[0]).matches(*row[1]), Word(*row[0]).matches(*row[2])) for row in section("Words")]
    assert verdicts == [(True, False)] * 3


def test_the_table_of_filters_on_a_stack_trace():
    rows = re.findall(r"^\| `(.+)` \| (yes|no) \|", PAGE, re.MULTILINE)
    assert len(rows) == 7
    for where, keeps in rows:
        found = read_bytes(block("text").encode(), where=[where]).messages
        assert found == ([block("text").rstrip("\n")] if keeps == "yes" else []), where


@pytest.mark.parametrize(("flag", "matches"), [("(?s)", 1), ("", 0)])
def test_the_json_example_needs_its_flag_for_a_trace_in_json(flag, matches):
    filters = read_filters(json.loads(block("json").replace("(?s)", flag)))
    record = line(block("text"), service="payment-service")
    assert read_bytes(lines([record]), filters=filters).matched == matches
