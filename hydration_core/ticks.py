"""Lets whoever started slow work keep a lease or a time limit, without the work knowing of either.

A part's run and a time limit say what a tick does. Code that waits, or may grind for long, calls `tick`.
Each thread has its own, so a tick never runs on a background thread.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_action: ContextVar[Callable[[], None]] = ContextVar("tick", default=lambda: None)


@contextmanager
def on_tick(action: Callable[[], None]) -> Iterator[None]:
    """Inside, each tick on this thread runs `action`. What that raises stops the work."""
    token = _action.set(action)
    try:
        yield
    finally:
        _action.reset(token)


def tick() -> None:
    _action.get()()


def ticking(items: Iterable[T]) -> Iterator[T]:
    for item in items:
        tick()
        yield item
