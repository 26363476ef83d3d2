import itertools

import pytest

from hydration_core.filters.matcher import Matcher
from hydration_core.filters.query import with_query
from hydration_core.filters.spec import Filter
from hydration_core.record import Record
from hydration_core.scan.fast.verdicts import Judge
from tests.core.filters.plain import passes

# The query, the values of v that pass it, and some that do not.
CASES = [
    ("v in (503, a, '')", [503, 503.0, "503", "", ["b", "a"]], ["A", 5030, None, {"a": "a"}]),
    (
        "v > 2.5",
        [3, 2.51, "2.6", "007", "+3", "1e3", 10**30, [1, 3]],
        [2.5, "2.50", 2, "3 ", "3s", "inf", None],
    ),
    ("v <= 0.2", [0.2, "0.2", ".2", -1, 1e-9], [0.20000000000000004, "0.200000000000000000001", False, ""]),
    ("v >= 0.1000000000000000000001", [0.11, 1], [0.1, 0, None]),
    (f"v > {2**63}", [2**63 + 1, str(2**63 + 1)], [2**63, str(2**63)]),
    (f"v > {2**53}", [2**53 + 1], [2**53, float(2**53)]),
    (
        "v cidr 10.0.0.9/29",
        ["10.0.0.8", "10.0.0.15", "::FFFF:10.0.0.9"],
        ["10.0.0.16", "10.0.0.9:80", "10.0.0.09"],
    ),
    (
        "v cidr (2001:db8::/32, fe80::1)",
        ["2001:0DB8::7", "fe80::1%eth0"],
        ["2001:db9::", "32.1.13.184", "2001:db8:"],
    ),
    ("v cidr 0.0.0.0/0", ["1.2.3.4"], ["::1", "1.2.3", "1.2.3.256", "1.2.3.4\n", 16909060]),
    ("v word 503", [503, "a 503.", "é503", "a_503", "503.x"], [5030, "1.503", "503.1", "x503"]),
    ("v word (b, 'a b', abc)", ["xa b", "ab abc"], ["ab", "xa bc"]),
]


@pytest.mark.parametrize(("query", "passing", "failing"), CASES, ids=[case[0] for case in CASES])
def test_each_value_alone_and_in_a_column(query, passing, failing):
    matcher = Matcher(with_query([], query))
    for values, expected in ((passing, True), (failing, False)):
        for value in values:
            assert matcher.matches(Record(0, "", {}, {"v": value})) is expected, value
            assert list(map(bool, Judge(*matcher.conditions).accepts_each([value]))) == [expected], value


def test_every_short_word_in_every_short_text_alone_and_in_a_list():
    texts = ["".join(each) for length in range(1, 5) for each in itertools.product("1a. ", repeat=length)]
    for word in (each for each in texts if len(each) < 4):
        for values in ([word], [word, "1.", "a1"]):
            filters = [Filter(type="message", operation="word", values=values)]
            matcher = Matcher(filters)
            records = [Record(0, text, {}, {}) for text in texts]
            assert list(filter(matcher.matches, records)) == [
                each for each in records if passes(each, filters)
            ]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("anywhere = second", True),
        ("anywhere = deep", True),
        ("anywhere = 1.5", True),
        ("anywhere = cart", True),
        ("anywhere != cart", False),
        ('"service" or "items" or "null"', False),
    ],
)
def test_anywhere_is_each_value_at_any_depth_and_no_name(query, expected):
    facets = {"items": [{"id": [["deep", 1.50, None]]}], "hydration_joined": True}
    record = Record(0, "first\nsecond", {"service": "cart"}, facets)
    assert Matcher(with_query([], query)).matches(record) is expected
