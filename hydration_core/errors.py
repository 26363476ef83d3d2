"""Failures that a user can act on. Each message is one line, names its cause and holds no secret."""

from typing import NamedTuple


class Reason(NamedTuple):
    """Why something failed or waits."""

    text: str
    # What a log backend said. It can quote a line, so it is kept apart, and shown only to those who may read logs.
    backend_words: str | None = None

    def __str__(self) -> str:
        return f"{self.text}: {self.backend_words}" if self.backend_words else self.text

    def after(self, preamble: str) -> "Reason":
        return Reason(f"{preamble}: {self.text}", self.backend_words)


class HydrationError(Exception):
    """Shown to the user as it is, with no traceback."""

    def __init__(self, text: str = "", backend_words: str | None = None) -> None:
        self.reason = Reason(text, backend_words)
        super().__init__(str(self.reason))


class InvalidError(HydrationError):
    """A request or setting is wrong, so trying again cannot help."""


class UnavailableError(HydrationError):
    """Postgres, Redis or the storage did not answer, so trying again may help."""
