import pytest

from cli.options import gather_filters
from hydration_core.fields import field_names
from hydration_core.filters.matcher import Matcher
from hydration_core.record import Record

LABELS = {"level": "error", "namespace": "staging-prod-us", "a.b": {"c": "dotted"}, "empty": "", "gone": None}
FACETS = {
    "level": "info",
    "status": 503,
    "ratio": 1.50,
    "whole": 2.0,
    "cached": True,
    "one": 1,
    "a": {"b.c": "other", "b": {"c": "nested"}},
    "roles": ["dev", ["ops"]],
    "items": [{"id": 7}, {"id": 8}],
}
RECORD = Record(0, "first line\nconnection refused", LABELS, FACETS)
NEGATIONS = {"*=": "!*=", "=~": "!~", "=": "!="}


@pytest.mark.parametrize(
    ("field", "operator", "value", "expected"),
    [
        ("level", "=", "error", True),
        ("level", "=", "info", True),
        ("level", "=", "ERROR", False),
        ("level", "*=", "rro", True),
        ("namespace", "=~", "prod-.*", False),
        ("namespace", "=~", ".*prod-.*", True),
        ("missing", "=~", ".*", False),
        ("missing", "=", "", False),
        ("gone", "*=", "", False),
        ("empty", "=", "", True),
        ("status", "=", "503", True),
        ("status", "=~", r"5\d\d", True),
        ("ratio", "=", "1.5", True),
        ("ratio", "=", "1.50", False),
        ("whole", "=", "2", True),
        ("whole", "=", "2.0", True),
        ("cached", "=", "true", True),
        ("cached", "=", "1", False),
        ("a", "*=", "", False),
        ("a.b.c", "=", "dotted", True),
        ("a.b.c", "=", "other", True),
        ("a.b.c", "=", "nested", True),
        ("roles", "=", "ops", True),
        ("items.id", "=", "8", True),
        ("message", "*=", "refused", True),
        ("message", "=~", ".*refused.*", False),
        ("message", "=~", "(?s).*refused.*", True),
    ],
)
def test_a_filter_and_its_exact_complement(field, operator, value, expected):
    assert Matcher(gather_filters(None, [field + operator + value])).matches(RECORD) is expected
    assert (
        Matcher(gather_filters(None, [field + NEGATIONS[operator] + value])).matches(RECORD) is not expected
    )


def test_a_record_must_pass_every_filter():
    assert Matcher([]).matches(RECORD)
    assert not Matcher(gather_filters(None, ["level=error", "status=200"])).matches(RECORD)


def test_values_that_python_calls_equal_get_their_own_verdicts():
    matcher = Matcher(gather_filters(None, ["n=~true|1.0"]))
    assert [matcher.matches(Record(0, "", {"n": n}, {})) for n in (1, True, 1.0, 1)] == [
        False,
        True,
        True,
        False,
    ]


def test_field_names_are_those_that_hold_a_value():
    expected = "level namespace a.b.c empty status ratio whole cached one roles items.id"
    assert list(field_names(RECORD)) == expected.split()
