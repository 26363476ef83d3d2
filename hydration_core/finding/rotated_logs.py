"""A script files a rotated log under the time when it was opened, or when it was uploaded, in its host's zone.

Each log may have its own days for that. So past the horizon, each has its own neighbours of the range.
"""

import re
import zlib

import msgspec

from hydration_core.finding.dated_keys import LONGEST_OPEN_MS, DatedKey
from hydration_core.finding.found import Reach
from hydration_core.finding.roots import ANY_ID, has_id, prefix_of
from hydration_core.time_range import Period

# These only look like a file's id: a time of day, one in seconds as logrotate appends it, and an EC2 host.
_TIME = re.compile(r"(?<![0-9a-z])(?:[0-9]{6}|(?<=[-_.])1[0-9]{9})(?![0-9a-z])", re.IGNORECASE)
_EC2_HOST = re.compile(r"(?<![0-9a-z])i-[0-9a-f]{8,17}")
_MOST_LOGS = 5000
# So many new logs past the horizon show that each file has a name of its own.
_MOST_NEW_LOGS = 1000


def log_of(dated: DatedKey) -> str | None:
    """What the files of one log share after their root's prefix. None if it has an id there, as a shipper's has."""
    key, top = dated.key, len(prefix_of(dated.root))
    for date in reversed(dated.dates):
        if date.start >= top:
            key = key[: date.start] + ANY_ID + key[date.end :]
    log = _TIME.sub(ANY_ID, key[top:])
    return None if has_id(_EC2_HOST.sub("", log)) else log


def month_before(to_read: Period) -> Period:
    """In which a bare day may be the first of a file that lasts into the range."""
    return Period(to_read.start_ms - LONGEST_OPEN_MS, to_read.start_ms)


def month_after(nightly_uploads: Period) -> Period:
    """In which a bare day may be that of the next upload."""
    start_ms, end_ms = nightly_uploads
    return Period(start_ms, max(end_ms, start_ms + LONGEST_OPEN_MS))


def log_opened_before(dated: DatedKey, reach: Reach) -> str | None:
    """Its log, if it lies in a bare day's folder in the month before the range."""
    is_in_folder = dated.is_bare_day and dated.main.is_filed
    is_recent = is_in_folder and reach.nightly_uploads and dated.overlaps(month_before(reach.to_read))
    return log_of(dated) if is_recent else None


def may_be_next_upload(dated: DatedKey, nightly_uploads: Period | None) -> bool:
    if not (nightly_uploads and dated.may_be_upload):
        return False
    start_ms, end_ms = month_after(nightly_uploads) if dated.is_bare_day else nightly_uploads
    return start_ms <= dated.main.reach.start_ms < end_ms


class NextUploads(msgspec.Struct, array_like=True):
    """Of the logs under one prefix. All the keys that have ids count as one log."""

    # By a checksum of each log, the earliest date so far.
    earliest_ms: dict[int, int] = {}
    new_logs: int = 0
    # Once there are too many of those, no later date counts.
    last_ms: int | None = None

    def is_next(self, dated: DatedKey, is_past_horizon: bool) -> bool:
        """Takes each key that may be a next upload."""
        log, start_ms = zlib.crc32((log_of(dated) or "").encode()), dated.main.reach.start_ms
        if start_ms > self.earliest_ms.get(log, self.last_ms or start_ms):
            return False
        self.new_logs += is_past_horizon and log not in self.earliest_ms
        if self.last_ms is None and self.new_logs >= _MOST_NEW_LOGS:
            self.last_ms = start_ms
        if log in self.earliest_ms or len(self.earliest_ms) < _MOST_LOGS:
            self.earliest_ms[log] = start_ms
        return True
