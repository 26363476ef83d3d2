"""Comparisons. A number counts as the decimal that it is written as, so none is rounded."""

import math
import operator
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from itertools import repeat
from typing import Any, ClassVar

from hydration_core.filters.operations.base import Operation

# Decimal takes no exponent longer than this.
_NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]{1,17})?")
_EXACT_FLOATS = 2**53


class Comparison(Operation):
    holds: ClassVar[Callable[[Any, Any], bool]]

    def __init__(self, value: str) -> None:
        super().__init__(value)
        self._bound = Decimal(value)
        # A small bound that prints back from its float orders every number as that float does.
        nearest = float(value)
        is_faithful = abs(nearest) < _EXACT_FLOATS and Decimal(repr(nearest)) == self._bound
        self._float_bound = nearest if is_faithful else None

    @classmethod
    def problem_with(cls, value: str) -> str | None:
        return None if _NUMBER.fullmatch(value) else "must be a number, such as 500 or 2.5"

    def matches(self, text: str) -> bool:
        return bool(_NUMBER.fullmatch(text)) and type(self).holds(Decimal(text), self._bound)

    def matches_number(self, number: float) -> bool:
        return self.matches(repr(number))

    def compares_each(self, numbers: list[float | None]) -> Iterable[object] | None:
        if self._float_bound is None:
            return None
        # No comparison with NaN holds.
        present = [math.nan if each is None else each for each in numbers]
        return map(type(self).holds, present, repeat(self._float_bound))


class Greater(Comparison):
    name, holds = "gt", operator.gt


class AtLeast(Comparison):
    name, holds = "gte", operator.ge


class Less(Comparison):
    name, holds = "lt", operator.lt


class AtMost(Comparison):
    name, holds = "lte", operator.le
