"""One worker's run of a job's finder: it lists and checks, until it has to wait or has had its turn."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from hydration_core.errors import InvalidError
from hydration_core.finding.archive import Archive
from hydration_core.finding.found import Found, Reach
from hydration_core.finding.late import Start, joined
from hydration_core.finding.listing import LateObjects, Progress
from hydration_core.index.folder import IndexFolder
from hydration_core.index.listing import to_index, to_replay
from hydration_core.index.tidying import tidy
from hydration_core.jobs import builds, checks, finder, listing, objects, starts, weighing
from hydration_core.jobs.finder import Action
from hydration_core.jobs.leases import Lease
from hydration_core.jobs.model import MOST_DEATHS, Offer
from hydration_core.replay.file_tracing import FileTracing
from hydration_core.replay.grown_objects import read_grown_anew
from hydration_core.replay.lease_renewer import LeaseRenewer, StopError
from hydration_core.replay.synced_copies import SyncedCopies
from hydration_core.scan.starts import check_all
from hydration_core.settings import Settings
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.storage_errors import UnreadableError
from hydration_core.ticks import tick, ticking

Publish = Callable[[list[Offer]], None]

# A listing that takes longer than this lets its first hours start, and then leaves the worker to them.
SLOW_SECONDS = 1.0
# Finding its place again takes long in a huge folder. A turn then lasts so many times as long, so that few are needed.
TURN_PER_START = 2
_OBJECTS_PER_WRITE = 1000
_CHECKS_PER_WRITE = 256


class FinderRun:
    def __init__(
        self,
        archive: Archive,
        settings: Settings,
        lease: Lease,
        renewer: LeaseRenewer,
        publish: Publish,
    ) -> None:
        self._archive, self._settings, self._lease, self._publish = archive, settings, lease, publish
        self._renewer, self._in_postgres = renewer, renewer.retry_while_postgres_is_down
        self._tracing = None
        if isinstance(archive.storage, ArchiveFolder):
            self._tracing = FileTracing(
                archive.storage, archive.source.settings, lease.job.spec.span, renewer
            )
        self._started_at, self._shortest_turn_seconds = time.monotonic(), 0.0

    def run(self) -> None:
        while True:
            action, _ = self._in_postgres(lambda db, lease: finder.next_step(db, lease.job))
            if action is Action.CHECK:
                self._check()
            elif action is Action.TIDY:
                self._tidy()
            elif action in (Action.LIST, Action.CLOSE):
                self._list(is_closing=action is Action.CLOSE)
            else:
                return

    def _list(self, is_closing: bool) -> None:
        if self._lease.deaths >= MOST_DEATHS:
            raise InvalidError(f"a worker died or crashed {MOST_DEATHS} times while it listed the archive")
        progress = self._in_postgres(listing.begin, is_closing)
        had_objects_to_read, begun_at = not progress.only_checks_are_left, time.monotonic()
        for number, step in enumerate(self._steps(progress)):
            if number == 0:
                if self._tracing:
                    self._tracing.copies.begin()
                self._started_at = time.monotonic()
                self._shortest_turn_seconds = TURN_PER_START * (self._started_at - begun_at)
            if self._tracing:
                self._tracing.list_again_after_rotation()
            found = iter(step)
            while some := list(islice(found, _OBJECTS_PER_WRITE)):
                self._record(some)
                tick()
            is_slow = time.monotonic() - self._started_at > SLOW_SECONDS
            self._go_on(*self._in_postgres(listing.advance, progress, is_slow))
            if had_objects_to_read and progress.only_checks_are_left:
                return
            if progress.stretches:
                self._end_a_long_turn()

    def _record(self, listed: list[Found]) -> None:
        if self._tracing:
            self._in_postgres(listing.record, self._tracing.trace(listed))
            self._tracing.copies.drop_originals()
        else:
            self._in_postgres(listing.record, listed)
            read_grown_anew(listed, self._archive.storage, self._renewer)
            SyncedCopies(self._archive.storage, self._renewer).drop_originals(listed)

    def _steps(self, progress: Progress) -> Iterator[Iterable[Found]]:
        job, index = self._lease.job, self._settings.index
        if job.spec.builds_index:
            return to_index(
                IndexFolder(self._settings.require_index(), self._archive), job.spec.span, progress
            )
        late = self._late_objects()
        if index is None:
            return self._archive.list_in_steps(job.spec.span, progress, late)
        # Restores cost money, so such a job waits for the index rather than going on without it.
        folder, waits = IndexFolder(index, self._archive), job.restore_cold
        return to_replay(folder, job.spec.filters, job.spec.span, progress, late, waits=waits)

    def _late_objects(self) -> LateObjects:
        """A job may have very many near its range, which no leap passes. So only the others are held."""
        to_list = Reach.of(self._lease.job.spec.span, self._archive.source.settings).to_list
        far_off, last = list[str](), None
        while rows := self._in_postgres(objects.late_to_mend, last):
            for last in ticking(rows):
                dated = self._archive.key_dates.read(last["key"])
                if not (dated and dated.main.reach.overlaps(to_list)):
                    far_off.append(last["key"])
        if last is None:
            return LateObjects([], lambda _: {})
        return LateObjects(sorted(far_off), lambda keys: self._in_postgres(objects.late_etags, keys))

    def _tidy(self) -> None:
        if self._lease.deaths >= MOST_DEATHS:
            raise InvalidError(
                f"a worker died or crashed {MOST_DEATHS} times while it merged the index's files"
            )
        evidence = self._in_postgres(weighing.evidence)
        for _ in tidy(IndexFolder(self._settings.require_index(), self._archive), self._lease.job.spec.span):
            if self._in_postgres(builds.note_merge):
                raise StopError
        self._go_on(*self._in_postgres(weighing.finish, evidence))

    def _check(self) -> None:
        evidence, after, done = self._in_postgres(weighing.evidence), 0, 0
        # After a death, go one object at a time, so that one which kills its process can be passed over.
        careful = _CHECKS_PER_WRITE if self._lease.deaths else 0
        while batch := self._in_postgres(checks.waiting, after, 1 if done < careful else _CHECKS_PER_WRITE):
            if not done and self._lease.deaths >= MOST_DEATHS:
                self._pass_over(list(batch.values()))
            else:
                self._check_batch(list(batch.values()))
            after, done = max(batch), done + len(batch)
            tick()
            self._end_a_long_turn()
        for root in self._in_postgres(checks.roots_with_earlier):
            while self._in_postgres(checks.read_last_before, root):
                tick()
            tick()
        self._go_on(*self._in_postgres(weighing.finish, evidence))

    def _pass_over(self, batch: list[Found]) -> None:
        cause = f"a worker died or crashed {MOST_DEATHS} times in a row while it checked this object"
        self._in_postgres(
            checks.record, [(each, UnreadableError(f"{each.stored.key}: {cause}")) for each in batch], {}
        )

    def _check_batch(self, batch: list[Found]) -> None:
        known, only_read = self._in_postgres(starts.remembered, [found.stored for found in batch])
        unknown = [found.stored for found in batch if found.stored.key not in known]
        results, checked = dict[str, Start | UnreadableError](known), []
        for stored, result in zip(unknown, check_all(self._archive, unknown), strict=True):
            if isinstance(result, Start):
                result = joined(result, only_read.get(stored.key))
                checked.append((stored, result))
            results[stored.key] = result
        self._in_postgres(starts.remember, checked)
        self._in_postgres(checks.record, [(each, results[each.stored.key]) for each in batch], only_read)

    def _go_on(self, is_wanted: bool, offers: list[Offer]) -> None:
        self._publish(offers)
        if not is_wanted:
            raise StopError
        tick()

    def _end_a_long_turn(self) -> None:
        seconds = time.monotonic() - self._started_at
        if seconds < self._shortest_turn_seconds:
            return
        if seconds > self._lease.seconds or (
            seconds > SLOW_SECONDS
            and self._in_postgres(lambda db, lease: finder.holds_up_reads(db, lease.job))
        ):
            raise StopError
