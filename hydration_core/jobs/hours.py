"""A job's hours: numbering their objects, cutting those into parts, and telling which hours are empty.

Call these under the job's lock.
"""

from collections.abc import Iterable

from hydration_core.db.database import Database
from hydration_core.jobs.model import Job
from hydration_core.record import HOUR_MS
from hydration_core.time_range import USUAL_UPLOAD_SECONDS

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

_UPLOAD_MS = USUAL_UPLOAD_SECONDS * 1000
# A key's period counts if its object starts in it, or so soon before it that the key may be that of the upload.
_DROP_REFUTED = f"""
    UPDATE hours SET covers_until = -1 WHERE job_id = %(job)s AND (
        SELECT true FROM objects WHERE job_id = %(job)s AND hour = hours.hour
            AND coalesce(first_ms > period_start_ms - {_UPLOAD_MS} AND first_ms < period_end_ms, true) LIMIT 1
    ) IS NULL"""
# An object whose last lines are no later than its first is newest first.
# A read does not seek the end of one that was closed within an hour.
_COVER_RECORDS = f"""
    INSERT INTO hours AS old (job_id, hour, objects, loose_bytes, covers_until)
    SELECT %(job)s, (greatest(from_ms, %(start)s) - %(start)s) / {HOUR_MS} AS first_hour, 0, 0,
        (least(max(until_ms), %(end)s - 1) - %(start)s) / {HOUR_MS}
    FROM (
        SELECT least(first_ms, CASE WHEN last_ms <= first_ms THEN earliest_ms END) AS from_ms,
            greatest(first_ms, last_ms, CASE WHEN last_ms IS NULL AND modified_ms <= first_ms + {HOUR_MS}
                THEN modified_ms - {_UPLOAD_MS} END) AS until_ms
        FROM objects WHERE job_id = %(job)s AND first_ms IS NOT NULL
    ) AS shown
    WHERE from_ms < %(end)s AND until_ms >= %(start)s GROUP BY first_hour
    ON CONFLICT (job_id, hour) DO UPDATE SET covers_until = greatest(old.covers_until, excluded.covers_until)"""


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


def cover_by_records(db: Database, job: Job) -> None:
    """Once all is read. Keys may be in another zone, and objects may outlast them."""
    span = job.spec.span
    # It takes about a second for a million objects, and the job cannot end without it.
    db.rows("SET LOCAL statement_timeout = 0")
    # Skipped objects have no rows there, so nothing refutes their keys.
    if not job.skipped_objects:
        db.rows(_DROP_REFUTED, job=job.id)
    db.rows(_COVER_RECORDS, job=job.id, start=span.start_ms, end=span.end_ms)
    count_empty(db, job)


def count_empty(db: Database, job: Job) -> None:
    rows = db.rows("SELECT hour, covers_until FROM hours WHERE job_id = %(job)s ORDER BY hour", job=job.id)
    empty = job.spec.span.hours - len(covered((row["hour"], row["covers_until"]) for row in rows))
    db.rows("UPDATE hydration_jobs SET empty_hours = %(empty)s WHERE id = %(job)s", job=job.id, empty=empty)


def covered(in_order: Iterable[tuple[int, int]]) -> set[int]:
    """The hours that are not empty, from each hour's `covers_until`."""
    hours, reached = set[int](), 0
    for hour, until in in_order:
        hours.update(range(max(hour, reached), until + 1))
        reached = max(reached, until + 1)
    return hours
