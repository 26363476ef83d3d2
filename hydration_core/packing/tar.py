"""The files of a tar, in one pass.

`tarfile` parses each header. Its own loop is not used: that keeps every header, and takes damage for the end.
"""

import io
import math
import re
import tarfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from hydration_core.packing.byte_stream import ByteStream, DamageError
from hydration_core.packing.entry import Entry

_BLOCK_BYTES = tarfile.BLOCKSIZE
_CHECKSUM = re.compile(rb"[0-7 \0]{8}")
_EMPTY_BLOCK = bytes(_BLOCK_BYTES)
# With its long name, its attributes and its map of holes.
_MAX_HEADER_BYTES = 2**20
_USUAL_HEADER_BYTES = 4096
# What tarfile lets out when the numbers in a header make no sense.
_BAD_HEADER = (tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError)
_CUT = "cut off: its tar data ends early"


def is_tar(head: bytes) -> bool:
    """Also one that is cut or damaged in its first header. The oldest kind has only its checksum."""
    return head[257:265] in (tarfile.POSIX_MAGIC, tarfile.GNU_MAGIC) or _is_header(head[:_BLOCK_BYTES])


def entries(stream: ByteStream, note: Callable[[str], None]) -> Iterator[Entry]:
    """Goes on after an end marker, since tars can be joined, and from the next header after damage, which it notes."""
    has_ended = is_lost = False
    while block := stream.peek(_BLOCK_BYTES):
        if _is_header(block) and (info := _read_header(stream)):
            has_ended = is_lost = False
            yield from _entry(stream, info)
        elif _EMPTY_BLOCK.startswith(block):
            has_ended |= len(stream.read(_BLOCK_BYTES)) == _BLOCK_BYTES
        elif len(block) < _BLOCK_BYTES and not has_ended:
            break
        else:
            if not is_lost:
                note("corrupt or cut off: a tar header cannot be read")
            is_lost = True
            stream.read(len(block))
    stream.raise_early_end()
    if not has_ended and not is_lost:
        raise DamageError(_CUT)


def _entry(stream: ByteStream, info: tarfile.TarInfo) -> Iterator[Entry]:
    """Gives it if it is a file, and then passes what is left of it."""
    size = _stored_size(info)
    chunks = stream.exactly(size, _CUT)
    if info.isreg() and size:
        yield Entry(info.name, int(info.mtime * 1000) if math.isfinite(info.mtime * 1000) else None, chunks)
    for _ in chunks:
        pass
    stream.read(-size % _BLOCK_BYTES)


def _is_header(block: bytes) -> bool:
    if not _CHECKSUM.match(block, 148) or b"\0" not in block:
        return False
    try:
        tarfile.TarInfo.frombuf(block, "utf-8", "replace")
    except _BAD_HEADER:
        return False
    return True


def _read_header(stream: ByteStream) -> tarfile.TarInfo | None:
    """Reads nothing if it is damaged."""
    for size in (_USUAL_HEADER_BYTES, _MAX_HEADER_BYTES):
        file = io.BytesIO(stream.peek(size))
        with suppress(*_BAD_HEADER), tarfile.TarFile(fileobj=file, encoding="utf-8", errors="replace") as tar:
            if (info := tar.next()) and _stored_size(info) >= 0:
                break
    else:
        return None
    stream.read(info.offset_data)
    return info


def _stored_size(info: tarfile.TarInfo) -> int:
    if info.sparse is not None:
        # The holes are not stored, and a log loses only NULs with them.
        stretches: Any = info.sparse
        return sum(size for _, size in stretches)
    return info.size if info.isreg() or info.type not in tarfile.SUPPORTED_TYPES else 0
