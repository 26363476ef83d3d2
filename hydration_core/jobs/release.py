"""Giving a part back, and what follows for its hour and its job."""

import random
from enum import Enum, auto
from typing import NamedTuple

from hydration_core.db.database import Database
from hydration_core.errors import Reason
from hydration_core.jobs import ending, finder, leases, offers, reasons, reopening, starts, store
from hydration_core.jobs.leases import HELD, PART, Checkpoint, Lease
from hydration_core.jobs.model import FINDER_HOUR, Offer, Status

_LONGEST_BACKOFF = 30
_RESTORE_POLL = (2, 900)


class ReleaseReason(Enum):
    FINISHED = auto()
    # The worker was told to stop, or has held the part long enough.
    STOPPED = auto()
    STORAGE_DOWN = auto()
    DESTINATION_DOWN = auto()
    # Only objects that Glacier is restoring are left.
    RESTORING = auto()
    # Something that trying again cannot mend: the job fails.
    REFUSED = auto()
    # An exception that we did not foresee. The part is charged a death, as for a lost lease.
    CRASHED = auto()


_UNTROUBLED = (ReleaseReason.FINISHED, ReleaseReason.STOPPED)


class Release(NamedTuple):
    reason: ReleaseReason = ReleaseReason.STOPPED
    detail: Reason | None = None
    retry_after: float | None = None


# The objects' own rows decide whether the part is finished, whatever its worker believes.
# A finder is parked, and then `finder.reschedule` decides from the job's rows.
_RELEASE = f"""
    UPDATE parts SET lease_until = NULL, not_before = now(), deaths = deaths + %(crashed)s::integer,
        is_in_doubt = is_in_doubt OR %(is_in_doubt)s, parked = %(parked)s, state = CASE WHEN hour = {FINDER_HOUR} OR (
            SELECT true FROM objects AS o WHERE o.job_id = %(job)s AND o.hour = %(hour)s
                AND number >= lower(parts.objects) AND number < upper(parts.objects)
                AND o.state IN ('pending', 'restoring') LIMIT 1
        ) THEN 'waiting' ELSE 'finished' END,
        waiting_for = CASE WHEN cold THEN waiting_for END, waiting_for_words = NULL
    WHERE {HELD}
    RETURNING state, reopening, setbacks,
        coalesce(extract(epoch FROM now() - stuck_since), 0)::float AS stuck_seconds"""

_COUNT_FINISHED = """
    UPDATE hydration_jobs SET evidence = evidence + 1, updated_at = now(),
        completed_hours = completed_hours + (listed_hours = total_hours AND NOT EXISTS (
            SELECT FROM parts WHERE job_id = %(job)s AND hour = %(hour)s AND state <> 'finished'))::integer
    WHERE id = %(job)s"""

_SET_BACK = f"""
    UPDATE parts SET not_before = now() + %(wait)s * interval '1 second',
        waiting_for = %(waiting_for)s, waiting_for_words = %(waiting_for_words)s,
        cold = %(cold)s, setbacks = setbacks + 1,
        stuck_since = CASE WHEN NOT %(cold)s THEN coalesce(stuck_since, now()) END
    WHERE {PART};
    UPDATE hydration_jobs SET not_before = greatest(not_before, now() + %(wait)s * interval '1 second')
    WHERE id = %(job)s AND %(whole_job)s"""


def give_back(
    db: Database, lease: Lease, point: Checkpoint, release: Release, max_outage: int
) -> list[Offer]:
    """Writes the last checkpoint and ends the lease. `max_outage` is in seconds."""
    with db.transaction():
        leases.checkpoint(db, lease, point)
        (part,) = db.rows(
            _RELEASE,
            is_in_doubt=point.is_in_doubt,
            crashed=release.reason is ReleaseReason.CRASHED,
            parked=lease.part.hour == FINDER_HOUR and release.reason in _UNTROUBLED,
            **lease.values,
        )
        if part["reopening"]:
            # What stopped this run may have been mended before the retry, so only the next run can fail the job.
            release, part["state"] = Release(), reopening.reopen_given_back(db, lease, part["reopening"])
        error = release.detail if release.reason is ReleaseReason.REFUSED else None
        if part["state"] == "finished":
            db.rows(_COUNT_FINISHED, **lease.values)
            starts.remember_reads(db, lease)
        elif release.reason is ReleaseReason.RESTORING:
            _set_back(db, lease, release, _restore_poll(lease))
        elif release.reason in (ReleaseReason.STORAGE_DOWN, ReleaseReason.DESTINATION_DOWN):
            left = max_outage - part["stuck_seconds"]
            if left <= 0:
                assert release.detail
                error = release.detail.after(f"gave up after {part['stuck_seconds']:,.0f} s (max_outage)")
            backoff = min(2 ** part["setbacks"], _LONGEST_BACKOFF) * random.uniform(0.5, 1)
            _set_back(db, lease, release, min(max(backoff, release.retry_after or 0), left))
        job = store.get(db, lease.job.id)
        finder.reschedule(db, job)
        # A paused job stays paused, and meets the same error again when it is resumed.
        if error and job.status.active:
            db.rows(
                f"UPDATE parts SET error = %(error)s, error_words = %(error_words)s WHERE {PART}",
                **reasons.values("error", error),
                **lease.values,
            )
            ending.end(db, job, Status.FAILED, error=error)
            return []
        return offers.top_up(db, job.id) if ending.settle(db, job) else []


def _set_back(db: Database, lease: Lease, release: Release, wait: float) -> None:
    db.rows(
        _SET_BACK,
        **lease.values,
        wait=wait,
        **reasons.values("waiting_for", release.detail),
        cold=release.reason is ReleaseReason.RESTORING,
        # Every other part would meet the same destination. The storage may be failing for one key only.
        whole_job=release.reason is ReleaseReason.DESTINATION_DOWN,
    )


def _restore_poll(lease: Lease) -> float:
    """Restores take from a minute to two days, so look again after a tenth of the time so far."""
    job, (soonest, latest) = lease.job, _RESTORE_POLL
    return min(max((job.now - (job.retried_at or job.created_at)).total_seconds() / 10, soonest), latest)
