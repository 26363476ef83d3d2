import itertools
import random

import pytest
import re2

from hydration_core.filters.pattern_syntax import required_literals
from hydration_core.filters.patterns import compile_for_column, compile_pattern

PIECES = [
    *"aabbab.|()*+?^$",
    *(
        "(?:",
        "(?s)",
        "(?i)",
        "(?m)",
        "(?-m)",
        "(?P<n>",
        "{2}",
        "{0,1}",
        "{,2}",
        "{01}",
        "[ab]",
        "[^a]",
        "[]|a]",
    ),
    *(
        r"\Qa|\E",
        r"\Q\E",
        r"\Qb",
        r"\x61",
        r"\x{62}",
        r"\141",
        r"\pL",
        r"\b",
        r"\A",
        r"\z",
        r"\n",
        r"\|",
        "[[:alpha:]|]",
    ),
    *("[+-[:alpha:]|b]", "]", "A", r"\s"),
]
TEXTS = ["".join(chars) for size in range(5) for chars in itertools.product("abA|\n", repeat=size)]


def valid_patterns():
    rng = random.Random(1)
    for _ in range(2500):
        pattern = "".join(rng.choices(PIECES, k=rng.randrange(1, 7)))
        try:
            yield pattern, compile_pattern(pattern)
        except ValueError:
            continue


def test_every_way_of_matching_agrees_and_every_match_holds_the_literals():
    rng, with_literals = random.Random(2), 0
    for pattern, alone in valid_patterns():
        verdicts = [bool(alone(text.encode())) for text in TEXTS]
        matches = list(itertools.compress(TEXTS, verdicts))
        for text in rng.sample(TEXTS, 5) + matches[:5]:
            assert bool(re2.fullmatch(pattern, text)) == (text in matches), (pattern, text)
        if in_one := compile_for_column(pattern):
            assert list(map(bool, in_one(TEXTS))) == verdicts, pattern
        for any_of in required_literals(pattern):
            assert all(any(literal in text for literal in any_of) for text in matches), pattern
            with_literals += bool(matches)
    assert with_literals > 200


@pytest.mark.parametrize(
    ("pattern", "literals"),
    [
        (".*connection (refused|timeout).*", [{"connection "}, {"refused", "timeout"}]),
        (r"(?s)10\.0\.\d+ users?", [{"10.0."}, {" user"}]),
        ("(ab)+c|(de){2,}", [{"ab", "de"}]),
        ("error|.*", []),
        ("(?i)error", []),
    ],
)
def test_the_literals_that_a_pattern_requires(pattern, literals):
    assert required_literals(pattern) == literals


def test_a_pattern_with_more_states_than_fit_in_memory_still_answers():
    text = "".join(random.Random(1).choices("ab", k=600_000))
    test = compile_pattern("[ab]*a[ab]{24}")
    assert [bool(test((text + last + "b" * 24).encode())) for last in "ab"] == [True, False]


@pytest.mark.parametrize("pattern", [".", "(?i)É.", "[à-ü]+", r"[^a]{2}", "a$", "(?s)a.", r"a\x00?"])
def test_a_column_is_matched_by_characters_as_one_text_is(pattern):
    texts = ["", "é", "éa", "É😀", "a", "a\n", "a\0", "😀"]
    verdicts = [bool(compile_pattern(pattern)(text.encode())) for text in texts]
    assert compile_for_column(pattern)(texts) == verdicts and any(verdicts)
