"""The rows of a Parquet file as JSON lines, but for the row groups that are out of range."""

import io
import struct
from collections.abc import Iterator
from functools import reduce
from itertools import compress, groupby
from typing import Any

import pyarrow
import pyarrow.parquet

from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.members import Footer, IsOutOfRange, Member, SkippedRows
from hydration_core.formats.tables import arrow_values, json_values
from hydration_core.formats.tables.parquet_groups import BAD_FOOTER, RowGroup, row_groups, time_columns
from hydration_core.packing.byte_stream import DamageError
from hydration_core.packing.range_file import AHEAD_BYTES, RangeFile
from hydration_core.ticks import ticking
from hydration_core.time_range import Period

_MAX_FOOTER_BYTES = 16 * 2**20
# What pyarrow asks for first, in the hope that it holds the footer.
_TAIL_BYTES = 64 * 1024
# The footer does not tell how large rows are once decoded, so a batch starts small and grows towards a size.
_FIRST_BATCH_ROWS = 16
_MAX_BATCH_ROWS = 1024
_BATCH_BYTES = 2**20
# With these, pyarrow reads a page at a time, and on the caller's thread.
_OPTIONS = {"buffer_size": 16 * 1024, "pre_buffer": False, "page_checksum_verification": True}


def members(
    file: RangeFile, errors: ReadErrors, is_out_of_range: IsOutOfRange
) -> Iterator[Member | SkippedRows]:
    """One for each run of row groups that are read, or that are skipped."""
    with file.errors_as_damage(BAD_FOOTER):
        footer = _read_footer(file)
        table = _Table(file, errors)
    groups = [group for group in ticking(row_groups(footer, table.time_columns)) if group.rows]
    of_all = Footer(sum(group.rows for group in groups), _spans_of_all(groups))

    def can_skip(index: int) -> bool:
        # A row with no time takes that of the row before it, so the next group must have its own times too.
        following = groups[min(index + 1, len(groups) - 1)]
        spans = {name: span for name, span in groups[index].spans.items() if name in following.spans}
        return bool(spans) and is_out_of_range(tuple(table.names), spans)

    for is_skipped, indexes in groupby(range(len(groups)), can_skip):
        run = [groups[index] for index in indexes]
        if is_skipped:
            yield SkippedRows(sum(group.rows for group in run))
        else:
            yield Member(table.lines(run), typed_times=table.typed_times, footer=of_all)


def _spans_of_all(groups: list[RowGroup]) -> dict[str, Period]:
    names = [
        name for first in groups[:1] for name in first.spans if all(name in each.spans for each in groups)
    ]
    return {name: reduce(Period.joined, (each.spans[name] for each in groups)) for name in names}


def _read_footer(file: RangeFile) -> bytes:
    """A file ends with its footer, the footer's size and the signature. They stay held, for pyarrow to read."""
    file.expect([(max(0, file.size - _TAIL_BYTES), file.size)])
    file.seek(-8, io.SEEK_END)
    size, signature = struct.unpack("<I4s", file.read(8))
    if signature != b"PAR1" or size + 8 > file.size:
        raise DamageError(BAD_FOOTER)
    if size > _MAX_FOOTER_BYTES:
        raise DamageError("its Parquet footer is larger than 16 MiB")
    start = file.seek(-8 - size, io.SEEK_END)
    if size + 8 > _TAIL_BYTES:
        file.expect([(start, file.size)])
    return file.read(size)


class _Table:
    def __init__(self, file: RangeFile, errors: ReadErrors) -> None:
        self._file = file
        self._errors = errors
        self._parquet = pyarrow.parquet.ParquetFile(file, **_OPTIONS)
        schema = self._parquet.schema_arrow
        self.names = json_values.distinct_names(schema.names)
        self.typed_times = tuple(compress(self.names, map(pyarrow.types.is_timestamp, schema.types)))
        self.time_columns = time_columns(self._parquet)
        # As nanoseconds, an INT96 time wraps around outside the years 1677 to 2262. This reads it again.
        self._in_micros = pyarrow.parquet.ParquetFile(
            file, metadata=self._parquet.metadata, coerce_int96_timestamp_unit="us", **_OPTIONS
        )
        kinds = zip(schema, self._in_micros.schema_arrow, strict=True)
        self._int96_names = {
            index: one.name for index, (one, other) in enumerate(kinds) if one.type != other.type
        }

    def lines(self, groups: list[RowGroup]) -> Iterator[bytes]:
        for together in _fetched_together(groups):
            start, end = together[0].start, together[-1].end
            self._file.expect([(start, end)] if end - start <= AHEAD_BYTES else together[0].stretches)
            for group in together:
                try:
                    yield from self._lines_of(group)
                except DamageError as error:
                    self._errors.note(str(error))

    def _lines_of(self, group: RowGroup) -> Iterator[bytes]:
        cause = f"corrupt: Parquet row group {group.index + 1} cannot be read whole"
        batches, unread = self._batches(group), group.rows
        while unread > 0:
            with self._file.errors_as_damage(cause):
                count, lines = next(batches)
            unread -= count
            yield lines

    def _batches(self, group: RowGroup) -> Iterator[tuple[int, bytes]]:
        """Each is a number of rows, and their lines."""
        options = {"batch_size": _FIRST_BATCH_ROWS, "row_groups": [group.index], "use_threads": False}
        in_micros = self._in_micros.iter_batches(columns=list(self._int96_names.values()), **options)
        for batch in self._parquet.iter_batches(**options):
            columns = [arrow_values.values(column) for column in batch.columns]
            if self._int96_names:
                for index, column in zip(self._int96_names, next(in_micros).columns, strict=True):
                    columns[index] = _unwrapped(columns[index], arrow_values.values(column))
            lines = json_values.as_lines(arrow_values.rows(self.names, columns))
            yield len(batch), lines
            rows = max(1, min(len(batch) * _BATCH_BYTES // len(lines), len(batch) * 4, _MAX_BATCH_ROWS))
            for file in (self._parquet, self._in_micros):
                file.reader.set_batch_size(rows)


def _fetched_together(groups: list[RowGroup]) -> Iterator[list[RowGroup]]:
    """Small row groups share a request."""
    together: list[RowGroup] = []
    for group in groups:
        if together and (group.start < together[-1].end or group.end - together[0].start > AHEAD_BYTES):
            yield together
            together = []
        together.append(group)
    yield together


def _unwrapped(in_nanos: Any, in_micros: Any) -> Any:
    """The same values, read in both units. Where a time differs, the one in nanoseconds has wrapped around."""
    if isinstance(in_nanos, list):
        return list(map(_unwrapped, in_nanos, in_micros))
    if isinstance(in_nanos, dict):
        return dict(zip(in_nanos, map(_unwrapped, in_nanos.values(), in_micros.values()), strict=True))
    agrees = isinstance(in_micros, str) and in_nanos.startswith(in_micros)
    return in_nanos if agrees else in_micros
