"""A process of the stack, which can be started, stopped and started again."""

import contextlib
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

import psutil

from hydration_core.errors import UnavailableError

START_SECONDS = 120
STOP_SECONDS = 15


class Child:
    stop_signal = signal.SIGTERM
    process: subprocess.Popen[bytes]

    def __init__(self, name: str, log: Path) -> None:
        self.name = name
        self.log = log
        # In a session of its own a child gets no Ctrl-C, so that its parent can stop things in order.
        self.own_session = False

    def launch(self) -> None:
        """Starts the process, and returns without waiting for it."""
        raise NotImplementedError

    def ready(self) -> bool:
        return True

    @property
    def running(self) -> bool:
        return hasattr(self, "process") and self.process.poll() is None

    def start(self) -> None:
        """Returns when the process is ready. Does not launch a second one."""
        if not self.running:
            self.launch()
        deadline = time.monotonic() + START_SECONDS
        while not self.ready():
            if not self.running or time.monotonic() > deadline:
                self.stop()
                raise UnavailableError(f"{self.name} did not start: {self.reason_from_log()}")
            time.sleep(0.02)

    def stop(self) -> None:
        if self.running:
            end_processes([psutil.Process(self.process.pid)], self.stop_signal)
            self.process.wait()

    def reason_from_log(self) -> str:
        """The line of its log that best says why it ended."""
        with self.log.open("rb") as file:
            file.seek(max(self._log_start, self.log.stat().st_size - 4096))
            lines = file.read().decode(errors="replace").strip().splitlines() or ["it wrote nothing"]
        fatal = [line for line in lines if "FATAL" in line or "error:" in line]
        return (fatal or lines)[-1].removeprefix("hydration: ")[:400]

    def _spawn(self, command: list[str], stdin: int = subprocess.DEVNULL, **options: Any) -> None:
        self.log.touch(0o600)
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=log,
                stderr=log,
                start_new_session=self.own_session,
                **options,
            )


def alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def family(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def end_processes(parents: list[psutil.Process], stop_signal: signal.Signals) -> None:
    """Asks each to stop, then kills what is left of it and its children. psutil spares a reused pid."""
    everyone = [member for parent in parents for member in family(parent)]
    signal_each(parents, stop_signal)
    signal_each(parents, signal.SIGCONT)
    _wait(parents)
    everyone += [member for parent in parents for member in family(parent)]
    signal_each(everyone, signal.SIGKILL)
    _wait(everyone)


def signal_each(processes: list[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)


def _wait(processes: list[psutil.Process]) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    while any(map(alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
