"""A round of checks. It weighs what the listings and reads have shown so far, and starts the late objects."""

from hydration_core.db.database import Database
from hydration_core.jobs import hours, leases, listing, store
from hydration_core.jobs.leases import Lease
from hydration_core.jobs.model import Offer


def evidence(db: Database, lease: Lease) -> int:
    """Ask before the round, so that what comes in meanwhile calls for another."""
    return int(db.value("SELECT evidence FROM hydration_jobs WHERE id = %(job)s", job=lease.job.id))


def finish(db: Database, lease: Lease, weighed: int) -> tuple[bool, list[Offer]]:
    """False if the job is not to go on."""
    with db.transaction():
        leases.require_held(db, lease)
        job = store.get(db, lease.job.id)
        db.rows(
            "UPDATE hydration_jobs SET evidence_weighed = %(weighed)s WHERE id = %(job)s",
            job=job.id,
            weighed=weighed,
        )
        hours.cut(db, job)
        hours.count_empty(db, job)
        return listing.offer_next(db, job)
