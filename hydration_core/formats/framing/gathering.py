"""Gathers chunks of text into blocks of whole lines that end in LF.

A large chunk is not copied, and is looked through at once, while it is still in the processor's cache.
That includes the searches that the block before it was asked for.
"""

from typing import Any

import stringzilla

from hydration_core.formats.framing import marks
from hydration_core.formats.framing.lines import Lines, Piece, SearchOfPiece

# Smaller chunks are joined, since each piece costs some steps whatever its size.
_MIN_PIECE_BYTES = 192 * 1024


class Gathering:
    def __init__(self) -> None:
        self.size = 0
        self._pieces: list[Lines] = []
        # The text after the last piece.
        self._loose: list[bytes] = []
        self._searches: list[SearchOfPiece[Any]] = []

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        if len(chunk) < _MIN_PIECE_BYTES or not (start := chunk.find(b"\n") + 1):
            self._loose.append(chunk)
            return
        end = chunk.rfind(b"\n") + 1
        self._add_piece(b"".join([*self._loose, chunk[:start]]))
        self._add_piece(memoryview(chunk)[start:end])
        self._loose = [chunk[end:]]

    def take_lines(self) -> Lines | None:
        """All that have ended."""
        ended = [at for at, chunk in enumerate(self._loose) if b"\n" in chunk]
        if ended:
            *before, last = self._loose[: ended[-1] + 1]
            end = last.rfind(b"\n") + 1
            self._add_piece(b"".join([*before, memoryview(last)[:end]]))
            self._loose = [last[end:], *self._loose[ended[-1] + 1 :]]
        pieces, self._pieces, self.size = self._pieces, [], sum(map(len, self._loose))
        if not pieces:
            return None
        block = Lines.joined(pieces)
        self._searches = block.searches
        return block

    def take_unended(self) -> bytes:
        """What is left after `take_lines`, but for a CR at its end, which may turn out to be half of a CRLF."""
        text = b"".join(self._loose)
        self._loose = [b"\r"] if text.endswith(b"\r") else []
        self.size = len(self._loose)
        return text.removesuffix(b"\r")

    def _add_piece(self, piece: Piece) -> None:
        if not piece:
            return
        lines = Lines.of(piece)
        # If each line ends in a brace, none ends in CRLF, which spares a search.
        if not lines.all_objects and stringzilla.contains(piece, b"\r"):
            lines = Lines.of(piece := _without_crlf(bytes(piece)))
        lines.lacks_marks = not marks.are_in(piece)
        for search in self._searches:
            lines.searched(search)
        self._pieces.append(lines)


def _without_crlf(text: bytes) -> bytes:
    # Replacing one byte is ten times as fast as replacing two.
    if stringzilla.count(text, b"\r") == stringzilla.count(text, b"\r\n"):
        return text.replace(b"\r", b"")
    return text.replace(b"\r\n", b"\n")
