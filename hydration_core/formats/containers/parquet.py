"""The rows of a Parquet file as JSON lines, but for the row groups that are out of range."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import pyarrow
import pyarrow.parquet

from hydration_core.formats.byte_stream import DamageError
from hydration_core.formats.containers import arrow_values, json_values
from hydration_core.formats.containers.parquet_times import TimeColumns
from hydration_core.formats.containers.range_file import AHEAD_BYTES, RangeFile
from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.members import IsOutOfRange, Member, SkippedRows

_MAX_FOOTER_BYTES = 32 * 2**20
_BAD_FOOTER = "corrupt, cut off or encrypted: its Parquet footer cannot be read"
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
    with (
        file.reads_limited_to(_MAX_FOOTER_BYTES, "its Parquet footer is larger than 32 MiB"),
        file.errors_as_damage(_BAD_FOOTER),
    ):
        table = _Table(file, errors)
    for is_skipped, run in groupby(table.groups, lambda group: table.can_skip(group, is_out_of_range)):
        groups = list(run)
        if is_skipped:
            yield SkippedRows(sum(group.rows for group in groups))
        else:
            yield Member(table.lines(groups), typed_times=table.typed_times)


class _RowGroup:
    def __init__(self, index: int, metadata: Any, time_columns: TimeColumns) -> None:
        self.index = index
        self.rows: int = metadata.num_rows
        self.spans = time_columns.spans(metadata)
        self.following: _RowGroup | None = None
        self._metadata = metadata
        stretches = self.column_stretches()
        self.start, self.end = min(start for start, _ in stretches), max(end for _, end in stretches)

    def column_stretches(self) -> list[tuple[int, int]]:
        stretches = []
        for column in map(self._metadata.column, range(self._metadata.num_columns)):
            start = min(column.data_page_offset, column.dictionary_page_offset or column.data_page_offset)
            stretches.append((start, start + column.total_compressed_size))
        return stretches


class _Table:
    def __init__(self, file: RangeFile, errors: ReadErrors) -> None:
        self._file = file
        self._errors = errors
        self._parquet = pyarrow.parquet.ParquetFile(file, **_OPTIONS)
        metadata, schema = self._parquet.metadata, self._parquet.schema_arrow
        self._names = json_values.distinct_names(schema.names)
        self.typed_times = tuple(
            name
            for name, kind in zip(self._names, schema.types, strict=True)
            if pyarrow.types.is_timestamp(kind)
        )
        time_columns = TimeColumns(self._parquet)
        self.groups: list[_RowGroup] = []
        for index in range(metadata.num_row_groups):
            if (group := metadata.row_group(index)).num_rows:
                self.groups.append(_RowGroup(index, group, time_columns))
        for group, following in zip(self.groups, self.groups[1:], strict=False):
            group.following = following
        # As nanoseconds, an INT96 time wraps around outside the years 1677 to 2262. These read it again.
        self._in_micros = pyarrow.parquet.ParquetFile(
            file, metadata=metadata, coerce_int96_timestamp_unit="us", **_OPTIONS
        )
        in_micros = self._in_micros.schema_arrow.types
        self._int96_columns = [index for index, kind in enumerate(schema.types) if kind != in_micros[index]]

    def can_skip(self, group: _RowGroup, is_out_of_range: IsOutOfRange) -> bool:
        # A row with no time takes that of the row before it, so the next group must have its own times too.
        following = group.following or group
        spans = {name: span for name, span in group.spans.items() if name in following.spans}
        return bool(spans) and is_out_of_range(tuple(self._names), spans)

    def lines(self, groups: list[_RowGroup]) -> Iterator[bytes]:
        for together in _fetched_together(groups):
            start, end = together[0].start, together[-1].end
            self._file.expect(
                [(start, end)] if end - start <= AHEAD_BYTES else together[0].column_stretches()
            )
            for group in together:
                try:
                    yield from self._lines_of(group)
                except DamageError as error:
                    self._errors.note(str(error))

    def _lines_of(self, group: _RowGroup) -> Iterator[bytes]:
        cause = f"corrupt: Parquet row group {group.index + 1} cannot be read whole"
        batches, unread = self._batches(group), group.rows
        while unread > 0:
            with self._file.errors_as_damage(cause):
                count, lines = next(batches)
            unread -= count
            yield lines

    def _batches(self, group: _RowGroup) -> Iterator[tuple[int, bytes]]:
        """Each is a number of rows, and their lines."""
        options = {"batch_size": _FIRST_BATCH_ROWS, "row_groups": [group.index], "use_threads": False}
        int96_names = [self._parquet.schema_arrow.names[index] for index in self._int96_columns]
        in_micros = self._in_micros.iter_batches(columns=int96_names, **options)
        for batch in self._parquet.iter_batches(**options):
            columns = [arrow_values.values(column) for column in batch.columns]
            if int96_names:
                for index, column in zip(self._int96_columns, next(in_micros).columns, strict=True):
                    columns[index] = _unwrapped(columns[index], arrow_values.values(column))
            lines = json_values.as_lines(arrow_values.rows(self._names, columns))
            yield len(batch), lines
            rows = max(1, min(len(batch) * _BATCH_BYTES // len(lines), len(batch) * 4, _MAX_BATCH_ROWS))
            for file in (self._parquet, self._in_micros):
                file.reader.set_batch_size(rows)


def _fetched_together(groups: list[_RowGroup]) -> Iterator[list[_RowGroup]]:
    """Small row groups share a request."""
    together: list[_RowGroup] = []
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
