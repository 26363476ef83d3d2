"""A job stays with the address that its lines went to. Until it has sent any, it follows the configuration."""

import msgspec

from hydration_core.db.database import Database
from hydration_core.destinations.settings import DestinationSettings
from hydration_core.errors import InvalidError
from hydration_core.jobs.leases import Lease
from hydration_core.jobs.model import FINDER_HOUR, Job
from hydration_core.service import Service


class OldAddressInUseError(Exception):
    """Another worker may be sending the job's first lines to the address that it has had so far."""


def destination_of(service: Service, job: Job) -> DestinationSettings:
    """Refuses one that is no longer where the job's lines went."""
    name, destination = job.spec.destination, service.settings.destinations.get(job.spec.destination)
    if destination is None:
        raise InvalidError(f"destination {name} is no longer configured: add it again, or submit a new job")
    if service.address_of(destination) != job.spec.address and not _may_follow(job, destination):
        raise InvalidError(
            f"destination {name} has changed its address since the job was submitted: "
            f"set it back to {job.spec.address}, or submit a new job"
        )
    return destination


def follow(service: Service, lease: Lease) -> Lease:
    """Stores a corrected address before anything is sent to it. Call it in the transaction of the claim."""
    job, destination = lease.job, service.settings.destinations.get(lease.job.spec.destination)
    if job.spec.dry_run or destination is None or not _may_follow(job, destination):
        return lease
    if (address := service.address_of(destination)) == job.spec.address:
        return lease
    if _has_other_senders(service.db, lease):
        raise OldAddressInUseError
    spec = msgspec.structs.replace(job.spec, address=address)
    service.db.rows(
        "UPDATE hydration_jobs SET spec = %(spec)s WHERE id = %(job)s",
        job=job.id,
        spec=msgspec.json.encode(spec).decode(),
    )
    return lease._replace(job=msgspec.structs.replace(job, spec=spec))


def _may_follow(job: Job, destination: DestinationSettings) -> bool:
    if job.has_sent_lines or destination.enforces_retention != job.spec.enforces_retention:
        return False
    # A worker that lost its lease may have left lines at the old address, which no purge would then reach.
    return not (job.has_lost_a_sender and job.spec.enforces_retention)


def _has_other_senders(db: Database, lease: Lease) -> bool:
    return bool(
        db.value(
            f"""SELECT true FROM parts WHERE job_id = %(job)s AND state = 'running' AND hour <> {FINDER_HOUR}
                AND (hour, part) <> (%(hour)s, %(part)s) LIMIT 1""",
            **lease.values,
        )
    )
