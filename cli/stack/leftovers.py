"""Finds the processes of a state folder by what they are, never by a remembered pid, and ends them in order.

As a program it is the guard: it waits for the end of its standard input, which comes when `up` has gone
in whatever way, and then ends what is left.
"""

import contextlib
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

import psutil

from cli.stack.child import end_processes

# Every role has this variable, set to its state folder, and its children inherit it.
MARK = "HYDRATION_ROLE_OF"


def end_leftovers(state: Path) -> None:
    """The caller holds the folder's lock. Roles go first, since a worker needs Postgres to checkpoint."""
    _end_matching(lambda process: process.environ().get(MARK) == str(state), signal.SIGTERM)
    _end_matching(
        lambda process: _works_in(process, state / "redis", "redis-server", "valkey-server"), signal.SIGTERM
    )
    end_postgres(state / "postgres" / "data")


def end_postgres(data: Path) -> None:
    def serves_it(process: psutil.Process) -> bool:
        # In a container even root may not see where another user's process works, but it sees the command.
        named = process.name() == "postgres" and process.cmdline()[1:3] == ["-D", str(data)]
        return named or _works_in(process, data, "postgres")

    _end_matching(serves_it, signal.SIGINT)


def _works_in(process: psutil.Process, folder: Path, *names: str) -> bool:
    return process.name() in names and process.cwd() == str(folder)


def _end_matching(is_ours: Callable[[psutil.Process], bool], stop_signal: signal.Signals) -> None:
    parent_of = {}
    for pid in set(psutil.pids()) - {os.getpid()}:
        with contextlib.suppress(psutil.Error):
            if is_ours(process := psutil.Process(pid)):
                parent_of[process] = process.ppid()
    pids = {process.pid for process in parent_of}
    end_processes([process for process, parent in parent_of.items() if parent not in pids], stop_signal)


if __name__ == "__main__":
    sys.stdin.read()
    end_leftovers(Path(sys.argv[1]))
