"""What a job is made of."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, Literal, NamedTuple

import msgspec

from hydration_core.errors import Reason
from hydration_core.filters.spec import Filter
from hydration_core.formats import READER_VERSION
from hydration_core.record import EPOCH
from hydration_core.scan.count_by import CountBy
from hydration_core.source import Source
from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder.landmarks import Landmark
from hydration_core.time_range import TimeRange

# The hour of the one part of a job that finds its objects, and reads none.
FINDER_HOUR = -1
# After so many lost leases in a row, whatever a part was doing is taken to be their cause.
MOST_DEATHS = 5
# The reader version of an object that could not be opened, so that none of its lines was sent.
NO_READER = 0


class Status(StrEnum):
    INIT = "INIT"
    HYDRATING = "HYDRATING"
    PAUSED = "PAUSED"
    DONE = "DONE"
    FAILED = "FAILED"
    CANCELED = "CANCELED"

    @property
    def active(self) -> bool:
        return self in (Status.INIT, Status.HYDRATING)

    @property
    def ended(self) -> bool:
        return self in (Status.DONE, Status.FAILED, Status.CANCELED)


class Spec(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """What was asked for. It is stored as JSON, and nothing but `address` ever changes.

    A new field needs a default, which is not stored. So older roles pass over only the jobs that use it.
    """

    source: Source
    # The archive's folders as the API saw them. A worker that sees others in their place has an outage.
    landmarks: list[Landmark] = []
    # Where its links led then, spelt as a key is. It decides whose lines the job holds.
    real_folder: str = ""
    span: TimeRange
    filters: list[Filter] = []
    tags: dict[str, str] = {}
    dry_run: bool = False
    destination: str
    # Where that destination is, without secrets. See `addresses.py`.
    address: str
    retention: str | None = None
    enforces_retention: bool = False
    shift_ms: int = 0
    settle_seconds: int = 0
    count_by: CountBy | None = None
    # It is an index job. That sends nothing, so it is also a dry run, and has no destination.
    builds_index: bool = False

    def __post_init__(self) -> None:
        # No secret is stored with a job.
        msgspec.structs.force_setattr(self, "source", msgspec.structs.replace(self.source, keys=None))

    @property
    def purgeable(self) -> bool:
        return self.enforces_retention and not self.dry_run


class Allowance(msgspec.Struct, frozen=True, kw_only=True):
    """What a job may spend. `retry` can change it."""

    max_scan_bytes: int | None = None
    max_lines: int | None = None
    restore_cold: bool | None = None


class Counters(msgspec.Struct, kw_only=True):
    """Kept per part, and summed per job, in columns of these names."""

    total_lines: int = 0
    filtered_lines: int = 0
    delivered_lines: int = 0
    rejected_lines: int = 0
    undated_lines: int = 0
    undated_lines_outside: int = 0
    repeated_lines: int = 0
    read_bytes: int = 0
    failed_objects: int = 0
    cold_objects: int = 0
    retries: int = 0


COUNTERS = Counters.__struct_fields__
# Metrics are made of these, and mending lowers them. So a job also sums what was taken back, in taken_back_NAME.
METERED = ("total_lines", "filtered_lines", "delivered_lines", "rejected_lines", "read_bytes")


class Job(Counters, kw_only=True):
    id: str
    number: int
    kind: str
    # If the job needs a newer release, only enough of it to show the job, pause it and cancel it.
    spec: Spec
    # The filters as they are stored, which may be of kinds that this release does not know.
    stored_filters: list[dict[str, Any]]
    needs_newer_release: bool
    reader_version: int
    status: Status
    error: Reason | None
    rejection: Reason | None
    max_scan_bytes: int | None
    max_lines: int | None
    restore_cold: bool
    submitted_by: str
    paused_by: str | None
    canceled_by: str | None
    purged_by: str | None
    total_hours: int
    listed_hours: int
    completed_hours: int
    empty_hours: int
    total_objects: int
    total_bytes: int
    checked_objects: int
    unchecked_objects: int
    late_objects: int
    skipped_objects: int
    count_rows: int
    count_bytes: int
    expired_leases: int
    # One of those leases was on a part that sends lines.
    has_lost_a_sender: bool
    # The destination has taken or rejected a line, now or before it was taken back.
    has_sent_lines: bool
    # What a tally found in the destination beyond `delivered_lines`.
    uncounted_lines: int
    tally_due_at: datetime | None
    complete_until_ms: int
    created_at: datetime
    updated_at: datetime
    retried_at: datetime | None
    ended_at: datetime | None
    expires_at: datetime | None
    purge_started_at: datetime | None
    purged_at: datetime | None
    purge_error: Reason | None
    counts_purged_at: datetime | None
    waiting_for: Reason | None
    # Postgres's clock when the row was read.
    now: datetime

    @property
    def is_purge_pending(self) -> bool:
        """A purge has begun, and the lines are not known to be gone."""
        return self.purge_started_at is not None and self.purged_at is None

    @property
    def settles_at(self) -> datetime:
        """Until then, the job waits for late uploads."""
        return EPOCH + timedelta(milliseconds=self.complete_until_ms, seconds=self.spec.settle_seconds)


class PartId(NamedTuple):
    job: str
    hour: int
    part: int


class Offer(NamedTuple):
    """A waiting part, for which a message is to be sent."""

    part: PartId
    epoch: int
    # The first part of a job goes ahead of the waiting parts of other jobs.
    urgent: bool = False
    # A part of an index job goes behind them.
    yields: bool = False

    @property
    def message_id(self) -> str:
        return ".".join(map(str, (*self.part, self.epoch)))


ObjectState = Literal["pending", "read", "failed", "cold", "restoring"]


class Bookmark(msgspec.Struct, kw_only=True):
    """How far one object has got."""

    number: int
    state: ObjectState = "pending"
    error: str | None = None
    # This version has failed for what it holds.
    is_damaged: bool = False
    # Every record before the cursor is settled: passed over, delivered or rejected.
    cursor: int = 0
    # Also settled: each of these [from, to), whose batches were acknowledged out of turn.
    ahead: list[tuple[int, int]] = []
    read_bytes: int = 0
    # The reader that numbered those records.
    reader_version: int = READER_VERSION
    # How often the object was started over.
    restarts: int = 0
    # Set once the object has changed: the version that all of this still describes.
    replaced_etag: str | None = None
    # Some of its lines were rejected, and a retry wants all of them sent again, under the same ids.
    is_to_resend: bool = False
    # Its share of its part's counters. None if release 0.1.0 began it, which stored only the sums.
    filtered_lines: int | None = 0
    rejected_lines: int | None = 0
    undated_lines: int = 0
    undated_lines_outside: int = 0
    # What its whole read showed of its dated records.
    first_ms: int | None = None
    last_ms: int | None = None
    earliest_ms: int | None = None
    # Of a compressed file that was read whole: its size and its fingerprint once it is decompressed.
    unpacked_size: int | None = None
    unpacked_fingerprint: int | None = None

    @property
    def is_outdated(self) -> bool:
        return self.replaced_etag is not None or self.reader_version != READER_VERSION

    @property
    def delivered_lines(self) -> int | None:
        if self.filtered_lines is None or self.rejected_lines is None:
            return None
        return self.filtered_lines - self.rejected_lines

    @property
    def reach(self) -> int:
        """The position after the last record that is settled."""
        return max([self.cursor, *(end for _, end in self.ahead)])

    def settled(self) -> list[tuple[int, int]]:
        """The positions that are settled, as ranges [from, to) in order, none of which overlap."""
        ranges, reached = [], 0
        for first, end in sorted([(0, self.cursor), *self.ahead]):
            if end > reached:
                ranges.append((max(first, reached), end))
                reached = end
        return ranges


class ListedObject(NamedTuple):
    stored: StoredObject
    bookmark: Bookmark
