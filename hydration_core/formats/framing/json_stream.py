"""Streams JSON that is too long to hold: arrays, and envelopes around them. Each piece is whole lines."""

import re
from collections.abc import Generator, Iterable, Iterator

import msgspec
import stringzilla

from hydration_core.formats.decoding import is_strict_json
from hydration_core.formats.errors import MAX_RECORD_BYTES, OVERSIZED, ReadErrors
from hydration_core.formats.framing.buffer import Buffer
from hydration_core.formats.framing.json_end import BadValue, ValueEnds
from hydration_core.formats.shapes.envelopes import ENVELOPES, Array

CUT_OFF = "cut off: it ends inside a JSON value"

_BATCH_BYTES = 128 * 1024
_SEPARATORS = re.compile(rb"[\s,:]*")
_FIRST_KEY = re.compile(rb'\{\s*"[^"]{0,64}"')
_STRING = re.compile(rb'"(?:[^"\\]++|\\.|(?!))*+"', re.DOTALL)
_decode_array = msgspec.json.Decoder(list[msgspec.Raw]).decode
_decode_joined = msgspec.json.Decoder(msgspec.Raw).decode_lines

# Returns whether the value was read to its end.
_Lines = Generator[bytes, None, bool]


def as_line(value: bytes) -> bytes:
    if b"\n" in value and not is_strict_json(value):
        value = _STRING.sub(lambda string: string[0].replace(b"\n", rb"\n"), value)
    return value.replace(b"\n", b"") + b"\n"


def _spelt(keys: Iterable[str]) -> list[bytes]:
    return [b'"%b"' % key.encode() for key in keys]


class JsonStream:
    def __init__(self, buffer: Buffer, ends: ValueEnds, errors: ReadErrors) -> None:
        self._buffer = buffer
        self._errors = errors
        self._ends = ends
        self._batch_from = 0

    def array(self) -> Iterator[bytes]:
        """Each element as a line. After a broken one, it goes on at the next line that starts a value."""
        buffer = self._buffer
        buffer.pos += 1
        while not (yield from self._elements(b"", b"", None)) and self._next_value() == b"{":
            pass

    def is_at_envelope(self) -> bool:
        return self._is_at([envelope.array.key for envelope in ENVELOPES if envelope.entries])

    def _is_at(self, keys: list[str]) -> bool:
        return self._buffer.looking_at(re.compile(rb"(?s)\{.*?(?:%b)\s*:\s*\[" % b"|".join(_spelt(keys))))

    def envelope(self) -> Iterator[bytes]:
        """Each record as a line, in a copy of the envelope."""
        if not (yield from self._members(b"", b"", [envelope.array for envelope in ENVELOPES])):
            self._next_value()

    def skip_oversized(self) -> None:
        holds_no_logs = self._is_at([envelope.array.key for envelope in ENVELOPES if not envelope.entries])
        if not (holds_no_logs and self._ends.skip()) and not self._pass_bad_value(BadValue.OVERSIZED):
            self._buffer.skip_line()

    def _elements(self, before: bytes, after: bytes, inner: Array | None) -> _Lines:
        """Each element of the array that the buffer is in, as a line between `before` and `after`."""
        buffer = self._buffer
        while (first := buffer.skip(_SEPARATORS)) != b"]":
            if not before and (batch := self._many_at_once(in_array=True)):
                yield batch
                continue
            value = self._ends.peek() if first else BadValue.CUT_OFF
            if isinstance(value, bytes):
                buffer.pos += len(value)
                yield as_line(before + value + after)
            elif inner and first == b"{" and value is not BadValue.BROKEN:
                if not (yield from self._members(before, after, [inner])):
                    return False
            elif not self._pass_bad_value(value):
                return False
        buffer.pos += 1
        return True

    def joined(self) -> bytes:
        """Many objects at once, from a line on which they follow each other. Or else nothing."""
        return self._many_at_once(in_array=False)

    def _many_at_once(self, in_array: bool) -> bytes:
        """Guesses where a far value starts, by its first key. The guess is right if all before it parses."""
        buffer = self._buffer
        if buffer.tell() < self._batch_from:
            return b""
        buffer.ensure(_BATCH_BYTES)
        key, limit = _FIRST_KEY.match(buffer.data, buffer.pos), buffer.pos + _BATCH_BYTES
        if not in_array:
            limit = buffer.data.find(b"\n", buffer.pos, limit) + 1 or limit
        end = buffer.data.rfind(key[0], buffer.pos + 1, limit) if key else -1
        body = buffer.data[buffer.pos : max(end, 0)]
        try:
            values = (
                _decode_array(b"[%b]" % body.rstrip().removesuffix(b","))
                if in_array
                else _decode_joined(body)
            )
        except (msgspec.DecodeError, RecursionError):
            values = []
        lines = b"".join(map(as_line, map(bytes, values))) if b"\n" in body else b"\n".join([*values, b""])
        if not values or not (in_array or stringzilla.count(lines, b"\n{") == len(values) - 1):
            self._batch_from = buffer.tell() + _BATCH_BYTES // 8
            return b""
        buffer.pos = end
        return lines

    def _members(self, before: bytes, after: bytes, arrays: list[Array]) -> _Lines:
        """Goes into one of these arrays of the object at the buffer. The members before it go into each line."""
        buffer, entered = self._buffer, False
        keys: set[bytes] = set()
        buffer.pos += 1
        head = bytearray(before + b"{")
        while buffer.skip(_SEPARATORS) != b"}":
            key = self._take()
            if isinstance(key, BadValue):
                self._pass_bad_value(key)
                return False
            array = next((each for each in arrays if [key] == _spelt([each.key])), None)
            if buffer.skip(_SEPARATORS) == b"[" and array and keys.issuperset(_spelt(array.after)):
                buffer.pos += 1
                entered = True
                if not (yield from self._elements(bytes(head) + key + b":[", b"]}" + after, array.inner)):
                    return False
            elif isinstance(value := self._take(), BadValue):
                if not self._pass_bad_value(value):
                    return False
            elif len(head) < MAX_RECORD_BYTES:
                keys.add(key)
                head += key + b":" + value + b","
            else:
                self._errors.note(OVERSIZED)
                return False
        buffer.pos += 1
        if not entered:
            self._errors.note(OVERSIZED)
        return True

    def _take(self) -> bytes | BadValue:
        value = self._ends.peek() if self._buffer.unread else BadValue.CUT_OFF
        if isinstance(value, bytes):
            self._buffer.pos += len(value)
        return value

    def _pass_bad_value(self, why: BadValue) -> bool:
        """Notes the fault. Returns whether the buffer is now at the end of the value."""
        if why is BadValue.CUT_OFF:
            self._errors.stop(CUT_OFF)
            self._buffer.pos = len(self._buffer.data)
            return False
        self._errors.note(OVERSIZED if why is BadValue.OVERSIZED else "corrupt: an array holds broken JSON")
        return why is BadValue.OVERSIZED and self._ends.skip()

    def _next_value(self) -> bytes:
        buffer = self._buffer
        while True:
            buffer.skip_line()
            if not buffer.ensure(1) or buffer.data[buffer.pos] in b"{[":
                return buffer.data[buffer.pos : buffer.pos + 1]
