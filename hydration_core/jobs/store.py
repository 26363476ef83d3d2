"""Reading jobs' rows."""

from hydration_core.db.database import Database, without_nul
from hydration_core.errors import InvalidError
from hydration_core.jobs import reasons
from hydration_core.jobs.model import Job
from hydration_core.jobs.versions import job_from_row

_REASONS = ("error", "rejection", "purge_error")
_DERIVED = ("waiting_for", "has_sent_lines", "now", "stored_filters", "needs_newer_release")
_COLUMNS = [name for name in Job.__struct_fields__ if name not in (*_REASONS, *_DERIVED)]
_COLUMNS += [f"{reasons.selected(name)} AS {name}" for name in _REASONS]
SELECT = f"""
    SELECT {", ".join(_COLUMNS)}, now(), CASE WHEN status = 'HYDRATING' THEN (
        SELECT {reasons.selected("waiting_for")} FROM parts
        WHERE job_id = hydration_jobs.id AND waiting_for IS NOT NULL ORDER BY cold LIMIT 1
    ) END AS waiting_for, 0 < delivered_lines + rejected_lines + repeated_lines + uncounted_lines
        + taken_back_delivered_lines + taken_back_rejected_lines AS has_sent_lines
    FROM hydration_jobs"""

# Whoever changes a job, its parts or its objects takes this lock first, so there are no deadlocks.
LOCK = "SELECT FROM hydration_jobs WHERE id = %(job)s FOR NO KEY UPDATE;"


class UnknownJobError(InvalidError):
    def __init__(self, job_id: str) -> None:
        super().__init__(f"jobId: there is no job {job_id}")


def get(db: Database, job_id: str, *, lock: bool = False) -> Job:
    row = db.row(f"{LOCK if lock else ''} {SELECT} WHERE id = %(job)s", job=job_id)
    if row is None:
        raise UnknownJobError(job_id)
    return job_from_row(row)


def last_of_archive(db: Database, name: str) -> Job | None:
    last = "SELECT max(number) FROM hydration_jobs WHERE archive_name = %(name)s"
    row = db.row(f"{SELECT} WHERE number = ({last})", name=without_nul(name))
    return job_from_row(row) if row else None


def open_jobs(db: Database) -> dict[str, str]:
    """The status of each job that has not ended, oldest first."""
    rows = db.rows(
        "SELECT id, status FROM hydration_jobs WHERE status IN ('INIT', 'HYDRATING', 'PAUSED') ORDER BY number"
    )
    return {row["id"]: row["status"] for row in rows}
