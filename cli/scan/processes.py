"""The processes among which a scan shares out its work."""

import multiprocessing.connection
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Generic, TypeVar

from cli.scan.output import Output
from hydration_core.errors import HydrationError

Share = TypeVar("Share")
T = TypeVar("T")

_REPORT_SECONDS = 0.1


class Processes(Generic[Share, T]):
    """Make it before any thread has run: a fork copies the locks that threads hold, even as they exit."""

    def __init__(self, count: int, work: Callable[[Share], Iterator[T]], output: Output) -> None:
        self.count, self._work = count, work
        # Each process, under the end of its pipe that this one holds.
        self._processes: dict[Any, Any] = {}
        if count == 1:
            return
        # A fork starts at once, with the engine loaded.
        context = multiprocessing.get_context("fork")
        output.lock = context.Lock()
        for _ in range(count):
            ours, theirs = context.Pipe()
            process = context.Process(
                target=_serve, args=(work, theirs, [ours, *self._processes]), daemon=True
            )
            process.start()
            self._processes[ours] = process
            theirs.close()

    def run(self, shares: list[Share], show_progress: Callable[[], None]) -> Iterator[T]:
        """What the work yields for each share, as it comes. There is at most one share for each process."""
        if len(shares) == 1:
            yield from self._work(shares[0])
            return
        running = list(self._processes)[: len(shares)]
        for pipe, share in zip(running, shares, strict=True):
            # If the process has died, waiting for it says so.
            with suppress(ConnectionError):
                pipe.send(share)
        while running:
            show_progress()
            for ready in multiprocessing.connection.wait(running, _REPORT_SECONDS):
                report = _receive(ready, self._processes[ready])
                if report is None:
                    running.remove(ready)
                else:
                    yield from report

    def close(self) -> None:
        for process in self._processes.values():
            process.kill()
            process.join()


def _receive(receiver: Any, process: Any) -> Any:
    try:
        report = receiver.recv()
    except (EOFError, ConnectionError):
        process.join()
        raise HydrationError(f"a process of the scan died with status {process.exitcode}") from None
    if isinstance(report, Exception):
        raise report
    return report


def _serve(work: Callable[[Share], Iterator[T]], parent: Connection, inherited: list[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # With these closed, the pipe fails once the parent is gone, which ends this process too.
    for pipe in inherited:
        pipe.close()
    with suppress(EOFError, ConnectionError):
        while True:
            _report(work(parent.recv()), parent)


def _report(items: Iterator[T], sender: Connection) -> None:
    """Sends lists of items, then None or an error."""
    batch, sent_at, ending = [], time.monotonic(), None
    try:
        for item in items:
            batch.append(item)
            if time.monotonic() > sent_at + _REPORT_SECONDS:
                sender.send(batch)
                batch, sent_at = [], time.monotonic()
    except (HydrationError, BrokenPipeError) as error:
        ending = error
    sender.send(batch)
    sender.send(ending)
