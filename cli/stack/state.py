"""The state folder of `up`: its lock, its secrets, and how other commands find the running stack."""

import contextlib
import fcntl
import json
import os
import secrets
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from cli.stack.folders import default_state_folder, write_private
from hydration_core.errors import InvalidError

_LOCK = "up.lock"
# The subfolder for files that are true only while `up` runs.
_RUNNING = "running"
_ENVIRONMENT = "environment.json"


def local_environment() -> dict[str, str]:
    """The HYDRATION_* variables of the `up` that runs on HYDRATION_STATE or the default folder, or {}."""
    folder = Path(os.environ.get("HYDRATION_STATE") or default_state_folder())
    try:
        with (folder / _LOCK).open() as lock, (folder / _RUNNING / _ENVIRONMENT).open() as file:
            is_ours = os.fstat(file.fileno()).st_uid == os.geteuid()
            # A lock that can be taken means that `up` was killed, and left the file behind.
            if not is_ours or _try_lock(lock, fcntl.LOCK_SH):
                return {}
            variables: dict[str, str] = json.load(file)
            return variables
    except OSError:
        return {}


class State:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.logs = folder / "logs"
        self._running = folder / _RUNNING

    def secret(self, name: str, given: str) -> Path:
        """The file that holds it. A generated one is kept; one that the user gave goes when `up` stops."""
        path = (self._running if given else self.folder) / name
        if given or not (path.exists() and path.read_text().strip()):
            write_private(path, f"{given or secrets.token_urlsafe(32)}\n")
        return path

    def publish(self, variables: dict[str, str]) -> None:
        write_private(self._running / _ENVIRONMENT, json.dumps(variables))

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Refuses a folder that another `up` holds. The kernel frees the lock, however its holder ends."""
        with self.open_lock(_LOCK) as lock:
            # A client that asks whether the stack runs holds the lock for a moment.
            deadline = time.monotonic() + 1
            while not _try_lock(lock, fcntl.LOCK_EX):
                if time.monotonic() > deadline:
                    raise InvalidError(
                        f"`hydration up` is already running on {self.folder}: stop it, or change --state"
                    )
                time.sleep(0.05)
            self.logs.mkdir(0o700, exist_ok=True)
            self._running.mkdir(0o700, exist_ok=True)
            self._remove_running_files()
            try:
                yield
            finally:
                self._remove_running_files()

    def open_lock(self, name: str) -> IO[str]:
        (self.folder / name).touch(0o600)
        return (self.folder / name).open("a")

    def _remove_running_files(self) -> None:
        for name in (_ENVIRONMENT, "admin-token", "flower-password"):
            (self._running / name).unlink(missing_ok=True)


def _try_lock(lock: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(lock, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
