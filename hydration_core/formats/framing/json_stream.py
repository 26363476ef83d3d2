"""Streams JSON that is too long to hold: arrays, and envelopes around them. Each piece is whole lines."""

import re
from collections.abc import Generator, Iterator

import msgspec
import stringzilla

from hydration_core.background import Tick
from hydration_core.formats.errors import OVERSIZED as OVERSIZED
from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.framing.buffer import MAX_RECORD_BYTES, Buffer
from hydration_core.formats.framing.json_end import Unfit, peek_value, skip_value

CUT_OFF = "cut off: it ends inside a JSON value"

_BATCH_BYTES = 128 * 1024
_SEPARATORS = re.compile(rb"[\s,:]*")
_FIRST_KEY = re.compile(rb'\{\s*"[^"]{0,64}"')
_decode_array = msgspec.json.Decoder(list[msgspec.Raw]).decode
_decode_joined = msgspec.json.Decoder(msgspec.Raw).decode_lines

# The key of an array to go into -> the members that must come before it, and the same for its elements.
_Ways = dict[bytes, tuple[set[bytes], "_Ways"]]
_ENVELOPES: _Ways = {
    b'"Records"': (set(), {}),
    b'"logEvents"': ({b'"owner"', b'"logGroup"', b'"logStream"'}, {}),
    b'"resourceLogs"': (set(), {b'"scopeLogs"': ({b'"resource"'}, {b'"logRecords"': (set(), {})})}),
}
ENVELOPE = re.compile(rb"(?s)\{.*?(?:%b)\s*:\s*\[" % b"|".join(_ENVELOPES))

# Returns whether the value was read to its end.
_Lines = Generator[bytes, None, bool]


def as_line(value: bytes) -> bytes:
    return value.replace(b"\n", b"") + b"\n"


class Documents:
    def __init__(self, buffer: Buffer, errors: ReadErrors, tick: Tick) -> None:
        self._buffer = buffer
        self._errors = errors
        self._tick = tick
        self._batch_from = 0

    def array(self) -> Iterator[bytes]:
        """Each element as a line. After a broken one, it goes on at the next line that starts a value."""
        buffer = self._buffer
        buffer.pos += 1
        while not (yield from self._elements(b"", b"", {})) and self._next_value() == b"{":
            pass

    def envelope(self) -> Iterator[bytes]:
        """Each record as a line, in a copy of the envelope."""
        if not (yield from self._members(b"", b"", _ENVELOPES)):
            self._next_value()

    def skip_oversized(self) -> None:
        if not self._unfit(Unfit.OVERSIZED):
            self._buffer.skip_line()

    def _elements(self, before: bytes, after: bytes, ways: _Ways) -> _Lines:
        buffer = self._buffer
        while (first := buffer.skip(_SEPARATORS)) != b"]":
            if not before and (batch := self._batch(in_array=True)):
                yield batch
                continue
            value = peek_value(buffer, self._tick) if first else Unfit.CUT_OFF
            if isinstance(value, bytes):
                buffer.pos += len(value)
                yield as_line(before + value + after)
            elif ways and first == b"{" and value is not Unfit.BROKEN:
                if not (yield from self._members(before, after, ways)):
                    return False
            elif not self._unfit(value):
                return False
        buffer.pos += 1
        return True

    def joined(self) -> bytes:
        """Many objects at once, from a line on which they follow each other. Or else nothing."""
        return self._batch(in_array=False)

    def _batch(self, in_array: bool) -> bytes:
        """Guesses where a far value starts, by its first key. It is right if all before it parses."""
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

    def _members(self, before: bytes, after: bytes, ways: _Ways) -> _Lines:
        buffer, entered = self._buffer, False
        keys: set[bytes] = set()
        buffer.pos += 1
        head = bytearray(before + b"{")
        while buffer.skip(_SEPARATORS) != b"}":
            key = self._take()
            if isinstance(key, Unfit):
                self._unfit(key)
                return False
            if buffer.skip(_SEPARATORS) == b"[" and key in ways and ways[key][0] <= keys:
                buffer.pos += 1
                entered = True
                if not (yield from self._elements(bytes(head) + key + b":[", b"]}" + after, ways[key][1])):
                    return False
            elif isinstance(value := self._take(), Unfit):
                if not self._unfit(value):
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

    def _take(self) -> bytes | Unfit:
        value = peek_value(self._buffer, self._tick) if self._buffer.unread else Unfit.CUT_OFF
        if isinstance(value, bytes):
            self._buffer.pos += len(value)
        return value

    def _unfit(self, why: Unfit) -> bool:
        """Notes the fault. Returns whether the buffer is now at the end of the value."""
        if why is Unfit.CUT_OFF:
            self._errors.stop(CUT_OFF)
            self._buffer.pos = len(self._buffer.data)
            return False
        self._errors.note(OVERSIZED if why is Unfit.OVERSIZED else "corrupt: an array holds broken JSON")
        return why is Unfit.OVERSIZED and skip_value(self._buffer, self._tick)

    def _next_value(self) -> bytes:
        buffer = self._buffer
        while True:
            buffer.skip_line()
            if not buffer.ensure(1) or buffer.data[buffer.pos] in b"{[":
                return buffer.data[buffer.pos : buffer.pos + 1]
