"""The worker role: a Celery prefork pool that runs the hour task."""

import os
import socket
import warnings

from celery import signals
from celery.concurrency.prefork import TaskPool
from celery.exceptions import SecurityWarning

from hydration_core.jobs import presence
from hydration_core.jobs.model import PartId
from hydration_core.replay.task import run_part
from hydration_core.service import Service
from workers.app import TASK
from workers.dispatch import Dispatcher
from workers.shutdown import Shutdown


class _Pool(TaskPool):
    def did_start_ok(self) -> bool:
        """Celery would stop the worker if a child has died by now. That child is replaced like any other."""
        return True


def run(service: Service, concurrency: int) -> int:
    """Blocks until the worker is told to stop, and returns its exit status."""
    dispatcher, shutdown = Dispatcher(service), Shutdown()
    parent = os.getpid()
    name = f"worker-{parent}@{socket.gethostname()}"

    @dispatcher.app.task(name=TASK)
    def hydrate_hour(job: str, hour: int, part: int) -> str:
        if shutdown.deadline():
            return "shutting down"
        with shutdown.deferring_sigterm():
            return run_part(service, PartId(job, hour, part), dispatcher.publish, shutdown.deadline)

    def beat(**_: object) -> None:
        presence.beat(service.redis, "worker", name, concurrency)

    def leave_if_orphaned(**_: object) -> None:
        # Just before this, Celery asks the kernel to kill the child with its parent. That misses a parent already dead.
        if os.getppid() != parent:
            os._exit(1)

    signals.worker_process_init.connect(leave_if_orphaned, weak=False)
    signals.heartbeat_sent.connect(beat, weak=False)
    signals.worker_shutting_down.connect(lambda **_: shutdown.begin(), weak=False)
    # A receiver here keeps Celery from setting up logging of its own.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # It warns of running as root, for the sake of pickle. We take only JSON.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    worker = dispatcher.app.Worker(
        hostname=name,
        concurrency=concurrency,
        pool_cls=_Pool,
        without_gossip=True,
        without_mingle=True,
        quiet=True,
    )
    worker.start()
    presence.leave(service.redis, "worker", name, concurrency)
    return int(worker.exitcode or 0)
