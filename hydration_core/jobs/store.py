"""Finding jobs."""

from collections.abc import Iterator

from hydration_core.db.database import Database
from hydration_core.errors import InvalidError
from hydration_core.jobs import reasons
from hydration_core.jobs.model import Job
from hydration_core.jobs.versions import job_from_row

_PAGE = 200
_REASONS = ("error", "rejection", "purge_error")
_DERIVED = ("waiting_for", "now", "stored_filters", "needs_newer_release")
_COLUMNS = [name for name in Job.__struct_fields__ if name not in (*_REASONS, *_DERIVED)]
_COLUMNS += [f"{reasons.selected(name)} AS {name}" for name in _REASONS]
_SELECT = f"""
    SELECT {", ".join(_COLUMNS)}, now(), CASE WHEN status = 'HYDRATING' THEN (
        SELECT {reasons.selected("waiting_for")} FROM parts
        WHERE job_id = hydration_jobs.id AND waiting_for IS NOT NULL ORDER BY cold LIMIT 1
    ) END AS waiting_for
    FROM hydration_jobs"""

# Whoever changes a job, its parts or its objects takes this lock first, so there are no deadlocks.
LOCK = "SELECT FROM hydration_jobs WHERE id = %(job)s FOR NO KEY UPDATE;"


def get(db: Database, job_id: str, *, lock: bool = False) -> Job:
    row = db.row(f"{LOCK if lock else ''} {_SELECT} WHERE id = %(job)s", job=job_id)
    if row is None:
        raise InvalidError(f"jobId: there is no job {job_id}")
    return job_from_row(row)


def newest_first(
    db: Database, start_ms: int = 0, end_ms: int = 0, count: int = 0, offset: int = 0
) -> Iterator[Job]:
    """A 0 means unset. Reads a page at a time, since the default is every job."""
    before = found = 0
    while limit := min(_PAGE, count - found) if count else _PAGE:
        rows = db.rows(
            f"""{_SELECT}
            WHERE (%(before)s = 0 OR number < %(before)s)
                AND (%(start)s = 0 OR start_ms >= %(start)s) AND (%(end)s = 0 OR end_ms <= %(end)s)
            ORDER BY number DESC LIMIT %(limit)s OFFSET %(offset)s""",
            before=before,
            start=start_ms,
            end=end_ms,
            limit=limit,
            offset=0 if before else offset,
        )
        yield from map(job_from_row, rows)
        if len(rows) < limit:
            return
        before, found = rows[-1]["number"], found + limit


def open_jobs(db: Database) -> dict[str, str]:
    """The status of each job that has not ended, oldest first."""
    rows = db.rows(
        "SELECT id, status FROM hydration_jobs WHERE status IN ('INIT', 'HYDRATING', 'PAUSED') ORDER BY number"
    )
    return {row["id"]: row["status"] for row in rows}
