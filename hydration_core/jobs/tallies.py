"""When a job's lines are tallied in its destination, and what the tally found.

A checkpoint counts what was acknowledged. What a dead worker had sent, or a request that got no answer, is counted
when it is sent again. A job that stops short never does that, so there the destination is asked. It is asked once more
a lease later, since a frozen worker or a slow request may still deliver.
"""

from collections import Counter
from datetime import datetime

from hydration_core.db.database import Database, Row
from hydration_core.jobs import store
from hydration_core.jobs.model import Job

_IN_DOUBT = """
    parts, LATERAL (
        SELECT * FROM objects WHERE job_id = %(job)s AND hour = parts.hour
            AND number >= lower(parts.objects) AND number < upper(parts.objects) AND state <> 'read'
        ORDER BY number
    ) AS unfinished
    WHERE parts.job_id = %(job)s AND is_in_doubt"""
_RUNNING = "EXISTS (SELECT FROM parts WHERE job_id = hydration_jobs.id AND state = 'running')"
_IS_DUE = f"tally_due_at <= now() AND NOT {_RUNNING}"

_ZERO_OBJECTS = """
    UPDATE objects SET uncounted_lines = 0 WHERE job_id = %(job)s AND uncounted_lines > 0
        AND (SELECT uncounted_lines > 0 FROM hydration_jobs WHERE id = %(job)s);"""

# For a job that goes on: it sends those lines again, and counts them then.
FORGET = f"""{_ZERO_OBJECTS}
    UPDATE hydration_jobs SET uncounted_lines = 0, tally_due_at = NULL, tallied_at = NULL WHERE id = %(job)s;"""


def plan(db: Database, job: Job) -> bool:
    """For a job that stops short, under its lock. True if its first tally is needed, and still to come."""
    return job.spec.purgeable and bool(
        db.value(
            f"""UPDATE hydration_jobs SET tally_due_at = coalesce(tally_due_at, now())
            WHERE id = %(job)s AND tallied_at IS NULL AND ({_RUNNING} OR (SELECT true FROM {_IN_DOUBT} LIMIT 1))
            RETURNING true""",
            job=job.id,
        )
    )


def plan_again(db: Database, job_id: str, after_seconds: int) -> None:
    """For whoever may have changed the job's lines since its tally: a worker that thaws, or a sweep.

    The due time always moves, so that a tally which is under way is not recorded.
    """
    db.rows(
        """UPDATE hydration_jobs
        SET tally_due_at = greatest(tally_due_at + interval '1 ms', now() + %(seconds)s * interval '1 second')
        WHERE id = %(job)s AND tallied_at IS NOT NULL AND purge_started_at IS NULL""",
        job=job_id,
        seconds=after_seconds,
    )


def due(db: Database) -> list[str]:
    return [
        row["id"] for row in db.rows(f"SELECT id FROM hydration_jobs WHERE {_IS_DUE} ORDER BY tally_due_at")
    ]


def take(db: Database, job_id: str, lease_seconds: int) -> datetime | None:
    """When it comes due again unless it is recorded: later after each failure. None if another reconciler has it."""
    next_try: datetime | None = db.value(
        f"""UPDATE hydration_jobs
        SET tally_due_at = now() + greatest(%(lease)s * interval '1 second', now() - tallied_at)
        WHERE id = %(job)s AND {_IS_DUE} RETURNING tally_due_at""",
        job=job_id,
        lease=lease_seconds,
    )
    return next_try


def renew(db: Database, job: Job, next_try: datetime, lease_seconds: int) -> datetime | None:
    """Keeps a long tally from other reconcilers. Gives its new `next_try`, or None if it has been overtaken."""
    renewed: datetime | None = db.value(
        """UPDATE hydration_jobs SET tally_due_at = greatest(tally_due_at, now() + %(lease)s * interval '1 second')
        WHERE id = %(job)s AND tally_due_at = %(next_try)s RETURNING tally_due_at""",
        job=job.id,
        next_try=next_try,
        lease=lease_seconds,
    )
    return renewed


def objects_in_doubt(db: Database, job: Job) -> list[Row]:
    return db.rows(f"SELECT unfinished.* FROM {_IN_DOUBT}", job=job.id)


def record(db: Database, job: Job, next_try: datetime, uncounted: dict[tuple[int, int], int]) -> None:
    """Takes the objects in doubt, by hour and number. It does nothing if the job has gone on since `take`."""
    with db.transaction():
        sql = f"{store.LOCK} SELECT tally_due_at FROM hydration_jobs WHERE id = %(job)s"
        if db.value(sql, job=job.id) != next_try:
            return
        db.rows(_ZERO_OBJECTS, job=job.id)
        for (hour, number), lines in uncounted.items():
            if lines:
                db.rows(
                    """UPDATE objects SET uncounted_lines = %(lines)s
                    WHERE job_id = %(job)s AND hour = %(hour)s AND number = %(number)s""",
                    job=job.id,
                    hour=hour,
                    number=number,
                    lines=lines,
                )
        db.rows(
            """UPDATE hydration_jobs SET uncounted_lines = %(lines)s, tallied_at = coalesce(tallied_at, now()),
                tally_due_at = CASE WHEN tallied_at IS NULL AND %(any_in_doubt)s THEN tally_due_at END,
                updated_at = CASE WHEN uncounted_lines = %(lines)s THEN updated_at ELSE now() END
            WHERE id = %(job)s""",
            job=job.id,
            lines=sum(uncounted.values()),
            any_in_doubt=bool(uncounted),
        )


def record_failure(db: Database, job: Job, next_try: datetime) -> None:
    """The job's end waits for one try only."""
    db.rows(
        """UPDATE hydration_jobs SET tallied_at = coalesce(tallied_at, now())
        WHERE id = %(job)s AND tally_due_at = %(next_try)s""",
        job=job.id,
        next_try=next_try,
    )


def uncounted_by_hour(db: Database, job: Job) -> Counter[int]:
    found = Counter[int]()
    if job.uncounted_lines:
        for row in objects_in_doubt(db, job):
            found[row["hour"]] += row["uncounted_lines"]
    return found
