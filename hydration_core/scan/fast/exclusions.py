"""Negated conditions that the columns cannot judge, such as one on anywhere.

A negation is the exact complement. So a line passes it if the prefilter would pass over it for the positive form.
"""

from collections.abc import Sequence
from copy import copy

from hydration_core.filters.matcher import Condition, Node
from hydration_core.formats.framing.lines import Lines
from hydration_core.scan.fast.literals import needs_of
from hydration_core.scan.fast.prefilter import Prefilter


class Exclusions:
    def __init__(self, nodes: Sequence[Node], is_text: bool) -> None:
        positives = [_positive(node) for node in nodes if isinstance(node, Condition) and node.negated]
        # Whether each node is such a condition, with a literal to search for.
        self.cover_all = len(positives) == len(nodes) and all(needs_of(each, is_text) for each in positives)
        self._prefilters = [Prefilter([each], is_text) for each in positives]

    def in_doubt(self, lines: Lines, numbers: Sequence[int]) -> set[int]:
        """Which of these lines, each one whole record, may fail one of the nodes."""
        if not self.cover_all:
            return set(numbers)
        doubts: set[int] = set()
        for prefilter in self._prefilters:
            picked = prefilter.pick(lines)
            doubts.update(numbers if picked is None else lines.numbers(picked))
        return doubts and doubts.intersection(numbers)


def _positive(condition: Condition) -> Condition:
    positive = copy(condition)
    positive.negated = False
    return positive
