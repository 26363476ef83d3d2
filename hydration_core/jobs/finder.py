"""The job's finder: the one part that lists the archive, checks the neighbours and waits for late uploads.

What it does next follows from the job's rows alone, so any worker can go on after a crash.
"""

from datetime import datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple

from hydration_core.db.database import Database
from hydration_core.jobs.model import FINDER_HOUR, Job, Spec

# From the end of one listing to the start of the next, while a job waits for late uploads.
RELIST_AFTER = timedelta(seconds=20)

FINDER = f"job_id = %(job)s AND hour = {FINDER_HOUR}"


class Action(Enum):
    LIST = auto()
    CHECK = auto()
    # Make the closing listing.
    CLOSE = auto()
    # What an index job does in place of checks.
    TIDY = auto()
    WAIT = auto()
    FINISH = auto()


class Step(NamedTuple):
    action: Action
    # How long to wait. With None, it is until other parts finish.
    until: datetime | None = None


# Objects that Glacier is restoring would hold the checks up for hours.
_STATE = """
    SELECT now(), listed_at, listing IS NOT NULL OR needs_another_pass AS is_listing, listing_waits, closing,
        evidence > evidence_weighed AS has_news,
        (SELECT true FROM candidates WHERE job_id = %(job)s LIMIT 1) AS has_candidates,
        (SELECT true FROM parts WHERE job_id = %(job)s AND hour >= 0 AND state <> 'finished' LIMIT 1) AS is_open,
        (SELECT true FROM parts WHERE job_id = %(job)s AND hour >= 0 AND state <> 'finished' AND NOT cold LIMIT 1)
            AS is_reading
    FROM hydration_jobs WHERE id = %(job)s"""


def next_step(db: Database, job: Job) -> Step:
    (state,) = db.rows(_STATE, job=job.id)
    # A job that waits for late uploads must come to its next listing, however long the reads take.
    if state["listing_waits"] and state["is_reading"] and state["now"] >= job.settles_at:
        return Step(Action.WAIT)
    if state["is_listing"] or state["listed_at"] is None:
        return Step(Action.LIST)
    wake_at = None
    if state["now"] < job.settles_at:
        if (relist_at := state["listed_at"] + RELIST_AFTER) <= state["now"]:
            return Step(Action.LIST)
        wake_at = min(relist_at, job.settles_at)
    follows_reads = state["has_candidates"] or job.spec.builds_index
    if follows_reads and state["has_news"] and not state["is_reading"]:
        return Step(Action.TIDY if job.spec.builds_index else Action.CHECK)
    if wake_at or (state["is_open"] and (follows_reads or state["closing"])):
        return Step(Action.WAIT, wake_at)
    return Step(Action.CLOSE if state["closing"] else Action.FINISH)


def reschedule(db: Database, job: Job) -> None:
    """Wakes a parked finder, parks it again or finishes it. Call it under the job's lock."""
    if not db.value(f"SELECT parked AND state = 'waiting' FROM parts WHERE {FINDER}", job=job.id):
        return
    action, until = next_step(db, job)
    db.rows(
        f"""UPDATE parts SET state = %(state)s, parked = %(parked)s, offered_at = NULL,
            not_before = CASE WHEN %(parked)s THEN coalesce(%(until)s::timestamptz, 'infinity') ELSE now() END
        WHERE {FINDER}""",
        job=job.id,
        state="finished" if action is Action.FINISH else "waiting",
        parked=action is Action.WAIT,
        until=until,
    )


def reopen(db: Database, job: Job) -> None:
    """After a change that may give it more to do. A running one sees that when it is given back."""
    db.rows(
        f"UPDATE parts SET state = 'waiting', parked = true WHERE {FINDER} AND state <> 'running'", job=job.id
    )
    reschedule(db, job)


def note_progress(db: Database, job: Job) -> None:
    db.rows(
        f"""UPDATE parts SET deaths = 0, setbacks = 0, stuck_since = NULL, waiting_for = NULL, waiting_for_words = NULL
        WHERE {FINDER}""",
        job=job.id,
    )


def holds_up_reads(db: Database, job: Job) -> bool:
    """What it has found waits for a worker, and none is reading for the job."""
    sql = """SELECT true FROM parts WHERE job_id = %(job)s AND offered_at < now() - interval '200 ms'
        AND NOT EXISTS (SELECT FROM parts WHERE job_id = %(job)s AND hour >= 0 AND state = 'running') LIMIT 1"""
    return bool(db.value(sql, job=job.id))


def cover_until_now(db: Database, job_id: str, spec: Spec) -> None:
    """Sets what DONE will cover. A recent range is listed once more at the end."""
    db.rows(
        """UPDATE hydration_jobs SET complete_until_ms = least(end_ms, now_ms), closing = CASE
            WHEN settle_ms = 0 THEN NULL
            WHEN now_ms < end_ms + settle_ms THEN 'changed'
            WHEN now_ms < end_ms + 86400000 THEN 'new' END
        FROM (SELECT floor(extract(epoch FROM now()) * 1000) AS now_ms, %(settle)s * 1000::bigint AS settle_ms) AS a
        WHERE id = %(job)s""",
        job=job_id,
        settle=spec.settle_seconds,
    )
