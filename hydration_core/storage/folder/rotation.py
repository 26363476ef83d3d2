"""What log rotation makes of a file's name and of its bytes."""

import bz2
import gzip
import lzma
import math
import re
import sys
import zlib
from collections.abc import Callable
from io import BufferedIOBase
from typing import BinaryIO, TypeVar

from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder import growth
from hydration_core.ticks import tick

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PACKED = (".gz", ".zst", ".bz2", ".xz", ".lz4", ".snappy", ".zip", ".parquet", ".avro")
_OPENERS: dict[bytes, Callable[[BinaryIO], BufferedIOBase]] = {
    b"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\0": lzma.LZMAFile,
    b"\x28\xb5\x2f\xfd": zstd.ZstdFile,
}
_BYTES_PER_TICK = 8 << 20
_MONTH_MS = 30 * 86_400_000
_NUMBERED = re.compile(r".+\.[0-9]{1,4}(?:\.[a-z][a-z0-9]*)?")

T = TypeVar("T")


def is_packed(key: str) -> bool:
    return key.endswith(PACKED)


def is_much_later(copy: StoredObject, original: StoredObject) -> bool:
    """Lines that state no year take it from their file's time, so in such a copy they may get another."""
    return (copy.modified_ms or 0) - (original.modified_ms or math.inf) > _MONTH_MS


def may_reuse_name(stored: StoredObject) -> bool:
    """Not that of a packed object that is filed by its time: another file there is a new version of it."""
    is_filed_object = stored.period_start_ms is not None and is_packed(stored.key)
    return not is_filed_object or bool(_NUMBERED.fullmatch(stored.key))


def once_unpacked(file: BinaryIO, look: Callable[[growth.Read], T]) -> T | None:
    """What `look` sees in it once it is decompressed. None if it is not compressed, or is damaged."""
    magic = file.read(6)
    file.seek(0)
    if not (opener := next((each for start, each in _OPENERS.items() if magic.startswith(start)), None)):
        return None

    def read(length: int, start: int) -> bytes:
        for place in range(unpacked.tell(), start, _BYTES_PER_TICK):
            unpacked.seek(place)
            tick()
        unpacked.seek(start)
        return unpacked.read(length)

    try:
        with opener(file) as unpacked:
            return look(read)
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError):
        return None
