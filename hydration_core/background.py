"""Waits for the storage on other threads, so that the caller's thread can keep ticking."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Generic, TypeVar

from hydration_core.ticks import tick, ticking

T = TypeVar("T")

_TICK_SECONDS = 0.1
_END = object()


class Stream(Generic[T]):
    """Runs a generator on a daemon thread, at most `depth` items ahead of whoever iterates this."""

    def __init__(self, items: Iterator[T], depth: int) -> None:
        self._ready: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._room = threading.Semaphore(depth)
        self._closed = False
        self._error: BaseException | None = None
        threading.Thread(target=self._produce, args=(items,), daemon=True).start()

    def _produce(self, items: Iterator[T]) -> None:
        try:
            for item in items:
                self._ready.put(item)
                self._room.acquire()
                if self._closed:
                    break
        except BaseException as error:
            self._error = error
        finally:
            if isinstance(items, Generator):
                items.close()
            self._ready.put(_END)

    def __iter__(self) -> Iterator[T]:
        try:
            while True:
                tick()
                try:
                    item = self._ready.get(timeout=_TICK_SECONDS)
                except queue.Empty:
                    continue
                if item is _END:
                    break
                self._room.release()
                yield item  # type: ignore[misc]
        finally:
            self.close()
        if self._error:
            raise self._error

    def close(self) -> None:
        self._closed = True
        self._room.release()


def call_in_background(function: Callable[[], T]) -> T:
    """Ticks until the function returns or raises. If a tick raises first, the function runs on unwatched."""

    def one_result() -> Iterator[T]:
        yield function()

    (result,) = Stream(one_result(), depth=1)
    return result


class Waiter:
    """Waits for generators that make requests, and ticks meanwhile. What a tick raises ends the wait."""

    def __init__(self, at_once: int) -> None:
        # How many generators run side by side. With 0, they run on the caller's thread.
        self._at_once = at_once

    def chain(self, generators: Iterable[Iterator[T]]) -> Iterator[T]:
        """All their items, in order."""
        if not self._at_once:
            for generator in ticking(generators):
                yield from ticking(generator)
            return
        running: deque[Stream[T]] = deque()
        try:
            for generator in generators:
                running.append(Stream(generator, depth=2))
                if len(running) == self._at_once:
                    yield from running[0]
                    running.popleft()
            for stream in running:
                yield from stream
        finally:
            for stream in running:
                stream.close()
