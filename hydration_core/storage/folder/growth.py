"""A file that is still being written."""

import codecs
import os
import zlib
from collections.abc import Callable
from functools import partial
from typing import BinaryIO

_SAMPLE_BYTES = 1024
_LONGEST_REST_BYTES = 2**20


def fingerprint(file: BinaryIO, size: int) -> int:
    """Of the first and the last of its first `size` bytes, which appending leaves as they are."""
    return fingerprint_by(partial(os.pread, file.fileno()), size)


def fingerprint_by(read: Callable[[int, int], bytes], size: int) -> int:
    """`read` takes a length and a start."""
    length = min(size, _SAMPLE_BYTES)
    return zlib.crc32(read(length, 0) + read(length, size - length))


def rest_of_line(file: BinaryIO, size: int) -> bytes:
    """What completes the line of text in which its first `size` bytes end: a writer flushes in mid-line."""
    head = os.pread(file.fileno(), _SAMPLE_BYTES, 0)
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return b""
    rest = os.pread(file.fileno(), _LONGEST_REST_BYTES, size - 1)
    return b"" if b"\0" in head else rest[1 : rest.find(b"\n") + 1]
