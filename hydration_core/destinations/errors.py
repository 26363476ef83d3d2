"""How a destination fails. A message names the backend's status and reason, and no secret."""

from hydration_core.errors import HydrationError


class BusyError(HydrationError):
    """The backend is down, slow or overloaded, so trying again may help."""

    def __init__(
        self, text: str, backend_words: str | None = None, *, retry_after: float | None = None
    ) -> None:
        super().__init__(text, backend_words)
        # Seconds, where the backend named a wait.
        self.retry_after = retry_after


class RefusedError(HydrationError):
    """The backend will go on refusing until someone acts, as with a wrong credential or a full store."""

    def __init__(self, text: str, backend_words: str | None = None, *, status: int | None = None) -> None:
        super().__init__(text, backend_words)
        # The HTTP status, where the refusal was a log server's answer.
        self.status = status


class TooLargeError(RefusedError):
    """The backend took none of a request because of its size."""


class BadDataError(RefusedError):
    """The backend refused a whole request, perhaps for the sake of one line, and did not say which."""
