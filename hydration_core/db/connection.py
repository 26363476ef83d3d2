"""Connecting to Postgres, for the service's own database and for the postgres destination."""

import os
import select
from typing import Any

import psycopg2
import psycopg2.extensions

from hydration_core.errors import InvalidError

_DEFAULTS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}


class Connection(psycopg2.extensions.connection):
    """Belongs to the process that opened it. A forked child must neither use nor close its parent's socket."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._process = os.getpid()

    def is_reusable(self) -> bool:
        """Ask only while it is idle."""
        if self._process != os.getpid() or self.closed:
            return False
        # An idle connection has nothing to read, unless the server has hung up.
        poll = select.poll()
        poll.register(self.fileno(), select.POLLIN)
        return not poll.poll(0)

    def close(self) -> None:
        if self._process == os.getpid():
            super().close()


def parse_url(url: str, setting: str) -> dict[str, str]:
    """The url as libpq reads it. `setting` names it in the error, which never quotes it."""
    try:
        given = psycopg2.extensions.parse_dsn(url)
    except psycopg2.Error:
        # libpq's own message quotes the url, password and all.
        given = None
    # After a bare @ or / in a password, the rest of it is taken for the host or the name, which messages show.
    if given is None or any("@" in given.get(name, "") for name in ("host", "port", "dbname")):
        raise InvalidError(
            f"{setting} is not valid: write postgresql://USER:PASSWORD@HOST/NAME, "
            "with any @, / or % in the password percent-encoded"
        )
    return given


def connect(parameters: dict[str, Any], session: dict[str, str]) -> Connection:
    """A connection that commits each statement, with these session settings. Raises psycopg2.Error."""
    dsn = psycopg2.extensions.make_dsn(None, **_DEFAULTS | parameters | {"client_encoding": "UTF8"})
    connection = psycopg2.connect(dsn, connection_factory=Connection)
    connection.autocommit = True
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT set_config(name, value, false) FROM unnest(%s, %s) AS session (name, value)",
            [list(session), list(session.values())],
        )
    return connection
