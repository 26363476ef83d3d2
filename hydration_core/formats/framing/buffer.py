"""A window that moves forward over a stream of text."""

import re
from collections.abc import Callable, Iterator
from itertools import chain

from hydration_core.formats.errors import MAX_RECORD_BYTES, ReadErrors
from hydration_core.formats.framing.gathering import Gathering
from hydration_core.formats.framing.lines import Lines

GATHERED_BYTES = 4 * 2**20
BOM = b"\xef\xbb\xbf"
# If this much holds a carriage return and no line feed, lines end in the former.
_LINE_END_WITHIN_BYTES = 2**20
_BLANK = re.compile(rb"\s+")
_MOST_BYTES_BEHIND = 8 * 2**20


class Buffer:
    """`data[pos:]` is unread. Lines end in LF, and so does the last one, unless the stream was cut off."""

    def __init__(self, chunks: Iterator[bytes], errors: ReadErrors) -> None:
        self.data = b""
        self.pos = 0
        # The stream has ended before the object did.
        self.cut = False
        self._ended = False
        self._dropped = 0
        self._blocks = self._gathered(_without_lone_cr(chunks), errors)
        # One that `next_block` has turned down, and the last that went into `data`.
        self._waiting: Lines | bytes = b""
        self._last_block = Lines(b"")
        self.skip_bom()

    def _gathered(self, chunks: Iterator[bytes], errors: ReadErrors) -> Iterator[Lines | bytes]:
        """Bytes are a part of a line that is very long, or the last."""
        gathering, has_given, last = Gathering(), False, b"\n"
        for chunk in filter(None, chunks):
            gathering.add(chunk)
            last = chunk[-1:]
            # The first lines come at once. Later, each block costs some steps whatever its size.
            if has_given and gathering.size < GATHERED_BYTES:
                continue
            if block := gathering.take_lines() or gathering.take_unended():
                has_given = True
                yield block
        self.cut = errors.stopped is not None
        if last != b"\n" and not self.cut:
            gathering.add(b"\n")
        yield from filter(None, [gathering.take_lines(), gathering.take_unended()])

    def next_block(self, is_wanted: Callable[[Lines], bool]) -> Lines | None:
        """Passes the next lines as they were gathered, with no copy, if nothing before them is unread."""
        if self.unread:
            return None
        block = self._waiting or next(self._blocks, b"")
        if isinstance(block, bytes) or not is_wanted(block):
            self._waiting = block
            return None
        self._dropped += self.pos + block.size
        self.data, self.pos, self._waiting, self._last_block = b"", 0, b"", Lines(b"")
        return block

    def lines_to(self, end: int) -> Lines:
        """The unread lines before that place in `data`, without passing them."""
        data, last, self._last_block = self.data[self.pos : end], self._last_block, Lines(b"")
        return last if last.data is data else Lines.of(data)

    def _next_chunk(self) -> bytes:
        block, self._waiting = self._waiting or next(self._blocks, b""), b""
        if isinstance(block, bytes):
            return block
        self._last_block = block
        return block.data

    def tell(self) -> int:
        return self._dropped + self.pos

    @property
    def unread(self) -> int:
        return len(self.data) - self.pos

    def ensure(self, size: int) -> bool:
        """Whether that many bytes are now unread."""
        missing = size - self.unread
        if missing > 0 and not self._ended:
            parts = [self.data[self.pos :]] if self.unread else []
            while missing > 0 and (chunk := self._next_chunk()):
                parts.append(chunk)
                missing -= len(chunk)
            self._ended = missing > 0
            self._dropped += self.pos
            self.data, self.pos = b"".join(parts), 0
        return missing <= 0

    def grow(self) -> bool:
        """Whether there was more. It doubles, so that a long record is copied only a few times."""
        before = self.unread
        self.ensure(max(before + 1, min(2 * before, MAX_RECORD_BYTES + 2)))
        return self.unread > before

    def looking_at(self, pattern: re.Pattern[bytes], skip: int = 0) -> bool:
        """For a pattern that needs at most a few thousand bytes."""
        self.ensure(skip + 4096)
        return pattern.match(self.data, self.pos + skip, self.pos + skip + 4096) is not None

    def skip(self, run: re.Pattern[bytes]) -> bytes:
        """Passes a run of bytes from one set, and returns the byte after it."""
        while self.ensure(1):
            if match := run.match(self.data, self.pos):
                self.pos = match.end()
            if self.unread:
                break
        return self.data[self.pos : self.pos + 1]

    def line(self) -> bytes | None:
        """The rest of this line, without passing it. None if it is oversized or cut off."""
        while not (end := self.data.find(b"\n", self.pos, self.pos + MAX_RECORD_BYTES + 1) + 1):
            if self.unread > MAX_RECORD_BYTES or not self.grow():
                return None
        return self.data[self.pos : end]

    def skip_blank_lines(self, end: int) -> bool:
        """Passes those that come first, up to that offset in `data`. Returns whether there were any."""
        start, blank = self.pos, _BLANK.match(self.data, self.pos, end)
        if blank:
            self.pos = max(start, self.data.rfind(b"\n", start, blank.end()) + 1)
        return self.pos > start

    def skip_bom(self) -> None:
        if self.ensure(len(BOM)) and self.data.startswith(BOM, self.pos):
            self.pos += len(BOM)

    def head(self, size: int) -> bytes:
        """That many of the unread bytes, or all that there are."""
        self.ensure(size)
        return self.data[self.pos : self.pos + size]

    def skip_line(self) -> None:
        while self.ensure(1):
            end = self.data.find(b"\n", self.pos) + 1
            self.pos = end or len(self.data)
            if end:
                break
        # A long line is not kept here too while it is parsed.
        if self.pos > _MOST_BYTES_BEHIND:
            self._dropped += self.pos
            self.data, self.pos = self.data[self.pos :], 0


def _without_lone_cr(chunks: Iterator[bytes]) -> Iterator[bytes]:
    first, size = [], 0
    while size < _LINE_END_WITHIN_BYTES and (chunk := next(chunks, None)) is not None:
        first.append(chunk)
        if chunk.find(b"\n", 0, _LINE_END_WITHIN_BYTES - size) >= 0:
            return chain(first, chunks)
        size += len(chunk)
    if b"\r" not in b"".join(first)[:_LINE_END_WITHIN_BYTES]:
        return chain(first, chunks)
    return (chunk.replace(b"\r", b"\n") for chunk in chain(first, chunks))
