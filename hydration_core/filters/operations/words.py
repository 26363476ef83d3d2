"""Whether a value holds a text that neither starts nor ends inside a word."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from hydration_core.filters.operations.base import Operation
from hydration_core.filters.pattern_syntax import AnyOf

# A place that is not inside a word: a run of ASCII letters and digits, which a dot between two digits joins.
_EDGE = r"(?!(?<=[A-Za-z0-9])[A-Za-z0-9]|(?<=[0-9])\.[0-9]|(?<=[0-9]\.)[0-9])"
_EDGE_IN_BYTES = re.compile(_EDGE.encode())
# No UTF-8 text holds this byte.
_MARK = b"\xff"


class Word(Operation):
    name, negation, cost = "word", "nword", 1
    matches_inside_digits = False
    literals_are_whole_words = True
    takes = ("value", "values")

    @classmethod
    def problem_with(cls, value: str) -> str | None:
        return None if value else "must not be empty"

    def matches(self, text: str) -> bool:
        return bool(self._search(text))

    def matches_each(self, texts: list[str]) -> Iterable[object]:
        return map(self._search, texts)

    def required_literals(self) -> list[AnyOf]:
        return [frozenset(self.values)]

    @cached_property
    def _search(self) -> Callable[[str], object]:
        if len(self.values) > 1:
            return _ManyWords([value.encode() for value in self.values]).search
        # A pattern that starts with a literal is searched for in linear time, so the first edge is tested last.
        return re.compile(
            f"{re.escape(self.value)}{_EDGE}(?<={_EDGE}.{{{len(self.value)}}})", re.DOTALL
        ).search


class _ManyWords:
    def __init__(self, values: list[bytes]) -> None:
        self._values = values
        self._find = _finder(values)

    def search(self, text: str) -> bool:
        data = text.encode()
        hits = self._find(data)
        for _, start, end in hits:
            if _EDGE_IN_BYTES.match(data, start) and _EDGE_IN_BYTES.match(data, end):
                return True
        # A hit may have hidden another that overlaps it. To list all that overlap can take quadratic time.
        return bool(hits and self._find_marked(_marked(data)))

    @cached_property
    def _find_marked(self) -> Callable[[bytes], object]:
        return _finder(list(map(_marked, self._values)))


def _marked(text: bytes) -> bytes:
    """With a mark at each edge. One marked text holds another only from an edge to an edge."""
    return _EDGE_IN_BYTES.sub(_MARK, text)


def _finder(needles: list[bytes]) -> Callable[[bytes], list[tuple[int, int, int]]]:
    """It gives each hit's needle, start and end."""
    # Commands that only pass filters on should not pay for loading it.
    from ahocorasick_rs import BytesAhoCorasick, Implementation

    return BytesAhoCorasick(needles, implementation=Implementation.ContiguousNFA).find_matches_as_indexes
