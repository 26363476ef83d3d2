"""Why one object cannot be read. The other objects of a job go on."""

from hydration_core.errors import HydrationError


class UnreadableError(HydrationError):
    """This object cannot be read whole. The message names its key."""


class ColdError(UnreadableError):
    """The object is in an archive tier, and must be restored first."""
