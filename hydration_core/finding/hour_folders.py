"""An object in an hour's folder may stay open for many hours, while other hosts' come and go.

It is then late: its key is before the range, but it was modified since that began. So are those of a nightly sync,
which nothing tells apart from it, and all those of a copy.
"""

import msgspec

from hydration_core.finding.dated_keys import LONGEST_OPEN_MS, KeyDate
from hydration_core.finding.found import Reach
from hydration_core.finding.modified import is_modified_before
from hydration_core.storage.base import StoredObject


class HourFolders(msgspec.Struct, array_like=True):
    """What the dated folders under one prefix have shown. Each call takes a key's date that is nearest to the range."""

    # An object was last modified before the range, so a later time means a later write.
    has_true_times: bool = False
    # Unless the times are true, such an object is a copy.
    has_key_before_horizon: bool = False

    def note(self, stored: StoredObject, date: KeyDate, reach: Reach) -> None:
        """Those from the margin on are left out, since a listing may see them first."""
        if date.reach.start_ms < reach.to_read.start_ms:
            self.has_true_times |= is_modified_before(stored, reach.span.start_ms)
            self.has_key_before_horizon |= date.reach.start_ms < reach.to_list.start_ms

    def may_last(self, stored: StoredObject, date: KeyDate, reach: Reach) -> bool:
        hour_ms = date.reach.start_ms
        if not hour_ms < reach.span.start_ms <= (stored.modified_ms or 0):
            return False
        if self.has_true_times:
            return True
        # A young root may have closed no object yet.
        return not self.has_key_before_horizon and is_modified_before(stored, hour_ms + LONGEST_OPEN_MS)
