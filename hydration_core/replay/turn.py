"""One worker's turn at one part: list it if need be, then read, filter, tag and send."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing

from hydration_core.destinations.delivery import Courier
from hydration_core.destinations.registry import open_destination
from hydration_core.destinations.tagging import Tagger
from hydration_core.destinations.throttle import Throttle
from hydration_core.errors import InvalidError, UnavailableError
from hydration_core.finding.archive import Archive
from hydration_core.jobs import listing
from hydration_core.jobs.leases import Lease
from hydration_core.jobs.model import Bookmark, ObjectState
from hydration_core.jobs.release import Exit, Why
from hydration_core.replay.hour import Publish, list_hour
from hydration_core.replay.keeper import Deadline, Keeper
from hydration_core.replay.ledger import Ledger, Mark
from hydration_core.replay.outbox import Outbox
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


class Turn:
    def __init__(self, service: Service, lease: Lease, publish: Publish, deadline: Deadline) -> None:
        self.ledger = Ledger(lease.counters)
        self.keeper = Keeper(service, lease, self.ledger, deadline)
        self._service, self._lease, self._publish = service, lease, publish
        self._spec = lease.job.spec
        self._outbox: Outbox | None = None
        self._open = ExitStack()
        self._ends_at = time.monotonic() + lease.seconds

    def take(self) -> Exit:
        """Raises whatever cuts the turn short. Call `wind_down` afterwards, in any case."""
        lease = self._lease
        self._archive = Archive(self._spec.source, self._tick)
        if not lease.listed:
            if lease.deaths >= MOST_DEATHS:
                raise InvalidError(
                    f"a worker died or crashed {MOST_DEATHS} times while it listed hour {lease.part.hour}"
                )
            if not list_hour(self._archive, lease, self.keeper, self._publish, self._tick):
                return Exit()
        if not (objects := self.keeper.insist(listing.unread)):
            return Exit(Why.FINISHED)
        self.ledger.track([bookmark for _, bookmark in objects])
        if lease.deaths >= MOST_DEATHS:
            stored, bookmark = objects.pop(0)
            error = f"{stored.key}: a worker died or crashed {MOST_DEATHS} times in a row while it read this object"
            self.ledger.mark(Mark(bookmark.number, 0, 0, "failed", error))
        if not self._spec.dry_run:
            self._open_outbox()
        try:
            exit = self._replay(objects)
        except UnavailableError:
            self._drain()
            raise
        self._drain()
        return exit

    def wind_down(self, *, held: bool) -> None:
        """Waits for the requests that are out, so that none is repeated, unless the lease or time is gone."""
        with self._open:
            if self._outbox:
                self._outbox.stop()
                while held and self._outbox.lines_in_flight and not self.keeper.out_of_time:
                    self._outbox.collect(timeout=0.1)
                    self._keep()

    def _open_outbox(self) -> None:
        spec, job_id = self._spec, self._lease.job.id
        settings = self._service.destination_of(spec)
        destination = self._open.enter_context(closing(open_destination(spec.destination, settings, job_id)))
        rate = settings.max_lines_per_second
        self._tagger = Tagger(job_id, spec.tags, spec.retention, spec.shift_ms, settings)
        self._outbox = Outbox(
            Courier(destination, Throttle(self._service.redis, spec.destination, rate) if rate else None),
            destination.limits,
            window_of(job_id, destination.limits.in_flight, settings.timeout_seconds),
            self.ledger,
            tick=self._tick,
            before_sending=self._before_sending,
        )

    def _replay(self, objects: list[tuple[StoredObject, Bookmark]]) -> Exit:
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
                if self.ledger.progressed and time.monotonic() > self._ends_at:
                    return Exit()
                if careful:
                    self._drain()
                    self.keeper.checkpoint()
                restoring |= self._replay_object(stored, bookmark.number, blocks) == "restoring"
        return (
            Exit(Why.RESTORING, "Glacier is restoring objects that the job needs")
            if restoring
            else Exit(Why.FINISHED)
        )

    def _replay_object(self, stored: StoredObject, number: int, blocks: Iterator[Block]) -> ObjectState:
        mark = Mark(number, 0, 0)
        try:
            try:
                for block in blocks:
                    self._hand_over(stored, number, block)
                    self.ledger.mark(mark := Mark(number, block.end, min(block.offset, stored.size)))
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
        self.ledger.mark(mark)
        if self._outbox:
            self._outbox.end_object()
        self._tick()
        return mark.state

    def _hand_over(self, stored: StoredObject, number: int, block: Block) -> None:
        if self._outbox is None:
            self.ledger.count(block.matched, block.undated)
            return
        records = self.ledger.unsettled(number, block.records)
        if records:
            self._tagger.apply(stored.key, stored.etag, records)
        self._outbox.add(number, records)

    def _before_sending(self, lines: int) -> None:
        assert self._outbox
        if self.ledger.unsaved_lines + self._outbox.lines_in_flight + lines > MOST_UNSAVED:
            self.keeper.checkpoint()
            self._tick()

    def _drain(self) -> None:
        if self._outbox:
            self._outbox.drain()

    def _tick(self) -> None:
        if self._outbox:
            self._outbox.collect()
            if self._outbox.error:
                raise self._outbox.error
        self._keep()
        if self.keeper.must_stop:
            raise StopError

    def _keep(self) -> None:
        if self.keeper.checkpoint_is_due():
            self.keeper.checkpoint(self._outbox.waiting_for if self._outbox else None)
