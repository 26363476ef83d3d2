"""The built-in destination: one table for each job, keyed on the stable id, and read back by `job-logs`."""

import io
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from psycopg2 import errors
from psycopg2.extensions import cursor as Cursor

from hydration_core.destinations.base import EditableDestination, Limits, Receipt, Span
from hydration_core.destinations.errors import RefusedError
from hydration_core.destinations.postgres import pool, rows, statements
from hydration_core.destinations.postgres.table import Table
from hydration_core.destinations.settings import PostgresSettings
from hydration_core.record import Record

# 64 MiB, which one statement goes through well within its timeout.
PAGES_PER_STEP = 8192
# A backup can hold its transaction for hours, so the wait for older ones has an end.
_OLDER_TRANSACTIONS_SECONDS = 5


class Postgres(EditableDestination):
    # Each batch in flight takes a connection, and a server has only about a hundred.
    limits = Limits(lines=5000, bytes=4 << 20, in_flight=2)

    def __init__(self, name: str, settings: PostgresSettings, job_id: str) -> None:
        self._who = f"destination {name}"
        self._settings = settings
        self._table = Table(job_id)

    def prepare(self) -> None:
        def create(cursor: Cursor) -> None:
            if not self._table.ask(cursor, statements.EXISTS):
                self._table.execute(cursor, statements.CREATE)

        pool.run(self._who, self._settings, create)

    def send(self, records: list[Record]) -> Receipt:
        def load(cursor: Cursor) -> None:
            try:
                self._load(cursor, records)
            except (errors.UndefinedTable, errors.InvalidSchemaName):
                raise RefusedError(f"{self._who} has no table for this job: it was purged") from None
            except errors.LockNotAvailable:
                self._table.evict_frozen(cursor)
                raise

        pool.run(self._who, self._settings, load)
        return Receipt()

    def purge(self) -> None:
        def drop(cursor: Cursor) -> None:
            try:
                self._table.execute(cursor, statements.DROP)
            except errors.LockNotAvailable:
                self._table.evict_frozen(cursor)
                self._table.execute(cursor, statements.DROP)

        pool.run(self._who, self._settings, drop)

    def count(self, spans: list[Span]) -> Iterator[dict[str, int]]:
        columns = {name: [getattr(span, name) for span in spans] for name in Span._fields}
        return map(dict, self._through_the_table(statements.COUNT_IN_SPANS, **columns))

    def remove(self, origins: set[str]) -> Iterator[None]:
        # A frozen sender would otherwise commit its batch after the lines are gone.
        pool.run(self._who, self._settings, self._table.evict_frozen)
        for _ in self._through_the_table(statements.DELETE_ORIGINS, origins=list(origins)):
            yield
        yield from self._reclaim_space()

    def _reclaim_space(self) -> Iterator[None]:
        """Deleted rows would otherwise count towards `max_bytes` beside the rows that replace them."""

        def vacuum(cursor: Cursor) -> bool:
            try:
                # Autovacuum finishes a table that is too large for the timeout.
                with suppress(errors.UndefinedTable, errors.QueryCanceled):
                    self._table.execute(cursor, statements.VACUUM)
            except errors.LockNotAvailable:
                return False
            self._table.execute(cursor, statements.NOTE_SIZE)
            return True

        if not self._ask(statements.PAGES):
            return
        # VACUUM keeps the rows that an older transaction, such as another part's COPY, can still see.
        deleted_before = self._ask(statements.NEW_TRANSACTION_ID)
        deadline = time.monotonic() + _OLDER_TRANSACTIONS_SECONDS
        while self._ask(statements.ANY_OLDER_TRANSACTION, id=deleted_before) and time.monotonic() < deadline:
            time.sleep(0.05)
            yield
        while not pool.run(self._who, self._settings, vacuum):
            yield

    def _through_the_table(self, statement: str, **values: Any) -> Iterator[list[Any]]:
        """The key starts with the time, so finding an object's lines means looking at every page."""
        for page in range(0, self._ask(statements.PAGES), PAGES_PER_STEP):
            values |= {"from_row": f"({page},0)", "to_row": f"({page + PAGES_PER_STEP},0)"}
            yield pool.run(self._who, self._settings, partial(self._table.rows, text=statement, **values))

    def _ask(self, statement: str, **values: Any) -> int:
        return pool.run(self._who, self._settings, partial(self._table.ask, text=statement, **values))

    def _load(self, cursor: Cursor, records: list[Record]) -> None:
        table, max_bytes = self._table, self._settings.max_bytes
        if table.ask(cursor, statements.TOTAL_BYTES) + sum(r.size for r in records) > max_bytes:
            if table.ask(cursor, statements.COUNT_PRESENT, **rows.keys(records)) < len(records):
                raise RefusedError(
                    f"{self._who} is full: its jobs' lines would pass max_bytes = {max_bytes}; "
                    "purge other jobs or raise it, then retry"
                )
        else:
            try:
                cursor.copy_expert(
                    table.statement(statements.COPY), io.BytesIO(rows.copy_data(records)), 1 << 20
                )
            except errors.UniqueViolation:
                table.execute(
                    cursor, statements.INSERT_MISSING, **rows.keys(records), **rows.contents(records)
                )
        table.execute(cursor, statements.NOTE_SIZE)
