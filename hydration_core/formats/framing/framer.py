"""Turns text of any framing into blocks of lines, each of which holds one JSON value or is text.

Most lines pass through as they are. An odd line is one that may hold several values, or a part of one.
The lines never depend on how the text was cut into chunks.
"""

import json
import re
from collections.abc import Callable, Iterator

from hydration_core.formats.decoding import is_json
from hydration_core.formats.errors import MAX_RECORD_BYTES, OVERSIZED, ReadErrors
from hydration_core.formats.framing import marks, partial_lines
from hydration_core.formats.framing.buffer import BOM, Buffer
from hydration_core.formats.framing.json_end import BadValue, ValueEnds
from hydration_core.formats.framing.json_stream import CUT_OFF, JsonStream, as_line
from hydration_core.formats.framing.lines import Lines

BLOCK_BYTES = 4 * 2**20
# glibc hands freed blocks back to the kernel, to be faulted in again, until it has seen a larger one freed.
bytes(7 * BLOCK_BYTES)

_START_BYTES = 16 * 1024

_INDENT = re.compile(rb"[ \t]{0,100}")
_GAP = re.compile(rb"[ \t\r]{0,100}+,?+[ \t\r]{0,100}+(?:%b|(?!))?+" % BOM)
_ARRAY = re.compile(rb'\[\s*(?:\{\s*["}]|\][ \t]*[\n\[])')
_VALUE = re.compile(rb'\{\s*(?:["}]|\Z)|' + _ARRAY.pattern)
_VALUE_OR_LINE_END = re.compile(rb"%b(?:\n|\Z|%b)" % (_GAP.pattern, _VALUE.pattern))
_LONE_BRACE = re.compile(rb"\{[ \t]*\n")
# Before a line that may start an array, or starts an object and does not end one.
_BEFORE_OPEN_VALUE = re.compile(rb"\n(?=[ \t]*+(?:\{.*+(?<!\})(?<!\} )|\[[ \t]*+[{\n])|\[[ \t]*+\])")


