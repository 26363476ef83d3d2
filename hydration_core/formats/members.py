"""What unpacking an object starts from, and what it gives."""

from collections.abc import Callable, Iterator
from typing import Protocol

import msgspec

from hydration_core.time_range import Period


class ObjectBytes(Protocol):
    """The stored bytes of one version of an object."""

    key: str
    size: int

    def chunks(self) -> Iterator[bytes]:
        """All of them in order, once. Where the storage fails they end early, with the cause in ReadErrors."""

    def read(self, start: int, end: int) -> bytes:
        """A range, at the cost of a request. Raises the storage's errors."""


class Member(msgspec.Struct):
    """A stream of records: a whole object, a file in a container, or a table's rows as JSON lines."""

    # With every compression undone. Read them before taking the next member.
    chunks: Iterator[bytes]
    # Its name in the container, if it has one.
    name: str = ""
    modified_ms: int | None = None
    # The top-level keys that a table's schema declares to be times.
    typed_times: tuple[str, ...] = ()
    # The container's format, such as "parquet".
    container: str = ""


class SkippedRows(msgspec.Struct):
    """Rows that were not read, since their times are all out of range."""

    count: int


# A table's top-level column names, and the span of each column that holds a time in every one of some rows
# -> whether those rows are all out of range.
IsOutOfRange = Callable[[tuple[str, ...], dict[str, Period]], bool]
