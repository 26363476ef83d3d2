"""One worker's run of one part: it scans the objects, and feeds the matches to a consumer."""

import time
from collections.abc import Iterator
from contextlib import closing

from msgspec.structs import replace

from hydration_core.errors import Reason, UnavailableError
from hydration_core.finding.archive import Archive
from hydration_core.jobs import objects as job_objects
from hydration_core.jobs import relisting
from hydration_core.jobs.leases import Checkpoint, Lease
from hydration_core.jobs.model import FINDER_HOUR, MOST_DEATHS, Bookmark, ListedObject
from hydration_core.jobs.release import Release, ReleaseReason
from hydration_core.replay.ack_tracker import AckTracker, Mark
from hydration_core.replay.consumers import open_consumer
from hydration_core.replay.consumers.base import Consumer, Context
from hydration_core.replay.finder_run import FinderRun, Publish
from hydration_core.replay.grown_objects import may_have_grown
from hydration_core.replay.lease_renewer import Deadline, LeaseRenewer, StopError
from hydration_core.replay.redo import Redo
from hydration_core.scan.ends import EndsWatcher
from hydration_core.scan.reader import Block, Reader
from hydration_core.service import Service
from hydration_core.storage.base import Fingerprints, LearnsFingerprints, StoredObject
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.storage_errors import (
    ChangedError,
    ColdError,
    DamagedError,
    ListAgainError,
    UnreadableError,
)
from hydration_core.ticks import on_tick, tick
from hydration_core.time_range import ALL_TIME


