"""This process's idle connections to a postgres destination, and their failures as a destination's."""

import contextlib
import functools
from collections.abc import Callable
from typing import TypeVar

import psycopg2
from psycopg2.extensions import cursor as Cursor

from hydration_core.db import failures
from hydration_core.db.connection import Connection, connect
from hydration_core.destinations.errors import BusyError, RefusedError
from hydration_core.destinations.settings import PostgresSettings
from hydration_core.errors import InvalidError

APPLICATION = "hydration-lines"
LOCK_TIMEOUT = "1s"

T = TypeVar("T")


def run(who: str, settings: PostgresSettings, work: Callable[[Cursor], T]) -> T:
    """Calls `work`, which must be safe to repeat, with a cursor that commits each statement."""
    idle = _idle(settings.url, settings.timeout)
    while True:
        reused = _take_reusable(idle)
        connection = reused or _connect(who, settings)
        try:
            with connection.cursor() as cursor:
                result = work(cursor)
        except BaseException as error:
            was_lost = connection.closed
            connection.close()
            if not isinstance(error, psycopg2.Error):
                raise
            # A connection that lay idle through a restart says nothing about the server as it is now.
            if not (was_lost and reused):
                raise _translate(who, error) from None
        else:
            idle.append(connection)
            return result


@functools.cache
def _idle(url: str, timeout: str) -> list[Connection]:
    return []


def _take_reusable(idle: list[Connection]) -> Connection | None:
    # Another thread can empty the list at any moment.
    with contextlib.suppress(IndexError):
        while not (connection := idle.pop()).is_reusable():
            connection.close()
        return connection
    return None


def _connect(who: str, settings: PostgresSettings) -> Connection:
    seconds = settings.timeout_seconds
    timeouts = {"connect_timeout": min(seconds, 5), "tcp_user_timeout": seconds * 1000}
    try:
        return connect(
            timeouts | settings.parameters() | {"application_name": APPLICATION},
            {"statement_timeout": f"{seconds}s", "lock_timeout": LOCK_TIMEOUT},
        )
    except InvalidError as error:
        raise RefusedError(f"{who}: {error}") from None
    except psycopg2.Error as error:
        failure = failures.read_connect_failure(error)
        if failure.is_wrong_login:
            raise RefusedError(f"{who} refused the connection", failure.words) from None
        raise BusyError(f"{who} is unreachable", failure.words) from None


def _translate(who: str, error: psycopg2.Error) -> BusyError | RefusedError:
    if failures.is_temporary(error):
        return BusyError(f"{who} is unavailable", failures.words_of(error))
    return RefusedError(f"{who} answered {error.pgcode}", failures.words_of(error))
