"""Postgres and Redis on loopback, each in a folder of its own and behind a generated password."""

import json
import os
import secrets
import shutil
import signal
import subprocess
from pathlib import Path

import psycopg2
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from cli.stack import leftovers, programs
from cli.stack.child import Child
from cli.stack.folders import give_to_unprivileged, make_own_folder, reachable, unprivileged, write_private
from cli.stack.ports import HOST, free_port
from hydration_core.errors import InvalidError, UnavailableError


class Server(Child):
    def __init__(self, name: str, folder: Path) -> None:
        self.folder = make_own_folder(folder)
        super().__init__(name, self.folder / f"{name}.log")
        # Kept, so that the url stays the same from one run to the next, unless the port has been taken.
        file = self.folder / f"{name}.json"
        kept = json.loads(file.read_text()) if file.exists() else {}
        self.port = free_port(kept.get("port"))
        self._password: str = kept.get("password") or secrets.token_hex(24)
        write_private(file, json.dumps({"port": self.port, "password": self._password}))


class Postgres(Server):
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave

    def __init__(self, folder: Path, durable: bool = True) -> None:
        """Data that is not `durable` outlives a crash of Postgres, but not one of the machine."""
        require_reachable(folder)
        super().__init__("postgres", folder)
        self.url = f"postgresql://hydration:{self._password}@{HOST}:{self.port}/postgres"
        self._durable = durable
        self._data = self.folder / "data"
        version = self._data / "PG_VERSION"
        self._programs = programs.postgres_folder(int(version.read_text()) if version.exists() else None)

    def launch(self) -> None:
        if not self._data.exists():
            self._create()
        self._clear_crash()
        settings = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": 300,
            "fsync": self._durable,
            "timezone": "UTC",
            "log_checkpoints": False,
            # A failed statement, and the context of a failed COPY, would put log content in the server's log.
            "log_min_error_statement": "panic",
            "log_error_verbosity": "terse",
        }
        command = [str(self._programs / "postgres"), "-D", str(self._data)]
        command += [f"--{name}={value}" for name, value in settings.items()]
        self._spawn(command, cwd=self.folder, env=_environment(), **unprivileged())

    def ready(self) -> bool:
        try:
            psycopg2.connect(self.url, connect_timeout=5).close()
        except psycopg2.OperationalError:
            return False
        return True

    def _create(self) -> None:
        # Made aside and then renamed, so that a kill leaves no half-made database.
        draft, password = self.folder / "data.new", self.folder / "password"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(0o700)
        write_private(password, self._password)
        give_to_unprivileged(draft)
        give_to_unprivileged(password)
        command = [str(self._programs / "initdb"), f"--pgdata={draft}", f"--pwfile={password}"]
        command += ["--username=hydration", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
        command += [] if self._durable else ["--no-sync"]
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=self.folder, env=_environment(), **unprivileged()
        )
        password.unlink()
        if done.returncode != 0:
            raise UnavailableError(f"cannot create the database: {' '.join(done.stderr.split())[:400]}")
        draft.rename(self._data)

    def _clear_crash(self) -> None:
        """A killed Postgres leaves a lock file, and perhaps busy backends. Either stops the next one."""
        lock = self._data / "postmaster.pid"
        if not lock.exists():
            return
        leftovers.end_postgres(self._data)
        # Postgres still refuses to start if any process holds this database's shared memory.
        lock.unlink(missing_ok=True)


class Redis(Server):
    """Keeps nothing on disk: Postgres owns the work."""

    def __init__(self, folder: Path) -> None:
        super().__init__("redis", folder)
        self.url = f"redis://:{self._password}@{HOST}:{self.port}/0"
        self._program = programs.redis_program()

    def launch(self) -> None:
        # In a file, since every user can read a command line.
        settings = f'bind {HOST}\nport {self.port}\nrequirepass {self._password}\nsave ""\nappendonly no\n'
        write_private(self.folder / "redis.conf", settings)
        self._spawn([str(self._program), "./redis.conf"], cwd=self.folder, env=_environment())

    def ready(self) -> bool:
        try:
            with redis.Redis.from_url(self.url, socket_timeout=5, retry=Retry(NoBackoff(), 0)) as client:
                return bool(client.ping())
        except redis.RedisError:
            return False


def require_reachable(folder: Path) -> None:
    if not reachable(folder):
        raise InvalidError(
            f"Postgres refuses to run as root, and the user nobody cannot enter {folder}: "
            "choose a folder that it can, such as one under /var/lib"
        )


def _environment() -> dict[str, str]:
    """None of the caller's secrets, nor its PG* settings."""
    kept = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
    return kept | {"LC_ALL": "C"}
