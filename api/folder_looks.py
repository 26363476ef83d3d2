"""Asks the file system about folders without letting a hung mount take the API's threads."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

from api.archive_names import SHARED_SECONDS
from hydration_core.storage.folder.landmarks import inode_at

T = TypeVar("T")


class Seen(NamedTuple, Generic[T]):
    value: T
    # If so, the value is from an earlier look, or the fallback.
    is_hung: bool


class Looks(Generic[T]):
    """One look at a path runs at a time, and callers share it. So a hung one costs one thread, and one wait."""

    def __init__(self, look: Callable[[str], T], fallback: Callable[[str], T]) -> None:
        self._look, self._fallback = look, fallback
        self._lock = threading.Lock()
        self._running: dict[str, tuple[Future[None], float]] = {}
        self._known: dict[str, T] = {}

    def start(self, path: str) -> Callable[[], Seen[T]]:
        """Gives what waits for the answer, so that several looks can run side by side."""
        with self._lock:
            if path not in self._running or self._running[path][0].done():
                self._running[path] = Future(), time.monotonic() + SHARED_SECONDS
                threading.Thread(target=self._run, args=(path, self._running[path][0]), daemon=True).start()
            end, deadline = self._running[path]

        def wait() -> Seen[T]:
            with suppress(TimeoutError):
                end.result(timeout=deadline - time.monotonic())
            is_hung = not end.done()
            return Seen(self._known[path] if path in self._known else self._fallback(path), is_hung)

        return wait

    def _run(self, path: str, end: Future[None]) -> None:
        try:
            # A mount that fails keeps its last answer too. Reading from it will say what is wrong.
            with suppress(OSError):
                self._known[path] = self._look(path)
        finally:
            end.set_result(None)


class Target(NamedTuple):
    path: str
    real_path: str
    is_file: bool = False
    is_folder: bool = False
    is_link: bool = False
    parent_inode: int = 0


class FolderLooks:
    """For one process. It remembers each path, so give it none that a request has made up."""

    def __init__(self) -> None:
        self.targets = Looks(_target_of, lambda path: Target(path, os.path.abspath(path)))
        # None if this process has never been able to list the folder.
        self.links: Looks[dict[str, str] | None] = Looks(_links_in, lambda path: None)


def _target_of(path: str) -> Target:
    kinds = os.path.isfile(path), os.path.isdir(path), os.path.islink(path)
    return Target(path, os.path.realpath(path), *kinds, inode_at(os.path.dirname(os.path.abspath(path))))


def _links_in(folder: str) -> dict[str, str]:
    """The path that each one states, by its name. It follows none, since one may lead to another mount."""
    with os.scandir(folder) as entries:
        return {each.name: os.path.join(folder, os.readlink(each)) for each in entries if each.is_symlink()}
