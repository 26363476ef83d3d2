"""The first step of an hour's task: recording what the hour holds."""

from collections.abc import Callable
from itertools import islice

from hydration_core.finding.archive import Archive
from hydration_core.jobs import listing
from hydration_core.jobs.leases import Lease
from hydration_core.jobs.model import Offer
from hydration_core.replay.lease_renewer import LeaseRenewer

Publish = Callable[[list[Offer]], None]

_PAGE = 1000


def list_hour(
    archive: Archive, lease: Lease, renewer: LeaseRenewer, publish: Publish, tick: Callable[[], None]
) -> bool:
    """False if the job is not to go on."""
    span, hour = lease.job.spec.span, lease.part.hour
    while (plan := renewer.retry_while_postgres_is_down(listing.plan_of)) is None:
        publish(renewer.retry_while_postgres_is_down(listing.save_plan, archive.survey(span)))
    if lease.epoch > 1:
        renewer.retry_while_postgres_is_down(listing.clear)
    objects, count, size = archive.list_hour(plan, span, hour), 0, 0
    while page := list(islice(objects, _PAGE)):
        renewer.retry_while_postgres_is_down(listing.add, count, page)
        count += len(page)
        size += sum(stored.size for stored in page)
        tick()
    empty = not count and not archive.covered(plan, span, hour)
    go_on, offers = renewer.retry_while_postgres_is_down(listing.finish, count, size, empty=empty)
    publish(offers)
    return go_on
