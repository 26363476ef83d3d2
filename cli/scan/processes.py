"""Runs each of a scan's generators in a process of its own."""

import signal
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from cli.scan.output import Output
from hydration_core.errors import HydrationError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")

_REPORT_SECONDS = 0.1


def in_processes(
    work: list[Iterator[T]], output: Output, show_progress: Callable[[], None]
) -> Generator[T, None, None]:
    """All their items, as they come. Closing it ends the processes."""
    if len(work) == 1:
        yield from work[0]
        return
    import multiprocessing.connection

    # A fork starts at once, with the engine loaded. The listing's threads have ended by now.
    context = multiprocessing.get_context("fork")
    output.lock = context.Lock()
    # Each process, under the end of its pipe that this one reads.
    processes: dict[Any, Any] = {}
    try:
        for items in work:
            receiver, sender = context.Pipe(duplex=False)
            process = context.Process(target=_report, args=(items, sender, [receiver, *processes]))
            process.start()
            processes[receiver] = process
            sender.close()
        running = list(processes)
        while running:
            show_progress()
            for ready in multiprocessing.connection.wait(running, _REPORT_SECONDS):
                report = _receive(ready, processes[ready])
                if report is None:
                    running.remove(ready)
                else:
                    yield from report
    finally:
        for process in processes.values():
            process.kill()
            process.join()


def _receive(receiver: Any, process: Any) -> Any:
    try:
        report = receiver.recv()
    except EOFError:
        process.join()
        raise HydrationError(f"a process of the scan died with status {process.exitcode}") from None
    if isinstance(report, Exception):
        raise report
    return report


def _report(items: Iterator[T], sender: "Connection", inherited: list["Connection"]) -> None:
    """Sends lists of items, then None or an error."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # With these closed, sending fails once the parent is gone, which ends this process too.
    for receiver in inherited:
        receiver.close()
    batch, sent_at, ending = [], time.monotonic(), None
    try:
        for item in items:
            batch.append(item)
            if time.monotonic() > sent_at + _REPORT_SECONDS:
                sender.send(batch)
                batch, sent_at = [], time.monotonic()
    except (HydrationError, BrokenPipeError) as error:
        ending = error
    with suppress(BrokenPipeError):
        sender.send(batch)
        sender.send(ending)
