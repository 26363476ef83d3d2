"""Decodes JSON that holds millions of strings in arrays, in a fraction of the usual memory.

Each string takes 60 bytes or more, for as few as 5 of text. But so many fit in one record only if they are very
short, and there are few such strings. So the arrays are decoded piece by piece, and equal strings become one object.
"""

import re
import secrets
from collections.abc import Callable
from typing import Any

import stringzilla

from hydration_core.formats.json_syntax import STRING, UP_TO_BRACKET

MANY = 1_000_000
_SHORTEST_ARRAY = 32
_MOST_SHARED = 300_000
_PIECE = re.compile(rb'(?s)(?:[^"]++|%b|(?!)){1,20000}+(?:[^",]++|%b|(?!))*+' % (STRING, STRING))


def are_many_in(line: bytes) -> bool:
    """A member of an object accounts for a colon and up to four quotes."""
    return bool(stringzilla.count(line, b'"') // 2 - 2 * stringzilla.count(line, b":") > MANY)


class FlatArrays:
    """Takes the arrays that hold no object or array out of a line. `put_back` is for decoding the `rest`."""

    def __init__(self, line: bytes, decode: Callable[[bytes], Any]) -> None:
        """Raises what `decode` does."""
        self._decode = decode
        # No writer can know it, so it marks only our own objects.
        self._key = secrets.token_hex(8)
        self._arrays: list[list[Any]] = []
        self._shared: dict[str, str] = {}
        rest, done, opened = bytearray(), 0, None
        for match in UP_TO_BRACKET.finditer(line):
            if match[1] == b"]" and opened is not None and match.end() - opened > _SHORTEST_ARRAY:
                rest += b'%b{"%b":%d}' % (line[done:opened], self._key.encode(), len(self._arrays))
                self._arrays.append(self._array(line, opened + 1, match.start(1)))
                done = match.end()
            opened = match.start(1) if match[1] == b"[" else None
        self.rest = bytes(rest + line[done:])

    def put_back(self, members: dict[str, Any]) -> Any:
        return self._arrays[members[self._key]] if self._key in members else members

    def _array(self, line: bytes, start: int, end: int) -> list[Any]:
        array: list[Any] = []
        while start < end and (piece := _PIECE.match(line, start, end)):
            share = self._shared.setdefault if len(self._shared) < _MOST_SHARED else self._shared.get
            items = self._decode(b"[%b]" % piece[0])
            array += [share(item, item) if type(item) is str else item for item in items]
            # Past the comma.
            start = piece.end() + 1
        return array
