import threading

import pytest

from hydration_core.background import call_in_background
from hydration_core.ticks import on_tick, tick


def test_a_call_returns_its_result_while_the_caller_ticks():
    ticked = threading.Event()
    with on_tick(ticked.set):
        assert call_in_background(lambda: ticked.wait(30) and "done") == "done"


def test_what_the_call_raises_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        call_in_background(lambda: 1 / 0)


def test_a_tick_that_raises_ends_the_wait():
    release = threading.Event()

    def stop():
        raise TimeoutError

    with pytest.raises(TimeoutError), on_tick(stop):
        call_in_background(release.wait)
    release.set()


def test_a_tick_acts_only_on_its_own_thread_and_inside_its_block():
    threads = []
    with on_tick(lambda: threads.append(threading.current_thread())):
        call_in_background(tick)
    assert set(threads) == {threading.current_thread()}
    threads.clear()
    tick()
    assert threads == []
