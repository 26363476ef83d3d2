"""Reading a job's lines back, a page at a time, for `job-logs`."""

from typing import Any

import msgspec
from psycopg2 import errors
from psycopg2.extensions import AsIs
from psycopg2.extensions import cursor as Cursor

from hydration_core.destinations.errors import BusyError, RefusedError
from hydration_core.destinations.postgres import pool, statements
from hydration_core.destinations.postgres.narrowing import EVERY_LINE, Narrowing
from hydration_core.destinations.postgres.table import Table
from hydration_core.destinations.settings import PostgresSettings
from hydration_core.errors import UnavailableError
from hydration_core.record import Record

PAGE_BYTES = 8 << 20
# How much of a job's lines one statement looks through for a narrowed page.
SEARCHED_BYTES = 32 << 20

# The gap just after a line, by that line's time, origin and position. The line need not exist.
Place = tuple[int, str, int]

_FORWARDS = {"beyond": AsIs(">"), "order": AsIs("time_ns, origin, position")}
_BACKWARDS = {"beyond": AsIs("<="), "order": AsIs("time_ns DESC, origin DESC, position DESC")}
_AFTER_ALL = (2**63 - 1, "f" * 32, 2**63 - 1)


def before_time(time_ns: int) -> Place:
    return time_ns, "0" * 32, -1


def past(record: Record, *, backwards: bool) -> Place:
    return record.time_ns, record.origin, record.position - 1 if backwards else record.position


def read_lines(
    settings: PostgresSettings,
    job_id: str,
    place: Place | None,
    count: int,
    narrowing: Narrowing = EVERY_LINE,
    *,
    backwards: bool = False,
) -> list[Record]:
    """The lines that follow a place, or that lead up to it, the nearest first. Only an empty page means the end.

    It leaves out only lines that fail `narrowing`, and not all of those.
    """
    time_ns, origin, position = place or (_AFTER_ALL if backwards else before_time(-(2**63)))
    bounds = {"time_ns": time_ns, "origin": origin, "position": position, "count": count, "bytes": PAGE_BYTES}
    bounds |= _BACKWARDS if backwards else _FORWARDS

    def page(cursor: Cursor) -> list[tuple[Any, ...]]:
        try:
            if narrowing == EVERY_LINE:
                Table(job_id).execute(cursor, statements.PAGE, **bounds)
            else:
                test = AsIs(cursor.mogrify(narrowing.sql, narrowing.values).decode())
                Table(job_id).execute(
                    cursor, statements.NARROWED_PAGE, test=test, searched_bytes=SEARCHED_BYTES, **bounds
                )
        except errors.UndefinedTable:
            return []
        return cursor.fetchall()

    try:
        rows = pool.run("the destination's Postgres", settings, page)
    except (BusyError, RefusedError) as error:
        raise UnavailableError(*error.reason) from None
    decode = msgspec.json.decode
    return [
        Record(
            time_ns, message, decode(labels), decode(facets), position, size, origin=origin.replace("-", "")
        )
        for time_ns, origin, position, size, message, labels, facets in rows
    ]
