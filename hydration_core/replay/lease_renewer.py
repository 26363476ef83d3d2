"""Keeps a lease alive from the work loop, so that a task which hangs loses it."""

import time
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from hydration_core.db.database import Database, DatabaseDownError
from hydration_core.jobs import flags, leases
from hydration_core.jobs.leases import Checkpoint, Lease
from hydration_core.replay.ack_tracker import AckTracker
from hydration_core.service import Service

P = ParamSpec("P")
T = TypeVar("T")

# When the worker is shutting down, the `time.monotonic()` by which a part must be given back.
Deadline = Callable[[], float | None]

_CHECKPOINT_SECONDS = 1.0
_FLAG_SECONDS = 0.2
_RECONNECT_SECONDS = 0.2


class StopError(Exception):
    """The job or the worker wants the part given back."""


class LeaseRenewer:
    def __init__(self, service: Service, lease: Lease, tracker: AckTracker, deadline: Deadline) -> None:
        self._service, self._lease, self._tracker, self._deadline = service, lease, tracker, deadline
        self._interval = min(_CHECKPOINT_SECONDS, lease.seconds / 4)
        self._saved_at = time.monotonic()
        self._next_poll = self._saved_at + _FLAG_SECONDS
        self._wanted = True

    @property
    def must_stop(self) -> bool:
        return not self._wanted or self._deadline() is not None

    @property
    def out_of_time(self) -> bool:
        deadline = self._deadline()
        return deadline is not None and time.monotonic() > deadline

    def checkpoint_is_due(self) -> bool:
        now = time.monotonic()
        if now - self._saved_at >= self._interval:
            return True
        # With a cap on lines, the other workers must learn of every batch.
        if self._tracker.unsaved_lines and self._lease.job.max_lines is not None:
            return True
        if now < self._next_poll:
            return False
        raised = flags.is_raised(self._service.redis, self._lease.job.id)
        # A Redis that hangs gets a twentieth of our time at most. The checkpoints still see a pause.
        self._next_poll = now + max(_FLAG_SECONDS, 20 * (time.monotonic() - now))
        return raised

    def checkpoint(self, point: Checkpoint) -> None:
        """Raises LeaseLostError."""
        self._wanted &= self.retry_while_postgres_is_down(leases.checkpoint, point)
        self._saved_at = time.monotonic()

    def retry_while_postgres_is_down(
        self, call: Callable[Concatenate[Database, Lease, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Sits out an outage of Postgres: to let go would repeat what was sent since the last checkpoint."""
        while True:
            try:
                return call(self._service.db, self._lease, *args, **kwargs)
            except DatabaseDownError:
                if self.out_of_time:
                    raise
                time.sleep(_RECONNECT_SECONDS)
