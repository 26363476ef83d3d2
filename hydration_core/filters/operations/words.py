"""Whether a value holds a text that neither starts nor ends inside a word."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from hydration_core.filters.operations.base import Operation
from hydration_core.filters.pattern_syntax import AnyOf

# A run of ASCII letters and digits, which a dot between two digits does not end.
_WORD = re.compile(rb"([A-Za-z0-9]++(?:(?<=[0-9])\.(?=[0-9])[A-Za-z0-9]++)*+)")
# No UTF-8 text holds these bytes.
_START, _JOINING_DOT, _END = b"\xfd", b"\xfe", b"\xff"

_Finder = Callable[[bytes], object]


class Word(Operation):
    name, negation, cost = "word", "nword", 1
    takes = ("value", "values")

    @classmethod
    def problem_with(cls, value: str) -> str | None:
        return None if value else "must not be empty"

    def matches(self, text: str) -> bool:
        data = text.encode()
        # Marking is the slow step, so it is left for the texts that hold a value at all.
        return bool(self._find(data) and self._find_marked(_marked(data)))

    def matches_each(self, texts: list[str]) -> Iterable[object]:
        if len(self.values) > 1:
            return super().matches_each(texts)
        value = self.value
        return [value in text and self.matches(text) for text in texts]

    def required_literals(self) -> list[AnyOf]:
        return [frozenset(self.values)]

    @cached_property
    def _find(self) -> _Finder:
        return _finder([value.encode() for value in self.values])

    @cached_property
    def _find_marked(self) -> _Finder:
        return _finder([_marked(value.encode()) for value in self.values])


def _marked(text: bytes) -> bytes:
    """With a mark on both sides of each word. One marked text then holds another only at the edges of words."""
    pieces = _WORD.split(text)
    pieces[1::2] = [_START + word.replace(b".", _JOINING_DOT) + _END for word in pieces[1::2]]
    return b"".join(pieces)


def _finder(needles: list[bytes]) -> _Finder:
    if len(needles) == 1:
        return lambda text: text.find(needles[0]) >= 0
    # Commands that only pass filters on should not pay for loading it.
    from ahocorasick_rs import BytesAhoCorasick, Implementation

    return BytesAhoCorasick(needles, implementation=Implementation.ContiguousNFA).find_matches_as_indexes
