"""Decodes JSON that is crowded with tiny values, in about half the usual memory or less.

A string takes 60 bytes or more, for as few as 5 of text, and an object 190 for 7. But so many fit in one record only if
they are very short, and there are few such values. So equal ones become one, and objects share their tables of keys.
"""

import json
import re
import secrets
from collections.abc import Callable
from typing import Any

import stringzilla

from hydration_core.formats.json_syntax import STRING, UP_TO_BRACKET
from hydration_core.ticks import tick

# A line is crowded if it has more strings in arrays than this, where an object weighs as much as three.
MANY = 1_000_000
_SHORTEST_ARRAY = 32
_MOST_SHARED = 300_000
_STEPS_PER_TICK = 20_000
_MOST_KEY_SETS = 256
_MOST_SHARED_KEYS = 8
_PIECE = re.compile(rb'(?s)(?:[^"]++|%b|(?!)){1,20000}+(?:[^",]++|%b|(?!))*+' % (STRING, STRING))


def is_crowded(line: bytes) -> bool:
    # A member of an object accounts for a colon and up to four quotes.
    strings = stringzilla.count(line, b'"') // 2 - 2 * stringzilla.count(line, b":")
    return bool(max(0, strings) + 3 * stringzilla.count(line, b"{") > MANY)


class Decoder:
    """For one line. `new_decoder` takes an `object_hook`, and `text_of` turns bytes into what it reads."""

    def __init__(self, new_decoder: Callable[..., json.JSONDecoder], text_of: Callable[[bytes], str]) -> None:
        self._new_decoder, self._text_of = new_decoder, text_of
        # No writer can know it, so it marks only our own objects.
        self._key = secrets.token_hex(8)
        self._arrays: list[list[Any]] = []
        # By type, since 1 equals 1.0.
        self._values: dict[type, dict[Any, Any]] = {str: {}, int: {}, float: {}}
        self._classes: dict[tuple[str, ...], type] = {}
        self._steps = 0

    def decode(self, line: bytes) -> Any:
        return self._new_decoder(object_hook=self._object).decode(self._text_of(self._without_arrays(line)))

    def _without_arrays(self, line: bytes) -> bytes:
        """Takes out those that hold no object or array, to decode them piece by piece."""
        rest, done, opened = bytearray(), 0, None
        for match in UP_TO_BRACKET.finditer(line):
            self._step()
            if match[1] == b"]" and opened is not None and match.end() - opened > _SHORTEST_ARRAY:
                rest += b'%b{"%b":%d}' % (line[done:opened], self._key.encode(), len(self._arrays))
                self._arrays.append(self._array(line, opened + 1, match.start(1)))
                done = match.end()
            opened = match.start(1) if match[1] == b"[" else None
        return b"".join([rest, memoryview(line)[done:]]) if done else line

    def _array(self, line: bytes, start: int, end: int) -> list[Any]:
        array: list[Any] = []
        decode = self._new_decoder().decode
        while start < end and (piece := _PIECE.match(line, start, end)):
            array += map(self._shared, decode(self._text_of(b"[%b]" % piece[0])))
            tick()
            # Past the comma.
            start = piece.end() + 1
        return array

    def _object(self, members: dict[str, Any]) -> Any:
        self._step()
        if self._key in members:
            return self._arrays[members[self._key]]
        result = self._with_shared_keys(tuple(members)) if 0 < len(members) <= _MOST_SHARED_KEYS else None
        if result is None:
            result = members
        for name, value in members.items():
            result[name] = self._shared(value)
        return result

    def _with_shared_keys(self, names: tuple[str, ...]) -> dict[str, Any] | None:
        """An empty dict. Those of one class's instances are plain dicts that share their keys (PEP 412)."""
        if names not in self._classes:
            if len(self._classes) == _MOST_KEY_SETS:
                return None
            self._classes[names] = type("Object", (), {})
        empty: dict[str, Any] = vars(self._classes[names]())
        return empty

    def _shared(self, value: Any) -> Any:
        # Not a zero, since 0.0 equals -0.0.
        if (known := self._values.get(type(value))) is None or not value:
            return value
        return known.setdefault(value, value) if len(known) < _MOST_SHARED else known.get(value, value)

    def _step(self) -> None:
        self._steps += 1
        if not self._steps % _STEPS_PER_TICK:
            tick()
