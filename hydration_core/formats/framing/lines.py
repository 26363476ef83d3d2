"""A block of whole lines."""

import io
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

import stringzilla


class Lines:
    """Each holds one JSON value, or is text or blank, and ends in a newline.

    Every pass over a block costs, so it learns where its lines are only as far as it is asked.
    """

    def __init__(self, data: bytes, count: int | None = None, all_objects: bool = False) -> None:
        self.data = data
        # Each is known to start with `{"` and to end with `}`.
        self.all_objects = all_objects
        # It is known that none holds a zone with several meanings. The framer's search tells that at no cost.
        self.lacks_zone_marks = False
        self._count = count
        self._split: list[bytes] | None = None
        self._every_offset: Sequence[int] = ()
        self._some_offsets = {0: 0}

    @staticmethod
    def of(data: bytes) -> "Lines":
        lines = Lines(data)
        if data.startswith(b'{"') and data.endswith(b"}\n"):
            lines.all_objects = stringzilla.count(data, b'}\n{"') == lines.count - 1
        return lines

    def know_offsets(self, offsets: Sequence[int]) -> None:
        """Takes where each line starts."""
        self._every_offset, self._count = offsets, len(offsets)

    @property
    def count(self) -> int:
        if self._count is None:
            self._count = stringzilla.count(self.data, b"\n")
        return self._count

    def split(self) -> list[bytes]:
        """With their newlines."""
        if self._split is None:
            self._split = [self.data] if self._count == 1 else io.BytesIO(self.data).readlines()
        return self._split

    def line_at(self, offset: int) -> bytes:
        """The line that holds this byte."""
        return self.data[self.data.rfind(b"\n", 0, offset) + 1 : self.data.find(b"\n", offset) + 1]

    def line(self, number: int) -> bytes:
        if self._every_offset:
            return self.line_at(self._every_offset[number])
        offset = len(self.data) - 1 if number == self.count - 1 else self._some_offsets.get(number)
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
                number += stringzilla.count(self.data, b"\n", last, offset)
                self._some_offsets[number] = last = offset
            yield number
