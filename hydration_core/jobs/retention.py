"""Deleting a job's hydrated lines: on request, or when their time runs out."""

from contextlib import closing
from datetime import datetime

from hydration_core.db.database import Database
from hydration_core.destinations.registry import open_destination
from hydration_core.errors import HydrationError, InvalidError, UnavailableError
from hydration_core.jobs import addresses, controls, counts, reasons, store, versions
from hydration_core.jobs.model import Job, Status
from hydration_core.service import Service

_NOW = "coalesce(%(now)s::timestamptz, now())"

# Marked before anything is deleted, so that a retry cannot race with it. Until it is
# marked as done it comes due again, also if this process dies.
_START = f"""
    UPDATE hydration_jobs SET purge_started_at = coalesce(purge_started_at, {_NOW}),
        purge_due_at = {_NOW} + interval '1 minute', tally_due_at = NULL
    WHERE id = %(job)s"""

# A worker that was still stopping may write after the first purge, so one more follows a lease later.
_FINISH = f"""
    UPDATE hydration_jobs SET purged_at = coalesce(purged_at, {_NOW}), updated_at = now(),
        purge_error = NULL, purge_error_words = NULL,
        purge_due_at = CASE WHEN purged_at IS NULL OR purged_at + %(lease)s * interval '1 second' > {_NOW}
            OR EXISTS (SELECT FROM parts WHERE job_id = %(job)s AND state = 'running')
        THEN {_NOW} + %(lease)s * interval '1 second' END
    WHERE id = %(job)s"""

_SIGN = "UPDATE hydration_jobs SET purged_by = coalesce(purged_by, %(by)s) WHERE id = %(job)s"


def purge(service: Service, job_id: str, by: str) -> Job:
    """Returns the job as it was before."""
    # Committed first, so that the counts go whatever the destination says.
    with service.db.transaction():
        before = _ended_job(service.db, job_id)
        if before.spec.count_by and not before.counts_purged_at:
            service.db.rows(_SIGN, job=job_id, by=by)
        if before.spec.count_by:
            counts.purge(service.db, job_id)
    with service.db.transaction():
        job = _ended_job(service.db, job_id)
        if job.spec.dry_run or (job.spec.count_by and not job.spec.enforces_retention):
            return before
        if not job.spec.enforces_retention:
            raise InvalidError(
                f"Can't purge job={job.id}, lines cannot be deleted from destination {job.spec.destination}: "
                "delete them in the backend, by the label hydration_job_id"
            )
        addresses.destination_of(service, job)
        if not job.purge_started_at:
            service.db.rows(_SIGN, job=job_id, by=by)
        service.db.rows(_START, job=job_id, now=None)
    try:
        _delete(service, job, None)
    except HydrationError as error:
        raise UnavailableError(
            *error.reason.after("the purge is pending, and is tried every minute")
        ) from None
    return before


def due(db: Database, now: datetime | None = None) -> list[str]:
    """`now` stands in for Postgres's clock."""
    rows = db.rows(
        f"SELECT id FROM hydration_jobs WHERE purge_due_at <= {_NOW} ORDER BY purge_due_at", now=now
    )
    return [row["id"] for row in rows]


def expire(service: Service, job_id: str, now: datetime | None = None) -> bool:
    """False if the job was retried, if another reconciler has taken it, or if it is left to a newer one."""
    if (job := store.get(service.db, job_id)).needs_newer_release:
        return False
    if not service.db.rows(f"{_START} AND purge_due_at <= {_NOW} RETURNING id", job=job_id, now=now):
        return False
    _delete(service, job, now)
    return True


def _ended_job(db: Database, job_id: str) -> Job:
    """Takes its lock."""
    job = store.get(db, job_id, lock=True)
    versions.require_known(job)
    controls.require(job, "purge", Status.DONE, Status.FAILED, Status.CANCELED)
    return job


def _delete(service: Service, job: Job, now: datetime | None) -> None:
    try:
        settings = addresses.destination_of(service, job)
        with closing(open_destination(job.spec.destination, settings, job.id)) as destination:
            destination.purge()
    except HydrationError as error:
        service.db.rows(
            "UPDATE hydration_jobs SET purge_error = %(error)s, purge_error_words = %(error_words)s WHERE id = %(job)s",
            job=job.id,
            **reasons.values("error", error.reason),
        )
        raise
    service.db.rows(_FINISH, job=job.id, now=now, lease=service.settings.lease_seconds)
