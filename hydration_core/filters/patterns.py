"""Go regular expressions, matched against a whole value."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import re2

from hydration_core.filters.pattern_syntax import tokens

_MAX_GROUP_DEPTH = 1000
# One search of a whole column pays for this many texts, if at most this share of them match.
_MANY_TEXTS = 50
_FEW_MATCHES = 0.2
_SAMPLE_TEXTS = 200


class Pattern:
    """Raises ValueError where Go would refuse the pattern. It is compiled on first use, which a check never makes."""

    def __init__(self, pattern: str) -> None:
        _refuse_what_go_does(pattern)
        self._text = pattern
        self._few_matched = False

    @cached_property
    def _match(self) -> Callable[[bytes], object]:
        return compile_pattern(self._text)

    def matches(self, text: str) -> bool:
        return bool(self._match(text.encode()))

    def matches_each(self, texts: list[str]) -> list[object]:
        in_one_search = self._few_matched and len(texts) > _MANY_TEXTS and compile_for_column(self._text)
        verdicts = in_one_search(texts) if in_one_search else list(map(self._match, map(str.encode, texts)))
        sample = verdicts[:_SAMPLE_TEXTS]
        self._few_matched = sum(map(bool, sample)) < len(sample) * _FEW_MATCHES
        return verdicts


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
    """The same test for many texts in one search, which is faster if few match. None if it cannot be."""
    # As a line among lines, a text would mean something else to these.
    if re.search(r"\\[AzQ]|\(\?[A-Za-z]*-[A-Za-z]*m", pattern):
        return None
    options = _options()
    options.never_nl = True
    try:
        search = re2.compile(f"(?m)^(?:{pattern})$".encode(), options)._regexp.Match
    except re2.error:
        return None
    alone = compile_pattern(pattern)

    def test(texts: list[str]) -> list[object]:
        verdicts: list[object] = [False] * len(texts)
        multiline = {index: text for index, text in enumerate(texts) if "\n" in text}
        lines = texts.copy()
        for index in multiline:
            lines[index] = ""
        column, index, start = "\n".join(lines).encode(), 0, 0
        while (
            start <= len(column)
            and (span := search(re2._Anchor.UNANCHORED, column, start, len(column))[0])[0] >= 0
        ):
            index += column.count(b"\n", start, span[0])
            verdicts[index] = True
            index, start = index + 1, span[1] + 1
        for index, text in multiline.items():
            verdicts[index] = alone(text.encode())
        return verdicts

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
