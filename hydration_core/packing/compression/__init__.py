"""Finds the codec of each layer of compression. Each is known by its content, but for raw Snappy."""

import itertools
import re
from collections.abc import Callable, Iterator

from hydration_core.packing import content
from hydration_core.packing.byte_stream import ByteStream, DamageError, EarlyEndError
from hydration_core.packing.compression import snappy, streaming
from hydration_core.packing.compression.streaming import zstd as zstd

# Reads one member from the stream, in bounded memory. Raises DamageError after all that was readable.
Codec = Callable[[ByteStream], Iterator[bytes]]

MAX_LAYERS = 2
_MAGIC_BYTES = 10
_GATHERED_BYTES = 256 * 1024

_CODECS: tuple[tuple[re.Pattern[bytes], Codec], ...] = (
    (re.compile(rb"\x1f\x8b"), streaming.GZIP),
    # The second is a frame to skip, which LZ4 has too.
    (re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"), streaming.ZSTD),
    (re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"), streaming.BZIP2),
    (re.compile(rb"\xfd7zXZ\x00"), streaming.XZ),
    (re.compile(rb"\x04\x22\x4d\x18"), streaming.LZ4),
    (re.compile(snappy.FRAMES_MAGIC), snappy.frames),
    (re.compile(snappy.JAVA_MAGIC), snappy.java_blocks),
)


def peek(chunks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """The first `size` bytes, and the chunks as if nothing had been read."""
    parts, held = [], 0
    while held < size and (chunk := next(chunks, None)) is not None:
        parts.append(chunk)
        held += len(chunk)
    head = b"".join(parts)
    return head[:size], itertools.chain([head], chunks)


def without_layer(stream: ByteStream, name: str) -> Iterator[bytes] | None:
    """What the outermost layer holds, or None if the stream is not compressed."""
    head = stream.peek(content.HEAD_BYTES)
    codec = by_signature(head)
    if not codec and (unsigned := snappy.by_name(name, head)):
        return unsigned(stream)
    if codec or streaming.is_zlib(head):
        return _members(stream)
    return None


def _members(stream: ByteStream) -> Iterator[bytes]:
    while head := stream.peek(_MAGIC_BYTES):
        codec = by_signature(head) or (streaming.ZLIB if streaming.has_zlib_header(head) else None)
        if not codec:
            if len(head) < _MAGIC_BYTES:
                stream.raise_early_end()
            raise DamageError("corrupt or cut off: other bytes follow its compressed data")
        yield from codec(stream)
        stream.skip_nuls()  # padding between members
    stream.raise_early_end()


def by_signature(head: bytes) -> Codec | None:
    return next((codec for magic, codec in _CODECS if magic.match(head)), None)


def gathered(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Joins small chunks, since each costs the steps after this about as much as a large one."""
    parts: list[bytes] = []
    size = 0
    try:
        for chunk in chunks:
            if parts and len(chunk) >= _GATHERED_BYTES:
                # Joining would copy the large one.
                yield b"".join(parts)
                parts, size = [], 0
            parts.append(chunk)
            size += len(chunk)
            if size >= _GATHERED_BYTES:
                yield b"".join(parts)
                parts, size = [], 0
    except EarlyEndError:
        yield b"".join(parts)
        raise
    yield b"".join(parts)
