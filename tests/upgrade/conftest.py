import re

import pytest

from hydration_core.db.database import Database
from tests.support.s3 import S3Server
from tests.upgrade.release_1 import Upgraded, stored, stored_folder


@pytest.fixture
def released_database(database_url):
    # Lines that start with a backslash are commands for psql.
    dump = re.sub(r"(?m)^\\.*", "", stored()["database.sql"].decode())
    (db := Database(database_url)).rows(dump)
    db.close()
    return database_url


@pytest.fixture
def upgraded(released_database, redis_url, receiver, tmp_path, monkeypatch):
    with S3Server() as s3:
        monkeypatch.setenv("AWS_ENDPOINT_URL", s3.url)
        s3.put_all(stored_folder("archives"))
        rig = Upgraded(tmp_path, released_database, redis_url, receiver)
        rig.open(s3)
        yield rig
        rig.db.close()
