"""Leases: the right to work on a part, and the checkpoints written under it.

A claim raises the part's epoch and every later write checks it, so a worker that
lost its lease changes nothing. All clocks are Postgres's.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from hydration_core.db.database import Database
from hydration_core.errors import Reason
from hydration_core.jobs import counts, ending, offers, reasons, store, versions
from hydration_core.jobs.model import COUNTERS, METERED, Bookmark, Counters, Job, Offer, PartId, Status
from hydration_core.scan.count_by import MOST_ROWS, MOST_VALUE_BYTES

PART = "job_id = %(job)s AND hour = %(hour)s AND part = %(part)s"
HELD = f"{PART} AND state = 'running' AND epoch = %(epoch)s"


class LeaseLostError(Exception):
    """Another worker may hold the part by now."""


class Lease(NamedTuple):
    part: PartId
    epoch: int
    seconds: int
    job: Job
    # Leases lost since the part last made progress.
    deaths: int
    counters: Counters

    @property
    def values(self) -> dict[str, Any]:
        """For `PART` and `HELD`."""
        return self.part._asdict() | {"epoch": self.epoch}


Write = Callable[[Database], None]


class Checkpoint(NamedTuple):
    # Absolute, so that writing a checkpoint twice is harmless.
    counters: Counters
    # The bookmarks that changed since the last checkpoint. Any at all is progress.
    bookmarks: list[Bookmark]
    rejection: Reason | None = None
    waiting_for: Reason | None = None
    # Runs in the transaction that stores the bookmarks.
    consumer_state: Write | None = None
    # Counts the lease's checkpoints from 1. One is sent again if the answer to its commit was lost.
    sequence: int = 1
    # The objects that were taken back to their start since the last checkpoint.
    set_back: tuple[int, ...] = ()
    # If the run ends here, the destination may hold lines that these counters leave out.
    is_in_doubt: bool = False


_BOOKMARKED = [name for name in Bookmark.__struct_fields__ if name != "number"]

_CLAIM = f"""
    UPDATE parts SET state = 'running', epoch = epoch + 1, state_sequence = 0, offered_at = NULL,
        lease_until = clock_timestamp() + %(seconds)s * interval '1 second'
    WHERE {PART} AND state = 'waiting' AND not_before <= now()
        AND (SELECT not_before <= now() FROM hydration_jobs WHERE id = %(job)s)
    RETURNING epoch, deaths, {", ".join(COUNTERS)}"""

_TAKEN_BACK = ", ".join(
    f"taken_back_{name} = taken_back_{name} + greatest(0, old.{name} - %({name})s)" for name in METERED
)
# The first reason stands until all rejected lines have been taken back.
_KEEPS_REJECTION = """rejection IS NOT NULL
    AND (hydration_jobs.rejected_lines > 0 OR %(rejection)s IS NULL)"""

# One round trip, so that a worker cannot freeze while it holds the job's lock.
_CHECKPOINT = f"""{store.LOCK}
    WITH old AS (
        SELECT {", ".join(COUNTERS)} FROM parts WHERE {HELD}
    ), renewed AS (
        UPDATE parts SET lease_until = clock_timestamp() + %(seconds)s * interval '1 second',
            {", ".join(f"{name} = %({name})s" for name in COUNTERS)},
            deaths = CASE WHEN %(progress)s THEN 0 ELSE deaths END,
            setbacks = CASE WHEN %(progress)s THEN 0 ELSE setbacks END,
            stuck_since = CASE WHEN NOT %(progress)s THEN stuck_since END,
            cold = cold AND NOT %(progress)s,
            waiting_for = coalesce(%(waiting_for)s, CASE WHEN NOT %(progress)s THEN waiting_for END),
            waiting_for_words = CASE WHEN %(waiting_for)s IS NOT NULL THEN %(waiting_for_words)s
                WHEN NOT %(progress)s THEN waiting_for_words END
        WHERE {HELD}
    ), marked AS (
        UPDATE objects SET {", ".join(f"{name} = new.{name}" for name in _BOOKMARKED)}
        FROM old, jsonb_populate_recordset(NULL::objects, %(bookmarks)s) AS new
        WHERE objects.job_id = %(job)s AND objects.hour = %(hour)s AND objects.number = new.number
            AND objects.number BETWEEN %(first)s AND %(last)s
    )
    UPDATE hydration_jobs SET
        {", ".join(f"{name} = hydration_jobs.{name} + (%({name})s - old.{name})" for name in COUNTERS)},
        {_TAKEN_BACK},
        (rejection, rejection_words) = (
            CASE WHEN {_KEEPS_REJECTION} THEN rejection ELSE %(rejection)s END,
            CASE WHEN {_KEEPS_REJECTION} THEN rejection_words ELSE %(rejection_words)s END),
        updated_at = CASE WHEN %(progress)s THEN now() ELSE updated_at END
    FROM old WHERE id = %(job)s
    RETURNING status = 'HYDRATING' AND coalesce(hydration_jobs.delivered_lines <= max_lines, true)
        AND count_rows <= {MOST_ROWS} AND count_bytes <= {MOST_VALUE_BYTES}"""

_TAKE_SEQUENCE = f"""{store.LOCK}
    UPDATE parts SET state_sequence = %(sequence)s WHERE {HELD} AND state_sequence < %(sequence)s RETURNING true"""

# A part that was sitting out an outage when its worker went is not to blame, this once.
_EXPIRE = f"""{store.LOCK}
    WITH expired AS (
        UPDATE parts SET state = 'waiting', lease_until = NULL, not_before = now(), is_in_doubt = true,
            deaths = deaths + (stuck_since IS NULL)::integer, stuck_since = NULL
        WHERE job_id = %(job)s AND state = 'running' AND lease_until < %(before)s
        RETURNING job_id, hour, part
    ), counted AS (
        UPDATE hydration_jobs SET expired_leases = expired_leases + (SELECT count(*) FROM expired),
            has_lost_a_sender = has_lost_a_sender OR EXISTS (SELECT FROM expired WHERE hour >= 0)
        WHERE id = %(job)s
    )
    SELECT * FROM expired"""


def claim(db: Database, part: PartId, seconds: int) -> tuple[Lease | None, list[Offer]]:
    """No lease means that the message was a repeat, or that the job does not want the part worked on now."""
    with db.transaction():
        job = store.get(db, part.job, lock=True)
        row = None
        if ending.settle(db, job):
            versions.take_over(db, job)
            row = db.row(_CLAIM, seconds=seconds, **part._asdict())
        if not row:
            offers.withdraw(db, part)
            return None, []
        if job.status is Status.INIT:
            db.rows(
                "UPDATE hydration_jobs SET status = 'HYDRATING', updated_at = now() WHERE id = %(job)s",
                job=job.id,
            )
        counters = msgspec.convert(row, Counters)
        lease = Lease(part, row["epoch"], seconds, job, row["deaths"], counters)
        return lease, offers.top_up(db, job.id)


def checkpoint(db: Database, lease: Lease, point: Checkpoint) -> bool:
    """Stores `point` and renews the lease. False if the job wants its workers to stop."""
    uncounted = point.set_back if lease.job.spec.count_by else ()
    if point.consumer_state is None and not uncounted:
        return _store(db, lease, point)
    with db.transaction():
        if db.value(_TAKE_SEQUENCE, sequence=point.sequence, **lease.values):
            counts.take_back(db, lease.part, uncounted)
            if point.consumer_state:
                point.consumer_state(db)
        return _store(db, lease, point)


def _store(db: Database, lease: Lease, point: Checkpoint) -> bool:
    numbers = [bookmark.number for bookmark in point.bookmarks]
    go_on: bool | None = db.value(
        _CHECKPOINT,
        **lease.values,
        **msgspec.structs.asdict(point.counters),
        seconds=lease.seconds,
        bookmarks=msgspec.json.encode(point.bookmarks).decode(),
        first=min(numbers, default=0),
        last=max(numbers, default=-1),
        progress=bool(point.bookmarks),
        **reasons.values("rejection", point.rejection),
        **reasons.values("waiting_for", point.waiting_for),
    )
    if go_on is None:
        raise LeaseLostError
    return go_on


def require_held(db: Database, lease: Lease) -> None:
    """Takes the job's lock, so the lease stays held until the transaction ends."""
    if not db.value(f"{store.LOCK} SELECT true FROM parts WHERE {HELD}", **lease.values):
        raise LeaseLostError


def expire(db: Database, before: datetime) -> list[PartId]:
    """Frees the parts whose leases had run out by then."""
    jobs = db.rows(
        "SELECT DISTINCT job_id FROM parts WHERE state = 'running' AND lease_until < %(before)s",
        before=before,
    )
    return [
        PartId(*row.values()) for job in jobs for row in db.rows(_EXPIRE, job=job["job_id"], before=before)
    ]
