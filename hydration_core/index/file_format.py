"""One file of the index: Parquet with one sorted column, whose every row says that an object has a word.

A row is the word's hash times the number of objects, plus the object's place among them. The footer holds the
objects' entries, and each row group's first row and checksum. The file's name holds the footer's own checksum.
"""

import base64
import hashlib
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec
import numpy
from isal.isal_zlib import crc32

from hydration_core.index.entry import Entry
from hydration_core.index.needs import Objects
from hydration_core.index.words import Hashes
from hydration_core.packing.byte_stream import DamageError, StorageError
from hydration_core.packing.range_file import RangeFile
from hydration_core.storage_errors import DamagedError

# Raise it with any change to the files, or to what the words of a record are. Other versions are ignored.
FORMAT_VERSION = 1

# Part of the format: rows that are read together are cut by it again, to test their checksums.
_ROWS_IN_A_GROUP = 16_384
# Row groups that lie this near each other are fetched together, up to a size.
_LONGEST_GAP_BYTES = 256 * 1024
_LONGEST_FETCH_BYTES = 8 * 2**20
# Threads that decode one at a time spend as long again in waiting for each other.
_GROUPS_AT_ONCE = 16
_CONTENTS_KEY = b"hydration"


class _Contents(msgspec.Struct):
    entries: list[Entry]
    first_rows: list[int]
    checksums: list[int]


class Seal(NamedTuple):
    """What a file's name says of its footer."""

    footer_bytes: int
    digest: str


def pack(entries: list[Entry], rows: Hashes) -> tuple[bytes, Seal]:
    """Sorts `rows` in place."""
    # It is slow to load and large, and a service with no index needs it seldom.
    import pyarrow.parquet

    rows.sort()
    groups = _in_groups(rows)
    contents = _Contents(entries, [int(group[0]) for group in groups], list(map(crc32, groups)))
    schema = pyarrow.schema([pyarrow.field("row", pyarrow.int64(), nullable=False)])
    sink = pyarrow.BufferOutputStream()
    options = {"use_dictionary": False, "write_statistics": False, "store_schema": False}
    with pyarrow.parquet.ParquetWriter(
        sink, schema, column_encoding="DELTA_BINARY_PACKED", compression="zstd", **options
    ) as writer:
        for group in groups:
            writer.write_table(pyarrow.table([group], schema=schema))
        text = base64.b64encode(zlib.compress(msgspec.json.encode(contents)))
        writer.add_key_value_metadata({_CONTENTS_KEY: text})
    data = sink.getvalue().to_pybytes()
    # Parquet ends with the footer's length, in four bytes, and four letters.
    footer = data[-int.from_bytes(data[-8:-4], "little") - 8 :]
    return data, Seal(len(footer), _digest(footer))


def rows_of(hashes: Hashes, places: Hashes | int, objects: int) -> Hashes:
    return hashes * objects + places


class IndexFile:
    """Its calls block, and raise DamagedError or whatever `read_range` does."""

    def __init__(self, read_range: Callable[[int, int], bytes], size: int, seal: Seal) -> None:
        import pyarrow.parquet

        footer = read_range(max(0, size - seal.footer_bytes), size)
        if _digest(footer) != seal.digest:
            raise DamagedError("its footer does not have the checksum that its name states")
        self._file = RangeFile(read_range, size)
        self._metadata = pyarrow.parquet.read_metadata(pyarrow.BufferReader(footer))
        self._parquet = pyarrow.parquet.ParquetFile(self._file, metadata=self._metadata, pre_buffer=False)
        text = zlib.decompress(base64.b64decode(self._metadata.metadata[_CONTENTS_KEY]))
        self._contents = msgspec.json.decode(text, type=_Contents)
        self.entries = self._contents.entries

    def holders(self, hashes: set[int]) -> dict[int, Objects]:
        """For each of the words, the objects that have it."""
        count, holders = len(self.entries), dict.fromkeys(hashes, 0)
        lowest = rows_of(numpy.array(sorted(hashes), numpy.int64), 0, count)
        first_rows = numpy.array(self._contents.first_rows, numpy.int64)
        # A word's rows can run on from one row group into the next ones.
        firsts = numpy.maximum(first_rows.searchsorted(lowest, "right") - 1, 0)
        ends = first_rows.searchsorted(lowest + count)
        groups = {
            group for span in set(zip(firsts.tolist(), ends.tolist(), strict=True)) for group in range(*span)
        }
        for rows in self._read(sorted(groups)):
            near = lowest[
                lowest.searchsorted(rows[0] - count, "right") : lowest.searchsorted(rows[-1], "right")
            ]
            starts, stops = rows.searchsorted(near), rows.searchsorted(near + count)
            for at in numpy.flatnonzero(stops > starts).tolist():
                has_word = numpy.zeros(count, bool)
                has_word[rows[starts[at] : stops[at]] - near[at]] = True
                holders[int(near[at]) // count] |= int.from_bytes(
                    numpy.packbits(has_word, bitorder="little"), "little"
                )
        return holders

    def pairs(self) -> Iterator[tuple[Hashes, Hashes]]:
        """All of its words' hashes, each with its object's place, a few row groups at a time."""
        for rows in self._read(list(range(len(self._contents.first_rows)))):
            yield numpy.divmod(rows, len(self.entries))

    def _read(self, groups: list[int]) -> Iterator[Hashes]:
        """Their rows, in order, a few groups at a time."""
        for run, stretch in self._runs(groups):
            self._file.expect([stretch])
            for start in range(0, len(run), _GROUPS_AT_ONCE):
                yield self._decoded(run[start : start + _GROUPS_AT_ONCE])

    def _decoded(self, groups: list[int]) -> Hashes:
        try:
            with self._file.errors_as_damage("a row group cannot be decoded"):
                rows: Hashes = self._parquet.read_row_groups(groups, use_threads=False).column(0).to_numpy()
        except DamageError as error:
            raise DamagedError(str(error)) from None
        except StorageError as failure:
            raise failure.error from None
        if list(map(crc32, _in_groups(rows))) != [self._contents.checksums[group] for group in groups]:
            raise DamagedError("a row group does not have the checksum that the footer states")
        return rows

    def _runs(self, groups: list[int]) -> Iterator[tuple[list[int], tuple[int, int]]]:
        """Those to fetch with one request, and the bytes that they span."""
        run, run_start, run_end = list[int](), 0, 0
        for group in groups:
            column = self._metadata.row_group(group).column(0)
            start, end = column.data_page_offset, column.data_page_offset + column.total_compressed_size
            if run and (start - run_end > _LONGEST_GAP_BYTES or end - run_start > _LONGEST_FETCH_BYTES):
                yield run, (run_start, run_end)
                run = []
            run_start, run_end = run_start if run else start, end
            run.append(group)
        if run:
            yield run, (run_start, run_end)


def _in_groups(rows: Hashes) -> list[Hashes]:
    return [rows[start : start + _ROWS_IN_A_GROUP] for start in range(0, len(rows), _ROWS_IN_A_GROUP)]


def _digest(footer: bytes) -> str:
    return hashlib.blake2b(footer, digest_size=12).hexdigest()
