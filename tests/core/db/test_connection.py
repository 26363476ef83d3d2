"""What the service and the postgres destination share."""

import multiprocessing

import psycopg2
import pytest

from hydration_core.db.database import Database, DatabaseDownError
from hydration_core.destinations.postgres import pool
from hydration_core.destinations.settings import PostgresSettings


def of_the_service(url):
    db = Database(url)
    return lambda: db.value("SELECT pg_backend_pid()")


def of_a_destination(url):
    def ask(cursor):
        cursor.execute("SELECT pg_backend_pid()")
        return cursor.fetchone()[0]

    return lambda: pool.run("backend", PostgresSettings(url=url), ask)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("user", [of_the_service, of_a_destination])
def test_a_forked_child_opens_its_own_connection_and_leaves_its_parents_open(database_url, user):
    session, forking = user(database_url), multiprocessing.get_context("fork")
    parents, childs = session(), forking.Value("i", 0)
    child = forking.Process(target=lambda: setattr(childs, "value", session()))
    child.start()
    child.join()
    assert childs.value not in (0, parents)
    assert session() == parents


def test_only_what_may_pass_is_an_outage(database_url):
    db = Database(database_url)
    with pytest.raises(DatabaseDownError):
        db.rows("SET default_transaction_read_only = on")
        db.rows("CREATE TABLE a (b int)")
    with pytest.raises(psycopg2.errors.UndefinedTable):
        db.rows("SELECT FROM a")
    with pytest.raises(psycopg2.ProgrammingError, match="adapt"):
        db.rows("SELECT %(value)s", value=object())
