"""This process's connections to a postgres destination, and what their failures mean."""

import functools
import os
import re
from collections.abc import Callable
from typing import TypeVar

import psycopg2
from psycopg2.extensions import connection as Connection
from psycopg2.extensions import cursor as Cursor

from hydration_core.destinations.errors import BusyError, RefusedError
from hydration_core.destinations.settings import PostgresSettings
from hydration_core.errors import InvalidError

APPLICATION = "hydration-lines"
LOCK_TIMEOUT = "1s"

# libpq gives no code for a failure to connect, only words.
_WRONG_LOGIN = re.compile(
    "authentication failed|no password supplied|pg_hba.conf|does not exist|permission denied for"
    "|not permitted to log in|certificate verify failed|invalid .*value"
)
# Connection lost, rolled back, out of disk or memory, lock timeout, shut down or canceled, failed over.
_TEMPORARY_CODES = ("08", "40", "53", "55P03", "57", "58", "25006")

T = TypeVar("T")


def run(who: str, settings: PostgresSettings, work: Callable[[Cursor], T]) -> T:
    """Calls `work`, which must be safe to repeat, with a cursor that commits each statement."""
    idle = _idle(os.getpid(), settings.url, settings.timeout)
    while True:
        try:
            connection, is_reused = idle.pop(), True
        except IndexError:
            connection, is_reused = _connect(who, settings), False
        try:
            with connection.cursor() as cursor:
                result = work(cursor)
        except BaseException as error:
            was_lost = connection.closed
            connection.close()
            if not isinstance(error, psycopg2.Error):
                raise
            # A connection that lay idle through a restart says nothing about the server as it is now.
            if not (was_lost and is_reused):
                raise _translate(who, error) from None
        else:
            idle.append(connection)
            return result


@functools.cache
def _idle(process: int, url: str, timeout: str) -> list[Connection]:
    """One list for each process, since a forked child must not share its parent's sockets."""
    return []


def _connect(who: str, settings: PostgresSettings) -> Connection:
    seconds = settings.timeout_seconds
    defaults = {"connect_timeout": min(seconds, 5), "keepalives_idle": 10, "tcp_user_timeout": seconds * 1000}
    try:
        given = (
            defaults | settings.parameters() | {"application_name": APPLICATION, "client_encoding": "UTF8"}
        )
        connection = psycopg2.connect(psycopg2.extensions.make_dsn(None, **given))
        connection.autocommit = True
        with connection.cursor() as cursor:
            cursor.execute("SET statement_timeout = %s; SET lock_timeout = %s", [f"{seconds}s", LOCK_TIMEOUT])
    except InvalidError as error:
        raise RefusedError(f"{who}: {error}") from None
    except psycopg2.Error as error:
        # What comes before the reason names the host, where a badly quoted password can end up.
        reason = _first_line(error).rpartition(" failed: ")[2].removeprefix("FATAL: ")
        reason = re.sub(r'(host name|value) ".*"', r"\1", reason)
        if _WRONG_LOGIN.search(reason):
            raise RefusedError(f"{who} refused the connection: {reason}") from None
        raise BusyError(f"{who} is unreachable: {reason}") from None
    return connection


def _translate(who: str, error: psycopg2.Error) -> BusyError | RefusedError:
    reason = error.diag.message_primary or _first_line(error)
    if error.pgcode is None or error.pgcode.startswith(_TEMPORARY_CODES):
        return BusyError(f"{who} is unavailable: {reason}")
    return RefusedError(f"{who} answered {error.pgcode}: {reason}")


def _first_line(error: psycopg2.Error) -> str:
    return " ".join(str(error).partition("\n")[0].split())
