"""An object in an hour's folder may stay open for many hours, while other hosts' come and go.

It is then late: its key is before the margin, but it was modified since the range began. A nightly sync's are too.
"""

import re

import msgspec

from hydration_core.finding.dated_keys import DatedKey
from hydration_core.finding.roots import ANY_ID, without_ids
from hydration_core.finding.rotated_logs import MOST_LOGS, LogName
from hydration_core.record import HOUR_MS

# Objects that last equally long, and are closed in one hour, were opened in so many.
_MOST_HOURS = 2
# In a file's name: an hour or a counter, or a random id that happens to have no digit.
_VARYING = re.compile(r"(?<![0-9a-zA-Z])(?:[0-9]+|(?=[a-zA-Z]*[a-z][A-Z])[a-zA-Z]{8,})(?=[^/]*\Z)")


class LongHours(msgspec.Struct, array_like=True):
    """What the dated folders under one prefix have shown. A copy has none, since all of its objects are late."""

    # The latest hour in the key of an object that was last modified before the range.
    closed_ms: int
    # The hours in the keys of late objects, by their log and the hour in which they were modified.
    batches: dict[str, set[int]] = {}

    def may_last(self, dated: DatedKey, hour_ms: int, modified_ms: int) -> bool:
        """Takes each late object. More hours of one log at once are a backlog or a sync."""
        name = LogName.of(dated, lambda text: _VARYING.sub(ANY_ID, without_ids(text)))
        batch = f"{name.checksum} {modified_ms // HOUR_MS}"
        hours = self.batches.get(batch, set())
        if len(self.batches) < MOST_LOGS:
            self.batches[batch] = hours
        if len(hours) < _MOST_HOURS:
            hours.add(hour_ms)
        # Ids hide how many writers there are. But some closed their objects in time, which a sync does not.
        return hour_ms in hours or (name.has_id and hour_ms <= self.closed_ms + HOUR_MS)
