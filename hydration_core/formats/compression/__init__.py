"""Undoes compression, which is known by content alone."""

import bz2
import itertools
import lzma
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from isal import igzip_lib

from hydration_core.background import Tick
from hydration_core.formats.errors import ReadErrors

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHUNK_BYTES = 2**20
_MAX_LAYERS = 2
_MAGIC_BYTES = 10
# A decompressor copies the input that follows its member, and an object can have thousands of members.
_FEED_BYTES = 256 * 1024

# A file object over these would lose what it had decoded before a cut, or ignore what follows a member.
_CODECS: tuple[tuple[bytes, str, Callable[[], Any]], ...] = (
    (rb"\x1f\x8b", "gzip", lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP)),
    (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", "zstd", zstd.ZstdDecompressor),
    (rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)", "bzip2", bz2.BZ2Decompressor),
    (rb"\xfd7zXZ\x00", "xz", lambda: lzma.LZMADecompressor(memlimit=128 * 2**20)),
)
_ISAL_ERROR: Any = igzip_lib.IsalError  # its stub calls it an instance
_CORRUPT: tuple[type[Exception], ...] = (_ISAL_ERROR, zstd.ZstdError, lzma.LZMAError, OSError)


def peek(chunks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """The first `size` bytes, and the chunks as if nothing had been read."""
    head = _at_least(b"", chunks, size)
    return head[:size], itertools.chain([head], chunks)


def decompress(chunks: Iterator[bytes], errors: ReadErrors, tick: Tick) -> Iterator[bytes]:
    """Ends early, with the cause in `errors`, where the data is cut off or corrupt."""
    for layer in itertools.count():
        head, chunks = peek(chunks, _MAGIC_BYTES)
        if not _codec(head):
            break
        if layer == _MAX_LAYERS:
            errors.stop(f"compressed more than {_MAX_LAYERS} times over")
            return iter(())
        chunks = _gathered(_members(_pieces(chunks), errors, tick))
    return chunks


def _members(chunks: Iterator[bytes], errors: ReadErrors, tick: Tick) -> Iterator[bytes]:
    data, produced = b"", 0
    while data := _at_least(data, chunks, _MAGIC_BYTES):
        if data[0] == 0:
            data = data.lstrip(b"\0")  # padding between members
            continue
        if not (codec := _codec(data)):
            errors.stop("corrupt or cut off: other bytes follow its compressed data")
            return
        name, member = codec
        while not member.eof:
            tick()
            starved = member.needs_input and not data and not (data := next(chunks, b""))
            try:
                # A call that meets damage loses all that it had decoded, so the first calls ask for little.
                plain, data = member.decompress(data, min(1024 + produced // 2, CHUNK_BYTES)), b""
            except _CORRUPT as error:
                errors.stop(f"corrupt {name} data ({error})")
                return
            if plain:
                produced += len(plain)
                yield plain
            elif starved and not member.eof:
                errors.stop(f"cut off: its {name} data ends early")
                return
        data = member.unused_data


def _codec(head: bytes) -> tuple[str, Any] | None:
    return next(((name, make()) for magic, name, make in _CODECS if re.match(magic, head)), None)


def _gathered(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Joins small chunks, since each costs the steps after this about as much as a large one."""
    parts, size = [], 0
    for chunk in chunks:
        parts.append(chunk)
        size += len(chunk)
        if size >= CHUNK_BYTES // 4:
            yield b"".join(parts)
            parts, size = [], 0
    if parts:
        yield b"".join(parts)


def _pieces(chunks: Iterator[bytes]) -> Iterator[bytes]:
    return (chunk[at : at + _FEED_BYTES] for chunk in chunks for at in range(0, len(chunk), _FEED_BYTES))


def _at_least(data: bytes, chunks: Iterator[bytes], size: int) -> bytes:
    while len(data) < size and (chunk := next(chunks, None)) is not None:
        data += chunk
    return data
