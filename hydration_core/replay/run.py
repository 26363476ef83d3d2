"""What a worker does with a message: claim the part, take a turn at it, give it back."""

import logging

from hydration_core import durations
from hydration_core.db.database import DatabaseDownError
from hydration_core.destinations.errors import BusyError
from hydration_core.errors import HydrationError, UnavailableError
from hydration_core.jobs import leases
from hydration_core.jobs.leases import Lease, LeaseLostError
from hydration_core.jobs.model import PartId
from hydration_core.jobs.release import Exit, Why, release
from hydration_core.replay.hour import Publish
from hydration_core.replay.keeper import Deadline
from hydration_core.replay.turn import StopError, Turn
from hydration_core.service import Service

log = logging.getLogger(__name__)


def run_part(service: Service, part: PartId, publish: Publish, deadline: Deadline) -> str:
    """Returns a few words on how it went. If the part is left unfinished, the reconciler offers it again."""
    try:
        lease, offers = leases.claim(service.db, part, service.settings.lease_seconds)
        if lease is None:
            return "not needed"
        publish(offers)
        return _run(service, lease, publish, deadline)
    except LeaseLostError:
        outcome = "lost the lease"
    except DatabaseDownError as error:
        outcome = error.summary
    log.warning(outcome, extra=part._asdict())
    return outcome


def _run(service: Service, lease: Lease, publish: Publish, deadline: Deadline) -> str:
    turn, exit = Turn(service, lease, publish, deadline), None
    try:
        exit = _take(turn, lease)
    finally:
        turn.wind_down(held=exit is not None)
    max_outage = durations.seconds(service.settings.max_outage)
    publish(turn.keeper.insist(release, turn.ledger.checkpoint(), exit, max_outage))
    # The reason stays out of the log and of Flower: a backend's answer may quote a line.
    outcome, lines = exit.why.name.lower().replace("_", " "), turn.ledger.counters.filtered_lines
    level = logging.INFO if exit.why in (Why.FINISHED, Why.STOPPED, Why.RESTORING) else logging.WARNING
    log.log(level, "part released", extra=lease.part._asdict() | {"reason": outcome, "lines": lines})
    return f"{outcome} after {lines} lines"


def _take(turn: Turn, lease: Lease) -> Exit:
    try:
        return turn.take()
    except (LeaseLostError, DatabaseDownError):
        raise
    except StopError:
        return Exit()
    except BusyError as error:
        return Exit(Why.DESTINATION_DOWN, str(error), error.retry_after)
    except UnavailableError as error:
        return Exit(Why.STORAGE_DOWN, str(error))
    except HydrationError as error:
        return Exit(Why.REFUSED, str(error))
    except Exception:
        # MemoryError too, which would otherwise stop the whole worker.
        log.exception("part crashed", extra=lease.part._asdict())
        return Exit(Why.CRASHED)
