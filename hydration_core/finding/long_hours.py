"""An object in an hour's folder may stay open for many hours, while other hosts' come and go.

It is then late: its key is before the margin, but it was modified since the range began. So is each of a nightly sync.
"""

import msgspec

from hydration_core.finding.neighbours import FEW_OBJECTS
from hydration_core.record import HOUR_MS


class Batch(msgspec.Struct, array_like=True):
    """Late objects that were modified in one hour."""

    # The hour in the first one's key. Objects that last equally long have that hour, or the next.
    first_ms: int
    others: int = 0


class LongHours(msgspec.Struct, array_like=True):
    """What the dated folders under one prefix have shown. A copy has none, since all of its objects are late."""

    # The latest hour in the key of an object that was last modified before the range.
    closed_ms: int
    batches: dict[int, Batch] = {}

    def may_last(self, hour_ms: int, modified_ms: int) -> bool:
        """Takes each late object."""
        batch = self.batches.setdefault(modified_ms // HOUR_MS, Batch(hour_ms))
        if hour_ms <= max(self.closed_ms, batch.first_ms) + HOUR_MS:
            return True
        batch.others += 1
        return batch.others <= FEW_OBJECTS
