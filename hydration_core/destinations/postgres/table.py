"""One job's table, and running statements on it."""

import re
from typing import Any

from psycopg2 import sql
from psycopg2.extensions import cursor as Cursor

from hydration_core.destinations.postgres import pool, statements


class Table:
    def __init__(self, job_id: str) -> None:
        self._name = "job_" + re.sub("[^0-9a-z]", "", job_id.lower())

    def statement(self, text: str) -> sql.Composed:
        return sql.SQL(text).format(table=sql.Identifier(statements.SCHEMA, self._name))

    def execute(self, cursor: Cursor, text: str, **values: Any) -> None:
        cursor.execute(self.statement(text), {"table": f"{statements.SCHEMA}.{self._name}", **values})

    def rows(self, cursor: Cursor, text: str, **values: Any) -> list[tuple[Any, ...]]:
        self.execute(cursor, text, **values)
        return cursor.fetchall()

    def ask(self, cursor: Cursor, text: str, **values: Any) -> int:
        return int(self.rows(cursor, text, **values)[0][0])

    def evict_frozen(self, cursor: Cursor) -> None:
        """An evicted sender loses nothing: its batch is rolled back, and it sends it again."""
        whose = {"application": pool.APPLICATION, "stuck_for": pool.LOCK_TIMEOUT}
        self.execute(cursor, statements.EVICT_FROZEN, **whose)
