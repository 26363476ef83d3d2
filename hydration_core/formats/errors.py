"""What goes wrong while one object is read."""

import re

from hydration_core.errors import HydrationError
from hydration_core.storage_errors import DamagedError
from hydration_core.text import printable

MAX_RECORD_BYTES = 16 * 2**20
OVERSIZED = "a record is larger than 16 MiB"

_OUTLINE_LENGTH = 60
_NAME_LENGTH = 200


class RecordError(Exception):
    """This record is left out, and its object fails. The message is the cause."""


class ReadErrors:
    """Collects an object's errors, to raise them last, after all that was readable."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._first_cause = ""
        self._count = 0
        self._member = ""
        self._stop_cause = ""
        # Why the bytes ended before the object did. What they ended on may be half a record.
        self.stopped: HydrationError | None = None

    def note(self, cause: str) -> None:
        """Reading goes on, and the object fails at its end."""
        self._first_cause = self._first_cause or self._member + cause
        self._count += 1

    def stop(self, cause: str) -> None:
        if not self.stopped:
            self.stopped, self._stop_cause = DamagedError(f"{self._key}: {self._member}{cause}"), cause

    def move_to_member(self, name: str) -> None:
        """Later causes name this file of a container, or none. What stopped the last file does not stop it."""
        if self._stop_cause:
            self.note(self._stop_cause)
            self.stopped, self._stop_cause = None, ""
        self._member = name and f"member {printable(name[-_NAME_LENGTH:])}: "

    @property
    def first_cause(self) -> str:
        """Of those noted so far, or ""."""
        return self._first_cause

    def raise_any(self) -> None:
        if self.stopped:
            raise self.stopped
        if self._count:
            others = f" (and {self._count - 1} more)" if self._count > 1 else ""
            raise DamagedError(f"{self._key}: {self._first_cause}{others}")


def outline(text: str) -> str:
    """The shape of a line without its content, which an error must not show: `99/99/9999 aaaa`."""
    start = re.sub("[0-9]", "9", text[:_OUTLINE_LENGTH].partition("\n")[0].replace("\t", " "))
    return re.sub(r"[^9 -/:-@\[-`{-~]", "a", start)
