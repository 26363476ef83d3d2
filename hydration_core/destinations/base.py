"""The interface that every destination implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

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
    # Those records, if the backend says which they are.
    culprits: list[Record] = []
    # The records still to send, in order, and what held them back, if anything did.
    unsent: list[Record] = []
    error: BusyError | RefusedError | None = None


class Destination(ABC):
    """One job's place in one backend. Making it does no I/O.

    Each method blocks for a few requests at most, and raises only BusyError or RefusedError.
    """

    limits: Limits
    # It uses each record's `rank` and `seat`.
    needs_ranks = False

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


class Span(NamedTuple):
    """The lines of one object at the positions [first, end)."""

    origin: str
    first: int
    end: int


class EditableDestination(Destination):
    """One from which an object's lines can be removed again.

    Both methods may go through all of the job's lines, so they work in steps. Each is a generator
    that blocks for a few requests at most between its items. Call `prepare` first.
    """

    @abstractmethod
    def count(self, spans: list[Span]) -> Iterator[Mapping[str, int]]:
        """Numbers by origin that add up to the lines that it holds in these spans, none of which may overlap.

        A span must hold all or none of the lines of each batch that was sent.
        """

    @abstractmethod
    def remove(self, origins: set[str]) -> Iterator[None]:
        """Deletes the lines that it holds with these origins, and no others. Safe to repeat and to race."""


def lookup_in(spans: list[Span]) -> Callable[[str, int], bool]:
    """A test of whether the line with an origin and a position lies in one of the spans."""
    by_origin: dict[str, list[range]] = {}
    for origin, first, end in spans:
        by_origin.setdefault(origin, []).append(range(first, end))
    return lambda origin, position: any(position in each for each in by_origin.get(origin, ()))
