"""Turns text of any framing into blocks of lines, each of which holds one JSON value or is a text record.

The lines never depend on how the text was cut into chunks.
"""

import io
import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC

import msgspec
import stringzilla

from hydration_core.background import Tick
from hydration_core.formats.decoding import is_json
from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.framing.buffer import MAX_RECORD_BYTES, Buffer
from hydration_core.formats.framing.json_end import Unfit, peek_value
from hydration_core.formats.framing.json_stream import CUT_OFF, ENVELOPE, OVERSIZED, Documents, as_line
from hydration_core.formats.times import leading_time

BLOCK_BYTES = 2**20
# glibc hands freed blocks back to the kernel, to be faulted in again, until it has seen a larger one freed.
bytes(16 * BLOCK_BYTES)

_BOM = b"\xef\xbb\xbf"
_HEAD_BYTES = 16 * 1024
_SPACED_JOINTS = (b"} {", b"}\t{")
_INDENT = re.compile(rb"[ \t\r]*")
_ARRAY = re.compile(rb'\[\s*(?:\{\s*["}]|\][ \t]*[\n\[])')
_VALUE = re.compile(rb'\{\s*(?:["}]|\Z)|' + _ARRAY.pattern)
_VALUE_OR_LINE_END = re.compile(rb"[ \t\r]*(?:\n|\Z|%b)" % _VALUE.pattern)
_LONE_BRACE = re.compile(rb"\{[ \t]*\n")
# Before a line that starts with a BOM, may start an array, or starts an object and does not end one.
_BEFORE_ODD_LINE = re.compile(rb"\n(?=\{.*+(?<!\})|\[[ \t]*+[{\]\n]|%b)" % _BOM)


class Lines(msgspec.Struct):
    """None is blank, and each ends in a newline."""

    data: bytes
    count: int
    # Each is known to start with a brace and to end with one.
    all_objects: bool = False

    def split(self) -> list[bytes]:
        return _split(self.data)

    def last(self) -> bytes:
        return self.data[self.data.rfind(b"\n", 0, -1) + 1 :]

    def numbers(self, offsets: list[int], wanted: Iterable[int]) -> Iterator[int]:
        """The numbers of some of the lines that start at these offsets."""
        number = last = 0
        for offset in map(offsets.__getitem__, wanted):
            number += stringzilla.count(self.data, b"\n", last, offset) if offset else 0
            last = offset
            yield number


