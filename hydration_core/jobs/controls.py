"""The arrows of the state diagram that an operator takes: pause, resume, cancel, retry and refresh."""

import msgspec

from hydration_core.db.database import Database
from hydration_core.errors import InvalidError
from hydration_core.jobs import (
    addresses,
    admission,
    checks,
    ending,
    finder,
    hours,
    reopening,
    store,
    tallies,
    versions,
)
from hydration_core.jobs.model import Allowance, Job, Status
from hydration_core.service import Service

# Time spent paused or failed is no part of an outage, and earlier messages are gone.
_WAKE = f"""{tallies.FORGET}
    UPDATE hydration_jobs SET status = 'HYDRATING', not_before = '-infinity', further_passes = 0, updated_at = now()
    WHERE id = %(job)s;
    UPDATE parts SET offered_at = NULL, not_before = now(), deaths = 0, setbacks = 0, stuck_since = NULL,
        error = NULL, error_words = NULL, waiting_for = CASE WHEN cold THEN waiting_for END, waiting_for_words = NULL
    WHERE job_id = %(job)s AND state = 'waiting';"""

_SET_ALLOWANCE = """
    UPDATE hydration_jobs SET max_scan_bytes = %(max_scan_bytes)s, max_lines = %(max_lines)s,
        restore_cold = %(restore_cold)s
    WHERE id = %(job)s;"""

_UNDO_END = """
    UPDATE hydration_jobs SET error = NULL, error_words = NULL, retried_at = now(), ended_at = NULL,
        expires_at = NULL, purge_due_at = NULL, notify_due_at = NULL
    WHERE id = %(job)s;"""


def pause(db: Database, job_id: str, by: str) -> None:
    with db.transaction():
        require(store.get(db, job_id, lock=True), "pause", Status.HYDRATING)
        db.rows(
            "UPDATE hydration_jobs SET status = 'PAUSED', paused_by = %(by)s, updated_at = now() WHERE id = %(job)s",
            job=job_id,
            by=by,
        )


def resume(db: Database, job_id: str, cap: int) -> None:
    with db.transaction():
        admission.lock_admission(db)
        require(job := store.get(db, job_id, lock=True), "resume", Status.PAUSED)
        admission.require_room(db, cap, job.kind)
        # Objects may have arrived meanwhile.
        db.rows(
            f"{_WAKE} UPDATE hydration_jobs SET closing = coalesce(closing, 'new') WHERE id = %(job)s",
            job=job_id,
        )
        finder.reopen(db, job)


def cancel(db: Database, job_id: str, by: str) -> bool:
    """False if the job was canceled already."""
    with db.transaction():
        job = store.get(db, job_id, lock=True)
        if job.status is Status.CANCELED:
            return False
        require(job, "cancel", Status.INIT, Status.HYDRATING, Status.PAUSED)
        ending.end(db, job, Status.CANCELED, canceled_by=by)
    return True


def retriable(service: Service, job_id: str, allowance: Allowance, *, lock: bool = False) -> Job:
    """The job with its new allowance, unless its rows rule a retry out. What `allowance` leaves out stays."""
    job = store.get(service.db, job_id, lock=lock)
    versions.require_known(job)
    require(job, "retry", Status.FAILED)
    changes = {name: value for name, value in msgspec.structs.asdict(allowance).items() if value is not None}
    job = msgspec.structs.replace(job, **changes)
    if obstacle := _obstacle(service, job) or ending.overspent(job):
        raise refusal("retry", job, obstacle)
    return job


def retry(service: Service, job_id: str, allowance: Allowance) -> None:
    """Goes on from where a failed job stopped, and mends what has changed since."""
    with (db := service.db).transaction():
        admission.lock_admission(db)
        job = retriable(service, job_id, allowance, lock=True)
        admission.require_room(db, service.settings.max_concurrent_jobs, job.kind)
        reopening.reopen(db, job, None if job.spec.dry_run else addresses.destination_of(service, job))
        db.rows(
            _SET_ALLOWANCE + _UNDO_END + _WAKE,
            job=job_id,
            max_scan_bytes=job.max_scan_bytes,
            max_lines=job.max_lines,
            restore_cold=job.restore_cold,
        )
        hours.count_completed(db, job_id)
        checks.try_unchecked_again(db, job)
        finder.reopen(db, job)


def refresh(service: Service, job_id: str) -> None:
    """Lets a DONE job deliver the objects that have arrived or changed since."""
    with (db := service.db).transaction():
        admission.lock_admission(db)
        job = store.get(db, job_id, lock=True)
        versions.require_known(job)
        require(job, "refresh", Status.DONE)
        if obstacle := _obstacle(service, job):
            raise refusal("refresh", job, obstacle)
        admission.require_room(db, service.settings.max_concurrent_jobs, job.kind)
        db.rows(
            f"""{_UNDO_END} {_WAKE}
            UPDATE hydration_jobs SET listed_at = NULL, mends = 'changed', rereads_grown_files = true,
                listings_for_failed = 0
            WHERE id = %(job)s""",
            job=job_id,
        )
        finder.cover_until_now(db, job_id, job.spec)
        checks.try_unchecked_again(db, job)
        finder.reopen(db, job)


def require(job: Job, action: str, *allowed: Status) -> None:
    if job.status not in allowed:
        raise refusal(action, job, f"currentStatus={job.status}")


def refusal(action: str, job: Job, why: str) -> InvalidError:
    return InvalidError(f"Can't {action} job={job.id}, {why}")


def _obstacle(service: Service, job: Job) -> str | None:
    """Why the job could never be complete."""
    if job.purge_started_at:
        return f"its lines {'are being' if job.is_purge_pending else 'were'} purged: submit a new job"
    if job.counts_purged_at:
        return "its counts were purged: submit a new job"
    if job.expires_at and job.expires_at <= job.now:
        return "its lines have expired: submit a new job"
    if not job.spec.dry_run:
        try:
            addresses.destination_of(service, job)
        except InvalidError as error:
            return str(error)
    return None
