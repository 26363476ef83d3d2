"""Looks into a file that rotation has packed, to compare it with its original. Its records are read elsewhere."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import BinaryIO, TypeVar

from hydration_core.packing import compression, content, tar
from hydration_core.packing import zip as zip_file
from hydration_core.packing.byte_stream import ByteStream, EarlyEndError
from hydration_core.packing.containers import container_of
from hydration_core.packing.range_file import RangeFile
from hydration_core.ticks import ticking

# As of a compressed log in a compressed tar.
_MOST_LAYERS = 3
# Most looks end within the first KiB.
_PIECE_BYTES = 64 * 1024

T = TypeVar("T")


class Layer:
    """What a compression holds, or the first file of a zip or tar."""

    def __init__(self, chunks: Iterator[bytes], name: str, modified_ms: int | None) -> None:
        self.stream, self.name = ByteStream(ticking(chunks)), name
        # As a zip or tar around it states, if one does.
        self.modified_ms = modified_ms
        self._position = 0

    def read(self, length: int, start: int) -> bytes:
        """No read may start before the last one did. Raises an EarlyEndError where it meets damage."""
        while self._position < start and (passed := self.stream.read_some(start - self._position)):
            self._position += len(passed)
        if len(data := self.stream.peek(length)) < length:
            self.stream.raise_early_end()
        return data


def has_signature(start: bytes) -> bool:
    """Of a file that shows nothing of its text until more of it is written."""
    return bool(compression.by_signature(start)) or container_of(start) == "zip"


def on_disk(file: BinaryIO) -> RangeFile:
    number = file.fileno()
    return RangeFile(
        lambda start, end: os.pread(number, end - start, start), os.fstat(number).st_size, is_remote=False
    )


def look_inside(file: RangeFile, name: str, look: Callable[[Layer], T]) -> Iterator[T]:
    """What `look` sees in each layer, from the outermost, as far as those can be read."""
    with suppress(EarlyEndError):
        for depth in range(_MOST_LAYERS):
            # A look uses its layer up, so the next is unpacked from the start.
            layer = _inside(Layer(file.chunks(_PIECE_BYTES), name, None), file)
            for _ in range(depth):
                layer = layer and _inside(layer, None)
            if not layer:
                return
            yield look(layer)


def _inside(outer: Layer, by_range: RangeFile | None) -> Layer | None:
    """A zip has its index at its end, so it is opened only where it can be read by range."""
    container = container_of(outer.stream.peek(content.HEAD_BYTES))
    if container == "tar":
        entries = tar.entries(outer.stream, note=lambda _: None)
    elif container == "zip" and by_range:
        entries = zip_file.entries(by_range, note=lambda _: None)
    elif not container and (plain := compression.without_layer(outer.stream, outer.name)):
        return Layer(plain, outer.name.rpartition(".")[0], outer.modified_ms)
    else:
        return None
    first = next((each for each in ticking(entries) if not each.is_litter), None)
    return Layer(first.chunks, first.name, first.modified_ms or None) if first else None
