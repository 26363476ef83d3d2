"""What an operation must say, and what it may declare to be run faster."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

import msgspec

from hydration_core.fields import whole_float_text
from hydration_core.filters.pattern_syntax import AnyOf


class Operation(ABC):
    """A test of one text. It is made from values that passed `problem_with`."""

    name: ClassVar[str]
    # The name of its exact complement, if it has one.
    negation: ClassVar[str | None] = None
    # Which keys of a filter can hold its values.
    takes: ClassVar[tuple[str, ...]] = ("value",)
    # Cheaper operations are tried first.
    cost: ClassVar[int] = 2
    # Whether one of its required literals can match as a part of a longer run of digits, or of a decimal.
    matches_inside_digits: ClassVar[bool] = True
    # Whether its required literals never start or end inside a word of the text that matches.
    literals_are_whole_words: ClassVar[bool] = False

    def __init__(self, *values: str) -> None:
        self.value, self.values = values[0], values

    @classmethod
    def problem_with(cls, value: str) -> str | None:
        """Why it does not take this value."""
        return None

    @classmethod
    def patterns_in(cls, value: str) -> list[str]:
        """The regular expressions that it would run, which count towards a request's limits."""
        return []

    @abstractmethod
    def matches(self, text: str) -> bool: ...

    def matches_number(self, number: float) -> bool:
        """For an integer or a float, which is tested as its JSON text."""
        if self.matches(msgspec.json.encode(number).decode()):
            return True
        # 503.0 is shown as that, and its shortest form is 503: people ask for either.
        whole = whole_float_text(number)
        return whole is not None and self.matches(whole)

    def matches_each(self, texts: list[str]) -> Iterable[object]:
        """`matches` for many texts, each verdict true or false in Python's sense."""
        return map(self.matches, texts)

    def compares_each(self, numbers: list[float | None]) -> Iterable[object] | None:
        """`matches_number` for many numbers, if it can do without their texts. An absent one fails."""
        return None

    def required_literals(self) -> list[AnyOf]:
        """Text that every match holds. With none, the prefilter skips no line."""
        return []
