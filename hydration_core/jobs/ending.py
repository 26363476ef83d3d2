"""How a job ends. Call these in a transaction that holds the job's lock."""

from datetime import timedelta

from hydration_core import durations
from hydration_core.db.database import Database
from hydration_core.errors import Reason
from hydration_core.jobs import hours, reasons, tallies
from hydration_core.jobs.model import Job, Status
from hydration_core.scan import count_by
from hydration_core.storage_settings import StorageSettings

_NAMED = 10


def settle(db: Database, job: Job) -> bool:
    """Ends an active job that has finished or overspent. True if it goes on, and this release may work on it."""
    if not job.status.active or job.needs_newer_release:
        return False
    if excess := overspent(job):
        end(db, job, Status.FAILED, error=Reason(excess))
    elif job.completed_hours == job.total_hours and not has_open_parts(db, job):
        error = _shortfall(db, job)
        if error and tallies.plan(db, job):
            # Nothing is in a hurry here, so the job fails with its count already exact.
            return True
        hours.cover_by_records(db, job)
        end(db, job, Status.FAILED if error else Status.DONE, error=error)
    else:
        return True
    return False


def end(
    db: Database, job: Job, status: Status, *, error: Reason | None = None, canceled_by: str | None = None
) -> None:
    """Also starts the retention clock, and makes the webhook due, and a tally if the job needs one."""
    if status is not Status.DONE:
        tallies.plan(db, job)
    retention = job.spec.retention and timedelta(seconds=durations.seconds(job.spec.retention))
    db.rows(
        """UPDATE hydration_jobs SET status = %(status)s, error = %(error)s, error_words = %(error_words)s,
            canceled_by = %(canceled_by)s,
            updated_at = now(), ended_at = now(), expires_at = now() + %(retention)s::interval,
            purge_due_at = CASE WHEN %(purgeable)s THEN now() + %(retention)s::interval END,
            notify_due_at = now(), notify_attempts = 0
        WHERE id = %(job)s""",
        job=job.id,
        status=status.value,
        **reasons.values("error", error),
        canceled_by=canceled_by,
        retention=retention,
        purgeable=job.spec.purgeable,
    )


def overspent(job: Job) -> str | None:
    if excess := count_by.excess(job.count_rows, job.count_bytes):
        return f"countBy {excess}"
    if job.max_scan_bytes is not None and job.total_bytes > job.max_scan_bytes:
        return (
            f"maxScanBytes is {job.max_scan_bytes:,} and the range holds at least {job.total_bytes:,} stored bytes: "
            "narrow the range, or retry with a higher maxScanBytes"
        )
    if job.max_lines is not None and job.delivered_lines > job.max_lines:
        return (
            f"maxLines is {job.max_lines:,} and {job.delivered_lines:,} lines were delivered: "
            "narrow the filters, or retry with a higher maxLines"
        )
    return None


def has_open_parts(db: Database, job: Job) -> bool:
    sql = "SELECT true FROM parts WHERE job_id = %(job)s AND state <> 'finished' LIMIT 1"
    return bool(db.value(sql, job=job.id))


def _shortfall(db: Database, job: Job) -> Reason | None:
    """Everything that stands between a finished job and DONE."""
    found = []
    if job.cold_objects:
        (key,) = _first(db, job, "cold", "key", 1)
        advice = "retry the job with restoreColdObjects, or restore them yourself and retry"
        if StorageSettings.at(job.spec.source.storage_url).kind == "az":
            advice = "rehydrate them, and retry the job, with restoreColdObjects if it is to wait for them"
        cold = f"{_count(job.cold_objects, 'object')} in cold storage"
        found.append(f"{cold} cannot be read until restored, such as {key}: {advice}")
    if job.failed_objects:
        errors = _first(db, job, "failed", "error", _NAMED)
        if job.failed_objects > len(errors):
            errors.append(f"job-objects lists the other {job.failed_objects - len(errors):,}")
        found.append(f"{_count(job.failed_objects, 'object')} could not be read whole: {'; '.join(errors)}")
    if job.rejected_lines:
        found.append(f"the destination rejected {_count(job.rejected_lines, 'line')}")
        if job.rejection:
            return job.rejection.after("; ".join(found))
    return Reason("; ".join(found)) if found else None


def _first(db: Database, job: Job, state: str, column: str, count: int) -> list[str]:
    rows = db.rows(
        f"""SELECT {column} FROM objects WHERE job_id = %(job)s AND state = %(state)s
        ORDER BY hour, number LIMIT %(count)s""",
        job=job.id,
        state=state,
        count=count,
    )
    return [row[column] for row in rows]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
