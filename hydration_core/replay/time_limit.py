"""Bounds in time a look at an archive: an estimate, a preview or a description."""

import time
from contextlib import AbstractContextManager

from hydration_core.ticks import on_tick


class TimeUpError(Exception):
    pass


def time_limit(seconds: float) -> AbstractContextManager[None]:
    """The work inside raises TimeUpError at its first tick after the time has passed."""
    deadline = time.monotonic() + seconds

    def check() -> None:
        if time.monotonic() > deadline:
            raise TimeUpError

    return on_tick(check)
