"""What the statistics of a Parquet file say about the times in its row groups."""

import json
from typing import Any

from pyarrow import types

from hydration_core.record import LAST_MS
from hydration_core.time_range import Period

# The start of 2001. From then until LAST_MS, a number can be a Unix time in one unit only.
_FIRST_MS = 978_307_200_000
_NANOS = {"seconds": 10**9, "milliseconds": 10**6, "microseconds": 10**3, "nanoseconds": 1}


class TimeColumns:
    """The top-level columns that are UTC timestamps or integers."""

    def __init__(self, file: Any) -> None:
        schema = file.schema_arrow
        # Each column's index, with its name and the units that it may count in.
        self._columns: dict[int, tuple[str, list[str]]] = {}
        for index, path in enumerate(file.reader.column_paths):
            if len(path) > 1 or len(schema.get_all_field_indices(path[0])) != 1:
                continue
            stored, kind = (
                json.loads(file.schema.column(index).logical_type.to_json()),
                schema.field(path[0]).type,
            )
            if types.is_integer(kind):
                self._columns[index] = (path[0], list(_NANOS))
            elif types.is_timestamp(kind) and kind.tz and stored.get("timeUnit") in _NANOS:
                self._columns[index] = (path[0], [stored["timeUnit"]])

    def spans(self, group: Any) -> dict[str, Period]:
        """Of the columns that hold a time in every row of the group."""
        spans = {}
        for index, (name, units) in self._columns.items():
            statistics = group.column(index).statistics
            if statistics is None or not statistics.has_min_max or statistics.null_count != 0:
                continue
            for unit in units:
                first_ms, last_ms = (
                    raw * _NANOS[unit] // 10**6 for raw in (statistics.min_raw, statistics.max_raw)
                )
                if _FIRST_MS <= first_ms <= last_ms < LAST_MS:
                    spans[name] = Period(first_ms, last_ms + 1)
        return spans
