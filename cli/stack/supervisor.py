"""Keeps the stack's processes running, and stops them in order."""

import contextlib
import os
import shutil
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass

import psutil

from cli.stack.child import START_SECONDS, Child, end_processes
from cli.stack.roles import Role
from hydration_core.errors import UnavailableError

_LONGEST_DELAY = 30
# A child that has lived this long is no longer failing at its start, and its delay begins again.
_STEADY_SECONDS = 20
_LOG_BYTES = 20_000_000


@dataclass
class _Watched:
    child: Child
    launched_at: float
    delay: float = 0
    restart_at: float | None = None


class Supervisor:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._children: list[Child] = []
        self._watched: list[_Watched] = []

    def launch(self, child: Child) -> None:
        child.own_session = True
        self._children.append(child)
        child.launch()

    def keep_running(self, *children: Child) -> None:
        """From now on, these are started again when they die."""
        self._watched += [_Watched(child, time.monotonic()) for child in children]

    def await_ready(self, child: Child) -> None:
        """A child that dies first is a failure, unless it is one to keep running."""
        deadline = time.monotonic() + START_SECONDS
        kept = any(watched.child is child for watched in self._watched)
        while not child.ready():
            if time.monotonic() > deadline or not (kept or child.running):
                raise UnavailableError(f"{child.name} did not start: {child.reason_from_log()}")
            self.wait_and_restart(0.05)

    def run(self, child: Child) -> None:
        """For a child that does its work and exits."""
        self.launch(child)
        while child.running:
            self.wait_and_restart(0.02)
        if child.process.returncode != 0:
            raise UnavailableError(f"{child.name} failed: {child.reason_from_log()}")

    def require_all_running(self) -> None:
        for watched in self._watched:
            if not watched.child.running:
                raise UnavailableError(f"{watched.child.name} has stopped: {watched.child.reason_from_log()}")

    def wait_and_restart(self, seconds: float) -> None:
        """Waits, then starts again whatever has died and waited its turn."""
        time.sleep(seconds)
        for watched in self._watched:
            _trim_log(watched.child)
            if watched.restart_at is None and not watched.child.running:
                self._handle_death(watched)
            if watched.restart_at is not None and watched.restart_at <= time.monotonic():
                watched.restart_at, watched.launched_at = None, time.monotonic()
                try:
                    watched.child.launch()
                except OSError as error:
                    self._schedule_restart(watched, f"cannot start ({error.strerror})")

    def stop(self) -> None:
        """The roles go first, and together: a worker needs Postgres for its last checkpoint."""
        roles = [child for child in self._children if isinstance(child, Role) and child.running]
        end_processes([psutil.Process(role.process.pid) for role in roles], signal.SIGTERM)
        for child in reversed(self._children):
            child.stop()

    def _handle_death(self, watched: _Watched) -> None:
        process = watched.child.process
        # Its children may hold its port. The group is still ours: an id is not reused while it has members.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        status = process.returncode
        self._schedule_restart(
            watched, f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        )

    def _schedule_restart(self, watched: _Watched, why: str) -> None:
        steady = time.monotonic() - watched.launched_at > _STEADY_SECONDS
        watched.delay = 0.5 if steady or not watched.delay else min(watched.delay * 2, _LONGEST_DELAY)
        watched.restart_at = time.monotonic() + watched.delay
        child = watched.child
        self._say(f"{child.name} {why}; starting it again in {watched.delay:g} s (see {child.log})")


def _trim_log(child: Child) -> None:
    """Copies and empties it, since the child keeps it open."""
    with contextlib.suppress(OSError):
        if child.log.stat().st_size > _LOG_BYTES:
            shutil.copy(child.log, f"{child.log}.1")
            os.truncate(child.log, 0)
