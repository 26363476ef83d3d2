"""The interface that every destination implements."""

from abc import ABC, abstractmethod

import msgspec

from hydration_core.destinations.errors import BusyError, RefusedError
from hydration_core.errors import Reason
from hydration_core.record import Record


class Limits(msgspec.Struct, frozen=True, kw_only=True):
    """How to cut batches. `lines * (in_flight + 1)` is at most 20,000, which bounds what a crash repeats."""

    lines: int
    # A batch ends with the record whose `size` brings it to this many.
    bytes: int
    # How many batches may be out at once.
    in_flight: int
    # A batch must be a fixed span of one object: cut only by these limits or by the object's end.
    spans: bool = False
    # The backend may drop a line older than this, and not say so.
    age_seconds: int | None = None


class Receipt(msgspec.Struct, frozen=True, kw_only=True):
    """What became of a batch. Every record that is neither rejected nor unsent was delivered."""

    # How many the backend will never take, and its reason.
    rejected: int = 0
    reason: Reason | None = None
    # The records still to send, in order, and what held them back, if anything did.
    unsent: list[Record] = []
    error: BusyError | RefusedError | None = None


class Destination(ABC):
    """One job's place in one backend. Making it does no I/O.

    Each method blocks for a few requests at most, and raises only BusyError or RefusedError.
    """

    limits: Limits

    def prepare(self) -> None:  # noqa: B027
        """Makes the job's table, index or folder, if the backend needs one. Safe to repeat and to race."""

    @abstractmethod
    def send(self, records: list[Record]) -> Receipt:
        """Makes one attempt with a batch of tagged records. Several threads may call it at once.

        A BusyError does not prove that nothing was written. Where the backend lets us prevent it,
        this never brings back what `purge` removed.
        """

    def purge(self) -> None:  # noqa: B027
        """Deletes what this job made, and nothing else. Does nothing where retention is not ours."""

    def close(self) -> None:  # noqa: B027
        """Ends this use of the destination. Connections belong to the process, and stay open."""
