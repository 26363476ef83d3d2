"""An object in an hour's folder may stay open for many hours, while other hosts' come and go.

It is then late: its key is before the range, but it was modified since that began. So are those of a nightly sync,
which nothing tells apart from it, and all those of a copy.
"""

import msgspec

from hydration_core.finding.dated_keys import LONGEST_OPEN_MS, KeyDate
from hydration_core.finding.found import Reach
from hydration_core.finding.layouts import has_aws_name
from hydration_core.finding.modified import is_modified_before
from hydration_core.finding.neighbours import FEW_OBJECTS
from hydration_core.storage.base import StoredObject


class HourFolders(msgspec.Struct, array_like=True):
    """What the dated folders under one prefix have shown. Each call takes a key's date that is nearest to the range."""

    # An object was last modified before the range, so a later time means a later write.
    has_true_times: bool = False
    # Unless the times are true, many of those show a copy. A few may be long themselves.
    keys_before_horizon: int = 0

    def note(self, stored: StoredObject, date: KeyDate, reach: Reach) -> None:
        """Those from the margin on are left out, since a listing may see them first."""
        if date.reach.start_ms < reach.to_read.start_ms:
            self.has_true_times |= is_modified_before(stored, reach.span.start_ms)
            self.keys_before_horizon += date.reach.end_ms <= reach.to_list.start_ms

    def may_last(self, stored: StoredObject, date: KeyDate, reach: Reach) -> bool:
        hour_ms = date.reach.start_ms
        if not hour_ms < reach.span.start_ms <= (stored.modified_ms or 0) or has_aws_name(stored.key):
            return False
        if self.has_true_times:
            return True
        # A young root may have closed no object yet.
        is_young = self.keys_before_horizon <= FEW_OBJECTS
        return is_young and is_modified_before(stored, hour_ms + LONGEST_OPEN_MS)
