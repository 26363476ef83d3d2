"""What a retry makes pending again. Call it under the job's lock.

A part that is still stopping is reopened once it is given back, since its worker holds its counters until then.
"""

from hydration_core.db.database import Database
from hydration_core.destinations.registry import open_destination
from hydration_core.destinations.settings import DestinationSettings
from hydration_core.jobs.leases import PART, Lease
from hydration_core.jobs.model import Job


def _change_objects(parts: str, change: str, condition: str) -> str:
    """SQL that changes some objects of the parts that a statement yields."""
    return f"""
        WITH part AS ({parts})
        UPDATE objects SET {change} WHERE ctid = ANY(ARRAY(
            SELECT chosen.ctid FROM part, LATERAL (
                SELECT ctid FROM objects WHERE job_id = %(job)s AND hour = part.hour AND {condition}
                    AND number >= lower(part.objects) AND number < upper(part.objects) ORDER BY number
            ) AS chosen));"""


def _reopen_parts(parts: str, steps: list[str]) -> str:
    """SQL that takes these steps for the parts that meet a condition. The steps' names are stored."""
    statements = {
        # A read that broke off has cut a span short. Going on from there would overlap what a dead worker wrote.
        "start spans over": _change_objects(
            f"SELECT hour, objects FROM parts WHERE {parts} AND is_in_doubt",
            "replaced_etag = coalesce(replaced_etag, etag)",
            "state = 'failed' AND cursor > 0",
        ),
        "resend rejected": _change_objects(
            f"UPDATE parts SET state = 'waiting' WHERE {parts} AND rejected_lines > 0 RETURNING hour, objects",
            "state = 'pending', error = NULL, is_to_resend = true",
            "rejected_lines IS DISTINCT FROM 0",
        ),
        "read unread": _change_objects(
            f"""UPDATE parts SET state = 'waiting', failed_objects = 0, cold_objects = 0, cold = false
            WHERE {parts} AND failed_objects + cold_objects > 0 RETURNING hour, objects""",
            "state = 'pending', error = NULL, is_to_list_again = state = 'failed'",
            "state <> 'read'",
        ),
    }
    return "".join(statements[step] for step in steps) + _SUM_UNREAD


_SUM_UNREAD = """
    UPDATE hydration_jobs SET (failed_objects, cold_objects) = (
        SELECT sum(failed_objects), sum(cold_objects) FROM parts WHERE job_id = %(job)s)
    WHERE id = %(job)s;"""

_PUT_OFF = """
    UPDATE parts SET reopening = CASE WHEN state = 'running' THEN %(steps)s END
    WHERE job_id = %(job)s AND (state = 'running' OR reopening IS NOT NULL);"""

# The closing listing finds the objects that were replaced, also those that fail only during the retry.
# It takes files that have grown only if the end of settling, or a refresh, was still to do so.
_LIST_AGAIN = """
    UPDATE hydration_jobs SET closing = 'changed', listings_for_failed = 0,
        rereads_grown_files = rereads_grown_files
            AND coalesce(mends IN ('moved', 'changed') OR closing = 'changed', false)
    WHERE id = %(job)s"""

_START_AFRESH = f"""
    UPDATE parts SET reopening = NULL, deaths = 0, setbacks = 0, stuck_since = NULL WHERE {PART} RETURNING state"""


def reopen(db: Database, job: Job, destination: DestinationSettings | None) -> None:
    """A dry run has no `destination`."""
    steps = []
    if destination and open_destination(job.spec.destination, destination, job.id).limits.spans:
        steps.append("start spans over")
    if destination and destination.takes_lines_twice:
        steps.append("resend rejected")
    steps.append("read unread")
    stopped = _reopen_parts("job_id = %(job)s AND state <> 'running'", steps)
    db.rows(stopped + _PUT_OFF + _LIST_AGAIN, job=job.id, steps=steps)


def reopen_given_back(db: Database, lease: Lease, steps: list[str]) -> str:
    """Takes the steps that were put off for a part. Returns its new state."""
    state: str = db.value(_reopen_parts(PART, steps) + _START_AFRESH, **lease.values)
    return state
