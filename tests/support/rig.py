"""The service inside the test's process, on real Postgres and Redis. The test decides when workers work."""

import json
import time
from datetime import UTC, datetime

import pytest

from api.app import create_app
from api.calls import CALLS
from hydration_core import settings
from hydration_core.db import schema
from hydration_core.jobs import leases
from hydration_core.jobs.model import PartId
from hydration_core.replay.task import run_part
from hydration_core.service import Service
from tests.support.client import ENDED, TOKEN, Client
from tests.support.otlp import Receiver
from workers import reconciler
from workers.app import LISTS


def configuration(storage, receiver, top="", rest=""):
    return f"""
default_destination = "otlp"
{top}
[storage]
url = "{storage}"
[destinations.otlp]
type = "otlp"
url = "{receiver.url}"
headers = {{ Kf-Api-Key = "ingest-secret" }}
max_age = "unlimited"
{rest}
"""


class Rig(Client):
    def __init__(self, folder, database_url, redis_url, receiver):
        self.folder, self.root, self.receiver = folder, folder / "bucket", receiver
        self.root.mkdir()
        self._urls = f'database_url = "{database_url}"\nredis_url = "{redis_url}"\nadmin_token = "{TOKEN}"\n'
        self.service = None
        self.configure()
        schema.migrate(self.db)

    def configure(self, top="", rest="", storage=None):
        """As a restart with another configuration would. `rest` follows the table of destination `otlp`."""
        if self.service:
            self.db.close()
        path = self.folder / "hydration.toml"
        path.write_text(configuration(storage or self.root, self.receiver, self._urls + top, rest))
        self.service = Service(settings.load(path))
        self.db, self.app = self.service.db, create_app(self.service)
        self.dispatcher = self.app.extensions["dispatcher"]

    def request(self, method, path, **options):
        return self.app.test_client().open(path, method=method, **options)

    def ok(self, name, body=None, **options):
        answer = super().ok(name, body, **options)
        (declared,) = (call.answer for call in CALLS if call.name == name)
        assert declared.validate(answer) == {}
        return answer

    def next_part(self):
        """Takes a message from the queue, as a worker would."""
        for name in LISTS:
            if message := self.service.redis.rpop(name):
                job, hour, part, _ = json.loads(message)["headers"]["id"].split(".")
                return PartId(job, int(hour), int(part))
        return None

    def run(self, part, deadline=lambda: None):
        return run_part(self.service, part, self.dispatcher.publish, deadline)

    def work(self):
        """Until the queue is empty."""
        while part := self.next_part():
            self.run(part)

    def work_until_killed(self):
        """A SystemExit stands for the death of the process: nothing more is saved, and its lease runs out."""
        try:
            self.work()
        except SystemExit:
            self.expire_leases()
            return True
        return False

    def expire_leases(self):
        leases.expire(self.db, datetime.max.replace(tzinfo=UTC))
        self.reconcile()

    def reconcile(self):
        reconciler.tally_stopped_jobs(self.service)
        reconciler.reconcile(self.service, self.dispatcher)

    def skip_waits(self):
        self.db.rows("UPDATE parts SET not_before = now(); UPDATE hydration_jobs SET not_before = now()")
        self.reconcile()

    def pass_time(self, seconds):
        """For a job that waits for late uploads."""
        self.db.rows(
            """UPDATE hydration_jobs SET listed_at = listed_at - %(span)s::interval,
                complete_until_ms = complete_until_ms - %(seconds)s * 1000;
            UPDATE parts SET not_before = not_before - %(span)s::interval""",
            span=f"{seconds} seconds",
            seconds=seconds,
        )
        self.reconcile()
        self.work()

    def finish(self, job, seconds=60):
        deadline = time.monotonic() + seconds
        while True:
            self.work()
            if self.status(job) in ENDED:
                return self.progress(job)
            assert time.monotonic() < deadline, self.progress(job)
            self.skip_waits()

    def started(self, archive, hours=3, **more):
        """A HYDRATING job whose first hour is done."""
        job = self.listed(archive, hours, **more)
        self.run(self.next_part())
        return job

    def listed(self, archive, hours=1, **more):
        """A HYDRATING job that has found its objects, and read none."""
        job = self.submit(archive, hours, **more)
        self.run(self.next_part())
        return job


@pytest.fixture
def receiver():
    server = Receiver()
    yield server
    server.close()


@pytest.fixture
def rig(tmp_path, database_url, redis_url, receiver):
    made = Rig(tmp_path, database_url, redis_url, receiver)
    yield made
    made.db.close()
