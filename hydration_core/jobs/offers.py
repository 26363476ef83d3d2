"""Choosing the parts to send messages for.

Only a few of a job's parts are on offer at once, and each claim offers the next:
so a lone job fills the fleet, and several take turns.
"""

from hydration_core.db.database import Database, Row
from hydration_core.jobs import ending, store
from hydration_core.jobs.kinds import INDEX_KIND
from hydration_core.jobs.model import Offer, PartId

ON_OFFER = 3
# Long enough for a message to reach the queue after its offer, or a claim to follow its message.
_GRACE = "2 seconds"

# Its first listing and its first part are urgent.
_TOP_UP = """
    WITH job AS (
        SELECT status = 'INIT' OR (total_objects > 0 AND (
            SELECT true FROM parts
            WHERE job_id = %(job)s AND hour >= 0 AND (epoch > 0 OR offered_at IS NOT NULL) LIMIT 1
        ) IS NULL) AS urgent, kind FROM hydration_jobs
        WHERE id = %(job)s AND status IN ('INIT', 'HYDRATING') AND not_before <= now()
    )
    UPDATE parts SET offered_at = now() WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM parts
        WHERE job_id = %(job)s AND state = 'waiting' AND offered_at IS NULL AND not_before <= now()
            AND EXISTS (SELECT FROM job)
        ORDER BY hour, part
        LIMIT greatest(0, %(most)s - (SELECT count(*) FROM parts WHERE job_id = %(job)s AND offered_at IS NOT NULL))
    ))
    RETURNING job_id, hour, part, epoch, (SELECT urgent FROM job), (SELECT kind FROM job)"""


def top_up(db: Database, job_id: str) -> list[Offer]:
    """Call it under the job's lock, and publish the offers after the commit."""
    offers = sorted(map(_offer, db.rows(_TOP_UP, job=job_id, most=ON_OFFER)))
    return offers[:1] + [offer._replace(urgent=False) for offer in offers[1:]]


def advance(db: Database, job_id: str) -> list[Offer]:
    """Ends the job if it is time to, and otherwise tops up its offers."""
    with db.transaction():
        return top_up(db, job_id) if ending.settle(db, store.get(db, job_id, lock=True)) else []


def unanswered(db: Database) -> list[Offer]:
    rows = db.rows(
        """SELECT job_id, hour, part, epoch, status = 'INIT' AS urgent, kind
        FROM hydration_jobs JOIN parts ON job_id = id
        WHERE status IN ('INIT', 'HYDRATING') AND offered_at < now() - %(grace)s::interval""",
        grace=_GRACE,
    )
    return list(map(_offer, rows))


def withdraw(db: Database, part: PartId) -> None:
    """Forgets an offer, so that the part can be offered anew."""
    db.rows(
        f"""{store.LOCK} UPDATE parts SET offered_at = NULL
        WHERE job_id = %(job)s AND hour = %(hour)s AND part = %(part)s AND offered_at IS NOT NULL""",
        **part._asdict(),
    )


def _offer(row: Row) -> Offer:
    part = PartId(row["job_id"], row["hour"], row["part"])
    return Offer(part, row["epoch"], row["urgent"], yields=row["kind"] == INDEX_KIND)