class Framer:
    def __init__(
        self, buffer: Buffer, errors: ReadErrors, is_text_log: Callable[[], bool], reads_json: bool
    ) -> None:
        self._buffer = buffer
        self._errors = errors
        self._ends = ValueEnds(buffer)
        self._stream = JsonStream(buffer, self._ends, errors)
        self._reads_json = reads_json
        head = buffer.head(_START_BYTES)
        self._blank_start = len(head) - len(head.lstrip())
        starts_as_json = (
            reads_json
            and buffer.looking_at(_VALUE, self._blank_start)
            and not _goes_on_as_text(head.lstrip())
        )
        self._starts_as_array = starts_as_json and buffer.looking_at(_ARRAY, self._blank_start)
        # In a text log, an array, or JSON printed over several lines, belongs to the line before it.
        self._is_text_log = not starts_as_json and (not reads_json or is_text_log())
        # After two broken values in one stretch, no third is looked for there. That would take quadratic time.
        self._broken_until = self._text_until = 0

    def blocks(self) -> Iterator[Lines]:
        pieces, size = [], 0
        for piece in self._pieces():
            if isinstance(piece, bytes):
                pieces.append(piece)
                size += len(piece)
            if size and (size >= BLOCK_BYTES // 2 or isinstance(piece, Lines)):
                yield Lines.of(b"".join(pieces))
                pieces, size = [], 0
            if isinstance(piece, Lines):
                yield piece
        if size:
            yield Lines.of(b"".join(pieces))

    def _pieces(self) -> Iterator[Lines | bytes]:
        buffer = self._buffer
        if self._starts_as_array:
            buffer.pos += self._blank_start
            yield from self._stream.array()
            self._skip(_GAP)
        while (block := buffer.next_block(self._has_no_odd_line)) or buffer.ensure(1):
            if block:
                yield block
                continue
            start = buffer.tell()
            end = buffer.data.rfind(b"\n", buffer.pos, buffer.pos + 2 * BLOCK_BYTES) + 1
            if not end:
                yield from self._odd_line()
                continue
            if buffer.skip_blank_lines(end):
                continue
            window = buffer.lines_to(end)
            if not (odd_lines := self._odd_lines(window)):
                buffer.pos = end
                yield window
                continue
            for odd in [*odd_lines, len(window.data)]:
                done = buffer.tell() - start
                if odd > done:
                    buffer.pos += odd - done
                    yield window.data[done:odd]
                if done <= odd < len(window.data):
                    yield from self._odd_line()

    def _has_no_odd_line(self, block: Lines) -> bool:
        """As far as is known without a further look."""
        is_usual = block.all_objects or (self._is_text_log and not block.line_at(0).isspace())
        return is_usual and block.lacks_marks and block.size <= 2 * BLOCK_BYTES

    def _odd_lines(self, window: Lines) -> list[int]:
        """Where they start."""
        data, starts = window.data, list(marks.marked_lines(window))
        if window.all_objects or self._is_text_log:
            return starts
        return sorted({*starts, *(each.start() for each in _BEFORE_OPEN_VALUE.finditer(b"\n" + data))})

    def _odd_line(self) -> Iterator[bytes]:
        """Reads any line, and the further lines of whatever starts on it."""
        buffer = self._buffer
        buffer.skip_bom()
        if (line := buffer.line()) and b"\0" in line and marks.HOLE.search(line):
            buffer.skip_line()
            yield marks.HOLE.sub(b"\n", line)
            return
        if line and partial_lines.is_partial(line):
            yield from partial_lines.joined_lines(buffer, self._errors)
            return
        indent, start = self._skip(_INDENT), buffer.tell()
        if self._may_hold_values(indent):
            yield from self._values()
        line = buffer.line()
        if line is None and buffer.unread > MAX_RECORD_BYTES:
            self._errors.note(OVERSIZED)
        if buffer.tell() > start:
            indent = b""
        buffer.skip_line()
        if line and not line.isspace():
            yield indent + line

    def _may_hold_values(self, indent: bytes) -> bool:
        buffer = self._buffer
        if not self._reads_json or (indent and self._is_text_log) or not buffer.looking_at(_VALUE):
            return False
        if (line := buffer.line()) is None or marks.find_joint(line):
            return True
        is_one_object = line.startswith(b"{") and line.endswith((b"}\n", b"} \n"))
        return not (is_one_object or self._is_text_log or buffer.tell() < self._text_until)

    def _values(self) -> Iterator[bytes]:
        """The JSON values from here on. It stops at the end of a line, or at what is to be read as text."""
        buffer, stream = self._buffer, self._stream
        first = True
        while buffer.looking_at(_VALUE):
            if not first and (many := stream.joined()):
                yield many
                continue
            is_array = buffer.data[buffer.pos] == ord("[")
            value = self._ends.peek()
            if isinstance(value, bytes):
                if not self._is_own_value(value, first):
                    return
                if is_array:
                    yield from stream.array()
                else:
                    buffer.pos += len(value)
                    yield as_line(value)
            elif value is BadValue.BROKEN:
                self._note_broken()
                return
            elif is_array:
                self._note_broken()
                yield from stream.array()
            elif stream.is_at_envelope():
                yield from stream.envelope()
            elif value is BadValue.OVERSIZED:
                stream.skip_oversized()
            elif buffer.cut or (not self._is_text_log and buffer.looking_at(_LONE_BRACE)):
                self._errors.stop(CUT_OFF)
                buffer.pos = len(buffer.data)
            else:
                self._note_broken()
                return
            first = False
            self._skip(_GAP)

    def _is_own_value(self, value: bytes, first: bool) -> bool:
        """Or else it is a part of a line of text."""
        is_array, spans_lines = value.startswith(b"["), b"\n" in value
        if self._is_text_log and (spans_lines or (is_array and first)):
            return False
        stands_alone = not first or spans_lines or self._buffer.looking_at(_VALUE_OR_LINE_END, len(value))
        return stands_alone and (not is_array or is_json(value))

    def _note_broken(self) -> None:
        if self._buffer.tell() < self._broken_until:
            self._text_until = min(self._broken_until, self._ends.looked_to)
        self._broken_until = self._ends.looked_to

    def _skip(self, pattern: re.Pattern[bytes]) -> bytes:
        match = pattern.match(self._buffer.head(256))
        skipped = match[0] if match else b""
        self._buffer.pos += len(skipped)
        return skipped


def _goes_on_as_text(head: bytes) -> bool:
    """As `[][main] started` does, after what could be an array."""
    if not head.startswith(b"["):
        return False
    try:
        end = json.JSONDecoder().raw_decode(head.partition(b"\n")[0].decode("latin-1"))[1]
    except (ValueError, RecursionError):
        return False
    return not _VALUE_OR_LINE_END.match(head, end)
