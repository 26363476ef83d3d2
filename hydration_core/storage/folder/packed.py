"""Looks into a file that rotation has packed, to compare it with its original. Its records are read elsewhere."""

import bz2
import gzip
import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any, TypeVar

from hydration_core.storage.folder.growth import Read
from hydration_core.ticks import tick

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# What packing adds to a name.
SUFFIX = re.compile(r"(?:(?:\.tar)?\.(?:gz|zst|bz2|xz|lz4)|\.zip|\.tgz)\Z")

_BYTES_PER_TICK = 8 << 20
# A tar's first file starts within so many bytes, and a zip's index is no larger. More would make it a bundle.
_INDEX_BYTES = 16 * 1024
# LZ4 raises RuntimeError, and so does an encrypted zip. A header that makes no sense gives ValueError.
_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)

T = TypeVar("T")


def keys_before_packing(key: str) -> list[str]:
    """Those that its name suggests. app.log.tar.gz may have been a tar or a log, and app.zip was app.log."""
    if not (suffix := SUFFIX.search(key)):
        return []
    stem = key[: suffix.start()]
    is_container = suffix[0].startswith((".tar", ".tgz", ".zip"))
    return [stem + each for each in ("", ".tar", ".log", ".txt")] if is_container else [stem]


def is_packed(start: bytes) -> bool:
    return start.startswith(tuple(_OPENERS))


def look_inside(file: IO[bytes], look: Callable[[Read], T]) -> list[T]:
    """What `look` sees in each layer, as far as it is not damaged. Of a zip or tar, it sees the first file."""
    seen, magic = [], _read(file, 6, 0)
    file.seek(0)
    opener = next((each for start, each in _OPENERS.items() if magic.startswith(start)), None)
    with suppress(*_DAMAGE):
        read = partial(_read, opener(file) if opener else file)
        is_tar = read(5, 257) == b"ustar"
        if opener:
            seen.append(look(read))
        if is_tar and (in_tar := _first_in_tar(read)):
            seen.append(look(in_tar))
    return seen


def _read(file: IO[bytes], length: int, start: int) -> bytes:
    for place in range(file.tell(), start, _BYTES_PER_TICK):
        file.seek(place)
        tick()
    file.seek(start)
    return file.read(length)


def _first_in_tar(read: Read) -> Read | None:
    with tarfile.TarFile(fileobj=io.BytesIO(read(_INDEX_BYTES, 0))) as tar:
        if not (first := next((each for each in tar if each.isreg() and each.size), None)):
            return None
    return lambda length, start: read(max(0, min(length, first.size - start)), first.offset_data + start)


def _first_in_zip(file: IO[bytes]) -> IO[bytes]:
    """`zipfile` holds the index whole, and puts no bound on what bzip2 or LZMA gives at once."""
    end = _read(file, _INDEX_BYTES, max(0, file.seek(0, io.SEEK_END) - _INDEX_BYTES))
    if int.from_bytes(end.rpartition(b"PK\x05\x06")[2][8:12], "little") <= _INDEX_BYTES:
        archive = zipfile.ZipFile(file)
        first = next((each for each in archive.infolist() if each.file_size), None)
        if first and first.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            return archive.open(first)
    return io.BytesIO()


def _lz4_file(file: IO[bytes]) -> Any:
    import lz4.frame

    return lz4.frame.LZ4FrameFile(file)


_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\0": lzma.LZMAFile,
    b"\x28\xb5\x2f\xfd": zstd.ZstdFile,
    b"\x04\x22\x4d\x18": _lz4_file,
    b"PK\x03\x04": _first_in_zip,
}
