"""A block of whole lines."""

import io
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, TypeVar

import stringzilla

T = TypeVar("T")

# Whole lines that lie side by side in memory.
Piece = bytes | memoryview
# What it gives depends on the piece alone. Two that are equal give the same.
SearchOfPiece = Callable[[Piece], T]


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
        self.count = stringzilla.count(data, b"\n") if count is None else count
        # Each is known to start with `{"` and to end with `}`.
        self.all_objects = all_objects
        # It is known that none holds one of the framer's marks, among which are the zones with several meanings.
        self.lacks_marks = False
        # Those that it has been asked for. The next block will probably be asked for the same.
        self.searches: list[SearchOfPiece[Any]] = []
        self._found: dict[SearchOfPiece[Any], list[tuple[int, Any]]] = {}
        # For each piece: its offset, and the number of its first line.
        self._starts, self._first_numbers = [0], [0]
        self._split: list[bytes] | None = None
        self._some_offsets = {0: 0}

    @staticmethod
    def of(data: Piece) -> "Lines":
        lines = Lines(data)
        if data[:2] == b'{"' and data[-2:] == b"}\n":
            lines.all_objects = stringzilla.count(data, b'}\n{"') == lines.count - 1
        return lines

    @staticmethod
    def joined(parts: Sequence["Lines"]) -> "Lines":
        """Of blocks that are one piece each. It copies nothing."""
        lines = Lines(b"", 0, all(part.all_objects for part in parts))
        lines.lacks_marks = all(part.lacks_marks for part in parts)
        lines.pieces = [part.pieces[0] for part in parts]
        *lines._starts, lines.size = accumulate((part.size for part in parts), initial=0)
        *lines._first_numbers, lines.count = accumulate((part.count for part in parts), initial=0)
        for search in set.intersection(*(set(part._found) for part in parts)):
            lines._found[search] = [
                (start, part._found[search][0][1]) for start, part in zip(lines._starts, parts, strict=True)
            ]
        return lines

    def after(self, offset: int) -> "Lines":
        """Those from the line that starts there on."""
        rest = Lines.of(self.data[offset:])
        rest.lacks_marks, rest.searches = self.lacks_marks, self.searches
        return rest

    @property
    def data(self) -> bytes:
        if len(self.pieces) == 1 and isinstance(self.pieces[0], bytes):
            return self.pieces[0]
        data = b"".join(self.pieces)
        self.pieces, self._starts, self._first_numbers = [data], [0], [0]
        return data

    def head(self, size: int) -> bytes:
        """That many of its first bytes, or all."""
        return b"".join(self.pieces[: bisect_right(self._starts, size)])[:size]

    def searched(self, search: SearchOfPiece[T]) -> list[tuple[int, T]]:
        """Each piece's offset, and what the search finds in it."""
        if search not in self.searches:
            self.searches.append(search)
        if search not in self._found:
            self._found[search] = list(zip(self._starts, map(search, self.pieces), strict=True))
        return self._found[search]

    def split(self) -> list[bytes]:
        """With their newlines."""
        if self._split is None:
            self._split = [self.data] if self.count == 1 else io.BytesIO(self.data).readlines()
        return self._split

    def line_at(self, offset: int) -> bytes:
        """The line that holds this byte."""
        at = bisect_right(self._starts, offset) - 1
        start, end = line_around(self.pieces[at], offset - self._starts[at])
        return bytes(self.pieces[at][start:end])

    def line(self, number: int) -> bytes:
        if (start := self._some_offsets.get(number)) is not None:
            return self.line_at(start)
        end = self.size if number == self.count - 1 else self._some_offsets.get(number + 1)
        return self.line_at(end - 1) if end else self.split()[number]

    def some(self, numbers: Sequence[int]) -> list[bytes]:
        # Splitting the whole block costs about as much as cutting out every tenth line.
        return list(map(self.split().__getitem__ if len(numbers) > self.count / 10 else self.line, numbers))

    def numbers(self, offsets: Iterable[int]) -> Iterator[int]:
        """The numbers of the lines that start at these offsets, which are in order."""
        number = last = 0
        for offset in offsets:
            at = bisect_right(self._starts, offset) - 1
            start = self._starts[at]
            if last < start:
                number, last = self._first_numbers[at], start
            if last < offset:
                number += stringzilla.count(self.pieces[at], b"\n", last - start, offset - start)
            self._some_offsets[number] = last = offset
            yield number
