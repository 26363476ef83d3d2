"""The service as real processes, each of which a test can signal."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import requests

from cli.stack.child import alive, family, signal_each
from cli.stack.ports import free_port
from cli.stack.servers import Postgres, Redis
from hydration_core.db import schema
from hydration_core.db.database import Database
from hydration_core.jobs import presence
from hydration_core.service import redis_client
from tests.support.client import TOKEN, Client
from tests.support.servers import running, scratch
from tests.support.waiting import wait_for

REPOSITORY = Path(__file__).parents[2]

# Records every change of status, whoever makes it.
_TRANSITIONS = """
    CREATE TABLE transitions (job_id uuid, before text, after text);
    CREATE FUNCTION note_transition() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN INSERT INTO transitions VALUES (NEW.id, OLD.status, NEW.status); RETURN NULL; END';
    CREATE TRIGGER note_transition AFTER UPDATE OF status ON hydration_jobs FOR EACH ROW
        WHEN (OLD.status <> NEW.status) EXECUTE FUNCTION note_transition()"""
LEGAL = {
    ("INIT", "HYDRATING"),
    ("INIT", "CANCELED"),
    ("HYDRATING", "PAUSED"),
    ("HYDRATING", "DONE"),
    ("HYDRATING", "FAILED"),
    ("HYDRATING", "CANCELED"),
    ("PAUSED", "HYDRATING"),
    ("PAUSED", "CANCELED"),
    ("FAILED", "HYDRATING"),
    ("DONE", "HYDRATING"),
}


class Role(subprocess.Popen):
    def processes(self):
        return family(psutil.Process(self.pid)) if self.poll() is None else []

    def signal_all(self, number):
        processes = self.processes()
        signal_each(processes, number)
        return processes

    def kill_all(self):
        processes = self.signal_all(signal.SIGKILL)
        self.wait()
        wait_for(lambda: not any(map(alive, processes)), "the processes to go")


class Cluster(Client):
    def __init__(self, folder, postgres, redis, configuration, environment):
        self.folder, self.postgres, self.redis_server = folder, postgres, redis
        self.db, self.redis = Database(postgres.url), redis_client(redis.url)
        self.log, self.roles, self.workers = folder / "roles.log", [], []
        (folder / "hydration.toml").write_text(configuration)
        self.environment = environment | {
            "HYDRATION_CONFIG": str(folder / "hydration.toml"),
            "HYDRATION_DATABASE_URL": postgres.url,
            "HYDRATION_REDIS_URL": redis.url,
            "HYDRATION_ADMIN_TOKEN": TOKEN,
        }
        self.port = free_port()
        super().__init__(f"http://127.0.0.1:{self.port}")

    def start(self, *arguments, program=("-m", "cli"), **environment):
        with self.log.open("ab") as log:
            role = Role(
                [sys.executable, *program, *map(str, arguments)],
                env=os.environ | self.environment | environment,
                cwd=REPOSITORY,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.roles.append(role)
        return role

    def start_api_and_reconciler(self):
        self.start("api", "--port", self.port)
        # Its lease only sets how long it spares the workers' leases after Postgres is back.
        self.start("reconciler", HYDRATION_LEASE_SECONDS="3")
        wait_for(self.ready, "the API")

    def add_worker(self, concurrency=1, *, wait=True, **options):
        worker = self.start("worker", "--concurrency", concurrency, **options)
        self.workers.append(worker)
        if wait:
            wait_for(lambda: self.is_up(worker), "the worker")
        return worker

    def require_workers(self, *workers):
        """These, or else all of them, have not exited."""
        for worker in workers or self.workers:
            assert worker.poll() is None, (
                f"a worker exited with {worker.returncode}:\n{self._troubles()[-6000:]}"
            )

    def is_up(self, worker):
        self.require_workers(worker)
        return any(name.startswith(f"worker-{worker.pid}@") for name in presence.alive(self.redis, "worker"))

    def _troubles(self):
        return "\n".join(line for line in self.log.read_text().splitlines() if '"level": "info"' not in line)

    def ready(self):
        with contextlib.suppress(requests.ConnectionError):
            return self.request("GET", "/readyz").status_code == 200

    def running_parts(self, job):
        return self.db.value(
            "SELECT count(*) FROM parts WHERE job_id = %(job)s AND state = 'running'", job=job
        )

    def transitions(self):
        return {(row["before"], row["after"]) for row in self.db.rows("SELECT * FROM transitions")}

    def kill_roles(self):
        """Also kills the processes that earlier roles have left behind, and returns how many those were."""
        for role in self.roles:
            role.kill_all()
        ours = self.environment["HYDRATION_CONFIG"]
        orphans = [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get("HYDRATION_CONFIG") == ours and alive(process)
        ]
        signal_each(orphans, signal.SIGKILL)
        return len(orphans)

    def reset(self):
        """No worker and no open job."""
        while self.workers:
            self.workers.pop().kill_all()
        self.postgres.start()
        self.redis_server.start()
        for row in self.db.rows("SELECT id FROM hydration_jobs WHERE ended_at IS NULL"):
            self.call("cancel", {"jobId": row["id"]})


@contextlib.contextmanager
def running_cluster(configuration, *, durable=False, **environment):
    """Postgres, Redis, the API and the reconciler, all its own. Workers are up to the caller."""
    with scratch() as folder, contextlib.ExitStack() as stack:
        postgres = stack.enter_context(running(Postgres(folder / "postgres", durable=durable)))
        redis = stack.enter_context(running(Redis(folder / "redis")))
        cluster = Cluster(folder, postgres, redis, configuration, environment)
        stack.callback(lambda: [role.kill_all() for role in cluster.roles])
        schema.migrate(cluster.db)
        cluster.db.rows(_TRANSITIONS)
        cluster.start_api_and_reconciler()
        yield cluster
