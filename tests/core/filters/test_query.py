"""A query states the same filters as JSON does."""

import os
import random
import re

import msgspec
import pytest

from hydration_core.errors import InvalidError
from hydration_core.filters.json_form import read_filters
from hydration_core.filters.query import with_query
from hydration_core.filters.signs import spell
from hydration_core.filters.spec import Filter

SEEDS = 30 * int(os.environ.get("PROPERTY_SEEDS", "15"))
SIGNS = {"eq": "=", "neq": "!=", "contains": "*=", "ncontains": "!*=", "regex": "=~", "nregex": "!~"}
SIGNS |= {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
FIELDS = ["level", "http.status", "@t", "é/k", "order", "android", "in", "word", "notes", "a-b"]
FIELDS_TO_QUOTE = ["message", "anywhere", "and", "OR", "not", "a b", "a=b", "(", '"', "a\\"]
VALUES = [
    "error",
    "and",
    "or",
    "not",
    "10.0.0.1:443",
    "a=b",
    "it's",
    "/v1/*/a",
    "a\\b",
    "東京",
    "-1",
    "ann@example.com",
]
VALUES_TO_QUOTE = [
    "a b",
    "a, b",
    "(a)",
    'say "hi"',
    "'",
    "\\",
    '\\"',
    "a\\\\",
    "two\nlines",
    "@file",
    "=",
    "<b>",
    "!a",
    "/v1/*",
    "null",
    "`a`",
]
VALUES_OF = {
    "regex": ["prod-.*", r"\d+", "(a|b) c", r"\\", '"'],
    "cidr": ["10.0.0.0/8", "::1", "2001:db8::/32"],
    **dict.fromkeys(["gt", "gte", "lt", "lte"], ("500", "-2.5", "1e3")),
}


class Writer:
    """Makes a random tree as JSON and as text at once, with any spacing, quoting and needless parentheses."""

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def gap(self):
        return self.rng.choice(["", " ", "  ", "\n"])

    def keyword(self, word):
        return f" {self.rng.choice([word, word.upper()])} "

    def quoted(self, text):
        quote = self.rng.choice("\"'")
        return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote

    def value(self, text):
        is_plain = text not in VALUES_TO_QUOTE and re.fullmatch(r'[^ ("]+', text)
        return text if is_plain and self.rng.random() < 0.7 else self.quoted(text)

    def condition(self):
        rng = self.rng
        operation = rng.choice([*SIGNS, "in", "nin", "word", "word", "nword", "cidr", "ncidr"])
        positive = operation.removeprefix("n")
        values = rng.choices(VALUES_OF.get(positive, VALUES + VALUES_TO_QUOTE), k=rng.randint(1, 4))
        if positive == "in" or (positive in ("word", "cidr") and rng.random() < 0.5):
            spec, operand = (
                {"values": values},
                f"({self.gap()}{f',{self.gap()}'.join(map(self.value, values))})",
            )
        else:
            spec, operand = {"value": values[0]}, self.value(values[0])
        spec |= {"operation": operation, "type": rng.choice(["labels", "labels", "message", "anywhere"])}
        subject = spec["type"]
        if (subject, operation) == ("anywhere", "word") and "value" in spec and rng.random() < 0.8:
            return spec, self.quoted(values[0])
        if subject == "labels":
            field = spec["field"] = rng.choice(FIELDS + FIELDS_TO_QUOTE)
            subject = field if field in FIELDS and rng.random() < 0.8 else self.quoted(field)
        spellings = [self.keyword(operation)]
        spellings += [self.gap() + SIGNS[operation] + self.gap()] * 3 if operation in SIGNS else []
        spellings += [self.keyword(f"not {positive}")] if positive != operation else []
        return spec, subject + rng.choice(spellings) + operand

    def group(self, kind, depth):
        other = "or" if kind == "and" else "and"
        members, texts = [], []
        for _ in range(self.rng.randint(2, 3)):
            is_group = depth and self.rng.random() < 0.3
            member, text = self.group(other, depth - 1) if is_group else self.condition()
            if (is_group and other == "or") or self.rng.random() < 0.2:
                text = f"({self.gap()}{text}{self.gap()})"
            members.append(member)
            texts.append(text)
        if self.rng.random() < 0.2:
            texts[:2] = [f"({self.keyword(kind).join(texts[:2])})"]
        return {"type": kind, "filters": members}, self.keyword(kind).join(texts)


def test_any_tree_is_the_same_as_text_as_json_and_as_it_is_shown():
    for seed in range(SEEDS):
        tree, text = Writer(seed).group("and", 4) if seed % 2 else Writer(seed).group("or", 3)
        filters = read_filters(tree["filters"] if seed % 2 else [tree])
        assert with_query([], text) == filters, text
        assert with_query([], " and ".join(map(spell, msgspec.to_builtins(filters)))) == filters, text


def test_a_damaged_query_is_read_or_refused_with_a_position():
    refused = 0
    for seed in range(SEEDS):
        writer = Writer(seed)
        text = writer.group("or", 1)[1]
        at = writer.rng.randrange(len(text))
        text = (
            text[:at]
            + writer.rng.choice(["", *"()\"'@,\\\0\udcff"])
            + text[at + writer.rng.choice([1, 999]) :]
        )
        try:
            with_query([], text)
        except InvalidError as error:
            assert 0 < int(re.fullmatch(r"query: position (\d+): .+", str(error))[1]) <= len(text) + 1
            refused += 1
    assert refused > SEEDS / 2


def test_a_blank_query_adds_nothing_and_another_comes_last():
    first = Filter(field="a", operation="eq", value="1")
    assert with_query([first], " \n") == [first]
    assert with_query([first], r'b="\d+"') == [first, Filter(field="b", operation="eq", value=r"\d+")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "timeout",
            "8: expected an operation (= != =~ !~ *= !*= > >= < <= in word cidr), but found the end: to look",
        ),
        ("a like b", "3: expected an operation"),
        ("a ~= b", "3: expected an operation"),
        ("a == b", "4: expected a value, but found '='"),
        ("a => 5", "4: expected a value"),
        ("a =!b", "4: expected a value"),
        ("ip != @known.txt", "7: only in, word and cidr take a file. To look for this very text, quote it"),
        ("user = \u201cann\u201d", "8: \u201c does not quote a value"),
        ("service = pay*", "11: * is no wildcard"),
        ("host not in (a, *.test)", "17: * is no wildcard"),
        ("user != null", "9: a field that is null is absent"),
        ("a =", "4: expected a value, but found the end"),
        ("a = 1 b = 2", "7: expected and, or, or the end, but found 'b'"),
        ("a = 1 && b = 2", "7: expected and, or, or the end"),
        ("a = 1)", "6: expected and, or, or the end, but found ')'"),
        ("a = 1 and", "10: expected a field, a quoted text or (, but found the end"),
        ("not a = 1", "1: expected a field, a quoted text or (, but found 'not': negate the operation"),
        ("a not gt 1", "7: expected one of eq, contains, regex, in, word, cidr"),
        ("b = 2 or (a = 1", "16: expected and, or, or a ) for the ( at position 10"),
        ('a = "b', '5: expected a closing "'),
        ("a in b", "6: expected a list"),
        ("a in ()", "7: expected a value"),
        ("a in (b c)", "9: expected a comma or )"),
        ("a in (b, @c)", "10: only the commands read a file"),
        ("a > 2s", "5: must be a number"),
        ("a cidr (::1, 10.0.0.0/99)", "14: must be a network"),
        ('a =~ "(?=b)"', "6: not a valid Go regular expression"),
        ('""', "1: must not be empty"),
        ('"" = a', "1: a labels filter needs a field"),
        ("(" * 100_000, "51: more than 50 parentheses"),
        ("a=1 or a=1 and (" * 3 + "a=1" + ")" * 3, "1: groups are nested more than 4 deep"),
        ("a=1 or " * 100 + "a=1", "701: at most 100 filters"),
        ("a in (" + "1," * 10_000 + "1)", "20007: a list has at most 10,000 values"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named_with_its_position(text, words):
    with pytest.raises(InvalidError, match=re.escape(f"query: position {words}")):
        with_query([], text)


def test_a_star_in_a_pattern_and_null_in_a_message_need_no_quotes():
    assert [each.value for each in with_query([], "a =~ b.* and message *= null")] == ["b.*", "null"]


def test_its_patterns_count_together_with_those_of_the_other_filters():
    with pytest.raises(InvalidError, match="position 6: this pattern and those before it are too large"):
        with_query(with_query([], r"a =~ \pL{300}"), r"a =~ \pL{300}")
