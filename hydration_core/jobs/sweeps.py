"""Removing the lines of an object's old version once more, a lease later: a frozen worker may still have sent some."""

from contextlib import closing

from hydration_core.db.database import Database
from hydration_core.destinations.base import EditableDestination
from hydration_core.destinations.registry import open_destination
from hydration_core.jobs import addresses, store, tallies
from hydration_core.jobs.leases import Lease
from hydration_core.service import Service


def plan(db: Database, lease: Lease, origins: set[str]) -> None:
    db.rows(
        """INSERT INTO sweeps SELECT %(job)s, unnest(%(origins)s), now() + %(seconds)s * interval '1 second'
        ON CONFLICT (job_id, origin) DO UPDATE SET due_at = excluded.due_at""",
        job=lease.job.id,
        origins=sorted(origins),
        seconds=lease.seconds,
    )


def due(db: Database) -> list[str]:
    return [row["job_id"] for row in db.rows("SELECT DISTINCT job_id FROM sweeps WHERE due_at <= now()")]


def sweep(service: Service, job_id: str) -> None:
    """Until it has succeeded it comes due again, also if this process dies."""
    db, job = service.db, store.get(service.db, job_id)
    if job.needs_newer_release:
        return
    rows = db.rows(
        """UPDATE sweeps SET due_at = now() + interval '1 minute'
        WHERE job_id = %(job)s AND due_at <= now() RETURNING origin""",
        job=job_id,
    )
    origins = {row["origin"] for row in rows}
    if origins and not job.purge_started_at:
        settings = addresses.destination_of(service, job)
        with closing(open_destination(job.spec.destination, settings, job_id)) as destination:
            assert isinstance(destination, EditableDestination)
            for _ in destination.remove(origins):
                pass
        tallies.plan_again(db, job_id, 0)
    db.rows(
        "DELETE FROM sweeps WHERE job_id = %(job)s AND origin = ANY(%(all)s)", job=job_id, all=list(origins)
    )
