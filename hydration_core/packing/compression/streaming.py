"""The codecs whose library can give a little output at a time.

A file object over them would lose what it had decoded before a cut, or ignore what follows a member.
"""

import bz2
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from isal import igzip_lib

from hydration_core.packing import content
from hydration_core.packing.byte_stream import ByteStream, DamageError

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

CHUNK_BYTES = 2**19
# A decompressor copies the input that follows its member, and an object can have thousands of members.
_FIRST_FEED_BYTES = 8 * 1024
_FEED_BYTES = 256 * 1024
_MAX_DICTIONARY_BYTES = 128 * 2**20

_ISAL_ERROR: Any = igzip_lib.IsalError  # its stub calls it an instance
# bzip2 raises OSError, and LZ4 RuntimeError.
_CORRUPT: tuple[type[Exception], ...] = (_ISAL_ERROR, zstd.ZstdError, lzma.LZMAError, OSError, RuntimeError)


@dataclass(frozen=True)
class StreamingCodec:
    name: str
    # Makes an object that behaves like bz2.BZ2Decompressor.
    new_decompressor: Callable[[], Any]

    def __call__(self, stream: ByteStream) -> Iterator[bytes]:
        member, feed_bytes = self.new_decompressor(), _FIRST_FEED_BYTES
        while not member.eof:
            # Output may be left inside a decompressor that asks for input, so an end is raised only after it.
            starved = member.needs_input and not stream.peek(1)
            data = stream.read_some(feed_bytes) if member.needs_input and not starved else b""
            feed_bytes = _FEED_BYTES
            try:
                # A call that meets damage loses all that it had decoded, so the first calls ask for little.
                plain = member.decompress(data, min(1024 + stream.decompressed_bytes // 2, CHUNK_BYTES))
            except _CORRUPT as error:
                raise DamageError(f"corrupt {self.name} data ({error})") from None
            if plain:
                stream.decompressed_bytes += len(plain)
                yield plain
            elif starved and not member.eof:
                stream.raise_early_end()
                raise DamageError(f"cut off: its {self.name} data ends early")
        stream.unread(member.unused_data or b"")


def _new_lz4() -> Any:
    import lz4.frame

    return lz4.frame.LZ4FrameDecompressor()


GZIP = StreamingCodec("gzip", lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP))
ZLIB = StreamingCodec("zlib", lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_ZLIB))
DEFLATE = StreamingCodec("deflate", lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_DEFLATE))
ZSTD = StreamingCodec("zstd", zstd.ZstdDecompressor)
BZIP2 = StreamingCodec("bzip2", bz2.BZ2Decompressor)
XZ = StreamingCodec("xz", lambda: lzma.LZMADecompressor(memlimit=_MAX_DICTIONARY_BYTES))
LZ4 = StreamingCodec("LZ4", _new_lz4)


def has_zlib_header(head: bytes) -> bool:
    """Deflate with a window of up to 32 KiB and no preset dictionary, and a check that divides by 31."""
    return len(head) > 1 and head[0] & 0x8F == 8 and not head[1] & 0x20 and int.from_bytes(head[:2]) % 31 == 0


def is_zlib(head: bytes) -> bool:
    """Text can have the header too, such as `x^` or `HK`, so what looks like text needs more proof."""
    if not has_zlib_header(head):
        return False
    # A block that is stored as it is starts with its length, and then the same with every bit flipped.
    is_stored = len(head) > 6 and not head[2] & 6 and head[3] ^ head[5] == head[4] ^ head[6] == 0xFF
    if is_stored or not content.is_text(head):
        return True
    try:
        zlib.decompress(head)
    except zlib.error:
        return False
    return True
