"""A job's hours: numbering their objects, cutting those into parts, and telling which hours are empty.

Call these under the job's lock.
"""

from collections.abc import Iterable

from hydration_core.db.database import Database
from hydration_core.jobs.model import Job

# What fetching an object costs, whatever its size, counted in stored bytes.
_REQUEST_WEIGHT = 32 << 10
_PARTS_PER_HOUR = 32
_LIGHTEST_PART, _HEAVIEST_PART = 128 << 10, 32 << 20

_LOOSE_WEIGHT = f"(loose_bytes + (objects - objects_in_parts)::bigint * {_REQUEST_WEIGHT})"
_CUT = f"""
    WITH loose AS (
        SELECT hour, objects_in_parts,
            least(greatest({_LOOSE_WEIGHT} / {_PARTS_PER_HOUR}, %(lightest)s), {_HEAVIEST_PART}) AS weight,
            coalesce((SELECT max(part) + 1 FROM parts WHERE job_id = %(job)s AND hour = hours.hour), 0) AS first_part
        FROM hours WHERE job_id = %(job)s AND objects > objects_in_parts AND {_LOOSE_WEIGHT} >= %(least_weight)s
        ORDER BY hour LIMIT %(most_hours)s
    ), emptied AS (
        UPDATE hours SET objects_in_parts = objects, loose_bytes = 0
        WHERE job_id = %(job)s AND hour = ANY(ARRAY(SELECT hour FROM loose))
    )
    INSERT INTO parts (job_id, hour, part, objects)
    SELECT %(job)s, hour, first_part + cut.index, cut.objects FROM loose, LATERAL (
        SELECT row_number() OVER (ORDER BY min(number)) - 1 AS index, int4range(min(number), max(number) + 1) AS objects
        FROM (
            SELECT number, sum(size + {_REQUEST_WEIGHT}) OVER (ORDER BY number) - size - {_REQUEST_WEIGHT} AS before
            FROM objects WHERE job_id = %(job)s AND hour = loose.hour AND number >= loose.objects_in_parts
        ) AS weighed GROUP BY floor(before / loose.weight)
    ) AS cut"""

# Until the first listing has ended, any hour may get more objects.
_COUNT_COMPLETED = """
    UPDATE hydration_jobs SET completed_hours = total_hours - (
        SELECT count(DISTINCT hour) FROM parts WHERE job_id = %(job)s AND state <> 'finished' AND hour >= 0)
    WHERE id = %(job)s AND listed_hours = total_hours"""


def reserve(db: Database, job: Job, hours: dict[int, tuple[int, int, int]]) -> dict[int, int]:
    """Takes each hour's new objects, their bytes and the last hour that they cover. Returns their first numbers."""
    counts, sizes, covers = map(list, zip(*hours.values(), strict=True))
    rows = db.rows(
        """INSERT INTO hours AS old (job_id, hour, objects, loose_bytes, covers_until)
        SELECT %(job)s, * FROM unnest(%(hours)s, %(counts)s, %(sizes)s::bigint[], %(covers)s)
        ON CONFLICT (job_id, hour) DO UPDATE SET objects = old.objects + excluded.objects,
            loose_bytes = old.loose_bytes + excluded.loose_bytes,
            covers_until = greatest(old.covers_until, excluded.covers_until)
        RETURNING hour, objects""",
        job=job.id,
        hours=list(hours),
        counts=counts,
        sizes=sizes,
        covers=covers,
    )
    return {row["hour"]: row["objects"] - hours[row["hour"]][0] for row in rows}


def cut(db: Database, job: Job, most_hours: int | None = None) -> None:
    """Puts the loose objects into parts: about 32 for an hour, and one for a small hour."""
    # A job of many hours keeps the workers busy as it is, so its parts can be larger.
    lightest = _LIGHTEST_PART * min(job.total_hours, 64)
    db.rows(_CUT, job=job.id, lightest=lightest, least_weight=0, most_hours=most_hours)
    count_completed(db, job.id)


def cut_full_parts(db: Database, job: Job) -> None:
    """For hours that may get more objects."""
    db.rows(_CUT, job=job.id, lightest=_HEAVIEST_PART, least_weight=_HEAVIEST_PART, most_hours=None)


def count_completed(db: Database, job_id: str) -> None:
    db.rows(_COUNT_COMPLETED, job=job_id)


def count_empty(db: Database, job: Job) -> None:
    """An object that was read for a check's sake covers the hours in which it turned out to have lines."""
    span = job.spec.span
    if job.late_objects:
        db.rows(
            """UPDATE hours SET covers_until = greatest(covers_until, (
                SELECT max(least((last_ms - %(start)s) / 3600000, %(last_hour)s)) FROM objects
                WHERE job_id = %(job)s AND hour = 0 AND first_ms < %(start)s AND last_ms >= %(start)s))
            WHERE job_id = %(job)s AND hour = 0""",
            job=job.id,
            start=span.start_ms,
            last_hour=span.hours - 1,
        )
    rows = db.rows("SELECT hour, covers_until FROM hours WHERE job_id = %(job)s ORDER BY hour", job=job.id)
    empty = span.hours - len(covered((row["hour"], row["covers_until"]) for row in rows))
    db.rows("UPDATE hydration_jobs SET empty_hours = %(empty)s WHERE id = %(job)s", job=job.id, empty=empty)


def covered(in_order: Iterable[tuple[int, int]]) -> set[int]:
    """The hours that are not empty, from each hour's `covers_until`."""
    hours, reached = set[int](), 0
    for hour, until in in_order:
        hours.update(range(max(hour, reached), until + 1))
        reached = max(reached, until + 1)
    return hours
