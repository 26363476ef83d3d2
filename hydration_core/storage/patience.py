"""How long a bucket is waited for, in any cloud."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from hydration_core.background import call_in_background
from hydration_core.errors import HydrationError, UnavailableError
from hydration_core.ticks import on_tick

T = TypeVar("T")

CONNECT_SECONDS = 3
# Without a byte.
STALL_SECONDS = 8.0
ANSWER_SECONDS = 60.0
RETRY_WAITS = (0.1, 0.3, 0.8, 1.6)


class Retries:
    """A few quick tries. Waiting out a long outage is the caller's choice."""

    def __init__(self) -> None:
        self._waits = iter(RETRY_WAITS)
        self._deadline = time.monotonic() + 1.5 * STALL_SECONDS + sum(RETRY_WAITS)

    def wait(self, error: HydrationError) -> None:
        seconds = next(self._waits, None)
        if not isinstance(error, UnavailableError) or seconds is None or time.monotonic() > self._deadline:
            raise error from None
        time.sleep(seconds * random.uniform(0.5, 1))


def with_retries(request: Callable[[], T]) -> T:
    retries = Retries()
    while True:
        try:
            return request()
        except UnavailableError as error:
            retries.wait(error)


def within(seconds: float, request: Callable[[], T], too_slow: type[Exception]) -> T:
    """A client's timeouts start again with every byte, so only another thread can end a wait for a trickle."""
    deadline = time.monotonic() + seconds

    def give_up_when_late() -> None:
        if time.monotonic() > deadline:
            raise too_slow

    with on_tick(give_up_when_late):
        return call_in_background(request)
