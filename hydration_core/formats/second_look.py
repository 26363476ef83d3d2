"""An object's bytes once more, while the first reading is under way."""

from collections.abc import Iterator

from hydration_core.formats.members import ObjectBytes

# Most second looks end within the first lines, so the requests start small.
_FIRST_BYTES = 128 * 1024
_MOST_BYTES = 8 * 2**20


class SecondLook:
    def __init__(self, first: ObjectBytes) -> None:
        self.key, self.size = first.key, first.size
        self._first = first

    def chunks(self) -> Iterator[bytes]:
        start = 0
        while start < self.size:
            end = min(self.size, start + min(max(start, _FIRST_BYTES), _MOST_BYTES))
            data = self.read(start, end)
            yield from (data[at : at + _FIRST_BYTES] for at in range(0, len(data), _FIRST_BYTES))
            start = end

    def read(self, start: int, end: int) -> bytes:
        return self._first.read(start, end)
