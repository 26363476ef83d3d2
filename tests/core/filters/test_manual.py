"""The examples in docs/filters.md give what the page says."""

import json
import re
from pathlib import Path

import msgspec
import pytest

from hydration_core.filters.spec import Filter
from tests.support.archives import lines
from tests.support.reading import line, read_bytes

PAGE = (Path(__file__).parents[3] / "docs/filters.md").read_text()


def block(language):
    return re.search(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)[1]


def test_the_table_of_filters_on_a_stack_trace():
    rows = re.findall(r"^\| `(.+)` \| (yes|no) \|", PAGE, re.MULTILINE)
    assert len(rows) == 7
    for where, keeps in rows:
        found = read_bytes(block("text").encode(), where=[where]).messages
        assert found == ([block("text").rstrip("\n")] if keeps == "yes" else []), where


@pytest.mark.parametrize(("flag", "matches"), [("(?s)", 1), ("", 0)])
def test_the_first_example_needs_its_flag_for_a_trace_in_json(flag, matches):
    filters = msgspec.convert(json.loads(block("json").replace("(?s)", flag)), list[Filter])
    record = line(block("text"), service="payment-service")
    assert read_bytes(lines([record]), filters=filters).matched == matches
