"""What goes wrong while one object is read."""

from hydration_core.errors import HydrationError
from hydration_core.storage.errors import UnreadableError


class Faults:
    """What goes wrong while one object is read. It is raised last, after all that was readable."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._first_skip = ""
        self._skips = 0
        # Why the bytes ended before the object did. What they ended on may be half a record.
        self.stopped: HydrationError | None = None

    def skip(self, cause: str) -> None:
        """A record is left out, and reading goes on."""
        self._first_skip = self._first_skip or cause
        self._skips += 1

    def stop(self, cause: str) -> None:
        self.stopped = self.stopped or UnreadableError(f"{self._key}: {cause}")

    def raise_any(self) -> None:
        if self.stopped:
            raise self.stopped
        if self._skips:
            others = f" (and {self._skips - 1} more left out)" if self._skips > 1 else ""
            raise UnreadableError(f"{self._key}: {self._first_skip}{others}")
