"""The rows of a scan with --count-by, under the limits that a job has."""

from collections import Counter
from typing import Any

from hydration_core.errors import InvalidError
from hydration_core.scan.count_by import CountBy, RowKey, excess, in_order, stored_values


class Rows:
    def __init__(self) -> None:
        self._lines = Counter[RowKey]()
        self._value_bytes = 0

    def add(self, counted: dict[RowKey, int]) -> None:
        self._value_bytes += sum(len(stored_values(key[1])) for key in counted if key not in self._lines)
        self._lines.update(counted)
        if problem := excess(len(self._lines), self._value_bytes):
            raise InvalidError(f"--count-by {problem}")

    def in_order(self, count_by: CountBy) -> list[dict[str, Any]]:
        return [count_by.row(*each) for each in sorted(self._lines.items(), key=in_order)]
