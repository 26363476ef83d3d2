"""Keeps the ticks coming while a user's regular expression runs, which nothing can interrupt.

RE2 takes at most one step for each byte of the text and each instruction of the pattern. That bound holds
whatever the pattern is, so it says how much text may be matched between two ticks.
"""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from hydration_core.background import call_in_background
from hydration_core.ticks import tick

T = TypeVar("T")

# Under a second, at some 5 ns each.
_STEPS_BETWEEN_TICKS = 2**27
# Each of a hundred patterns may go this far without a tick. The limit on their places keeps that short.
_SHORT_LENGTH = 16 * 1024
# A match runs on when a tick ends the wait for it. So that these cannot pile up, they take turns.
_long_match = threading.Lock()


class Paced(Generic[T]):
    def __init__(self, match: Callable[[str], T], instructions: int) -> None:
        self._match = match
        self._longest = max(_SHORT_LENGTH, _STEPS_BETWEEN_TICKS // max(1, instructions))
        self._until_tick = _SHORT_LENGTH

    def one(self, text: str) -> T:
        self._until_tick -= len(text) + 1
        if self._until_tick < 0:
            self._until_tick = _SHORT_LENGTH
            tick()
            if len(text) > self._longest:
                return self._in_background(text)
        return self._match(text)

    def each(self, texts: list[str], match_each: Callable[[list[str]], list[T]]) -> list[T]:
        """`match_each` is the same match, for many texts at once."""
        if sum(map(len, texts)) <= self._longest:
            tick()
            return match_each(texts)
        if len(texts) == 1:
            return [self.one(texts[0])]
        half = len(texts) // 2
        return self.each(texts[:half], match_each) + self.each(texts[half:], match_each)

    def _in_background(self, text: str) -> T:
        is_wanted = True

        def match_in_turn() -> list[T]:
            with _long_match:
                return [self._match(text)] if is_wanted else []

        try:
            return call_in_background(match_in_turn)[0]
        finally:
            is_wanted = False
