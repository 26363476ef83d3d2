"""What an error from Postgres means."""

import re
from typing import NamedTuple

import psycopg2

_TEMPORARY_CODES = (
    "08",  # the connection was lost
    "25006",  # read-only: a former primary, after a failover
    "25P03",  # idle for too long in a transaction
    "40",  # rolled back
    "53",  # out of disk, memory or connections
    "55P03",  # a lock timed out
    "57",  # canceled, or shutting down
    "58",  # an I/O error
)
_WRONG_LOGIN = re.compile(
    "authentication failed|no password supplied|pg_hba.conf|does not exist|permission denied for"
    "|not permitted to log in|certificate verify failed|invalid .*value"
)


def is_temporary(error: psycopg2.Error) -> bool:
    """Whether the same statement may succeed later, on a new connection."""
    if error.pgcode is None:
        # The server said nothing, so the connection broke, unless psycopg2 itself refused the statement.
        return not isinstance(error, psycopg2.ProgrammingError | psycopg2.DataError)
    return error.pgcode.startswith(_TEMPORARY_CODES)


def words_of(error: psycopg2.Error) -> str:
    """One line, without the details, which quote rows."""
    return error.diag.message_primary or " ".join(str(error).partition("\n")[0].split())


class ConnectFailure(NamedTuple):
    # Without the host, where a badly quoted password can end up.
    words: str
    is_wrong_login: bool


def read_connect_failure(error: psycopg2.Error) -> ConnectFailure:
    """The one place that reads an error's text: for a failure to connect, libpq gives words and no code.

    Words that it does not know, such as a translation, count as an outage, so the caller tries again.
    """
    words = words_of(error).rpartition(" failed: ")[2].removeprefix("FATAL: ")
    words = re.sub(r'(host name|value) ".*"', r"\1", words)
    return ConnectFailure(words, is_wrong_login=bool(_WRONG_LOGIN.search(words)))