class Framer:
    def __init__(self, chunks: Iterator[bytes], errors: ReadErrors, tick: Tick) -> None:
        self._buffer = Buffer(chunks, errors)
        self._documents = Documents(self._buffer, errors, tick)
        self._errors = errors
        self._tick = tick
        # In a text log, an array, or JSON printed over several lines, belongs to the line before it.
        self._is_text_log = False
        # What stands between objects that share a line.
        self._joints = [b"}{"]

    def blocks(self) -> Iterator[Lines]:
        pieces, size = [], 0
        for piece in self._pieces():
            if isinstance(piece, bytes):
                pieces.append(piece)
                size += len(piece)
            if size and (size >= BLOCK_BYTES // 2 or isinstance(piece, Lines)):
                yield _lines_of(b"".join(pieces))
                pieces, size = [], 0
            if isinstance(piece, Lines):
                yield piece
        if size:
            yield _lines_of(b"".join(pieces))

    def _pieces(self) -> Iterator[Lines | bytes]:
        buffer = self._buffer
        yield from self._start()
        while buffer.ensure(1):
            self._tick()
            start = buffer.tell()
            end = buffer.data.rfind(b"\n", buffer.pos, buffer.pos + 2 * BLOCK_BYTES) + 1
            if not end:
                yield from self._odd_line()
                continue
            window = buffer.data[buffer.pos : end]
            lines = _lines_of(window)
            odd_lines = self._odd_lines(window, lines.all_objects)
            if lines.all_objects and not odd_lines:
                buffer.pos = end
                yield lines
                continue
            for odd in [*odd_lines, len(window)]:
                done = buffer.tell() - start
                if odd > done:
                    buffer.pos += odd - done
                    yield b"".join([line for line in _split(window[done:odd]) if not line.isspace()])
                if done <= odd < len(window):
                    yield from self._odd_line()

    def _odd_lines(self, window: bytes, all_objects: bool) -> list[int]:
        """Where the lines start that may be other than one record each."""
        starts = (
            set() if all_objects else {each.start() for each in _BEFORE_ODD_LINE.finditer(b"\n" + window)}
        )
        for joint in self._joints:
            at = 0
            while (at := stringzilla.find(window, joint, at)) >= 0:
                starts.add(window.rfind(b"\n", 0, at) + 1)
                at = window.find(b"\n", at)
        return sorted(starts)

    def _start(self) -> Iterator[bytes]:
        buffer = self._buffer
        self._skip_bom()
        buffer.ensure(_HEAD_BYTES)
        head = buffer.data[buffer.pos : buffer.pos + _HEAD_BYTES]
        # Each joint costs a search of every block, so rare ones are looked for only where they show early.
        self._joints += [joint for joint in _SPACED_JOINTS if joint in head]
        blank = len(head) - len(head.lstrip())
        is_array = buffer.looking_at(_ARRAY, blank)
        if not buffer.looking_at(_VALUE, blank) or (is_array and _goes_on_as_text(head[blank:])):
            self._is_text_log = any(
                leading_time(line, UTC) for line in head.decode(errors="replace").split("\n")
            )
            return
        buffer.pos += blank
        if is_array:
            yield from self._documents.array()
            buffer.skip(_INDENT)

    def _looks_like_one_object(self, line: bytes) -> bool:
        return line[:1] + line[-2:] == b"{}\n" and not any(joint in line for joint in self._joints)

    def _skip_bom(self) -> None:
        if self._buffer.ensure(len(_BOM)) and self._buffer.data.startswith(_BOM, self._buffer.pos):
            self._buffer.pos += len(_BOM)

    def _odd_line(self) -> Iterator[bytes]:
        """Reads any line, and the further lines of a value that starts on it."""
        buffer = self._buffer
        self._skip_bom()
        if buffer.looking_at(_VALUE) and not self._looks_like_one_object(buffer.line() or b""):
            yield from self._values()
        line = buffer.line()
        if line is None and buffer.unread > MAX_RECORD_BYTES:
            self._errors.note(OVERSIZED)
        buffer.skip_line()
        if line and not line.isspace():
            yield line

    def _values(self) -> Iterator[bytes]:
        """The JSON values from here on. It stops at the end of a line, or at what is to be read as text."""
        buffer, documents = self._buffer, self._documents
        first = True
        while buffer.looking_at(_VALUE):
            if not first and (batch := documents.joined()):
                yield batch
                continue
            is_array = buffer.data[buffer.pos] == ord("[")
            value = peek_value(buffer, self._tick)
            if isinstance(value, bytes):
                if self._is_text_log and (b"\n" in value or (is_array and first)):
                    return
                is_record = not first or b"\n" in value or buffer.looking_at(_VALUE_OR_LINE_END, len(value))
                if not is_record or (is_array and not is_json(value)):
                    return
                if is_array:
                    yield from documents.array()
                else:
                    buffer.pos += len(value)
                    yield as_line(value)
            elif value is Unfit.BROKEN:
                return
            elif is_array:
                yield from documents.array()
            elif buffer.looking_at(ENVELOPE):
                yield from documents.envelope()
            elif value is Unfit.OVERSIZED:
                documents.skip_oversized()
            elif buffer.cut or (not self._is_text_log and buffer.looking_at(_LONE_BRACE)):
                self._errors.stop(CUT_OFF)
                buffer.pos = len(buffer.data)
            else:
                return
            first = False
            buffer.skip(_INDENT)


def _goes_on_as_text(head: bytes) -> bool:
    """As `[][main] started` does, after what could be an array."""
    try:
        end = json.JSONDecoder().raw_decode(head.partition(b"\n")[0].decode("latin-1"))[1]
    except (ValueError, RecursionError):
        return False
    return not _VALUE_OR_LINE_END.match(head, end)


def _lines_of(data: bytes) -> Lines:
    count = stringzilla.count(data, b"\n")
    return Lines(
        data, count, data[:1] + data[-2:] == b"{}\n" and stringzilla.count(data, b"}\n{") == count - 1
    )


def _split(data: bytes) -> list[bytes]:
    """With their newlines, three times as fast as bytes.split."""
    return io.BytesIO(data).readlines()
