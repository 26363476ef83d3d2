"""A file that is still being written."""

import codecs
import os
import zlib
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import BinaryIO

from hydration_core.storage.base import StoredObject

SAMPLE_BYTES = 1024
_LONGEST_REST_BYTES = 2**20

# Takes a length and a start.
Read = Callable[[int, int], bytes]


def fingerprint(file: BinaryIO, size: int) -> int:
    """Of the first and the last of its first `size` bytes, which appending leaves as they are."""
    length = min(size, SAMPLE_BYTES)
    return _fingerprint_of(os.pread(file.fileno(), length, 0), os.pread(file.fileno(), length, size - length))


def held_by(read: Read, versions: list[StoredObject]) -> list[StoredObject]:
    """Those with whose bytes a file starts. It reads forwards, since going back decompresses it anew."""
    start, held = read(SAMPLE_BYTES, 0) if versions else b"", []
    end_at = cache(
        lambda size: read(SAMPLE_BYTES, size - SAMPLE_BYTES) if size > SAMPLE_BYTES else start[:size]
    )
    for each in sorted(versions, key=lambda each: each.size):
        length, mark = start_of(each.size, each.fingerprint or 0)
        if (
            start_mark(start[:length]) == mark
            and _fingerprint_of(start[:length], end_at(each.size)) == each.fingerprint
        ):
            held.append(each)
    return held


def _fingerprint_of(start: bytes, end: bytes) -> int:
    return start_mark(start) << 32 | zlib.crc32(end)


class Sampler:
    """Takes the size and the fingerprint of bytes as they pass. Both are None until all have."""

    size: int | None = None
    fingerprint: int | None = None

    def watch(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        size, start, end = 0, b"", b""
        for chunk in chunks:
            size += len(chunk)
            start += chunk[: SAMPLE_BYTES - len(start)]
            end = (end + chunk[-SAMPLE_BYTES:])[-SAMPLE_BYTES:]
            yield chunk
        self.size, self.fingerprint = size, _fingerprint_of(start, end)


def start_mark(start: bytes) -> int:
    """The upper half of a fingerprint. A bit is left for the sign of Postgres's bigint."""
    return zlib.crc32(start) >> 1


def start_of(size: int, fingerprint: int) -> tuple[int, int]:
    """How many of a file's first bytes its fingerprint knows, and their mark."""
    return min(size, SAMPLE_BYTES), fingerprint >> 32


def rest_of_line(file: BinaryIO, size: int) -> bytes:
    return rest_of_line_by(partial(os.pread, file.fileno()), size)


def rest_of_line_by(read: Callable[[int, int], bytes], size: int) -> bytes:
    """What completes the line of text in which its first `size` bytes end: a writer flushes in mid-line."""
    head = read(SAMPLE_BYTES, 0)
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return b""
    rest = read(_LONGEST_REST_BYTES, size - 1)
    return b"" if b"\0" in head else rest[1 : rest.find(b"\n") + 1]
