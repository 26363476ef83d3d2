"""Go regular expressions, matched against a whole value."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import re2

from hydration_core.filters.pattern_cost import cost_of
from hydration_core.filters.pattern_syntax import tokens
from hydration_core.pacing import Paced
from hydration_core.slow_imports import SlowImport

_MAX_GROUP_DEPTH = 1000
# Arrow matches a column twice as fast. But it compiles the pattern for each one, and is slow to load.
_MIN_TEXTS_FOR_ARROW = 500
_MAX_INSTRUCTIONS_FOR_ARROW = 200
_ARROW = SlowImport("pyarrow.compute", pays_after=500_000)


class Pattern:
    """Raises ValueError where Go would refuse the pattern. It is compiled on first use, which a check never makes."""

    def __init__(self, pattern: str) -> None:
        _refuse_what_go_does(pattern)
        self._text = pattern

    @cached_property
    def _match(self) -> Callable[[bytes], object]:
        return compile_pattern(self._text)

    @cached_property
    def _paced(self) -> Paced[object]:
        match = self._match
        return Paced(lambda text: match(text.encode()), cost_of(self._text).size)

    def matches(self, text: str) -> bool:
        return bool(self._paced.one(text))

    def matches_each(self, texts: list[str]) -> list[object]:
        return self._paced.each(texts, self._match_each)

    def _match_each(self, texts: list[str]) -> list[object]:
        arrow_pays = len(texts) >= _MIN_TEXTS_FOR_ARROW and _ARROW.pays(len(texts))
        if arrow_pays and (in_arrow := compile_for_column(self._text)):
            return in_arrow(texts)
        return list(map(self._match, map(str.encode, texts)))


@lru_cache(maxsize=128)
def compile_pattern(pattern: str) -> Callable[[bytes], object]:
    """A test of UTF-8 text, true when the whole of it matches. Raises ValueError where Go would refuse."""
    _refuse_what_go_does(pattern)
    # A set of one pattern answers several times faster. Once compiled it never runs out of memory:
    # it clears its cache of states and goes on.
    alone = re2.Set.FullMatchSet(_options())
    alone.Add(pattern)
    try:
        alone.Compile()
    except re2.error:
        return _compile(pattern).fullmatch  # type: ignore[no-any-return]
    return alone._set.Match  # type: ignore[no-any-return]


@lru_cache(maxsize=128)
def compile_for_column(pattern: str) -> Callable[[list[str]], list[object]] | None:
    """The same test for a column of texts, in Arrow. None for a pattern that it cannot take."""
    # Arrow only searches, so the pattern is wrapped. A quotation that it leaves open would swallow the end.
    if r"\Q" in pattern or _compile(pattern).programsize > _MAX_INSTRUCTIONS_FOR_ARROW:
        return None
    import pyarrow.compute

    def test(texts: list[str]) -> list[object]:
        column = pyarrow.array(texts, pyarrow.large_string())
        verdicts = pyarrow.compute.match_substring_regex(column, rf"\A(?:{pattern})\z")
        return verdicts.to_numpy(zero_copy_only=False).tolist()  # type: ignore[no-any-return]

    return test


def _options() -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.max_mem = 32 * 2**20
    return options


def _compile(pattern: str) -> Any:
    try:
        return re2.compile(pattern.encode(), _options())
    except re2.error as error:
        raise ValueError(" ".join(error.args[0].decode(errors="replace").split())[:200]) from None


def _refuse_what_go_does(pattern: str) -> None:
    try:
        # This only parses, but does not say what is wrong.
        re2.Set.FullMatchSet(_options()).Add(pattern)
    except re2.error:
        _compile(pattern)
    depth = 0
    for kind, text in tokens(pattern):
        depth += (kind == "open") - (kind == "close")
        if text == r"\C":
            raise ValueError(r"invalid escape sequence: \C")
        if kind == "open" and not text.isascii():
            raise ValueError(f"invalid named capture: {text}")
        if depth > _MAX_GROUP_DEPTH:
            raise ValueError("expression nests too deeply")
