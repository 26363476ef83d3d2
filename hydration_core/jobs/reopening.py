"""What a retry makes pending again. Call it under the job's lock.

A part that is still stopping is left as it is: its worker holds its counters.
"""

from hydration_core.db.database import Database
from hydration_core.destinations.registry import open_destination
from hydration_core.destinations.settings import DestinationSettings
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


_STOPPED = "job_id = %(job)s AND state <> 'running'"

# A read that broke off has cut a span short. Going on from there would overlap the spans that a dead worker wrote.
_START_SPANS_OVER = _change_objects(
    f"SELECT hour, objects FROM parts WHERE {_STOPPED} AND is_in_doubt",
    "replaced_etag = coalesce(replaced_etag, etag)",
    "state = 'failed' AND cursor > 0",
)

_RESEND_REJECTED = _change_objects(
    f"UPDATE parts SET state = 'waiting' WHERE {_STOPPED} AND rejected_lines > 0 RETURNING hour, objects",
    "state = 'pending', error = NULL, is_to_resend = true",
    "rejected_lines IS DISTINCT FROM 0",
)

_READ_UNREAD = _change_objects(
    f"""UPDATE parts SET state = 'waiting', failed_objects = 0, cold_objects = 0, cold = false
    WHERE {_STOPPED} AND failed_objects + cold_objects > 0 RETURNING hour, objects""",
    "state = 'pending', error = NULL",
    "state <> 'read'",
)

# The closing listing finds the objects that were replaced, also those that fail only during the retry.
# It takes files that have grown only if the end of settling, or a refresh, was still to do so.
_JOB = """
    UPDATE hydration_jobs SET closing = 'changed',
        rereads_grown_files = rereads_grown_files AND (is_mending OR closing IS NOT DISTINCT FROM 'changed'),
        (failed_objects, cold_objects) = (
            SELECT sum(failed_objects), sum(cold_objects) FROM parts WHERE job_id = %(job)s)
    WHERE id = %(job)s"""


def reopen(db: Database, job: Job, destination: DestinationSettings | None) -> None:
    """A dry run has no `destination`."""
    if destination and open_destination(job.spec.destination, destination, job.id).limits.spans:
        db.rows(_START_SPANS_OVER, job=job.id)
    if destination and destination.takes_lines_twice:
        db.rows(_RESEND_REJECTED, job=job.id)
    db.rows(_READ_UNREAD + _JOB, job=job.id)
