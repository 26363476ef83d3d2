"""The files of a zip, in the order in which they are stored.

`zipfile` reads the index. Our codecs read the data: its own have no bound on bzip2 and LZMA, and no zstd.
"""

import copy
import stat
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from hydration_core.packing.byte_stream import ByteStream, DamageError
from hydration_core.packing.compression import Codec, streaming
from hydration_core.packing.entry import Entry
from hydration_core.packing.range_file import RangeFile, TooLargeError

# The index is held whole, at up to 12 times this size.
_INDEX_ENTRY = b"PK\x01\x02"
_MAX_INDEX_BYTES = 8 * 2**20
_ENCRYPTED = 0x01
_LZMA_HAS_END_MARK = 0x02
_SIZE_FOLLOWS = 0x08
_UNIX_TIME_FIELD = 0x5455
_BAD_HEADER = "corrupt: its zip header cannot be read"
_CUT = "cut off: its zip data ends early"

# A member's own header: its flags, method, time, date, stored size, and the sizes of its name and extra fields.
_HEADER = struct.Struct("<6x4H4xI4x2H")
_HEADER_MAGIC = b"PK\x03\x04"
_SEE_ZIP64 = 2**32 - 1
_MAX_DESCRIPTOR_BYTES = 24
_SELF_ENDING = (zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2)

_METHODS: dict[int, Codec] = {
    zipfile.ZIP_STORED: ByteStream.chunks,
    zipfile.ZIP_DEFLATED: streaming.DEFLATE,
    zipfile.ZIP_BZIP2: streaming.BZIP2,
    zipfile.ZIP_LZMA: streaming.XZ,
    93: streaming.ZSTD,
    95: streaming.XZ,
}


def entries(file: RangeFile, note: Callable[[str], None]) -> Iterator[Entry]:
    """It notes the damage after which it can go on."""
    try:
        with (
            file.reads_limited_to(_MAX_INDEX_BYTES, "the list of its zip members is larger than 8 MiB"),
            file.errors_as_damage("corrupt or cut off: the list of its zip members cannot be read"),
        ):
            archive = zipfile.ZipFile(file)
    except TooLargeError:
        raise
    except DamageError:
        yield from _entries_without_index(ByteStream(file.chunks()))
        raise
    infos = sorted(archive.infolist(), key=lambda info: info.header_offset)
    if (infos[0].header_offset if infos else archive.start_dir) > 0:
        note("corrupt, or several zip files joined: its first members are not in its list")
    if any(_INDEX_ENTRY in info.comment or _INDEX_ENTRY in info.extra for info in infos):
        note("corrupt: one entry of its list of zip members runs over the next")
    file.expect([(0, file.size)])
    taken_until = 0
    for info in infos:
        # Members that share their bytes make a small file unpack without end.
        overlaps = info.header_offset < taken_until
        if not overlaps:
            taken_until = info.header_offset + 1 + info.compress_size
        is_file = not info.filename.endswith("/") and not stat.S_ISLNK(info.external_attr >> 16)
        if is_file and (info.file_size or info.CRC):
            yield Entry(info.filename, _modified_ms(info), _chunks(file, archive, info, overlaps))


def _chunks(
    file: RangeFile, archive: zipfile.ZipFile, info: zipfile.ZipInfo, overlaps: bool
) -> Iterator[bytes]:
    if overlaps:
        raise DamageError("corrupt: it overlaps another zip member")
    if info.flag_bits & _ENCRYPTED:
        raise DamageError("it is encrypted")
    if info.compress_type not in _METHODS:
        raise DamageError(f"zip's compression method {info.compress_type} is not supported")
    checksum = 0
    for chunk in _METHODS[info.compress_type](ByteStream(_stored_chunks(file, archive, info))):
        checksum = zlib.crc32(chunk, checksum)
        yield chunk
    if checksum != info.CRC:
        raise DamageError("corrupt zip data (wrong checksum)")


def _stored_chunks(file: RangeFile, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    as_stored = copy.copy(info)
    as_stored.compress_type, as_stored.file_size = zipfile.ZIP_STORED, info.compress_size
    del as_stored.CRC  # which is that of the plain bytes
    with file.errors_as_damage(_BAD_HEADER):
        member = archive.open(as_stored)
        # The older .lzma format differs only in its header: the same five properties, then the size.
        if info.compress_type == zipfile.ZIP_LZMA:
            size = -1 if info.flag_bits & _LZMA_HAS_END_MARK else info.file_size
            chunk = member.read(9)[4:] + struct.pack("<q", size)
        else:
            chunk = member.read(streaming.CHUNK_BYTES)
    while chunk:
        yield chunk
        with file.errors_as_damage(_CUT):
            chunk = member.read(streaming.CHUNK_BYTES)


def _entries_without_index(stream: ByteStream) -> Iterator[Entry]:
    """A cut loses the index, but each member has a header too. Ends at the first whose end cannot be told."""
    while len(header := stream.read(_HEADER.size)) == _HEADER.size and header.startswith(_HEADER_MAGIC):
        flags, method, clock, day, size, name_size, extra_size = _HEADER.unpack(header)
        date = (1980 + (day >> 9), day >> 5 & 15, day & 31, clock >> 11, clock >> 5 & 63, (clock & 31) * 2)
        info = zipfile.ZipInfo(stream.read(name_size).decode(errors="replace"), date)
        info.extra = stream.read(extra_size)
        is_sized = method == zipfile.ZIP_STORED and not flags & _SIZE_FOLLOWS and size != _SEE_ZIP64
        if flags & _ENCRYPTED or not (is_sized or method in _SELF_ENDING):
            return
        chunks = stream.exactly(size, _CUT) if is_sized else _METHODS[method](stream)
        yield Entry(info.filename, _modified_ms(info), chunks)
        for _ in chunks:
            pass
        if flags & _SIZE_FOLLOWS:
            stream.read(max(0, stream.peek(_MAX_DESCRIPTOR_BYTES + 4).find(_HEADER_MAGIC)))


def _modified_ms(info: zipfile.ZipInfo) -> int | None:
    """The Unix time that most writers add, or else the writer's clock time, taken as UTC."""
    extra, start = info.extra, 0
    while start + 9 <= len(extra):
        kind, size, present, seconds = struct.unpack_from("<HHBI", extra, start)
        if kind == _UNIX_TIME_FIELD and size >= 5 and present & 1:
            return int(seconds) * 1000
        start += 4 + size
    try:
        return int(datetime(*info.date_time, tzinfo=UTC).timestamp()) * 1000
    except ValueError:
        return None
