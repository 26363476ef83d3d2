"""Why one object cannot be read, while the others of its job go on; and why a write failed."""

from hydration_core.errors import HydrationError, UnavailableError


class EmptyFolderError(UnavailableError):
    """An archive's folder has nothing in it, as a mount point has while nothing is mounted."""


class UnreadableError(HydrationError):
    """This object cannot be read whole. The message names its key."""


class ColdError(UnreadableError):
    """The object is in an archive tier, and must be restored first."""


class DamagedError(UnreadableError):
    """What the object holds is at fault, so reading this version again cannot help."""


class ChangedError(UnreadableError):
    """The version that was listed has been replaced or deleted."""


class ListAgainError(ChangedError):
    """It may only have grown, but its listing knew too little to tell. None of its bytes were given out."""


class WriteError(HydrationError):
    """A write or a delete failed. That does not prove that nothing changed."""

    def __init__(self, url: str, problem: str, *, temporary: bool, retry_after_header: str = "") -> None:
        super().__init__(f"storage {url} {problem}")
        # The message without its subject, such as "is unreachable: ReadTimeoutError".
        self.problem = problem
        self.temporary = temporary
        self.retry_after_header = retry_after_header


class FolderGoneError(WriteError):
    """The folder to write in was never made, or has been deleted."""
