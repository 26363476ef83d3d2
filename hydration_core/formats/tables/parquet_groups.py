"""What a Parquet footer says about each row group: where it lies, and which times it holds.

pyarrow tells this too, but aborts the whole process where a column's entry in the footer is corrupt.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pyarrow import types

from hydration_core.formats.tables.thrift import ThriftReader
from hydration_core.packing.byte_stream import DamageError
from hydration_core.record import LAST_MS
from hydration_core.time_range import Period

BAD_FOOTER = "corrupt, cut off or encrypted: its Parquet footer cannot be read"

# The start of 2001. From then until LAST_MS, a number can be a Unix time in one unit only.
_FIRST_MS = 978_307_200_000
_NANOS = {"seconds": 10**9, "milliseconds": 10**6, "microseconds": 10**3, "nanoseconds": 1}

# Field numbers in parquet.thrift: of FileMetaData, RowGroup, ColumnChunk, ColumnMetaData and Statistics.
_ROW_GROUPS = 4
_COLUMNS, _NUM_ROWS = 1, 3
_META_DATA = 3
_COMPRESSED_SIZE, _DATA_OFFSET, _DICTIONARY_OFFSET, _STATISTICS = 7, 9, 11, 12
_OLD_MAX, _OLD_MIN, _NULL_COUNT, _MAX, _MIN = 1, 2, 3, 5, 6

# By each column's index, its name and the units that it may count in.
TimeColumns = dict[int, tuple[str, list[str]]]


@dataclass
class RowGroup:
    index: int
    rows: int
    # The first byte and the end of each column, and of them all.
    stretches: list[tuple[int, int]]
    start: int
    end: int
    # Of the columns that hold a time in every row.
    spans: dict[str, Period]


def time_columns(parquet_file: Any) -> TimeColumns:
    """The top-level columns that are UTC timestamps or integers."""
    schema, columns = parquet_file.schema_arrow, {}
    for index, path in enumerate(parquet_file.reader.column_paths):
        if len(path) > 1 or len(schema.get_all_field_indices(path[0])) != 1:
            continue
        kind = schema.field(path[0]).type
        if types.is_integer(kind):
            columns[index] = (path[0], list(_NANOS))
        elif types.is_timestamp(kind) and kind.tz:
            stored = json.loads(parquet_file.schema.column(index).logical_type.to_json())
            if stored.get("timeUnit") in _NANOS:
                columns[index] = (path[0], [stored["timeUnit"]])
    return columns


def row_groups(footer: bytes, times: TimeColumns) -> Iterator[RowGroup]:
    try:
        for index, group in enumerate(ThriftReader(footer).list_in_field(_ROW_GROUPS)):
            columns = [column[_META_DATA] for column in group[_COLUMNS]]
            if group[_NUM_ROWS] < 0:
                raise DamageError(BAD_FOOTER)
            stretches = list(map(_stretch, columns)) or [(0, 0)]
            start, end = min(start for start, _ in stretches), max(end for _, end in stretches)
            spans = {name: span for at, (name, units) in times.items() if (span := _span(columns[at], units))}
            yield RowGroup(index, group[_NUM_ROWS], stretches, start, end, spans)
    except (LookupError, ValueError, RecursionError, TypeError, AttributeError):
        raise DamageError(BAD_FOOTER) from None


def _stretch(column: dict[int, Any]) -> tuple[int, int]:
    start = min(column[_DATA_OFFSET], column.get(_DICTIONARY_OFFSET) or column[_DATA_OFFSET])
    return start, start + column[_COMPRESSED_SIZE]


def _span(column: dict[int, Any], units: list[str]) -> Period | None:
    statistics = column.get(_STATISTICS, {})
    least = statistics.get(_MIN, statistics.get(_OLD_MIN, b""))
    most = statistics.get(_MAX, statistics.get(_OLD_MAX, b""))
    if statistics.get(_NULL_COUNT) != 0:
        return None
    for unit in units:
        first_ms, last_ms = (
            int.from_bytes(each, "little", signed=True) * _NANOS[unit] // 10**6 for each in (least, most)
        )
        if _FIRST_MS <= first_ms <= last_ms < LAST_MS:
            return Period(first_ms, last_ms + 1)
    return None
