"""Asks the file system about folders without letting a hung mount take the API's threads."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, NamedTuple, TypeVar

from api.archive_names import SHARED_SECONDS
from api.links import Target, links_in, target_of

T = TypeVar("T")


class Seen(NamedTuple, Generic[T]):
    value: T
    # If so, the value is the fallback.
    is_hung: bool


class Looks(Generic[T]):
    """One look at a path runs at a time, and callers share it. So a hung one costs one thread, and one wait."""

    def __init__(self, look: Callable[[str], T], fallback: Callable[[str], T]) -> None:
        self._look, self._fallback = look, fallback
        self._lock = threading.Lock()
        self._running: dict[str, tuple[Future[T], float]] = {}

    def start(self, path: str) -> Callable[[], Seen[T]]:
        """Gives what waits for the answer, so that several looks can run side by side."""
        with self._lock:
            if path not in self._running or self._running[path][0].done():
                self._running[path] = Future(), time.monotonic() + SHARED_SECONDS
                threading.Thread(target=self._run, args=(path, self._running[path][0]), daemon=True).start()
            answer, deadline = self._running[path]

        def wait() -> Seen[T]:
            try:
                return Seen(answer.result(timeout=deadline - time.monotonic()), is_hung=False)
            except TimeoutError:
                return Seen(self._fallback(path), is_hung=True)

        return wait

    def _run(self, path: str, answer: Future[T]) -> None:
        try:
            answer.set_result(self._look(path))
        except OSError:
            # Reading from the mount will say what is wrong.
            answer.set_result(self._fallback(path))
        except Exception as error:
            answer.set_exception(error)


class FolderLooks:
    """For one process. It keeps an entry for each path, so give it none that a request has made up."""

    def __init__(self) -> None:
        self.targets = Looks(target_of, lambda path: Target(os.path.abspath(path)))
        self.links = Looks(links_in, lambda path: None)
