"""Finds where the JSON value at the front of a buffer ends, without building it."""

import enum
import re

import msgspec

from hydration_core.background import Tick
from hydration_core.formats.decoding import skip_json
from hydration_core.formats.framing.buffer import MAX_RECORD_BYTES, Buffer

# msgspec gives an offset only in its messages.
_OFFSET = re.compile(r"(trailing characters)? \(byte (\d+)\)")
_OUTSIDE_STRING = re.compile(rb'(?:[^"{}\[\]\n]++|"(?:[^"\\\n]++|\\.)*+")*+')
_INSIDE_STRING = re.compile(rb'(?:[^"\\\n]++|\\.)*+')
# Following brackets in Python is slow, so past these an oversized value is given up for broken.
_MAX_SKIPPED_BYTES = 128 * 2**20
_MAX_SKIPPED_STEPS = 3_000_000
_MAX_SKIPPED_DEPTH = 250_000


class Unfit(enum.Enum):
    BROKEN = enum.auto()
    CUT_OFF = enum.auto()
    OVERSIZED = enum.auto()


def peek_value(buffer: Buffer, tick: Tick) -> bytes | Unfit:
    """The value's text. Its brackets balance, but it need not be valid."""
    while True:
        try:
            skip_json(memoryview(buffer.data)[buffer.pos :])
            # A number may go on in the next chunk.
            if buffer.data[buffer.pos] in b'{["':
                return _text(buffer, buffer.unread)
        except RecursionError:
            break
        except msgspec.DecodeError as error:
            if place := _OFFSET.search(str(error)):
                if place[1]:
                    return _text(buffer, int(place[2]) - 1)
                if int(place[2]) < buffer.unread:
                    break
        if buffer.unread > MAX_RECORD_BYTES:
            return Unfit.OVERSIZED
        if not buffer.grow():
            if buffer.cut:
                return Unfit.CUT_OFF
            break
    length = _follow_brackets(buffer, tick, keep=True)
    return length if isinstance(length, Unfit) else _text(buffer, length)


def skip_value(buffer: Buffer, tick: Tick) -> bool:
    """Passes a value of any size. Where its end cannot be found, it stops somewhere inside."""
    length = _follow_brackets(buffer, tick, keep=False)
    if isinstance(length, Unfit):
        return False
    buffer.pos += length
    return True


def _text(buffer: Buffer, length: int) -> bytes | Unfit:
    text = buffer.data[buffer.pos : buffer.pos + length].rstrip()
    return text if len(text) <= MAX_RECORD_BYTES else Unfit.OVERSIZED


def _follow_brackets(buffer: Buffer, tick: Tick, keep: bool) -> int | Unfit:
    """How many bytes are left of the value. Unless told to keep them, it passes those that it has seen."""
    if buffer.data[buffer.pos : buffer.pos + 1] not in (b"{", b"["):
        return Unfit.BROKEN
    start, seen, depth, in_string = buffer.tell(), 0, 0, False
    for step in range(_MAX_SKIPPED_STEPS):
        if step % 10_000 == 0:
            tick()
        run = (_INSIDE_STRING if in_string else _OUTSIDE_STRING).match(buffer.data, buffer.pos + seen)
        seen = run.end() - buffer.pos if run else seen
        if not keep:
            buffer.pos, seen = buffer.pos + seen, 0
        if (
            seen > MAX_RECORD_BYTES
            or depth > _MAX_SKIPPED_DEPTH
            or buffer.tell() - start > _MAX_SKIPPED_BYTES
        ):
            break
        if buffer.unread < seen + 2 and buffer.grow():
            continue
        char, following = (buffer.data[at : at + 1] for at in (buffer.pos + seen, buffer.pos + seen + 1))
        if not following and char not in (b"}", b"]"):
            return Unfit.CUT_OFF
        seen += 1
        if char == b'"':
            in_string = not in_string
        elif in_string or (char == b"\n" and following not in b' \t\n"}]'):
            # A string never spans lines, and what else stands in the first column starts another record.
            return Unfit.BROKEN
        elif char != b"\n":
            depth += 1 if char in b"{[" else -1
            if depth == 0:
                return seen
    return Unfit.OVERSIZED
