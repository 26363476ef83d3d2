"""What the time at which an object was last modified says of its records."""

import re

from hydration_core.finding.layouts import FLUENTD_LASTING_FILE, has_aws_name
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


def closed_by(stored: StoredObject, first_ms: int) -> int | None:
    """Its time of modification, unless that is of a multipart upload's start, or before its first record."""
    is_after_end = (stored.modified_ms or 0) >= first_ms and not _MULTIPART_ETAG.fullmatch(stored.etag)
    return stored.modified_ms if is_after_end else None


def open_until_by_listing(stored: StoredObject, first_ms: int) -> int | None:
    """None if only its bytes can tell. Takes the time of its first record."""
    # Its records may be in the host's zone, which makes a long timekey seem short.
    if FLUENTD_LASTING_FILE.search(stored.key):
        return None
    # A time so soon after is not that of a copy.
    if (closed_ms := closed_by(stored, first_ms)) and closed_ms - first_ms <= HOUR_MS:
        return closed_ms
    # AWS's logs are named when they close.
    return first_ms if has_aws_name(stored.key) else None


def is_modified_before(stored: StoredObject, ms: int) -> bool:
    return _YEAR_2002_MS <= (stored.modified_ms or 0) < ms
