import threading

import pytest

from hydration_core.background import call_in_background, noop


def test_a_call_returns_its_result_while_the_caller_ticks():
    ticked = threading.Event()
    assert call_in_background(lambda: ticked.wait(30) and "done", ticked.set) == "done"


def test_what_the_call_raises_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        call_in_background(lambda: 1 / 0, noop)


def test_a_tick_that_raises_ends_the_wait():
    release = threading.Event()

    def tick():
        raise TimeoutError

    with pytest.raises(TimeoutError):
        call_in_background(release.wait, tick)
    release.set()
