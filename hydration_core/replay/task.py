"""What a worker does with a message: claim the part, run it, give it back."""

import logging
from contextlib import suppress

from hydration_core import durations
from hydration_core.db.database import DatabaseDownError
from hydration_core.destinations.errors import BusyError
from hydration_core.errors import HydrationError, UnavailableError
from hydration_core.jobs import addresses, leases, tallies
from hydration_core.jobs.leases import Lease, LeaseLostError
from hydration_core.jobs.model import PartId
from hydration_core.jobs.release import Release, ReleaseReason, give_back
from hydration_core.replay.finder_run import Publish
from hydration_core.replay.lease_renewer import Deadline, StopError
from hydration_core.replay.part_run import PartRun
from hydration_core.service import Service

log = logging.getLogger(__name__)


def run_part(service: Service, part: PartId, publish: Publish, deadline: Deadline) -> str:
    """Returns a few words on how it went. If the part is left unfinished, the reconciler offers it again."""
    try:
        with service.db.transaction():
            lease, offers = leases.claim(service.db, part, service.settings.lease_seconds)
            lease = lease and addresses.follow(service, lease)
        if lease is None:
            return "not needed"
        publish(offers)
        return _run(service, lease, publish, deadline)
    except LeaseLostError:
        outcome = "lost the lease"
        with suppress(DatabaseDownError):
            tallies.plan_again(service.db, part.job, service.settings.lease_seconds)
    except addresses.OldAddressInUseError:
        outcome = "waits for a worker that has the destination's old address"
    except DatabaseDownError as error:
        outcome = error.summary
    log.warning(outcome, extra=part._asdict())
    return outcome


def _run(service: Service, lease: Lease, publish: Publish, deadline: Deadline) -> str:
    part_run, release = PartRun(service, lease, publish, deadline), None
    try:
        release = _until_released(part_run, lease)
    finally:
        part_run.wind_down(held=release is not None)
    max_outage = durations.seconds(service.settings.max_outage)
    publish(part_run.renewer.retry_while_postgres_is_down(give_back, part_run.unsaved(), release, max_outage))
    # The reason stays out of the log and of Flower: a backend's answer may quote a line.
    outcome, lines = release.reason.name.lower().replace("_", " "), part_run.tracker.counters.filtered_lines
    level = (
        logging.INFO
        if release.reason in (ReleaseReason.FINISHED, ReleaseReason.STOPPED, ReleaseReason.RESTORING)
        else logging.WARNING
    )
    log.log(level, "part released", extra=lease.part._asdict() | {"reason": outcome, "lines": lines})
    return f"{outcome} after {lines} lines"


def _until_released(part_run: PartRun, lease: Lease) -> Release:
    try:
        return part_run.run()
    except (LeaseLostError, DatabaseDownError):
        raise
    except StopError:
        return Release()
    except BusyError as error:
        return Release(ReleaseReason.DESTINATION_DOWN, error.reason, error.retry_after)
    except UnavailableError as error:
        return Release(ReleaseReason.STORAGE_DOWN, error.reason)
    except HydrationError as error:
        return Release(ReleaseReason.REFUSED, error.reason)
    except Exception:
        # MemoryError too, which would otherwise stop the whole worker.
        log.exception("part crashed", extra=lease.part._asdict())
        return Release(ReleaseReason.CRASHED)
