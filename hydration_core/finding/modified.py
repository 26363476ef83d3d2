"""What the time at which an object was last modified says of its records."""

from hydration_core.record import HOUR_MS
from hydration_core.storage.base import StoredObject

# S3 dates a multipart upload from its start.
_LONGEST_UPLOAD_MS = 24 * HOUR_MS
# Some tools set a time of 1970 or 1980 on what they copy.
_YEAR_2002_MS = 1_009_843_200_000


def is_modified_long_before(stored: StoredObject, ms: int) -> bool:
    """Then it holds no record of that time."""
    return is_modified_before(stored, ms - _LONGEST_UPLOAD_MS)


def is_modified_before(stored: StoredObject, ms: int) -> bool:
    return _YEAR_2002_MS <= (stored.modified_ms or 0) < ms
