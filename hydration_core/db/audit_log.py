"""Who changed something or was shown log content: one row for each such call."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec

from hydration_core.db.database import Database, Row, without_nul

_LONGEST_NAME = 1024
_PAGE_ROWS = 1000
# One row's filters can take a megabyte.
_PAGE_BYTES = 1 << 20


class Entry(msgspec.Struct, kw_only=True):
    token: str
    call: str
    archive: str | None = None
    job_id: str | None = None
    start_ms: int | None = None
    end_ms: int | None = None
    # The call's own. Those of its job are in the row of the call that submitted it.
    filters: list[Any] | None = None
    destination: str | None = None


def add(db: Database, entry: Entry, status: int | None = None) -> int:
    """Returns the row's number."""
    values = {
        name: without_nul(value[:_LONGEST_NAME]) if isinstance(value, str) else value
        for name, value in msgspec.structs.asdict(entry).items()
    }
    values["filters"] = None if entry.filters is None else msgspec.json.encode(entry.filters).decode()
    number: int = db.value(
        """INSERT INTO audit_log (token, call, archive, job_id, start_ms, end_ms, filters, destination, status)
        VALUES (%(token)s, %(call)s, %(archive)s, %(job_id)s, %(start_ms)s, %(end_ms)s, %(filters)s,
            %(destination)s, %(status)s)
        RETURNING number""",
        status=status,
        **values,
    )
    return number


def finish(db: Database, number: int, status: int, job_id: str | None) -> None:
    db.rows(
        "UPDATE audit_log SET status = %(status)s, job_id = %(job)s WHERE number = %(number)s",
        number=number,
        status=status,
        job=job_id,
    )


# Postgres knows a text's length without reading it, so only the filters that fit the page are fetched.
_PAGE = f"""
    SELECT * FROM (
        SELECT *, sum(size) OVER (ORDER BY at, number) - size AS bytes_before FROM (
            SELECT *, coalesce(octet_length(filters), 0) AS size FROM audit_log
            WHERE (at, number) > (coalesce(%(start)s::timestamptz, '-infinity'), %(after)s)
                AND at < coalesce(%(end)s::timestamptz, 'infinity')
                AND (%(token)s IS NULL OR token = %(token)s) AND (%(archive)s IS NULL OR archive = %(archive)s)
            ORDER BY at, number LIMIT {_PAGE_ROWS}
        ) AS next
    ) AS sized WHERE bytes_before < {_PAGE_BYTES} ORDER BY at, number"""


def pages(
    db: Database,
    *,
    token: str | None = None,
    archive: str | None = None,
    start: datetime | None = None,
    end: datetime | None = None,
) -> Iterator[list[Row]]:
    """Oldest first, in pages that are bounded in rows and in bytes. `filters` is still JSON."""
    after = 0
    while page := db.rows(_PAGE, token=token, archive=archive, start=start, end=end, after=after):
        yield page
        start, after = page[-1]["at"], page[-1]["number"]
