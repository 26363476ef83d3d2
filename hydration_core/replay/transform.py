"""What a job or a preview adds to each matching record: tags, the stable id and, if need be, a new time."""

import hashlib
from typing import Any

import msgspec

from hydration_core.destinations.labels import JOB_LABEL, RETENTION_LABEL, once_per_label_set
from hydration_core.destinations.settings import DestinationSettings
from hydration_core.errors import InvalidError
from hydration_core.jobs.model import Bookmark
from hydration_core.record import Record, format_time
from hydration_core.storage.base import StoredObject

ORIGINAL_TIME_FACET = "hydration_original_time"

_CACHE_BYTES = 1 << 20


def origin_of(job_id: str, key: str, etag: str, restarts: int = 0) -> str:
    """The first half of the stable id of each line that this job takes from this object.

    An object that is started over gets a new one. So a backend never takes a new line for a repeat of an old
    one at the same position, and a worker that is late in removing the old lines cannot remove new ones.
    """
    parts = [job_id, etag, key, *([str(restarts)] if restarts else [])]
    source = "\0".join(parts).encode(errors="surrogatepass")
    return hashlib.sha256(source).hexdigest()[:32]


def delivered_origin(job_id: str, stored: StoredObject, bookmark: Bookmark) -> str:
    """The origin of the lines that the bookmark counts."""
    etag = stored.etag if bookmark.replaced_etag is None else bookmark.replaced_etag
    return origin_of(job_id, stored.first_key or stored.key, etag, bookmark.restarts)


def job_tags(job_id: str, retention: str | None, settings: DestinationSettings) -> dict[str, str]:
    """The labels that a job adds besides those that its request names."""
    hint = {RETENTION_LABEL: retention} if retention and not settings.enforces_retention else {}
    return {JOB_LABEL: job_id} | hint


class Transform:
    """Records with equal labels leave it sharing one dict, which `once_per_label_set` gains from."""

    def __init__(self, tags: dict[str, str], shift_ms: int = 0) -> None:
        self._tags = tags
        self._shift_ns = shift_ms * 1_000_000
        self._added_bytes = len(msgspec.json.encode(self._tags))
        # By the labels' JSON, which is quick to make and, unlike ==, tells 1 from true.
        self._merged: dict[bytes, dict[str, Any]] = {}
        self._cached_bytes = 0

    def apply(self, records: list[Record], origin: str = "") -> None:
        """Changes the records in place. Those that go to a destination need their object's `origin`."""
        for record, labels in zip(records, once_per_label_set(records, self._merge), strict=True):
            record.labels = labels
            record.origin = origin
            record.size += self._added_bytes
        if self._shift_ns:
            for record in records:
                record.facets = record.facets | {ORIGINAL_TIME_FACET: format_time(record.time_ns)}
                record.time_ns += self._shift_ns

    def _merge(self, labels: dict[str, Any]) -> dict[str, Any]:
        text = msgspec.json.encode(labels)
        if merged := self._merged.get(text):
            return merged
        if len(text) > _CACHE_BYTES:
            return labels | self._tags
        if self._cached_bytes > _CACHE_BYTES:
            self._merged.clear()
            self._cached_bytes = 0
        self._cached_bytes += len(text) + self._added_bytes
        merged = self._merged[text] = labels | self._tags
        return merged


def shift_for(settings: DestinationSettings, start_ms: int, end_ms: int, now_ms: int) -> int:
    """The milliseconds to add to a real run's times. Raises InvalidError if lines would still be too old."""
    age_seconds = settings.max_age_seconds
    if age_seconds is None or start_ms >= now_ms - age_seconds * 1000:
        return 0
    limit = f"the destination's max_age of {settings.max_age}"
    if not settings.restamp:
        raise InvalidError(
            f"startTsMs: the range reaches further back than {limit}, so the backend would drop lines; "
            "choose another destination, or set restamp = true on this one"
        )
    if end_ms - start_ms >= age_seconds * 1000:
        raise InvalidError(
            f"startTsMs: the range must be shorter than {limit}, or its first lines are too old "
            "even when restamped; split it into several jobs"
        )
    return now_ms - end_ms
