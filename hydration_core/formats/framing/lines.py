"""A block of whole lines."""

import io
from collections.abc import Iterable, Iterator

import msgspec
import stringzilla


class Lines(msgspec.Struct):
    """Each holds one JSON value, or is text or blank, and ends in a newline."""

    data: bytes
    count: int
    # Each is known to start with `{"` and to end with `}`.
    all_objects: bool = False
    _split: list[bytes] | None = None

    @classmethod
    def of(cls, data: bytes) -> "Lines":
        count = stringzilla.count(data, b"\n")
        is_wrapped = data.startswith(b'{"') and data.endswith(b"}\n")
        return cls(data, count, is_wrapped and stringzilla.count(data, b'}\n{"') == count - 1)

    def split(self) -> list[bytes]:
        """With their newlines."""
        if self._split is None:
            self._split = io.BytesIO(self.data).readlines()
        return self._split

    def line_at(self, offset: int) -> tuple[int, bytes]:
        """The line that holds this byte, and where it starts."""
        start = self.data.rfind(b"\n", 0, offset) + 1
        return start, self.data[start : self.data.find(b"\n", offset) + 1]

    def numbers(self, offsets: Iterable[int]) -> Iterator[int]:
        """The numbers of the lines that start at these offsets, which are in order."""
        number = last = 0
        for offset in offsets:
            number += stringzilla.count(self.data, b"\n", last, offset) if offset else 0
            last = offset
            yield number

    def backwards(self, start: int, end: int) -> Iterator[bytes]:
        """The lines with numbers from `end - 1` down to `start`."""
        if start < end == self.count:
            end -= 1
            yield self.line_at(len(self.data) - 1)[1]
        yield from reversed(self.split()[start:end])
