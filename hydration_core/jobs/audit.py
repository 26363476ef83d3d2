"""A job's account of itself: each hour, and each object."""

from hydration_core.db.database import Database, Row
from hydration_core.jobs import reasons
from hydration_core.jobs.model import COUNTERS

_HOURS = f"""
    WITH hours AS (
        SELECT hour, {", ".join(f"sum({name})::bigint AS {name}" for name in COUNTERS)},
            count(*) AS parts, max(CASE WHEN isempty(objects) THEN 0 ELSE upper(objects) END) AS objects,
            min({reasons.selected("waiting_for")}) AS waiting_for, min({reasons.selected("error")}) AS refusal,
            CASE
                WHEN count(error) > 0 THEN 'failed'
                WHEN bool_or(state = 'running') THEN 'running'
                WHEN bool_or(state = 'waiting' AND NOT cold) THEN 'waiting'
                WHEN bool_or(state = 'waiting') THEN 'restoring'
                WHEN sum(failed_objects + cold_objects + rejected_lines) > 0 THEN 'failed'
                WHEN bool_or(empty) THEN 'empty'
                ELSE 'done'
            END AS state
        FROM parts WHERE job_id = %(job)s GROUP BY hour
    )
    SELECT hours.*, CASE WHEN refusal IS NOT NULL THEN refusal WHEN failed_objects + cold_objects > 0 THEN (
        SELECT ARRAY[error] FROM objects
        WHERE job_id = %(job)s AND hour = hours.hour AND state IN ('failed', 'cold')
        ORDER BY number LIMIT 1
    ) END AS error
    FROM hours ORDER BY hour"""


def hours(db: Database, job_id: str) -> list[Row]:
    """`error` and `waiting_for` are each a Reason or None."""
    return [
        row | {name: reasons.from_selected(row[name]) for name in ("error", "waiting_for")}
        for row in db.rows(_HOURS, job=job_id)
    ]


def objects(db: Database, job_id: str, after: tuple[int, int], count: int, state: str | None) -> list[Row]:
    """A page of objects, from just after (hour, number)."""
    return db.rows(
        """SELECT hour, number, key, etag, size, state, error, cursor FROM objects
        WHERE job_id = %(job)s AND (hour, number) > %(after)s AND (%(state)s IS NULL OR state = %(state)s)
        ORDER BY hour, number LIMIT %(count)s""",
        job=job_id,
        after=after,
        state=state,
        count=count,
    )
