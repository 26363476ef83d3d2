"""Starts objects over: those that have changed, and those that an older reader left unfinished.

An older reader's object with no cursor is among them, because a killed worker may have sent its lines unsaved.
One that was never opened takes only the last step, since a removal may go through all of the job's output.
There are three steps, and a run that follows a crash can take all of them again:

1. A checkpoint sets the cursors back, and takes the objects' lines out of the part's counters.
2. The destination removes the lines. The reconciler does so once more, a lease later.
3. A checkpoint gives the objects their present version and reader, and their lines a new origin.

A destination that cannot remove lines gets them again, and they are counted as repeated. So there, an
older reader's cursor that still fits is kept.

An object whose rejected lines are to be sent again takes only the first step. Its lines keep their ids, so the
destination passes over those that it has.
"""

from contextlib import ExitStack, closing

from hydration_core.background import Stream, call_in_background
from hydration_core.destinations.base import Destination, EditableDestination
from hydration_core.destinations.registry import open_destination
from hydration_core.formats import READER_VERSION
from hydration_core.jobs import addresses, sweeps
from hydration_core.jobs import objects as job_objects
from hydration_core.jobs.leases import Lease
from hydration_core.jobs.model import NO_READER, ListedObject
from hydration_core.replay.consumers.base import Context
from hydration_core.replay.lease_renewer import LeaseRenewer
from hydration_core.replay.transform import delivered_origin
from hydration_core.replay.upgrade.numbering import is_numbered_as_before
from hydration_core.replay.upgrade.recount import Recount, counts_without
from hydration_core.scan.fetch import Fetch
from hydration_core.storage_errors import UnreadableError

Unreadable = list[tuple[ListedObject, UnreadableError]]


class Redo:
    def __init__(self, context: Context, lease: Lease, renewer: LeaseRenewer) -> None:
        self._context, self._lease, self._renewer, self._archive = context, lease, renewer, context.archive
        self._tracker, self._spec = context.tracker, context.job.spec

    def bring_up_to_date(self, objects: list[ListedObject]) -> tuple[list[ListedObject], Unreadable]:
        """The objects to read, with their new bookmarks, and those that cannot be read now.

        The latter keep their lines, cursor and version, so that a retry can still redo them.
        """
        outdated = [each for each in objects if each.bookmark.is_outdated or each.bookmark.is_to_resend]
        if not outdated:
            return objects, []
        # On a part's first claim, no worker can have sent any of it.
        opened = [each for each in outdated if each.bookmark.reader_version != NO_READER]
        restarted, unreadable = self._take_back(opened) if opened and self._lease.epoch > 1 else ([], [])
        restarted += [each for each in outdated if each.bookmark.reader_version == NO_READER]
        restarted_numbers = {each.bookmark.number for each in restarted}
        unreadable_numbers = {each.bookmark.number for each, _ in unreadable}
        readable = []
        for stored, old in objects:
            if old.number not in unreadable_numbers:
                restarts = old.restarts + (old.number in restarted_numbers)
                new = self._tracker.rewrite(
                    old.number,
                    reader_version=READER_VERSION,
                    replaced_etag=None,
                    restarts=restarts,
                    is_to_resend=False,
                )
                readable.append(ListedObject(stored, new))
        self._context.checkpoint()
        return readable, unreadable

    def _take_back(self, outdated: list[ListedObject]) -> tuple[list[ListedObject], Unreadable]:
        """Steps 1 and 2. Returns the objects that start over, and those that cannot be read."""
        spec, destination = self._spec, None
        with ExitStack() as stack:
            if not spec.dry_run:
                settings = addresses.destination_of(self._context.service, self._lease.job)
                opened = open_destination(spec.destination, settings, self._lease.job.id)
                destination = stack.enter_context(closing(opened))
            restarted, resent, unreadable = [], [], []
            for each in outdated:
                try:
                    if self._must_start_over(each, destination):
                        restarted.append(each)
                    elif each.bookmark.is_to_resend:
                        resent.append(each)
                except UnreadableError as error:
                    unreadable.append((each, error))
            if restarted and destination:
                call_in_background(destination.prepare)
            self._set_back(restarted + resent, destination)
            if restarted and isinstance(destination, EditableDestination):
                self._remove(restarted, destination)
        return restarted, unreadable

    def _must_start_over(self, listed: ListedObject, destination: Destination | None) -> bool:
        """Raises UnreadableError, so that lines which cannot be read again are never removed."""
        fetch = Fetch(self._archive.storage, listed.stored)
        fetch.read(0, 1)
        if not listed.bookmark.is_outdated:
            return False
        if listed.bookmark.replaced_etag is not None or isinstance(destination, EditableDestination):
            return True
        return not is_numbered_as_before(fetch, self._archive.source.settings, max(1, listed.bookmark.reach))

    def _set_back(self, restarted: list[ListedObject], destination: Destination | None) -> None:
        if not (counted := [each for each in restarted if each.bookmark.reach or each.bookmark.read_bytes]):
            return
        counters = self._tracker.counters
        filtered, undated = self._counts_without(counted, destination)
        # No tick from here on: a checkpoint must hold all of these changes or none.
        if destination and not isinstance(destination, EditableDestination):
            counters.repeated_lines += max(0, counters.filtered_lines - filtered)
        counters.filtered_lines, counters.undated_lines = filtered, min(undated, filtered)
        if destination:
            # A rejected line whose object is not known stays counted, while the part keeps a line that it may be.
            rejected = sum(bookmark.rejected_lines or 0 for _, bookmark in counted)
            counters.rejected_lines = min(counters.rejected_lines - rejected, filtered)
            counters.delivered_lines = filtered - counters.rejected_lines
        for _, bookmark in counted:
            self._tracker.set_back(bookmark.number)

    def _counts_without(self, restarted: list[ListedObject], destination: Destination | None) -> Recount:
        """The part's filtered and undated lines, less those of these objects."""
        counters, bookmarks = self._tracker.counters, [bookmark for _, bookmark in restarted]
        if all(each.filtered_lines is not None for each in bookmarks):
            return Recount(
                counters.filtered_lines - sum(each.filtered_lines or 0 for each in bookmarks),
                counters.undated_lines - sum(each.undated_lines for each in bookmarks),
            )
        started = self._renewer.retry_while_postgres_is_down(job_objects.started)
        return counts_without(self._context, self._archive, destination, started, restarted)

    def _remove(self, restarted: list[ListedObject], destination: EditableDestination) -> None:
        origins = {delivered_origin(self._lease.job.id, *each) for each in restarted}
        self._context.checkpoint()
        self._renewer.retry_while_postgres_is_down(sweeps.plan, origins)
        for _ in Stream(destination.remove(origins), depth=1):
            pass
