"""Asks a destination how many lines it holds of a job's unfinished objects. `jobs/tallies.py` says when, and why."""

import time
from collections import Counter
from contextlib import closing
from datetime import datetime

from hydration_core.background import Stream
from hydration_core.destinations.base import EditableDestination, Span
from hydration_core.destinations.registry import open_destination
from hydration_core.jobs import addresses, objects, store, tallies
from hydration_core.jobs.model import Bookmark, Job
from hydration_core.replay.transform import delivered_origin
from hydration_core.service import Service
from hydration_core.ticks import on_tick

_PAST_EVERY_POSITION = 2**62
_RENEWALS_PER_LEASE = 3


class _OvertakenError(Exception):
    """The job has gone on, or its lines have changed, since the tally began."""


class _Hold:
    """Keeps a tally from coming due again. Two reconcilers would otherwise take a long one from each other for ever."""

    def __init__(self, service: Service, job: Job, next_try: datetime) -> None:
        self._db, self._job, self._seconds = service.db, job, service.settings.lease_seconds
        self.next_try, self._renewed_at = next_try, time.monotonic()

    def renew_if_due(self) -> None:
        if time.monotonic() - self._renewed_at < self._seconds / _RENEWALS_PER_LEASE:
            return
        if not (next_try := tallies.renew(self._db, self._job, self.next_try, self._seconds)):
            raise _OvertakenError
        self.next_try, self._renewed_at = next_try, time.monotonic()


def tally(service: Service, job_id: str) -> None:
    """Raises what the destination raises. It then comes due again, as it does if this process dies."""
    db = service.db
    if store.get(db, job_id).needs_newer_release:
        return
    if next_try := tallies.take(db, job_id, service.settings.lease_seconds):
        job = store.get(db, job_id)
        hold = _Hold(service, job, next_try)
        try:
            with on_tick(hold.renew_if_due):
                uncounted = _uncounted(service, job)
        except _OvertakenError:
            return
        except Exception:
            tallies.record_failure(db, job, hold.next_try)
            raise
        tallies.record(db, job, hold.next_try, uncounted)


def _uncounted(service: Service, job: Job) -> dict[tuple[int, int], int]:
    """By each object's hour and number."""
    in_doubt = {}
    for row in tallies.objects_in_doubt(service.db, job):
        stored, bookmark = objects.from_row(row, job)
        in_doubt[row["hour"], row["number"]] = delivered_origin(job.id, stored, bookmark), bookmark
    if not in_doubt:
        return {}
    spans = [Span(origin, *ends) for origin, bookmark in in_doubt.values() for ends in _positions(bookmark)]
    held = Counter[str]()
    settings = addresses.destination_of(service, job)
    with closing(open_destination(job.spec.destination, settings, job.id)) as destination:
        if not isinstance(destination, EditableDestination):
            return {}
        for found in Stream(destination.count(spans), depth=1):
            held.update(found)
    return {
        place: max(0, held[origin] - (bookmark.delivered_lines or 0))
        for place, (origin, bookmark) in in_doubt.items()
    }


def _positions(bookmark: Bookmark) -> list[tuple[int, int]]:
    """All of them. Where the object's share of the counters is not known, those that are not settled."""
    settled = bookmark.settled() if bookmark.delivered_lines is None else []
    firsts, ends = [0, *(end for _, end in settled)], [*(first for first, _ in settled), _PAST_EVERY_POSITION]
    return list(zip(firsts, ends, strict=True))
