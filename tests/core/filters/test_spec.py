import re

import pytest

from hydration_core.errors import InvalidError
from hydration_core.filters.matcher import Matcher
from hydration_core.filters.patterns import compile_pattern
from hydration_core.filters.spec import Filter, check
from hydration_core.record import Record

GOOD = Filter(field="a", operation="eq", value="x" * 65_536)


NO_NUMBERS = ["", "many", "NaN", "1_000", " 1", "2s", "\u0663", "1e" + "9" * 30]
NO_NETWORKS = ["", "10.0.0.0/33", "10.0.0/8", "10.0.0.0/", "010.0.0.1", "::/129", "1::2::3", "10.0.0.0/-1"]


def nested(depth, spec):
    return Filter(type="or", filters=[nested(depth - 1, spec)]) if depth else spec


def pattern(text):
    return Filter(field="a", operation="nregex", value=text)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (Filter(operation="eq", value="x"), "field: a labels filter needs"),
        (Filter(field="a", operation="eq", value="x", type="message"), "field: a message filter"),
        (Filter(field="\ud800", operation="eq", value="x"), "field: not valid Unicode"),
        (Filter(field="a", operation="eq", value="\udfff"), "value: not valid Unicode"),
        (Filter(field="a", operation="eq", value="é" * 32_769), "value: longer than 64 KiB"),
        (Filter(field="a", operation="eq", value="x", type="anywhere"), "field: an anywhere filter"),
        (Filter(field="a", operation="eq"), "value: is required"),
        (Filter(field="a", operation="eq", values=["x"]), "values: eq takes value,"),
        (Filter(field="a", operation="nin", value="x"), "value: nin takes values,"),
        (Filter(field="a", operation="word", value="x", values=["y"]), "values: give value or values"),
        (
            Filter(field="a", operation="nin", values=[]),
            "values: a list needs from 1 to 10,000 values, not 0",
        ),
        (Filter(field="a", operation="in", values=["x"] * 10_001), "values: a list needs from 1 to 10,000"),
        (Filter(field="a", operation="in", values=["x", "x" * 65_537]), "values[1]: longer than 64 KiB"),
        (Filter(field="a", operation="word", values=["x", ""]), "values[1]: must not be empty"),
        *((Filter(field="a", operation="gt", value=text), "value: must be a number") for text in NO_NUMBERS),
        *(
            (Filter(field="a", operation="cidr", value=text), "value: must be a network")
            for text in NO_NETWORKS
        ),
        (Filter(type="or"), "filters: an or needs at least one"),
        (Filter(type="and", field="a", filters=[GOOD]), "field: an and takes only filters"),
        (Filter(filters=[GOOD]), "type: must be or, or and"),
        (nested(2, pattern("(")), "filters[0].filters[0].value: not a valid Go"),
        (nested(5, GOOD), "filters[0]." * 4 + "filters: groups are nested more than 4 deep"),
        (pattern("a" * 4097), "value: the pattern is longer than 4 KiB"),
        *(
            (pattern(text), "value: not a valid Go regular expression")
            for text in ("(?=a)", "(?<!a)b", r"(a)\1", r"a\C", "a)|(b", "a{1001}", "a++", "(?P<é>a)", "(\n")
        ),
        (pattern("(" * 1001 + ")" * 1001), "value: not a valid Go regular expression"),
    ],
)
def test_a_wrong_filter_is_named_in_one_line(spec, words, capfd):
    with pytest.raises(InvalidError, match=re.escape(f"filters[1].{words}") + r".*\Z"):
        check([GOOD, spec])
    assert capfd.readouterr().err == ""


def test_the_limits_themselves_are_allowed():
    check([GOOD] * 96 + [pattern("a" * 4096), pattern(r"\\C"), pattern(r"\Q\C\E"), pattern(r"\pL{1,300}")])
    with pytest.raises(InvalidError, match="at most 100"):
        check([GOOD] * 101)
    check([nested(4, GOOD)] * 99 + [Filter(field="a", operation="in", values=["x"] * 10_000)])
    with pytest.raises(InvalidError, match="at most 100"):
        check([GOOD, Filter(type="or", filters=[GOOD] * 100)])
    with pytest.raises(InvalidError, match="those before it are too large"):
        check([nested(1, pattern(r"\pL{300}"))] * 2)


@pytest.mark.parametrize(
    ("patterns", "words"),
    [
        ([r"\pL{1000}1"] * 12, "filters[0].value: the pattern is too large"),
        ([r"\pL{300}"] * 2, "filters[1].value: this pattern and those before it are too large"),
        ([r"[\pL\PL]" * 500], "too large"),
        (["()" * 2048] * 100, "filters[30].value: this pattern and those before it are too large"),
        ([".*[0-7].{1000}[x-z]"], "filters[0].value: the pattern is too slow"),
        ([".*[0-7]" + "." * 200 + "x"], "too slow"),
        (["(?s).*7(?:(.{10}){10}){2}x"], "too slow"),
        ([".*a" + "(a|b)" * 200], "too slow"),
        (["(.|a.){200}"], "too slow"),
        ([".*aaaa.{0,200}x"], "too slow"),
        ([".*(" + "|".join(f"[0-{n}].{{50}}x" for n in range(9)) + ")"], "too slow"),
        ([".*[0-7].{60}x"] * 3, "filters[2].value: this pattern and those before it are too slow"),
    ],
)
def test_patterns_that_could_not_keep_the_time_limits_are_refused(patterns, words):
    with pytest.raises(InvalidError, match=re.escape(words)):
        check(list(map(pattern, patterns)))


@pytest.mark.parametrize(
    "patterns",
    [
        ["(?s).{1000,}", r"[a-z]{1,255}\.example\.com", r".*[A-Za-z0-9+/]{500,}={0,2}.*"],
        ["(?s).*error.{0,255}timeout.*"],
        [r".*sha256:[0-9a-f]{64}.*", r".*\b[0-9a-f]{64}\b.*", r".*password=.{1,200}"],
        [".*[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}.*"] * 10,
        [".*(" + "|".join(f"10.0.{n}.17" for n in range(255)) + ").*"],
        [r".*\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3} .*(GET|POST) /api/\w+.*"] * 100,
        [r'(\S+) (\S+) (\S+) \[([^\]]+)\] "(\w+) (\S+) HTTP/\d\.\d" (5\d\d) (\d+) "([^"]*)" "([^"]*)"'] * 5,
    ],
)
def test_those_that_people_write_are_taken_without_compiling_them(patterns):
    before = compile_pattern.cache_info()
    check(list(map(pattern, patterns)))
    assert compile_pattern.cache_info() == before


def test_a_stored_pattern_past_the_limits_still_runs():
    matcher = Matcher([Filter(operation="regex", value=".*[0-7].{1000}[x-z]", type="message")])
    assert [matcher.matches(Record(0, first + "a" * 1000 + "x", {}, {})) for first in "78"] == [True, False]
