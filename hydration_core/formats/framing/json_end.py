"""Finds where the JSON value at the front of a buffer ends, by its brackets and without building it."""

import enum
import re

from hydration_core.formats.decoding import MAX_DEPTH, is_json
from hydration_core.formats.errors import MAX_RECORD_BYTES
from hydration_core.formats.framing.buffer import Buffer

# A line break is part of a value only where JSON goes on. What else starts a line is another record.
_BETWEEN_TOKENS = rb'[^"{}\[\]\n]++|\n(?=[ \t\n"}\],])|(?<=[,\[:])\n|(?<=, )\n'
_STRING_BODY = rb'[^"\\\n]*+(?:\\.[^"\\\n]*+|(?!))*+'
_DEPTH_IN_ONE_STEP = 5


def _balanced(depth: int) -> bytes:
    nested = rb"|[{\[]%b[}\]]" % _balanced(depth - 1) if depth else b""
    return rb'(?:"%b"|%b%b|(?!))*+' % (_STRING_BODY, _BETWEEN_TOKENS, nested)


_OUTSIDE_STRING = re.compile(_balanced(_DEPTH_IN_ONE_STEP))
_INSIDE_STRING = re.compile(_STRING_BODY)
_SCALAR = re.compile(rb"(?:-?[0-9][0-9.eE+-]*+|true|false|null|NaN|-?Infinity)(?![^\s,\]}])")
# A string may hold raw line breaks. But where the next line starts like JSON, the string was cut short.
_LINE_OF_JSON = re.compile(rb'\n[ \t]{0,40}(?:\{ ?["\n]|[}\]],?\n|"[^"\n]{0,60}" ?:)')
_LOOK_AHEAD_BYTES = 128
_MAX_LINES_IN_STRINGS = 1000
# Following brackets in Python is slow, so past these an oversized value is given up for broken.
_MAX_SKIPPED_BYTES = 128 * 2**20
_MAX_STEPS = 1_000_000
_MAX_SKIPPED_DEPTH = 250_000


class BadValue(enum.Enum):
    BROKEN = enum.auto()
    CUT_OFF = enum.auto()
    OVERSIZED = enum.auto()


class ValueEnds:
    def __init__(self, buffer: Buffer) -> None:
        self._buffer = buffer
        # How far into the stream the last search has looked.
        self.looked_to = 0

    def peek(self) -> bytes | BadValue:
        """The value's text. On one line it need only have balanced brackets; on several it is valid."""
        buffer = self._buffer
        length = self._follow(keep=True) if buffer.data[buffer.pos] in b'{["' else self._scalar()
        if isinstance(length, BadValue):
            return length
        if length > MAX_RECORD_BYTES:
            return BadValue.OVERSIZED
        text = buffer.data[buffer.pos : buffer.pos + length]
        return BadValue.BROKEN if b"\n" in text and not is_json(text) else text

    def skip(self) -> bool:
        """Passes a value of any size. Where its end cannot be found, it stops somewhere inside."""
        buffer = self._buffer
        length = self._follow(keep=False) if buffer.data[buffer.pos] in b'{["' else BadValue.BROKEN
        if isinstance(length, BadValue):
            return False
        buffer.pos += length
        return True

    def _scalar(self) -> int | BadValue:
        head = self._buffer.head(8192)
        if self._buffer.cut and not re.search(rb"[\s,\]}]", head):
            return BadValue.CUT_OFF
        match = _SCALAR.match(head)
        return match.end() if match else BadValue.BROKEN

    def _follow(self, keep: bool) -> int | BadValue:
        """How many bytes are left of the value. Unless told to keep them, it passes those that it has seen."""
        buffer = self._buffer
        start, seen, lines_in_strings = buffer.tell(), 1, 0
        in_string = buffer.data[buffer.pos] == ord('"')
        depth = 0 if in_string else 1
        for _ in range(_MAX_STEPS):
            run = (_INSIDE_STRING if in_string else _OUTSIDE_STRING).match(buffer.data, buffer.pos + seen)
            seen = run.end() - buffer.pos if run else seen
            if not keep:
                buffer.pos, seen = buffer.pos + seen - 1, 1
            self.looked_to = buffer.tell() + seen
            if (
                seen > MAX_RECORD_BYTES
                or depth > _MAX_SKIPPED_DEPTH
                or self.looked_to - start > _MAX_SKIPPED_BYTES
            ):
                break
            if buffer.unread < seen + _LOOK_AHEAD_BYTES and buffer.grow():
                continue
            at = buffer.pos + seen
            char = buffer.data[at : at + 1]
            if buffer.unread < seen + 2 and char not in (b"}", b"]", b'"'):
                return BadValue.BROKEN if lines_in_strings else BadValue.CUT_OFF
            seen += 1
            if char == b'"':
                in_string = not in_string
            elif char in b"{[":
                depth += 1
            elif char in b"}]":
                depth -= 1
            elif (
                not in_string
                or lines_in_strings == _MAX_LINES_IN_STRINGS
                or _LINE_OF_JSON.match(buffer.data, at)
            ):
                return BadValue.BROKEN
            else:
                lines_in_strings += 1
            if not depth and not in_string:
                return seen
            if (
                keep
                and depth == 2 * MAX_DEPTH
                and buffer.data.count(b"\n", buffer.pos, at) >= MAX_DEPTH // 10
            ):
                return BadValue.BROKEN  # line after line that only opens
        return BadValue.BROKEN if lines_in_strings else BadValue.OVERSIZED
