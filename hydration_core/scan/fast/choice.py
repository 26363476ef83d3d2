"""Which lines of a block are wanted."""

from collections.abc import Sequence
from typing import NamedTuple

from hydration_core.formats.framing.lines import Lines


class Choice(NamedTuple):
    """Lines by their numbers, in order. Any other line is one whole record, and is out of range or does not match."""

    # In range and matching.
    sure: Sequence[int]
    # Left to the plain path.
    unsure: Sequence[int]

    @classmethod
    def all_of(cls, lines: Lines) -> "Choice":
        return cls([], range(lines.count))

    def within(self, lines: Lines, offsets: list[int]) -> "Choice":
        """Takes a choice among the lines at these offsets to one among all."""
        wanted = sorted([*self.sure, *self.unsure])
        numbers = dict(zip(wanted, lines.numbers(offsets[index] for index in wanted), strict=True))
        return Choice([numbers[index] for index in self.sure], [numbers[index] for index in self.unsure])

    def with_unsure(self, numbers: set[int]) -> "Choice":
        if not numbers:
            return self
        sure = (
            self.sure
            if numbers.isdisjoint(self.sure)
            else [each for each in self.sure if each not in numbers]
        )
        return Choice(sure, sorted(numbers.union(self.unsure)))
