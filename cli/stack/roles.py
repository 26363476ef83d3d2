"""The stack's own programs as child processes: the roles, and the guard that ends them if `up` is killed."""

import contextlib
import fcntl
import os
import sys
from collections.abc import Iterator

import urllib3

from cli.stack.child import Child
from cli.stack.leftovers import MARK, end_leftovers
from cli.stack.ports import HOST
from cli.stack.state import State

# -P keeps a folder named `api` or `cli` in the user's working folder from shadowing ours.
_PYTHON = [sys.executable, "-P", "-m"]


class Role(Child):
    def __init__(self, state: State, environment: dict[str, str], name: str, *arguments: str) -> None:
        super().__init__(name, state.logs / f"{name}.log")
        self._command = [*_PYTHON, "cli", name, *arguments]
        # SPT_NOENV: where setproctitle is installed, it would otherwise write over the mark.
        self._environment = environment | {MARK: str(state.folder), "SPT_NOENV": "1"}

    def launch(self) -> None:
        self._spawn(self._command, env=self._environment)


class WebRole(Role):
    def __init__(self, state: State, environment: dict[str, str], name: str, port: int, probe: str) -> None:
        super().__init__(state, environment, name, "--host", HOST, "--port", str(port))
        self._port = port
        self._probe = probe

    def ready(self) -> bool:
        try:
            with urllib3.HTTPConnectionPool(HOST, self._port, timeout=2, retries=False) as server:
                return server.request("GET", self._probe).status < 500
        except urllib3.exceptions.HTTPError:
            return False


class Guard(Child):
    def __init__(self, state: State, lock: int, lifeline: int) -> None:
        super().__init__("guard", state.logs / "guard.log")
        self._command = [*_PYTHON, "cli.stack.leftovers", str(state.folder)]
        self._lock = lock
        self._lifeline = lifeline

    def launch(self) -> None:
        self._spawn(self._command, stdin=self._lifeline, pass_fds=[self._lock])


@contextlib.contextmanager
def guarded(state: State) -> Iterator[Guard]:
    """Ends the folder's processes on the way in and on the way out. The guard covers a SIGKILL between."""
    with state.open_lock("guard.lock") as lock:
        # The guard of a killed `up` holds this lock until it is done, so it never meets our processes.
        fcntl.flock(lock, fcntl.LOCK_EX)
        end_leftovers(state.folder)
        # The guard reads this pipe, which ends when this process does.
        lifeline, held_open = os.pipe()
        guard = Guard(state, lock.fileno(), lifeline)
        try:
            yield guard
        finally:
            end_leftovers(state.folder)
            guard.stop()
            os.close(lifeline)
            os.close(held_open)
