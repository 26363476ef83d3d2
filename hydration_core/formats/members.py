"""What unpacking an object starts from, and what it gives."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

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


class HeldBytes:
    """ObjectBytes in memory."""

    def __init__(self, key: str, data: bytes) -> None:
        self.key, self.size, self._data = key, len(data), data

    def chunks(self) -> Iterator[bytes]:
        yield self._data

    def read(self, start: int, end: int) -> bytes:
        return self._data[start:end]


class Footer(NamedTuple):
    """What a table says of all its rows."""

    rows: int
    # Of each column that holds a time in every row.
    spans: dict[str, Period]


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
    footer: Footer | None = None


class SkippedRows(msgspec.Struct):
    """Rows that were not read, since their times are all out of range."""

    count: int


# A table's top-level column names, and the span of each column that holds a time in every one of some rows
# -> whether those rows are all out of range.
IsOutOfRange = Callable[[tuple[str, ...], dict[str, Period]], bool]
