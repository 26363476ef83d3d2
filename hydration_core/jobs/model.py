"""What a job is made of."""

from datetime import datetime
from enum import StrEnum
from typing import Literal, NamedTuple

import msgspec

from hydration_core.db.database import Row
from hydration_core.errors import Reason
from hydration_core.filters.spec import Filter
from hydration_core.source import Source
from hydration_core.time_range import TimeRange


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


class Spec(msgspec.Struct, frozen=True, kw_only=True):
    """What was asked for. It never changes, and is stored as JSON: a new field needs a default."""

    source: Source
    span: TimeRange
    filters: list[Filter] = []
    tags: dict[str, str] = {}
    dry_run: bool = False
    destination: str
    # Where that destination was at submit, without secrets.
    address: str
    retention: str | None = None
    enforces_retention: bool = False
    shift_ms: int = 0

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
    read_bytes: int = 0
    failed_objects: int = 0
    cold_objects: int = 0
    retries: int = 0


COUNTERS = Counters.__struct_fields__


class Job(Counters, kw_only=True):
    id: str
    number: int
    spec: Spec
    status: Status
    error: Reason | None
    rejection: Reason | None
    max_scan_bytes: int | None
    max_lines: int | None
    restore_cold: bool
    submitted_by: str
    paused_by: str | None
    canceled_by: str | None
    total_hours: int
    listed_hours: int
    completed_hours: int
    empty_hours: int
    total_objects: int
    total_bytes: int
    created_at: datetime
    updated_at: datetime
    retried_at: datetime | None
    ended_at: datetime | None
    expires_at: datetime | None
    purge_started_at: datetime | None
    purged_at: datetime | None
    purge_error: Reason | None
    waiting_for: Reason | None
    # Postgres's clock when the row was read.
    now: datetime

    @classmethod
    def from_row(cls, row: Row) -> "Job":
        return msgspec.convert(row | {"spec": msgspec.json.decode(row["spec"], type=Spec)}, cls)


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

    @property
    def message_id(self) -> str:
        return ".".join(map(str, (*self.part, self.epoch)))


ObjectState = Literal["pending", "read", "failed", "cold", "restoring"]


class Bookmark(msgspec.Struct, kw_only=True):
    """How far one object has got."""

    number: int
    state: ObjectState = "pending"
    error: str | None = None
    # Every record before the cursor is settled: passed over, delivered or rejected.
    cursor: int = 0
    # Also settled: each of these [from, to), whose batches were acknowledged out of turn.
    ahead: list[tuple[int, int]] = []
    read_bytes: int = 0
