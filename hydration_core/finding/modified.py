"""What the time at which an object was last modified says of its records."""

import re

from hydration_core.record import HOUR_MS
from hydration_core.storage.base import StoredObject

# S3 dates a multipart upload from its start.
_LONGEST_UPLOAD_MS = 24 * HOUR_MS
_MULTIPART_ETAG = re.compile(r"[0-9a-f]{32}-[0-9]+")
# Some tools set a time of 1970 or 1980 on what they copy.
_YEAR_2002_MS = 1_009_843_200_000


def is_modified_long_before(stored: StoredObject, ms: int) -> bool:
    """Then it holds no record of that time."""
    return is_modified_before(stored, ms - _LONGEST_UPLOAD_MS)


def was_closed_soon_after(stored: StoredObject, first_ms: int) -> bool:
    """Then that time is neither a copy's nor that of an upload's start."""
    is_soon = 0 <= (stored.modified_ms or 0) - first_ms <= HOUR_MS
    return is_soon and not _MULTIPART_ETAG.fullmatch(stored.etag)


def is_modified_before(stored: StoredObject, ms: int) -> bool:
    return _YEAR_2002_MS <= (stored.modified_ms or 0) < ms
