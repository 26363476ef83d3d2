"""Snappy: a raw block, and the three ways in which writers string blocks together."""

from collections.abc import Callable, Iterator

from hydration_core.packing import content
from hydration_core.packing.byte_stream import ByteStream, DamageError
from hydration_core.packing.compression.streaming import CHUNK_BYTES

FRAMES_MAGIC = b"\xff\x06\x00\x00sNaPpY"
JAVA_MAGIC = b"\x82SNAPPY\x00"

# A raw block may refer back to any of its bytes, so it is held whole.
_MAX_BLOCK_BYTES = 128 * 2**20
# What the largest block takes if nothing in it repeats.
_MAX_STORED_BYTES = 32 + _MAX_BLOCK_BYTES * 7 // 6
# The decoder copies in wide steps, and so may write this far past the last byte that is right.
_OVERSHOOT_BYTES = 32
_JAVA_HEADER_BYTES = 16

_CUT = "cut off: its Snappy data ends early"
_CORRUPT = "corrupt or cut off: not whole Snappy data"
_TOO_LARGE = "a Snappy block is corrupt, or larger than 128 MiB"


def by_name(name: str, head: bytes) -> Callable[[ByteStream], Iterator[bytes]] | None:
    """The codec of a file that has no signature, unless it is text under the wrong name."""
    if not head or not name.lower().endswith((".snappy", ".hsnappy")):
        return None
    # Hadoop starts with the high byte of a length. A raw block that starts so low has 10 bytes at most.
    if head[0] <= 8 and (len(head) > 10 or head.startswith(b"\0\0")):
        return hadoop_blocks
    # A block can be mostly text, but its lengths are not. One that starts with ASCII is short enough to try.
    telling = head[:8] if head[:1].isascii() else head
    if content.is_text(head) and not content.count_odd_bytes(telling) and not _is_whole_block(head):
        return None
    return raw


def raw(stream: ByteStream) -> Iterator[bytes]:
    _plain_size(stream.peek(5))  # refuses a block that is too large before it is fetched
    yield from _block(stream, _MAX_STORED_BYTES)
    stream.raise_early_end()


def frames(stream: ByteStream) -> Iterator[bytes]:
    """Each chunk is a type, a length of three bytes, and a body with a checksum."""
    import cramjam

    while header := stream.read(4):
        size = int.from_bytes(header[1:], "little")
        body = stream.read(size)
        if len(header) < 4 or len(body) < size:
            raise DamageError(_CUT)
        # The other types are padding, comments, and the signature again.
        if header[0] < 0x80:
            try:
                yield bytes(cramjam.snappy.decompress(FRAMES_MAGIC + header + body))
            except cramjam.DecompressionError:
                raise DamageError(_CORRUPT) from None


def java_blocks(stream: ByteStream) -> Iterator[bytes]:
    """As snappy-java writes them: a header, then raw blocks that each follow their stored length."""
    while head := stream.peek(len(JAVA_MAGIC)):
        if head != JAVA_MAGIC:
            yield from _block(stream, _length(stream), is_sized=True)
        elif len(stream.read(_JAVA_HEADER_BYTES)) < _JAVA_HEADER_BYTES:
            raise DamageError(_CUT)


def hadoop_blocks(stream: ByteStream) -> Iterator[bytes]:
    """A plain length, then raw blocks that each follow their stored length, until it is reached."""
    while stream.peek(1):
        missing = _length(stream)
        while missing > 0:
            for plain in _block(stream, _length(stream), is_sized=True):
                missing -= len(plain)
                yield plain
        if missing:
            raise DamageError(_CORRUPT)
    stream.raise_early_end()


def _length(stream: ByteStream) -> int:
    if len(data := stream.read(4)) < 4:
        raise DamageError(_CUT)
    return int.from_bytes(data)


def _block(stream: ByteStream, size: int, is_sized: bool = False) -> Iterator[bytes]:
    """Reads `size` bytes, or without `is_sized` at most as many."""
    import cramjam

    if size > _MAX_STORED_BYTES:
        raise DamageError(_TOO_LARGE)
    stored = bytearray()
    while len(stored) < size and stream.peek(1):
        stored += stream.read_some(size - len(stored))
    plain, is_whole = bytearray(_plain_size(bytes(stored[:5]))), True
    try:
        cramjam.snappy.decompress_raw_into(stored, plain)
    except cramjam.DecompressionError:
        is_whole = False
    is_cut = is_sized and len(stored) < size
    del stored
    # The bytes that the decoder did not reach are still NULs.
    end = len(plain) if is_whole else len(plain.rstrip(b"\0")) - _OVERSHOOT_BYTES
    for start in range(0, end, CHUNK_BYTES):
        yield bytes(plain[start : min(start + CHUNK_BYTES, end)])
    if is_cut or not is_whole:
        stream.raise_early_end()
        raise DamageError(_CUT if is_cut else _CORRUPT)


def _plain_size(start: bytes) -> int:
    """As a block's first bytes state it, or 0 if they are cut off."""
    import cramjam

    try:
        size = cramjam.snappy.decompress_raw_len(start)
    except cramjam.DecompressionError:
        return 0
    if size > _MAX_BLOCK_BYTES:
        raise DamageError(_TOO_LARGE)
    return size


def _is_whole_block(data: bytes) -> bool:
    try:
        for _ in raw(ByteStream(iter([data]))):
            pass
    except DamageError:
        return False
    return True
