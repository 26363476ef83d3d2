"""The rows of an Avro file as JSON lines.

fastavro decodes the rows. Its loop over blocks is not used: that has no bound on memory, checks no checksum,
and ends at the first damage.
"""

import io
import json
import operator
import zlib
from collections.abc import Iterator
from typing import Any

import fastavro

from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.members import Member
from hydration_core.formats.tables import json_values
from hydration_core.formats.tables.avro_schema import RowDecoder
from hydration_core.packing.byte_stream import ByteStream, DamageError
from hydration_core.packing.compression import Codec, snappy, streaming

_MAX_HEADER_BYTES = 2**20
_MAX_BLOCK_BYTES = 64 * 2**20
_MARKER_BYTES = 16
# A block starts with its number of rows and its size, of up to ten bytes each.
_BLOCK_START_BYTES = 20
_ROWS_AT_ONCE = 1000
_SEARCH_BYTES = 16 * 1024

_HEADER = {
    "type": "record",
    "name": "Header",
    "fields": [
        {"name": "magic", "type": {"type": "fixed", "name": "Magic", "size": 4}},
        {"name": "meta", "type": {"type": "map", "values": "bytes"}},
        {"name": "marker", "type": {"type": "fixed", "name": "Marker", "size": _MARKER_BYTES}},
    ],
}
_BROKEN = "corrupt or cut off: an Avro block cannot be read whole"
_TOO_LARGE = "an Avro block is corrupt, or larger than 64 MiB"


def _checked_snappy(stream: ByteStream) -> Iterator[bytes]:
    stored = b"".join(stream.chunks())
    plain = b"".join(snappy.raw(ByteStream(iter([stored[:-4]]))))
    if zlib.crc32(plain) != int.from_bytes(stored[-4:]):
        raise DamageError(_BROKEN)
    yield plain


_CODECS: dict[bytes, Codec] = {
    b"null": ByteStream.chunks,
    b"deflate": streaming.DEFLATE,
    b"snappy": _checked_snappy,
    b"bzip2": streaming.BZIP2,
    b"xz": streaming.XZ,
    b"zstandard": streaming.ZSTD,
}


def member(stream: ByteStream, errors: ReadErrors) -> Member:
    start = io.BytesIO(stream.peek(_MAX_HEADER_BYTES))
    try:
        header: Any = fastavro.schemaless_reader(start, _HEADER)
        decoder = RowDecoder(json.loads(header["meta"]["avro.schema"]))
    except Exception:  # fastavro raises many kinds
        stream.raise_early_end()
        raise DamageError("its Avro header is corrupt, cut off, or larger than 1 MiB") from None
    stream.read(start.tell())
    if not (codec := _CODECS.get(header["meta"].get("avro.codec", b"null"))):
        raise DamageError("its Avro codec is not one of those in the specification")
    return Member(
        _Blocks(stream, errors, header["marker"], codec, decoder).lines(), typed_times=decoder.typed_times
    )


class _Blocks:
    def __init__(
        self, stream: ByteStream, errors: ReadErrors, marker: bytes, codec: Codec, decoder: RowDecoder
    ) -> None:
        self._stream = stream
        self._errors = errors
        self._marker = marker
        self._codec = codec
        self._decoder = decoder

    def lines(self) -> Iterator[bytes]:
        while self._stream.peek(1):
            try:
                yield from self._next_block()
            except DamageError as error:
                self._errors.note(str(error))
            yield b""  # so that the caller ticks, however few rows the blocks give
        self._stream.raise_early_end()

    def _next_block(self) -> Iterator[bytes]:
        """Ends after the block's marker, whatever is wrong with the block."""
        start = io.BytesIO(self._stream.peek(_BLOCK_START_BYTES))
        try:
            numbers: Any = [fastavro.schemaless_reader(start, "long") for _ in range(2)]
        except (EOFError, IndexError, OverflowError):
            numbers = [-1, -1]
        count, size = numbers
        end = start.tell() + size
        if count < 0 or not 0 <= size <= _MAX_BLOCK_BYTES:
            self._skip_past_marker()
            raise DamageError(_TOO_LARGE if size > _MAX_BLOCK_BYTES else _BROKEN)
        data = self._stream.peek(end + _MARKER_BYTES)
        stored, marker = data[start.tell() : end], data[end:]
        # A marker that is half right still shows that the size is, and where the next block starts.
        if sum(map(operator.eq, marker, self._marker)) >= _MARKER_BYTES // 2:
            self._stream.read(len(data))
        elif self._skip_past_marker():
            raise DamageError(_BROKEN)
        yield from self._rows(stored, count)
        if marker != self._marker:
            raise DamageError(_BROKEN)

    def _skip_past_marker(self) -> bool:
        """Whether there was one before the end."""
        while window := self._stream.peek(_SEARCH_BYTES):
            if (found := window.find(self._marker)) >= 0:
                self._stream.read(found + _MARKER_BYTES)
                return True
            self._stream.read(max(len(window) - _MARKER_BYTES, 1))
        return False

    def _rows(self, stored: bytes, count: int) -> Iterator[bytes]:
        block, damage = io.BytesIO(), None
        try:
            for chunk in self._codec(ByteStream(iter([stored]))):
                block.write(chunk)
                if block.tell() > _MAX_BLOCK_BYTES:
                    raise DamageError(_TOO_LARGE)
        except DamageError as error:
            damage = error
        size, rows, given_until = block.tell(), [], block.seek(0)
        try:
            for _ in range(count):
                rows.append(self._decoder.read(block))
                if len(rows) == _ROWS_AT_ONCE or block.tell() - given_until > streaming.CHUNK_BYTES:
                    yield json_values.as_lines(rows)
                    rows, given_until = [], block.tell()
        except DamageError as error:
            damage = damage or error
        except RecursionError:
            damage = damage or DamageError("an Avro row is nested too deep")
        except Exception:  # fastavro raises many kinds
            damage = damage or DamageError(_BROKEN)
        yield json_values.as_lines(rows)
        if damage or block.tell() < size:
            raise damage or DamageError(_BROKEN)
