"""One worker's run of one part: list it if need be, then read, filter, tag and send."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing

from hydration_core.destinations.registry import open_destination
from hydration_core.destinations.sender import Sender
from hydration_core.destinations.tagging import Tagger
from hydration_core.destinations.throttle import Throttle
from hydration_core.errors import InvalidError, UnavailableError
from hydration_core.finding.archive import Archive
from hydration_core.jobs import listing
from hydration_core.jobs.leases import Lease
from hydration_core.jobs.model import Bookmark, ObjectState
from hydration_core.jobs.release import Release, ReleaseReason
from hydration_core.replay.ack_tracker import AckTracker, Mark
from hydration_core.replay.batcher import Batcher
from hydration_core.replay.hour import Publish, list_hour
from hydration_core.replay.lease_renewer import Deadline, LeaseRenewer
from hydration_core.replay.window import window_of
from hydration_core.scan.reader import Block, Reader
from hydration_core.service import Service
from hydration_core.storage.base import StoredObject
from hydration_core.storage.errors import ColdError, UnreadableError

# Lines sent and not yet checkpointed: the most that a killed process can repeat.
MOST_UNSAVED = 20_000
MOST_DEATHS = 5


class StopError(Exception):
    """The job or the worker wants the part given back."""


class PartRun:
    def __init__(self, service: Service, lease: Lease, publish: Publish, deadline: Deadline) -> None:
        self.tracker = AckTracker(lease.counters)
        self.renewer = LeaseRenewer(service, lease, self.tracker, deadline)
        self._service, self._lease, self._publish = service, lease, publish
        self._spec = lease.job.spec
        self._batcher: Batcher | None = None
        self._open = ExitStack()
        self._ends_at = time.monotonic() + lease.seconds

    def run(self) -> Release:
        """Raises whatever cuts the run short. Call `wind_down` afterwards, in any case."""
        lease = self._lease
        self._archive = Archive(self._spec.source, self._tick)
        if not lease.listed:
            if lease.deaths >= MOST_DEATHS:
                raise InvalidError(
                    f"a worker died or crashed {MOST_DEATHS} times while it listed hour {lease.part.hour}"
                )
            if not list_hour(self._archive, lease, self.renewer, self._publish, self._tick):
                return Release()
        if not (objects := self.renewer.retry_while_postgres_is_down(listing.unread)):
            return Release(ReleaseReason.FINISHED)
        self.tracker.track([bookmark for _, bookmark in objects])
        if lease.deaths >= MOST_DEATHS:
            stored, bookmark = objects.pop(0)
            error = f"{stored.key}: a worker died or crashed {MOST_DEATHS} times in a row while it read this object"
            self.tracker.mark(Mark(bookmark.number, 0, 0, "failed", error))
        if not self._spec.dry_run:
            self._open_batcher()
        try:
            release = self._replay(objects)
        except UnavailableError:
            self._drain()
            raise
        self._drain()
        return release

    def wind_down(self, *, held: bool) -> None:
        """Waits for the requests that are out, so that none is repeated, unless the lease or time is gone."""
        with self._open:
            if self._batcher:
                self._batcher.stop()
                while held and self._batcher.lines_in_flight and not self.renewer.out_of_time:
                    self._batcher.collect(timeout=0.1)
                    self._keep()

    def _open_batcher(self) -> None:
        spec, job_id = self._spec, self._lease.job.id
        settings = self._service.destination_at(spec.destination, spec.address)
        destination = self._open.enter_context(closing(open_destination(spec.destination, settings, job_id)))
        rate = settings.max_lines_per_second
        self._tagger = Tagger(job_id, spec.tags, spec.retention, spec.shift_ms, settings)
        self._batcher = Batcher(
            Sender(destination, Throttle(self._service.redis, spec.destination, rate) if rate else None),
            destination.limits,
            window_of(job_id, destination.limits.in_flight, settings.timeout_seconds),
            self.tracker,
            tick=self._tick,
            before_sending=self._before_sending,
        )

    def _replay(self, objects: list[tuple[StoredObject, Bookmark]]) -> Release:
        # After a death, go one object at a time, so that one which kills its process can be named.
        careful, spec, restoring = self._lease.deaths > 0, self._spec, False
        reader = Reader(
            self._archive,
            spec.span,
            spec.filters,
            count_only=spec.dry_run,
            tick=self._tick,
            fetch_ahead=not careful,
        )
        with closing(reader.read((stored, bookmark.cursor) for stored, bookmark in objects)) as opened:
            for (stored, blocks), (_, bookmark) in zip(opened, objects, strict=True):
                # Only between objects, since going on inside one decompresses it from its start.
                if self.tracker.progressed and time.monotonic() > self._ends_at:
                    return Release()
                if careful:
                    self._drain()
                    self.renewer.checkpoint()
                restoring |= self._replay_object(stored, bookmark.number, blocks) == "restoring"
        return (
            Release(ReleaseReason.RESTORING, "Glacier is restoring objects that the job needs")
            if restoring
            else Release(ReleaseReason.FINISHED)
        )

    def _replay_object(self, stored: StoredObject, number: int, blocks: Iterator[Block]) -> ObjectState:
        mark = Mark(number, 0, 0)
        try:
            try:
                for block in blocks:
                    self._hand_over(stored, number, block)
                    self.tracker.mark(mark := Mark(number, block.end, min(block.offset, stored.size)))
                    self._tick()
                mark = Mark(number, mark.cursor, stored.size, "read")
            except ColdError as error:
                if self._lease.job.restore_cold:
                    self._archive.restore(stored)
                    mark = Mark(number, mark.cursor, mark.read_bytes, "restoring")
                else:
                    mark = Mark(number, mark.cursor, mark.read_bytes, "cold", str(error))
        except UnreadableError as error:
            mark = Mark(number, mark.cursor, mark.read_bytes, "failed", str(error))
        self.tracker.mark(mark)
        if self._batcher:
            self._batcher.end_object()
        self._tick()
        return mark.state

    def _hand_over(self, stored: StoredObject, number: int, block: Block) -> None:
        if self._batcher is None:
            self.tracker.count(block.matched, block.undated)
            return
        records = self.tracker.unsettled(number, block.records)
        if records:
            self._tagger.apply(stored.key, stored.etag, records)
        self._batcher.add(number, records)

    def _before_sending(self, lines: int) -> None:
        assert self._batcher
        if self.tracker.unsaved_lines + self._batcher.lines_in_flight + lines > MOST_UNSAVED:
            self.renewer.checkpoint()
            self._tick()

    def _drain(self) -> None:
        if self._batcher:
            self._batcher.drain()

    def _tick(self) -> None:
        if self._batcher:
            self._batcher.collect()
            if self._batcher.error:
                raise self._batcher.error
        self._keep()
        if self.renewer.must_stop:
            raise StopError

    def _keep(self) -> None:
        if self.renewer.checkpoint_is_due():
            self.renewer.checkpoint(self._batcher.waiting_for if self._batcher else None)
