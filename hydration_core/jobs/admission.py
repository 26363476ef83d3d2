"""Letting a job in: the cap on concurrent jobs, and the rows that a submit writes."""

import uuid
from typing import NamedTuple

import msgspec

from hydration_core.db.database import Database, without_nul
from hydration_core.errors import HydrationError, InvalidError
from hydration_core.formats import READER_VERSION
from hydration_core.jobs import finder
from hydration_core.jobs.folders import with_folder_as_seen
from hydration_core.jobs.kinds import DEFAULT_KIND, INDEX_KIND
from hydration_core.jobs.model import FINDER_HOUR, Allowance, Spec


class TooManyJobsError(HydrationError):
    def __init__(self) -> None:
        super().__init__("too many concurrent jobs")


class Idempotency(NamedTuple):
    key: str
    # Each owner has keys of its own.
    owner: int
    request_hash: str


def lock_admission(db: Database) -> None:
    """Lets one transaction at a time make a job active. Take it before a job's own lock."""
    db.rows("SELECT pg_advisory_xact_lock(hashtext('hydration.admission'))")


def require_room(db: Database, cap: int, kind: str) -> None:
    """Counts the active jobs of a kind, leaving out those that only wait for Glacier or for late uploads."""
    active = db.value(
        """SELECT count(*) FROM hydration_jobs WHERE status IN ('INIT', 'HYDRATING') AND kind = %(kind)s AND (
            SELECT true FROM parts
            WHERE job_id = hydration_jobs.id AND state <> 'finished' AND NOT cold AND NOT parked LIMIT 1)""",
        kind=kind,
    )
    if active >= cap:
        raise TooManyJobsError


def earlier_job(db: Database, idempotency: Idempotency | None) -> str | None:
    if idempotency is None:
        return None
    row = db.row(
        "SELECT id, request_hash FROM hydration_jobs WHERE idempotency_key = %(key)s AND idempotency_owner = %(owner)s",
        key=idempotency.key,
        owner=idempotency.owner,
    )
    if row and row["request_hash"] != idempotency.request_hash:
        raise InvalidError(f"Idempotency-Key: it was used for job {row['id']}, with another body")
    return row["id"] if row else None


def submit(
    db: Database,
    spec: Spec,
    allowance: Allowance,
    *,
    by: str,
    cap: int,
    idempotency: Idempotency | None = None,
) -> str:
    """Writes the job and its finder in one transaction, and returns its id."""
    job_id, kind = str(uuid.uuid4()), INDEX_KIND if spec.builds_index else DEFAULT_KIND
    spec = with_folder_as_seen(db, spec)
    with db.transaction():
        lock_admission(db)
        if earlier := earlier_job(db, idempotency):
            return earlier
        require_room(db, cap, kind)
        db.rows(
            """INSERT INTO hydration_jobs (id, spec, start_ms, end_ms, total_hours, max_scan_bytes, max_lines,
                restore_cold, submitted_by, idempotency_key, request_hash, reader_version, complete_until_ms,
                archive_name, tag_texts, idempotency_owner, kind)
            VALUES (%(job)s, %(spec)s, %(start)s, %(end)s, %(hours)s, %(max_scan_bytes)s, %(max_lines)s,
                coalesce(%(restore_cold)s, false), %(by)s, %(key)s, %(request_hash)s, %(reader_version)s, %(end)s,
                %(archive_name)s, %(tag_texts)s, %(owner)s, %(kind)s);
            INSERT INTO parts (job_id, hour) VALUES (%(job)s, %(finder_hour)s)""",
            finder_hour=FINDER_HOUR,
            job=job_id,
            spec=msgspec.json.encode(spec).decode(),
            start=spec.span.start_ms,
            end=spec.span.end_ms,
            hours=spec.span.hours,
            by=by,
            kind=kind,
            archive_name=without_nul(spec.source.name),
            tag_texts=[without_nul(text) for tag in spec.tags.items() for text in tag],
            reader_version=READER_VERSION,
            key=idempotency and idempotency.key,
            owner=idempotency.owner if idempotency else 0,
            request_hash=idempotency and idempotency.request_hash,
            **msgspec.structs.asdict(allowance),
        )
        finder.cover_until_now(db, job_id, spec)
    return job_id
