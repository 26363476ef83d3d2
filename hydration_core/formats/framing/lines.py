"""A block of whole lines."""

import io
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import stringzilla

# Whole lines that lie side by side in memory.
Piece = bytes | memoryview


def line_around(piece: Piece, offset: int) -> tuple[int, int]:
    """Where the line that holds this byte starts and ends."""
    return stringzilla.rfind(piece, b"\n", 0, offset) + 1, stringzilla.find(piece, b"\n", offset) + 1


class Lines:
    """Each holds one JSON value, or is text or blank, and ends in a newline.

    Every pass over a block costs. So it learns where its lines are only as far as it is asked, and stays in the
    pieces that it came in until `data` is asked for.
    """

    def __init__(self, data: Piece, count: int | None = None, all_objects: bool = False) -> None:
        self.pieces = [data]
        self.size = len(data)
        # Each is known to start with `{"` and to end with `}`.
        self.all_objects = all_objects
        # It is known that none holds one of the framer's marks, among which are the zones with several meanings.
        self.lacks_marks = False
        # For each piece: its offset, and how many lines there are up to its end.
        self._starts = [0]
        self._counts = None if count is None else [count]
        self._split: list[bytes] | None = None
        self._every_offset: Sequence[int] = ()
        self._some_offsets = {0: 0}

    @staticmethod
    def of(data: Piece) -> "Lines":
        if data[:2] != b'{"' or data[-2:] != b"}\n":
            return Lines(data)
        count = stringzilla.count(data, b"\n")
        return Lines(data, count, all_objects=stringzilla.count(data, b'}\n{"') == count - 1)

    @staticmethod
    def joined(parts: Sequence["Lines"]) -> "Lines":
        """Of blocks that are one piece each. It copies nothing."""
        lines = Lines(b"", all_objects=all(part.all_objects for part in parts))
        lines.lacks_marks = all(part.lacks_marks for part in parts)
        lines.pieces = [part.pieces[0] for part in parts]
        *lines._starts, lines.size = accumulate((part.size for part in parts), initial=0)
        if any(part._counts for part in parts):
            lines._counts = list(accumulate(part.count for part in parts))
        return lines

    @property
    def data(self) -> bytes:
        if len(self.pieces) == 1 and isinstance(self.pieces[0], bytes):
            return self.pieces[0]
        data = b"".join(self.pieces)
        self.pieces, self._starts, self._counts = [data], [0], self._counts and self._counts[-1:]
        return data

    def pieces_by_offset(self) -> Iterator[tuple[int, Piece]]:
        return zip(self._starts, self.pieces, strict=True)

    def know_offsets(self, offsets: Sequence[int]) -> None:
        """Takes where each line starts."""
        self._every_offset = offsets

    @property
    def count(self) -> int:
        return len(self._every_offset) or self._counted()[-1]

    def split(self) -> list[bytes]:
        """With their newlines."""
        if self._split is None:
            self._split = [self.data] if self._counts == [1] else io.BytesIO(self.data).readlines()
        return self._split

    def line_at(self, offset: int) -> bytes:
        """The line that holds this byte."""
        at = bisect_right(self._starts, offset) - 1
        start, end = line_around(self.pieces[at], offset - self._starts[at])
        return bytes(self.pieces[at][start:end])

    def line(self, number: int) -> bytes:
        if self._every_offset:
            return self.line_at(self._every_offset[number])
        offset = self.size - 1 if number == self.count - 1 else self._some_offsets.get(number)
        return self.split()[number] if offset is None else self.line_at(offset)

    def some(self, numbers: Sequence[int]) -> list[bytes]:
        # Splitting the whole block costs about as much as cutting out every tenth line.
        return list(map(self.split().__getitem__ if len(numbers) > self.count / 10 else self.line, numbers))

    def numbers(self, offsets: Iterable[int]) -> Iterator[int]:
        """The numbers of the lines that start at these offsets, which are in order."""
        number = last = 0
        for offset in offsets:
            if self._every_offset:
                number = bisect_left(self._every_offset, offset)
            elif offset:
                at = bisect_right(self._starts, offset) - 1
                start = self._starts[at]
                if last < start:
                    number, last = self._counted()[at - 1], start
                number += stringzilla.count(self.pieces[at], b"\n", last - start, offset - start)
                self._some_offsets[number] = last = offset
            yield number

    def _counted(self) -> list[int]:
        if self._counts is None:
            self._counts = list(accumulate(stringzilla.count(piece, b"\n") for piece in self.pieces))
        return self._counts
