"""The role commands and `token`, as an operator starts them."""

import json
import logging
import os
import socket
import subprocess
import sys

import pytest

from hydration_core.db import schema, tokens
from hydration_core.db.database import Database
from hydration_core.logs import JsonFormatter


@pytest.fixture
def hydration(database_url, redis_url, tmp_path):
    def run(*arguments, **changes):
        settings = {
            "database_url": database_url,
            "redis_url": redis_url,
            "storage_url": tmp_path,
            "state": tmp_path,
        }
        environment = os.environ | {
            f"HYDRATION_{name.upper()}": str(value) for name, value in (settings | changes).items()
        }
        command = [sys.executable, "-m", "cli", *map(str, arguments)]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)

    return run


def refusal(done):
    assert done.returncode != 0
    (line,) = done.stderr.splitlines()
    return line


def test_a_role_refuses_a_schema_that_it_does_not_know(hydration, database_url):
    for role in ("api", "worker", "reconciler"):
        assert "run `hydration migrate`" in refusal(hydration(role))
    assert hydration("migrate").returncode == 0
    Database(database_url).rows("INSERT INTO migrations VALUES (%(n)s)", n=len(schema.MIGRATIONS) + 1)
    for role in ("worker", "migrate"):
        assert "upgrade hydration" in refusal(hydration(role))


def test_a_wrong_address_credential_or_port_is_one_line_with_no_secret(hydration, database_url, redis_server):
    schema.migrate(Database(database_url))
    name = database_url.rpartition("@")[2]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for arguments, changes, cause in [
            (["migrate"], {"database_url": ""}, "set HYDRATION_DATABASE_URL"),
            (["migrate"], {"database_url": "mysql://me:hunter2@db/x"}, "database_url is not valid"),
            (
                ["migrate"],
                {"database_url": f"postgresql://me:hunter2@{name}"},
                "password authentication failed",
            ),
            (["migrate"], {"database_url": f"postgresql://me:x@hunter2@{name}"}, "database_url is not valid"),
            (
                ["reconciler"],
                {"redis_url": f"redis://:hunter2@127.0.0.1:{redis_server.port}"},
                "Redis refused",
            ),
            (["reconciler"], {"redis_url": "hunter2@127.0.0.1"}, "redis_url is not valid"),
            (["api"], {"storage_url": ""}, "no storage is set"),
            (["api", "--port", port], {}, f"port {port}: address already in use"),
            (["flower"], {}, "HYDRATION_FLOWER_PASSWORD"),
        ]:
            line = refusal(hydration(*arguments, **changes))
            assert cause in line and "hunter2" not in line


def test_a_token_is_created_listed_and_revoked(hydration, database_url):
    schema.migrate(db := Database(database_url))
    token = hydration("token", "create", "grafana", "--read-only").stdout.strip()
    assert tokens.identify(db, token, "")[:5] == ("grafana", True, None, None, None)
    assert "exists" in refusal(hydration("token", "create", "grafana"))
    listed = hydration("token", "list").stdout
    assert listed.splitlines()[1].split()[:5] == ["grafana", "read-only", "live", "(all)", "(all)"]
    assert token not in listed
    assert hydration("token", "revoke", "grafana").returncode == 0
    assert tokens.identify(db, token, "") is None
    assert "no live token" in refusal(hydration("token", "revoke", "grafana"))


def test_a_logged_exception_shows_where_it_was_and_not_what_it_quoted():
    try:
        int("a line of " + "someone's log")
    except ValueError:
        record = logging.makeLogRecord(
            {"msg": "part crashed", "exc_info": sys.exc_info(), "job": "j", "hour": 0}
        )
    entry = json.loads(text := JsonFormatter().format(record))
    assert (entry["job"], entry["hour"], entry["exception"]) == ("j", 0, "ValueError")
    assert __file__ in entry["stack"][0] and "someone" not in text
