"""Gets a batch into a destination: waits for the rate limit, halves what is too large or refused, and retries."""

import random
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from hydration_core.destinations.bad_lines import BadLineSearch, halve_first
from hydration_core.destinations.base import Destination, Receipt
from hydration_core.destinations.errors import BadDataError, BusyError, RefusedError, TooLargeError
from hydration_core.destinations.throttle import Throttle
from hydration_core.errors import Reason
from hydration_core.record import Record

_FIRST_BACKOFF = 0.2
# Lines that flow with shorter gaps than this are not said to wait.
_NOTABLE_SECONDS = 3.0


class Outcome(msgspec.Struct):
    """`delivered + rejected + len(unsent)` is the size of the batch."""

    delivered: int = 0
    rejected: int = 0
    # The backend's reason for the first rejection.
    reason: Reason | None = None
    # The rejected records, as far as it is known which they are.
    culprits: list[Record] = []
    # Neither delivered nor rejected, in order.
    unsent: list[Record] = []
    retries: int = 0
    # Why some are unsent. None when `stop` was the cause.
    error: BusyError | RefusedError | None = None


class Sender:
    """Several threads may deliver at once.

    A patience is the seconds that one batch may lose to failures. `later_patience` applies if it is
    longer, once the destination has taken something: it is then more likely busy than down.
    """

    def __init__(
        self,
        destination: Destination,
        throttle: Throttle | None,
        patience: float = 5.0,
        later_patience: float = 0.0,
    ) -> None:
        self._destination = destination
        self._throttle = throttle
        self._patience, self._later_patience = patience, max(patience, later_patience)
        self._prepared = False
        self._preparing = threading.Lock()
        self._waits: dict[int, Reason] = {}
        # When each thread sent the request that it has out, and when any request was last answered.
        self._asked_at: dict[int, float] = {}
        self._answered_at = 0.0
        # The smallest request of several lines that was too large. Later ones are halved without asking.
        self._too_large: int | None = None
        # A Retry-After is meant for all our requests, not only the one that got it.
        self._not_before = 0.0

    @property
    def waiting_for(self) -> Reason | None:
        """Why a batch is being held back right now, if one is."""
        if reason := next(iter(self._waits.copy().values()), None):
            return reason
        now = time.monotonic()
        silence = now - max(self._answered_at, min(self._asked_at.copy().values(), default=now))
        slow = f"the destination is slow: a batch has waited {silence:.0f} s for its answer"
        return Reason(slow) if silence > _NOTABLE_SECONDS else None

    def deliver(self, records: list[Record], stop: threading.Event) -> Outcome:
        """Blocks until the batch is settled, `stop` is set, or failures have used up the patience.

        Once `stop` is set, it only waits for a request that is already out. Raises no HydrationError.
        """
        outcome = Outcome()
        pieces = deque(self._slices(records))
        search = BadLineSearch(self._destination, pieces)
        lost_seconds = 0.0
        try:
            while (pieces or search.suspects) and not stop.is_set():
                started = time.monotonic()
                try:
                    _count_rejected(search.verdict(outcome.delivered > 0), outcome)
                    if not pieces:
                        break
                    if self._is_known_too_large(pieces[0]):
                        halve_first(pieces)
                    elif self._wait_for_turn(len(pieces[0]), stop):
                        started = time.monotonic()
                        with self._asking():
                            self._attempt(pieces, outcome, stop)
                except BadDataError as error:
                    search.narrow(error, outcome.delivered > 0)
                except BusyError as error:
                    backoff = _FIRST_BACKOFF * 2 ** min(outcome.retries, 4) * random.uniform(0.5, 1)
                    pause = (error.retry_after or 0) + backoff
                    lost_seconds += time.monotonic() - started + pause
                    if lost_seconds > self._patience:
                        raise
                    self._not_before = max(self._not_before, time.monotonic() + (error.retry_after or 0))
                    self._waits[threading.get_ident()] = error.reason
                    if not stop.wait(pause):
                        outcome.retries += 1
        except (BusyError, RefusedError) as error:
            outcome.error = error
        finally:
            self._waits.pop(threading.get_ident(), None)
        outcome.unsent = search.unsettled(records)
        return outcome

    @contextmanager
    def _asking(self) -> Iterator[None]:
        self._asked_at[threading.get_ident()] = time.monotonic()
        try:
            yield
        finally:
            del self._asked_at[threading.get_ident()]
            self._answered_at = time.monotonic()

    def _slices(self, records: list[Record]) -> list[list[Record]]:
        whole = self._throttle is None or self._destination.limits.spans
        step = self._throttle.burst if self._throttle and not whole else max(1, len(records))
        return [records[start : start + step] for start in range(0, len(records), step)]

    def _is_known_too_large(self, piece: list[Record]) -> bool:
        return self._too_large is not None and len(piece) > 1 and _bytes(piece) >= self._too_large

    def _wait_for_turn(self, lines: int, stop: threading.Event) -> bool:
        """False if `stop` was set meanwhile. A span is booked bit by bit, so that stopping wastes little."""
        if throttle := self._throttle:
            for booked in range(0, lines, throttle.burst):
                pause = throttle.book(min(throttle.burst, lines - booked))
                if pause > _NOTABLE_SECONDS:
                    self._waits[threading.get_ident()] = Reason(
                        f"destination {throttle.name} is held to "
                        f"max_lines_per_second = {throttle.lines_per_second}"
                    )
                if stop.wait(pause):
                    return False
        pause = self._not_before - time.monotonic()
        return pause <= 0 or not stop.wait(pause)

    def _attempt(self, pieces: deque[list[Record]], outcome: Outcome, stop: threading.Event) -> None:
        """Sends the first piece, and leaves in its place whatever is still to send."""
        self._prepare(stop)
        self._reject_aged(pieces, outcome)
        if stop.is_set() or not pieces:
            return
        piece = pieces[0]
        try:
            receipt = self._destination.send(piece)
        except TooLargeError as error:
            if len(piece) > 1:
                self._too_large = _bytes(piece)
                halve_first(pieces)
                return
            text = f"{error.reason.text} for one line of about {piece[0].size:,} bytes"
            receipt = Receipt(rejected=1, culprits=piece, reason=error.reason._replace(text=text))
        _settle(pieces, receipt, outcome)
        if outcome.delivered:
            self._patience = self._later_patience
        if receipt.error:
            raise receipt.error
        self._waits.pop(threading.get_ident(), None)

    def _prepare(self, stop: threading.Event) -> None:
        if self._prepared:
            return
        with self._preparing:
            if not self._prepared and not stop.is_set():
                self._destination.prepare()
                self._prepared = True

    def _reject_aged(self, pieces: deque[list[Record]], outcome: Outcome) -> None:
        """Submit checked the age, but a job can be paused for days, and the backend would not tell us."""
        if (age_seconds := self._destination.limits.age_seconds) is None:
            return
        oldest = time.time_ns() - age_seconds * 1_000_000_000
        while pieces:
            fresh = [record for record in pieces[0] if record.time_ns >= oldest]
            if aged := [record for record in pieces[0] if record.time_ns < oldest]:
                reason = Reason(
                    "they had grown older than the destination's max_age by the time they were to be sent"
                )
                _settle(
                    pieces, Receipt(rejected=len(aged), culprits=aged, reason=reason, unsent=fresh), outcome
                )
            if fresh:
                return


def _settle(pieces: deque[list[Record]], receipt: Receipt, outcome: Outcome) -> None:
    outcome.delivered += len(pieces.popleft()) - receipt.rejected - len(receipt.unsent)
    _count_rejected(receipt, outcome)
    if receipt.unsent:
        pieces.appendleft(receipt.unsent)


def _count_rejected(receipt: Receipt, outcome: Outcome) -> None:
    outcome.rejected += receipt.rejected
    outcome.culprits += receipt.culprits
    outcome.reason = outcome.reason or receipt.reason


def _bytes(records: list[Record]) -> int:
    return sum(record.size for record in records)
