import time

import pytest

from cli.options import gather_filters, parse_time, parse_where
from hydration_core.errors import InvalidError
from hydration_core.filters.spec import Filter

TEN = 1_720_000_800_000


@pytest.mark.parametrize(
    ("text", "ms"),
    [
        ("2024-07-03T10:00:00Z", TEN),
        ("2024-07-03t12:00:00.25+02:00", TEN + 250),
        (" 2024-07-03 10:00 ", TEN),
        ("2024-07-03", TEN - 36_000_000),
        (str(TEN), TEN),
        ("0", 0),
    ],
)
def test_times(text, ms):
    assert parse_time(text) == ms


def test_an_age_counts_back_from_now(monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda: TEN * 10**6)
    assert (parse_time("now"), parse_time("36h")) == (TEN, TEN - 36 * 3_600_000)


@pytest.mark.parametrize(
    ("text", "words"),
    [("yesterday", "not a time"), ("1720000800", "looks like seconds"), ("9999-01-01", "between the years")],
)
def test_a_wrong_time_says_why(text, words):
    with pytest.raises(InvalidError, match=words):
        parse_time(text)


@pytest.mark.parametrize(
    ("expr", "field", "operation", "value"),
    [
        ("level=error", "level", "eq", "error"),
        ("level = error", "level", "eq", "error"),
        ("service!=cart", "service", "neq", "cart"),
        ("ns=~prod-.*", "ns", "regex", "prod-.*"),
        ("ns!~a=b", "ns", "nregex", "a=b"),
        ("url!*=?a=1", "url", "ncontains", "?a=1"),
        ("message*= time out", "", "contains", " time out"),
        ("message=", "", "eq", ""),
    ],
)
def test_where(expr, field, operation, value):
    kind = "labels" if field else "message"
    assert parse_where(expr) == Filter(field=field, operation=operation, value=value, type=kind)


def test_filters_are_read_as_the_api_reads_them_and_come_before_where():
    text = '[{"field": "a", "operation": "eq", "value": "1", "type": ""}]'
    assert [each.field for each in gather_filters(text, ["b=2"])] == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "where", "words"),
    [
        (None, "level", "write a field"),
        (None, "=error", "write a field"),
        (None, "level==error", "write one ="),
        (None, "level!==error", "write one ="),
        (None, "status>=500", "write a field"),
        (None, "status <= 500", "write a field"),
        (None, "pod~=web.*", "write a field"),
        (None, "a=~(", r"filters\[0\].value"),
        ("{}", "a=1", "JSON array"),
        ("[", "a=1", "JSON array"),
        ('["\udcff"]', "a=1", "JSON array"),
        ('[{"field": "a", "operation": "is", "value": ""}]', "a=1", r"filters\[0\].operation"),
        (
            '[{"field": "a", "operation": "eq", "value": 1}]',
            "a=1",
            r"^filters\[0\].value: not a valid string",
        ),
        ("[1]", "a=1", r"^filters\[0\]: must be an object"),
        ('[{"feild": "a", "operation": "eq", "value": ""}]', "a=1", "feild"),
    ],
)
def test_a_wrong_filter_says_why(text, where, words):
    with pytest.raises(InvalidError, match=words):
        gather_filters(text, [where])


def test_an_empty_query_is_refused_since_it_would_keep_every_line():
    with pytest.raises(InvalidError, match="--query is empty"):
        gather_filters(None, [], [" "])
