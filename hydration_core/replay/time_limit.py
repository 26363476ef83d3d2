"""Bounds in time a look at an archive: an estimate, a preview or a description."""

import time
from collections.abc import Callable


class TimeUpError(Exception):
    pass


def time_limit(seconds: float) -> Callable[[], None]:
    """A tick that raises TimeUpError once the time has passed."""
    deadline = time.monotonic() + seconds

    def tick() -> None:
        if time.monotonic() > deadline:
            raise TimeUpError

    return tick
