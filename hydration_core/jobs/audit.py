"""A job's account of itself: each hour, and each object."""

from typing import get_args

import msgspec

from hydration_core.db.database import Database, Row
from hydration_core.finding.found import Found, Why
from hydration_core.jobs import hours as job_hours
from hydration_core.jobs import reasons, tallies
from hydration_core.jobs.model import COUNTERS, FINDER_HOUR, Job, ObjectState

SKIPPED = "skipped"
OUTCOMES = (*get_args(ObjectState), SKIPPED)

_PARTS = f"""
    WITH hours AS (
        SELECT hour, {", ".join(f"sum({name})::bigint AS {name}" for name in COUNTERS)}, count(*) AS parts,
            min({reasons.selected("waiting_for")}) AS waiting_for, min({reasons.selected("error")}) AS refusal,
            CASE
                WHEN count(error) > 0 THEN 'failed'
                WHEN bool_or(state = 'running') THEN 'running'
                WHEN bool_or(state = 'waiting' AND NOT cold) THEN 'waiting'
                WHEN bool_or(state = 'waiting') THEN 'restoring'
                WHEN sum(failed_objects + cold_objects + rejected_lines) > 0 THEN 'failed'
            END AS state
        FROM parts WHERE job_id = %(job)s GROUP BY hour
    )
    SELECT hours.*, CASE WHEN refusal IS NOT NULL THEN refusal WHEN failed_objects + cold_objects > 0 THEN (
        SELECT ARRAY[error] FROM objects
        WHERE job_id = %(job)s AND hour = hours.hour AND state IN ('failed', 'cold')
        ORDER BY number LIMIT 1
    ) END AS error
    FROM hours"""
_REASONS = ("error", "waiting_for")
_NO_PARTS: Row = dict.fromkeys((*COUNTERS, "parts"), 0) | dict.fromkeys(("state", *_REASONS))


def hours(db: Database, job: Job) -> list[Row]:
    """`error` and `waiting_for` are each a Reason or None. The first hour also shows those of the listing."""
    parts = {row["hour"]: row for row in db.rows(_PARTS, job=job.id)}
    for hour, lines in tallies.uncounted_by_hour(db, job).items():
        parts[hour]["filtered_lines"] += lines
        parts[hour]["delivered_lines"] += lines
    rows = db.rows("SELECT * FROM hours WHERE job_id = %(job)s ORDER BY hour", job=job.id)
    objects = {row["hour"]: row["objects"] for row in rows}
    loose = {row["hour"] for row in rows if row["objects"] > row["objects_in_parts"]}
    covered = job_hours.covered((row["hour"], row["covers_until"]) for row in rows)
    is_listed, found = job.listed_hours == job.total_hours, []
    for hour in range(job.total_hours):
        row: Row = parts.get(hour, _NO_PARTS) | {
            "hour": hour,
            "objects": objects.get(hour, 0 if is_listed else None),
        }
        if not row["state"]:
            is_waiting = hour in loose or not (is_listed or row["parts"])
            row["state"] = "waiting" if is_waiting else "done" if hour in covered else "empty"
        if hour == 0 and (finder := parts.get(FINDER_HOUR)):
            row["state"] = "failed" if finder["error"] else row["state"]
            row |= {name: row[name] or finder[name] for name in _REASONS}
        found.append(row | {name: reasons.from_selected(row[name]) for name in _REASONS})
    return found


def objects(db: Database, job: Job, after: tuple[int, int], count: int, state: str | None) -> list[Row]:
    """A page of objects, from just after a `place`. Those that a check or the index ruled out come last."""
    rows = db.rows(
        """SELECT hour, number, key, etag, size, state, error, cursor, why FROM objects
        WHERE job_id = %(job)s AND (hour, number) > %(after)s AND (%(state)s IS NULL OR state = %(state)s)
        ORDER BY hour, number LIMIT %(count)s""",
        job=job.id,
        after=after,
        state=state,
        count=count,
    )
    page = [row | {"place": (row["hour"], row["number"]), "reason": Why[row["why"]].value} for row in rows]
    if len(page) < count and state in (None, SKIPPED):
        page += _skipped(db, job, after[1] if after[0] == job.total_hours else 0, count - len(page))
    return page


def _skipped(db: Database, job: Job, after: int, count: int) -> list[Row]:
    rows = db.rows(
        """SELECT number, found, first_ms, error FROM candidates
        WHERE job_id = %(job)s AND number > %(after)s AND state <> 'waiting' AND NOT is_read
        ORDER BY number LIMIT %(count)s""",
        job=job.id,
        after=after,
        count=count,
    )
    for row in rows:
        found = msgspec.json.decode(row["found"], type=Found)
        row |= msgspec.structs.asdict(found.stored) | {
            "hour": job.spec.span.hour_of(found.period and found.period.start_ms),
            "place": (job.total_hours, row["number"]),
            "state": SKIPPED,
            "cursor": 0,
            "reason": found.skip.value if found.skip else _why_skipped(job, found, row),
        }
    return rows


def _why_skipped(job: Job, found: Found, row: Row) -> str:
    if row["error"]:
        return "it could not be checked"
    if not found.may_be_last:
        return "its key is days before the range, and its check shows nothing in range"
    if row["first_ms"] is None:
        return "it has no dated record, and its key is outside the range"
    if row["first_ms"] < job.spec.span.start_ms:
        return "it starts before the range, and others start later"
    return "it starts after the range"
