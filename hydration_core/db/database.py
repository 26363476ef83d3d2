"""Connections to Postgres: one per thread, opened on first use, and again after a fork or an outage."""

import os
import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import psycopg2
import psycopg2.errors
import psycopg2.extensions

from hydration_core.errors import InvalidError, UnavailableError

Row = dict[str, Any]

_DEFAULTS = {
    "application_name": "hydration",
    "connect_timeout": "5",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
# A process that freezes inside a transaction must not hold a job's row lock for long.
# A job's rows are newer than the planner's statistics, so it would sort thousands of parts to find the next one.
_SESSION = """SET idle_in_transaction_session_timeout = '5s'; SET statement_timeout = '60s';
    SET enable_sort = off; SET enable_bitmapscan = off; SET jit = off"""


class DatabaseDownError(UnavailableError):
    summary = "Postgres is unreachable"

    def __init__(self, cause: psycopg2.Error) -> None:
        super().__init__(f"{self.summary}: {str(cause).strip().partition(chr(10))[0]}")


class Database:
    def __init__(self, url: str) -> None:
        try:
            self._options: dict[str, Any] = _DEFAULTS | psycopg2.extensions.parse_dsn(url)
            # After an unescaped @ or / in a password, the rest of it is taken for the host or the name.
            if any("@" in self._options.get(name, "") for name in ("host", "port", "dbname")):
                raise psycopg2.ProgrammingError
        except psycopg2.ProgrammingError:
            # Its message would quote the URL, password and all.
            raise InvalidError(
                "database_url is not valid: write postgresql://USER:PASSWORD@HOST/NAME, "
                "with the password percent-encoded"
            ) from None
        self._local = threading.local()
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
        except (
            psycopg2.OperationalError,
            psycopg2.InterfaceError,
            psycopg2.errors.IdleInTransactionSessionTimeout,
            psycopg2.errors.ReadOnlySqlTransaction,  # a former primary, after a failover
        ) as error:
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
        self.rows("BEGIN")
        connection = self._local.connection
        self._local.pinned = True
        try:
            yield
            self.rows("COMMIT")
        except BaseException:
            if not connection.closed:
                self.rows("ROLLBACK")
            raise
        finally:
            self._local.pinned = False

    def close(self) -> None:
        """Closes this thread's connection. Call it before a fork, so that no child inherits one."""
        if getattr(self._local, "pid", None) == os.getpid():
            self._local.connection.close()

    def _connection(self) -> psycopg2.extensions.connection:
        local = self._local
        if not getattr(local, "pinned", False) and not self._usable():
            self.close()
            local.connection, local.pid = psycopg2.connect(**self._options), os.getpid()
            local.connection.autocommit = True
            local.connection.set_client_encoding("UTF8")
            local.connection.cursor().execute(_SESSION)
        connection: psycopg2.extensions.connection = local.connection
        return connection

    def _usable(self) -> bool:
        if getattr(self._local, "pid", None) != os.getpid() or self._local.connection.closed:
            return False
        # An idle connection has nothing to read, unless the server has hung up.
        poll = select.poll()
        poll.register(self._local.connection.fileno(), select.POLLIN)
        return not poll.poll(0)


@contextmanager
def _hanging_up(connection: psycopg2.extensions.connection, seconds: float | None) -> Iterator[None]:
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
    return text and " ".join(text.replace("\0", "\ufffd").splitlines())[:8000]
