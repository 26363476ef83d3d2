"""Operations on a value as plain text."""

import operator
from collections.abc import Iterable
from itertools import repeat

from hydration_core.filters.operations.base import Operation
from hydration_core.filters.pattern_syntax import AnyOf, required_literals

MAX_PATTERN_BYTES = 4 * 1024


class Equals(Operation):
    name, negation, cost = "eq", "neq", 0
    matches_inside_digits = False
    literals_are_whole_words = True

    def matches(self, text: str) -> bool:
        return text == self.value

    def matches_each(self, texts: list[str]) -> Iterable[object]:
        return map(operator.eq, texts, repeat(self.value))

    def required_literals(self) -> list[AnyOf]:
        return [frozenset([self.value])]


class OneOf(Operation):
    name, negation, cost = "in", "nin", 0
    matches_inside_digits = False
    literals_are_whole_words = True
    takes = ("values",)

    def __init__(self, *values: str) -> None:
        super().__init__(*values)
        self._set = frozenset(values)

    def matches(self, text: str) -> bool:
        return text in self._set

    def matches_each(self, texts: list[str]) -> Iterable[object]:
        return map(self._set.__contains__, texts)

    def required_literals(self) -> list[AnyOf]:
        return [self._set]


class Contains(Operation):
    name, negation, cost = "contains", "ncontains", 1

    def matches(self, text: str) -> bool:
        return self.value in text

    def matches_each(self, texts: list[str]) -> Iterable[object]:
        return map(operator.contains, texts, repeat(self.value))

    def required_literals(self) -> list[AnyOf]:
        return [frozenset([self.value])]


class Regex(Operation):
    name, negation = "regex", "nregex"

    def __init__(self, value: str) -> None:
        super().__init__(value)
        # Commands that only pass other filters on should not pay for loading RE2.
        from hydration_core.filters.patterns import Pattern

        self._pattern = Pattern(value)

    @classmethod
    def problem_with(cls, value: str) -> str | None:
        if len(value.encode()) > MAX_PATTERN_BYTES:
            return "the pattern is longer than 4 KiB"
        try:
            cls(value)
        except ValueError as error:
            return f"not a valid Go regular expression: {error}"
        return None

    @classmethod
    def patterns_in(cls, value: str) -> list[str]:
        return [value] if len(value.encode()) <= MAX_PATTERN_BYTES else []

    def matches(self, text: str) -> bool:
        return self._pattern.matches(text)

    def matches_each(self, texts: list[str]) -> Iterable[object]:
        return self._pattern.matches_each(texts)

    def required_literals(self) -> list[AnyOf]:
        return required_literals(self.value)
