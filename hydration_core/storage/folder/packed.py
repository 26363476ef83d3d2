"""Looks into a file that rotation has packed, to compare it with its original. Its records are read elsewhere."""

import bz2
import calendar
import gzip
import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import IO, Any, NamedTuple, TypeVar

from hydration_core.storage.folder.growth import Read
from hydration_core.ticks import tick

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# What packing adds to a name.
SUFFIX = re.compile(r"(?:(?:\.tar)?\.(?:gz|zst|bz2|xz|lz4)|\.zip|\.tgz)\Z")

_ZIP = b"PK\x03\x04"
_BYTES_PER_TICK = 8 << 20
# A tar's first file starts within so many bytes, and a zip's index is no larger. More would make it a bundle.
_INDEX_BYTES = 16 * 1024
# LZ4 and an encrypted zip raise RuntimeError. A header that makes no sense gives ValueError or OverflowError.
_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    OverflowError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)

T = TypeVar("T")


class _Layer(NamedTuple):
    read: Read
    # Of a file in a zip or tar, unless its writer gave it none.
    modified_ms: int | None = None


def keys_before_packing(key: str) -> list[str]:
    """Those that its name suggests. app.log.tar.gz may have been a tar or a log, and app.zip was app.log."""
    if not (suffix := SUFFIX.search(key)):
        return []
    stem = key[: suffix.start()]
    is_container = suffix[0].startswith((".tar", ".tgz", ".zip"))
    return [stem + each for each in ("", ".tar", ".log", ".txt")] if is_container else [stem]


def has_signature(start: bytes) -> bool:
    return start.startswith((_ZIP, *_OPENERS))


def look_inside(file: IO[bytes], look: Callable[[Read], T]) -> list[T]:
    """What `look` sees in each layer, as far as it is not damaged. Of a zip or tar, it sees the first file."""
    seen = []
    with suppress(*_DAMAGE):
        for layer in _layers(file):
            seen.append(look(layer.read))
    return seen


def time_inside(file: IO[bytes]) -> int | None:
    """When the first file of a zip or tar was last modified."""
    with suppress(*_DAMAGE):
        return next((each.modified_ms for each in _layers(file) if each.modified_ms is not None), None)
    return None


def _layers(file: IO[bytes]) -> Iterator[_Layer]:
    magic = _read(file, 6, 0)
    file.seek(0)
    if magic.startswith(_ZIP):
        yield from _first_in_zip(file)
        return
    opener = next((each for start, each in _OPENERS.items() if magic.startswith(start)), None)
    read = partial(_read, opener(file) if opener else file)
    is_tar = read(5, 257) == b"ustar"
    if opener:
        yield _Layer(read)
    if is_tar:
        yield from _first_in_tar(read)


def _read(file: IO[bytes], length: int, start: int) -> bytes:
    for place in range(file.tell(), start, _BYTES_PER_TICK):
        file.seek(place)
        tick()
    file.seek(start)
    return file.read(length)


def _first_in_tar(read: Read) -> Iterator[_Layer]:
    with tarfile.TarFile(fileobj=io.BytesIO(read(_INDEX_BYTES, 0))) as tar:
        # A damaged header may lead back to itself.
        entries = islice(tar, _INDEX_BYTES // tarfile.BLOCKSIZE)
        first = next((each for each in entries if each.isreg() and each.size > 0), None)
    if first:
        offset, size = first.offset_data, first.size
        yield _Layer(
            lambda length, start: read(max(0, min(length, size - start)), offset + start),
            int(first.mtime * 1000) or None,
        )


def _first_in_zip(file: IO[bytes]) -> Iterator[_Layer]:
    """`zipfile` holds the index whole, and puts no bound on what bzip2 or LZMA gives at once."""
    end = _read(file, _INDEX_BYTES, max(0, file.seek(0, io.SEEK_END) - _INDEX_BYTES))
    if int.from_bytes(end.rpartition(b"PK\x05\x06")[2][8:12], "little") > _INDEX_BYTES:
        return
    archive = zipfile.ZipFile(file)
    first = next((each for each in archive.infolist() if each.file_size), None)
    if first and first.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        has_time = first.date_time[1] > 0
        yield _Layer(
            partial(_read, archive.open(first)), calendar.timegm(first.date_time) * 1000 if has_time else None
        )


def _lz4_file(file: IO[bytes]) -> Any:
    import lz4.frame

    return lz4.frame.LZ4FrameFile(file)


_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\0": lzma.LZMAFile,
    b"\x28\xb5\x2f\xfd": zstd.ZstdFile,
    # pzstd starts with a frame to skip.
    b"\x50\x2a\x4d\x18": zstd.ZstdFile,
    b"\x04\x22\x4d\x18": _lz4_file,
}
