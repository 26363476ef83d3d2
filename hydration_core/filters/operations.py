"""One class for each operation. Adding it to OPERATIONS is all that it takes to offer it."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import repeat
from typing import ClassVar

from hydration_core.filters.pattern_syntax import AnyOf, required_literals

MAX_PATTERN_BYTES = 4 * 1024


class Operation(ABC):
    """A test of one text. Making it raises ValueError if the value is not one that it takes."""

    name: ClassVar[str]
    # The name of its exact complement, if it has one.
    negation: ClassVar[str | None] = None
    # Cheaper operations are tried first.
    cost: ClassVar[int] = 2

    def __init__(self, value: str) -> None:
        self.value = value

    @abstractmethod
    def matches(self, text: str) -> bool: ...

    def matches_each(self, texts: list[str]) -> Iterable[object]:
        """`matches` for many texts, each verdict true or false in Python's sense."""
        return map(self.matches, texts)

    @classmethod
    def patterns_in(cls, value: str) -> list[str]:
        """The regular expressions that it would run, which count towards a request's limits."""
        return []

    def required_literals(self) -> list[AnyOf]:
        """Text that every match holds. With none, the prefilter skips no line."""
        return []


class Equals(Operation):
    name, negation, cost = "eq", "neq", 0

    def matches(self, text: str) -> bool:
        return text == self.value

    def matches_each(self, texts: list[str]) -> Iterable[object]:
        return map(operator.eq, texts, repeat(self.value))

    def required_literals(self) -> list[AnyOf]:
        return [frozenset([self.value])]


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
        if len(value.encode()) > MAX_PATTERN_BYTES:
            raise ValueError("the pattern is longer than 4 KiB")
        # Commands that only pass other filters on should not pay for loading RE2.
        from hydration_core.filters.patterns import Pattern

        try:
            self._pattern = Pattern(value)
        except ValueError as error:
            raise ValueError(f"not a valid Go regular expression: {error}") from None

    def matches(self, text: str) -> bool:
        return self._pattern.matches(text)

    def matches_each(self, texts: list[str]) -> Iterable[object]:
        return self._pattern.matches_each(texts)

    @classmethod
    def patterns_in(cls, value: str) -> list[str]:
        return [value] if len(value.encode()) <= MAX_PATTERN_BYTES else []

    def required_literals(self) -> list[AnyOf]:
        return required_literals(self.value)


OPERATIONS: list[type[Operation]] = [Equals, Contains, Regex]


def operation_names() -> dict[str, type[Operation]]:
    """Each name that a filter can give, negations included, with its class."""
    return {name: kind for kind in OPERATIONS for name in (kind.name, kind.negation) if name}
