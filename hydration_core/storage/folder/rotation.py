"""What log rotation makes of a file's name and of its bytes."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable
from io import BufferedIOBase
from typing import BinaryIO

from hydration_core.storage.folder import growth
from hydration_core.ticks import tick

_OPENERS: dict[bytes, Callable[[BinaryIO], BufferedIOBase]] = {
    b"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\0": lzma.LZMAFile,
}
_BYTES_PER_TICK = 8 << 20
_NUMBERED = re.compile(r"(.+\.)([0-9]{1,4})(?:\.[a-z][a-z0-9]*)?")


def earlier_keys(key: str) -> list[str]:
    """Where a copy may come from: `app.log.2.gz` from `app.log.1`, `app.log.2`, `app.log` or `app`."""
    start = key.rfind("/") + 1
    keys = [key[:end] for end in range(start + 1, len(key)) if key[end] in ".-_"]
    if numbered := _NUMBERED.fullmatch(key, start):
        keys.append(f"{key[:start]}{numbered[1]}{int(numbered[2]) - 1}")
    return keys[::-1]


def unpacked_fingerprint(file: BinaryIO, size: int) -> int | None:
    """The fingerprint of its first `size` bytes once decompressed. None if it has no such bytes."""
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
            return growth.fingerprint_by(read, size)
    except (OSError, EOFError, zlib.error, lzma.LZMAError):
        return None
