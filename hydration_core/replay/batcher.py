"""Cuts matching records into batches, and keeps a few in flight."""

import threading
import time
from bisect import bisect_left
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import accumulate, chain
from operator import attrgetter

from hydration_core.destinations.base import Limits
from hydration_core.destinations.sender import Outcome, Sender
from hydration_core.errors import Reason
from hydration_core.record import Record
from hydration_core.replay.ack_tracker import AckTracker, Batch
from hydration_core.replay.window import Window
from hydration_core.ticks import tick

# How long a batch waits to fill up, so that the lines of a rare match are not held back.
_LINGER_SECONDS = 1.0
_POLL_SECONDS = 0.1
# A record of very short values takes 15 times its size in memory.
_MOST_BYTES_IN_FLIGHT = 13 * 2**20
# A batch that such a record has overfilled is answered before the next record is read.
_LARGE_RECORD_BYTES = 2**20


class Batcher:
    """Only the senders run on other threads. It ticks during every wait."""

    def __init__(
        self,
        sender: Sender,
        limits: Limits,
        window: Window,
        tracker: AckTracker,
        *,
        before_sending: Callable[[int], None],
    ) -> None:
        self.limits = limits
        # The first error of a batch that could not be delivered. Nothing more is sent after it.
        self.error: BaseException | None = None
        self._sender, self._window, self._tracker = sender, window, tracker
        self._before_sending = before_sending
        self._filling: Batch | None = None
        self._filling_since = 0.0
        self._in_flight: dict[Future[Outcome], Batch] = {}
        self._stop = threading.Event()
        self._threads = ThreadPoolExecutor(limits.in_flight, "sender")

    @property
    def lines_in_flight(self) -> int:
        return sum(batch.lines for batch in self._in_flight.values())

    @property
    def waiting_for(self) -> Reason | None:
        return self._sender.waiting_for

    def add(self, number: int, records: list[Record]) -> None:
        """Where a batch is cut depends on its own records alone, so a rerun cuts at the same places."""
        sizes = [0, *accumulate(map(attrgetter("size"), records))]
        first = 0
        while first < len(records):
            if self._filling is None:
                self._filling, self._filling_since = self._tracker.open_batch(), time.monotonic()
            batch = self._filling
            full = bisect_left(sizes, sizes[first] + self.limits.bytes - batch.size)
            end = min(len(records), first + self.limits.lines - batch.lines, full)
            batch.records.setdefault(number, []).extend(records[first:end])
            batch.lines += end - first
            batch.size += sizes[end] - sizes[first]
            first = end
            if batch.lines >= self.limits.lines or batch.size >= self.limits.bytes:
                self._send()
        if not self.limits.spans and time.monotonic() - self._filling_since > _LINGER_SECONDS:
            self._send()

    def end_object(self) -> None:
        if self.limits.spans:
            self._send()

    def drain(self) -> None:
        """Sends what there is, and waits for every answer. With spans, an object's end has sent it already."""
        if not self.limits.spans:
            self._send()
        self._wait_while(lambda: bool(self._in_flight))

    def collect(self, timeout: float = 0) -> None:
        """Passes the answers that have come to the tracker."""
        if not self._in_flight:
            return
        if timeout:
            wait(self._in_flight, timeout, FIRST_COMPLETED)
        for future in [future for future in self._in_flight if future.done()]:
            batch = self._in_flight.pop(future)
            error = future.exception()
            if error is None:
                self._tracker.acknowledge(batch, future.result())
                error = future.result().error
            self.error = self.error or error

    def stop(self) -> None:
        """No new request starts. Those that are out can still be collected."""
        self._stop.set()
        self._threads.shutdown(wait=False)

    def _has_no_room_for(self, batch: Batch) -> bool:
        out = sum(each.size for each in self._in_flight.values())
        return out > 0 and out + batch.size > _MOST_BYTES_IN_FLIGHT

    def _send(self) -> None:
        if (batch := self._filling) is None:
            return
        self._wait_while(lambda: len(self._in_flight) >= self._window.size or self._has_no_room_for(batch))
        self._before_sending(batch.lines)
        fills_window = len(self._in_flight) + 1 >= self._window.size
        batch.is_sent = True
        self._in_flight[self._threads.submit(self._deliver, batch, fills_window)] = batch
        self._filling = None
        if batch.size > self.limits.bytes + _LARGE_RECORD_BYTES:
            self._wait_while(lambda: bool(self._in_flight))

    def _deliver(self, batch: Batch, fills_window: bool) -> Outcome:
        started = time.monotonic()
        outcome = self._sender.deliver(list(chain.from_iterable(batch.records.values())), self._stop)
        troubled = bool(outcome.retries or outcome.unsent)
        self._window.note(time.monotonic() - started, was_full=fills_window, troubled=troubled)
        return outcome

    def _wait_while(self, condition: Callable[[], bool]) -> None:
        tick()
        while condition():
            self.collect(_POLL_SECONDS)
            tick()
