"""The reconciler role: plain loops outside the queue that put right what a crash left. Safe to run twice."""

import logging
import math
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from redis import RedisError

from hydration_core.db.database import DatabaseDownError
from hydration_core.errors import HydrationError
from hydration_core.jobs import (
    builds,
    counts,
    flags,
    leases,
    offers,
    presence,
    retention,
    store,
    sweeps,
    tallies,
)
from hydration_core.replay.tally import tally
from hydration_core.service import Service
from workers import webhook
from workers.dispatch import Dispatcher

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.5


class LeaseWatch:
    """Expires leases once Postgres has answered steadily for a lease's time.

    Nobody can renew while it is down or hangs, and to take a part from a live worker repeats its lines in flight.
    """

    def __init__(self, service: Service) -> None:
        self._db, self._lease = service.db, service.settings.lease_seconds
        self._answered_at = self._steady_since = -math.inf

    def __call__(self) -> None:
        before, now = self._db.now(), time.monotonic()
        if now - self._answered_at > _PAUSE_SECONDS + self._lease / 2:
            self._steady_since = now
        self._answered_at = now
        if now - self._steady_since > self._lease:
            for part in leases.expire(self._db, before):
                log.warning("lease expired", extra=part._asdict())


def reconcile(service: Service, dispatcher: Dispatcher) -> None:
    statuses = store.open_jobs(service.db)
    flags.rewrite(service.redis, statuses)
    _take_back_lost_messages(service, dispatcher)
    for job_id, status in statuses.items():
        if status != "PAUSED":
            dispatcher.advance(job_id)


def enforce_retention(service: Service, now: datetime | None = None) -> None:
    counts.expire(service.db, now)
    for job_id in retention.due(service.db, now):
        try:
            if retention.expire(service, job_id, now):
                log.info("lines purged", extra={"job": job_id})
        except HydrationError as error:
            log.warning("purge failed", extra={"job": job_id, "reason": error.reason.text})


def sweep_old_versions(service: Service) -> None:
    for job_id in sweeps.due(service.db):
        try:
            sweeps.sweep(service, job_id)
        except HydrationError as error:
            log.warning("sweep failed", extra={"job": job_id, "reason": error.reason.text})


def tally_stopped_jobs(service: Service) -> None:
    for job_id in tallies.due(service.db):
        try:
            tally(service, job_id)
        except HydrationError as error:
            log.warning("tally failed", extra={"job": job_id, "reason": error.reason.text})


def run(service: Service) -> None:
    """Blocks until SIGTERM or Ctrl-C. Every step is atomic or comes due again, so it can stop anywhere."""
    dispatcher, name = Dispatcher(service), f"reconciler-{os.getpid()}@{socket.gethostname()}"

    def reconcile_and_report() -> None:
        reconcile(service, dispatcher)
        presence.beat(service.redis, "reconciler", name)

    stop = {signal.SIGTERM, signal.SIGINT}
    signal.pthread_sigmask(signal.SIG_BLOCK, stop)
    # A thread each, so that a slow purge or webhook never delays a lease.
    for duty in (
        LeaseWatch(service),
        reconcile_and_report,
        lambda: enforce_retention(service),
        lambda: sweep_old_versions(service),
        lambda: tally_stopped_jobs(service),
        lambda: builds.forget_old(service.db),
        lambda: webhook.send_due(service),
    ):
        threading.Thread(target=_repeat, args=[duty], daemon=True).start()
    log.info("reconciler started")
    signal.sigwait(stop)
    presence.leave(service.redis, "reconciler", name)


def _take_back_lost_messages(service: Service, dispatcher: Dispatcher) -> None:
    """An offer that is neither claimed nor in the queue is withdrawn, so that it is made again."""
    if unanswered := offers.unanswered(service.db):
        with suppress(RedisError):
            queued = dispatcher.queued()
            for offer in unanswered:
                if offer.message_id not in queued:
                    offers.withdraw(service.db, offer.part)


def _repeat(duty: Callable[[], None]) -> None:
    down = False
    while True:
        try:
            duty()
            down = False
        except DatabaseDownError as error:
            if not down:
                log.warning(str(error))
            down = True
        except Exception:
            log.exception("a duty of the reconciler failed")
        time.sleep(_PAUSE_SECONDS)
