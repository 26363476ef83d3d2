"""A query's text, taken token by token. What a token is depends on what the parser expects next."""

import re
from typing import NoReturn

from hydration_core.errors import InvalidError

_SPACE = re.compile(r"\s*")
_QUOTED = re.compile(r""""(?:[^"\\]|\\.|(?!))*+"|'(?:[^'\\]|\\.|(?!))*+'""", re.DOTALL)
_NAME = re.compile(r"""[A-Za-z]+(?![^\s()"'@])""")
_NEXT = re.compile(r"[(),]|[^\s(),]{1,30}")


class Tokens:
    """Each `take` moves past its token if that is next, and else gives something false."""

    def __init__(self, text: str) -> None:
        self._text = text
        # Always at a token's start, or at the end.
        self.at = 0
        self._skip_to(0)

    def take_quoted(self) -> str | None:
        """Only its own quote and a backslash can be escaped, so a pattern's `\\d` needs no second backslash."""
        if quoted := self.take(_QUOTED):
            return re.sub(rf"\\([\\{quoted[0]}])", r"\1", quoted[1:-1])
        if self.is_at("'", '"'):
            self.fail(self.at, f"expected a closing {self._text[self.at]} for this quote")
        return None

    def next_name(self) -> str:
        name = _NAME.match(self._text, self.at)
        return name[0].lower() if name else ""

    def take_name(self, name: str) -> bool:
        return self.next_name() == name and bool(self.take(_NAME))

    def is_at(self, *marks: str) -> bool:
        return self._text.startswith(marks, self.at)

    def is_at_end(self) -> bool:
        return self.at == len(self._text)

    def take_mark(self, mark: str) -> bool:
        if is_next := self.is_at(mark):
            self._skip_to(self.at + 1)
        return is_next

    def take(self, token: re.Pattern[str]) -> str:
        if not (match := token.match(self._text, self.at)):
            return ""
        self._skip_to(match.end())
        return match[0]

    def _skip_to(self, end: int) -> None:
        space = _SPACE.match(self._text, end)
        assert space
        self.at = space.end()

    def expected(self, what: str, hint: str = "") -> NoReturn:
        found = _NEXT.match(self._text, self.at)
        self.fail(self.at, f"expected {what}, but found {repr(found[0]) if found else 'the end'}{hint}")

    def fail(self, at: int, reason: str) -> NoReturn:
        raise InvalidError(f"query: position {at + 1}: {reason}")