class PartRun:
    def __init__(self, service: Service, lease: Lease, publish: Publish, deadline: Deadline) -> None:
        self.tracker = AckTracker(lease.counters)
        self.renewer = LeaseRenewer(service, lease, self.tracker, deadline)
        self._service, self._lease, self._publish = service, lease, publish
        self._spec = lease.job.spec
        # Until there are objects to read, there is nothing to consume.
        self._consumer = Consumer()
        self._is_restoring = False
        self._fingerprints: Fingerprints = {}
        self._ends_at = time.monotonic() + lease.seconds

    def run(self) -> Release:
        """Raises whatever cuts the run short. Call `wind_down` afterwards, in any case."""
        with on_tick(self._keep_lease):
            return self._run()

    def wind_down(self, *, held: bool) -> None:
        """Waits for the requests that are out, so that none is repeated, unless the lease or time is gone."""
        with closing(self._consumer):
            while held and not self.renewer.out_of_time and not self._consumer.finish_started_work():
                self._checkpoint_if_due()

    def unsaved(self) -> Checkpoint:
        return self.tracker.checkpoint()._replace(consumer_state=self._consumer.unsaved_state())

    def _run(self) -> Release:
        lease = self._lease
        self._archive = Archive(self._service.settings.with_keys(self._spec.source), self._spec.landmarks)
        if lease.part.hour == FINDER_HOUR:
            FinderRun(self._archive, self._service.settings, lease, self.renewer, self._publish).run()
            return Release(ReleaseReason.FINISHED)
        if not (objects := self.renewer.retry_while_postgres_is_down(job_objects.unread)):
            return Release(ReleaseReason.FINISHED)
        if lease.counters.failed_objects or lease.counters.cold_objects:
            # One that has changed since it failed is pending again.
            unreadable_now = self.renewer.retry_while_postgres_is_down(job_objects.unreadable)
            self.tracker.count_unreadable([bookmark for _, bookmark in unreadable_now])
        self.tracker.track([bookmark for _, bookmark in objects])
        if lease.deaths >= MOST_DEATHS:
            stored, bookmark = objects.pop(0)
            error = f"{stored.key}: a worker died or crashed {MOST_DEATHS} times in a row while it read this object"
            self.tracker.mark(Mark(bookmark.number, 0, 0, "failed", error))
        stored_bytes = sum(stored.size for stored, _ in objects)
        context = Context(
            self._service, lease.job, self._archive, lease.part, self.tracker, self._checkpoint, stored_bytes
        )
        objects, unreadable = Redo(context, lease, self.renewer).bring_up_to_date(objects)
        for (stored, bookmark), why in unreadable:
            self._mark_unreadable(stored, Mark(bookmark.number, 0, 0), why)
        self._consumer = open_consumer(context)
        try:
            release = self._replay(objects)
        except UnavailableError:
            self._consumer.drain()
            raise
        self._consumer.drain()
        return release

    def _replay(self, objects: list[ListedObject]) -> Release:
        # After a death, go one object at a time, so that one which kills its process can be named.
        careful, spec = self._lease.deaths > 0, self._spec
        if isinstance(self._archive.storage, LearnsFingerprints):
            self._archive.storage.report_fingerprints(self._fingerprints)
        from_start = self._consumer.needs_whole_objects
        # Not an attribute: this run is in a cycle, and would keep the last object's blocks long after it ends.
        watcher = EndsWatcher(
            to_remember=True, is_in_bucket=not isinstance(self._archive.storage, ArchiveFolder)
        )
        reader = Reader(
            self._archive,
            ALL_TIME if from_start else spec.span,
            spec.filters,
            count_only=not self._consumer.needs_records,
            with_ranks=self._consumer.needs_ranks,
            most_matches=self._consumer.batch_lines,
            fetch_ahead=not careful,
            open_object=watcher.open,
        )
        cursors = ((stored, 0 if from_start else bookmark.cursor) for stored, bookmark in objects)
        with closing(reader.read(cursors)) as opened:
            for (stored, blocks), (_, bookmark) in zip(opened, objects, strict=True):
                # Only between objects, since going on inside one decompresses it from its start.
                if self.tracker.progressed and time.monotonic() > self._ends_at:
                    return Release()
                if careful:
                    self._consumer.drain()
                    self._checkpoint()
                self._replay_object(stored, bookmark, blocks, watcher)
        if self._is_restoring:
            return Release(
                ReleaseReason.RESTORING, Reason("Glacier or Azure is restoring objects that the job needs")
            )
        return Release(ReleaseReason.FINISHED)

    def _replay_object(
        self, stored: StoredObject, bookmark: Bookmark, blocks: Iterator[Block], watcher: EndsWatcher
    ) -> None:
        reached = Mark(bookmark.number, 0, 0)
        self._consumer.begin_object(stored)
        try:
            for block in blocks:
                self._keep_fingerprint(stored, bookmark)
                self._consumer.take(stored, bookmark, block)
                # A large record must be gone before the next one is read.
                block.records = []
                reached = Mark(bookmark.number, block.end, min(block.offset, stored.size))
                self.tracker.mark(replace(reached, undated_outside=block.undated_outside))
                tick()
            ends = watcher.ends(self._spec.span.start_ms)
            reached = replace(
                reached,
                unpacked_size=watcher.unpacked.size,
                unpacked_fingerprint=watcher.unpacked.fingerprint,
            )
            self.tracker.mark(replace(reached, read_bytes=stored.size, state="read", ends=ends))
            self._consumer.end_object(is_whole=True)
        except UnreadableError as error:
            self._mark_unreadable(stored, reached, error)
            self._consumer.end_object(is_whole=False)
        tick()

    def _keep_fingerprint(self, stored: StoredObject, bookmark: Bookmark) -> None:
        """Before any line leaves, so that whoever goes on after a death knows which bytes the lines came from."""
        if fingerprint := self._fingerprints.pop((stored.key, stored.etag), None):
            self.renewer.retry_while_postgres_is_down(
                job_objects.keep_fingerprint, bookmark.number, fingerprint
            )

    def _mark_unreadable(self, stored: StoredObject, reached: Mark, error: UnreadableError) -> None:
        is_in_folder = isinstance(self._archive.storage, ArchiveFolder)
        # Either counts as failed until a listing gives it a new version.
        if isinstance(error, ListAgainError):
            self.renewer.retry_while_postgres_is_down(relisting.ask_for_failed, reached.number)
        elif isinstance(error, ChangedError) and (is_in_folder or may_have_grown(stored)):
            self.renewer.retry_while_postgres_is_down(relisting.ask_for_failed, None)
        if not isinstance(error, ColdError):
            is_damaged = isinstance(error, DamagedError)
            self.tracker.mark(replace(reached, state="failed", error=str(error), is_damaged=is_damaged))
        elif not self._lease.job.restore_cold:
            self.tracker.mark(replace(reached, state="cold", error=str(error)))
        else:
            try:
                self._archive.restore(stored)
            except UnreadableError as refusal:
                self.tracker.mark(replace(reached, state="failed", error=str(refusal)))
            else:
                self.tracker.mark(replace(reached, state="restoring"))
                self._is_restoring = True

    def _keep_lease(self) -> None:
        self._consumer.poll()
        self._checkpoint_if_due()
        if self.renewer.must_stop:
            raise StopError

    def _checkpoint_if_due(self) -> None:
        if self.renewer.checkpoint_is_due():
            self._checkpoint()

    def _checkpoint(self) -> None:
        self.renewer.checkpoint(self.unsaved()._replace(waiting_for=self._consumer.waiting_for))
        self.tracker.saved()
        self._consumer.saved()
