"""The service's own database. Each thread connects on first use, and again after a fork or an outage."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import psycopg2

from hydration_core.db import failures
from hydration_core.db.connection import Connection, connect, parse_url
from hydration_core.errors import UnavailableError

Row = dict[str, Any]

_PARAMETERS = {"application_name": "hydration", "tcp_user_timeout": "30000"}
_SESSION = {
    # A process that freezes inside a transaction must not hold a job's row lock for long.
    "idle_in_transaction_session_timeout": "5s",
    "statement_timeout": "60s",
    # A job's rows are newer than the planner's statistics, which would sort or scan thousands of parts to find one.
    "enable_seqscan": "off",
    "enable_sort": "off",
    "enable_bitmapscan": "off",
    "jit": "off",
}


class DatabaseDownError(UnavailableError):
    summary = "Postgres is unreachable"

    def __init__(self, cause: psycopg2.Error) -> None:
        super().__init__(f"{self.summary}: {failures.words_of(cause)}")


class _ThreadState(threading.local):
    connection: Connection | None = None
    in_transaction = False


class Database:
    def __init__(self, url: str) -> None:
        self._parameters = _PARAMETERS | parse_url(url, "database_url")
        self._local = _ThreadState()
        # Seconds to wait for an answer. The server's own timeouts are no use when it is the server that hangs.
        self.patience: float | None = None

    def rows(self, sql: str, **values: Any) -> list[Row]:
        """Runs `sql`, atomically even if it is several statements, and returns the last one's rows."""
        try:
            connection = self._connection()
            with connection.cursor() as cursor, _hanging_up(connection, self.patience):
                cursor.execute(sql, values or None)
                if cursor.description is None:
                    return []
                names = [column.name for column in cursor.description]
                return [dict(zip(names, row, strict=True)) for row in cursor]
        except psycopg2.Error as error:
            if not failures.is_temporary(error):
                raise
            self.close()
            raise DatabaseDownError(error) from None

    def row(self, sql: str, **values: Any) -> Row | None:
        return next(iter(self.rows(sql, **values)), None)

    def value(self, sql: str, **values: Any) -> Any:
        row = self.row(sql, **values)
        return row and next(iter(row.values()))

    def now(self) -> datetime:
        now: datetime = self.value("SELECT now()")
        return now

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Inside another, it is part of that one."""
        if self._local.in_transaction:
            yield
            return
        self.rows("BEGIN")
        self._local.in_transaction = True
        try:
            yield
            self.rows("COMMIT")
        except BaseException:
            if not self._connection().closed:
                self.rows("ROLLBACK")
            raise
        finally:
            self._local.in_transaction = False

    def close(self) -> None:
        """Closes this thread's connection. Call it before a fork, so that no child inherits one."""
        if self._local.connection:
            self._local.connection.close()

    def _connection(self) -> Connection:
        """Inside a transaction it is never a new one, which would commit the rest by itself."""
        local = self._local
        if local.connection is None or not (local.in_transaction or local.connection.is_reusable()):
            self.close()
            local.connection = connect(self._parameters, _SESSION)
        return local.connection


@contextmanager
def _hanging_up(connection: Connection, seconds: float | None) -> Iterator[None]:
    if seconds is None:
        yield
        return
    with socket.socket(fileno=os.dup(connection.fileno())) as line:
        (timer := threading.Timer(seconds, line.shutdown, [socket.SHUT_RDWR])).start()
        try:
            yield
        finally:
            timer.cancel()


def storable(text: str | None) -> str | None:
    """A message as one bounded line that a text column takes."""
    return text and " ".join(without_nul(text).splitlines())[:8000]


def without_nul(text: str) -> str:
    """Postgres takes no NUL in a text."""
    return text.replace("\0", "\ufffd")
