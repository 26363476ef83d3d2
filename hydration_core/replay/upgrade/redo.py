"""Starts over the objects that an older reader left unfinished, since their cursors count other records.

An object with no cursor is among them, because a worker that was killed may have sent its lines unsaved.
There are three steps, and a run that follows a crash can take all of them again:

1. A checkpoint sets the cursors back, and takes the objects' lines out of the part's counters.
2. The destination removes the lines.
3. A checkpoint gives the objects the present reader's version, and their lines a new origin.

A destination that cannot remove lines gets them again. So there, a cursor that still fits is kept.
"""

from contextlib import closing
from functools import cache

from hydration_core.background import Stream, call_in_background
from hydration_core.destinations.base import Destination, EditableDestination, Span
from hydration_core.destinations.registry import open_destination
from hydration_core.finding.archive import Archive
from hydration_core.formats import READER_VERSION
from hydration_core.jobs import listing
from hydration_core.jobs.leases import Lease
from hydration_core.jobs.model import ListedObject
from hydration_core.replay.consumers.base import Context
from hydration_core.replay.lease_renewer import LeaseRenewer
from hydration_core.replay.transform import origin_of
from hydration_core.replay.upgrade.numbering import is_numbered_as_before
from hydration_core.replay.upgrade.recount import recount
from hydration_core.scan.fetch import Fetch
from hydration_core.scan.reader import Reader
from hydration_core.storage.errors import UnreadableError

Unreadable = list[tuple[ListedObject, UnreadableError]]


class Redo:
    def __init__(self, context: Context, lease: Lease, renewer: LeaseRenewer, archive: Archive) -> None:
        self._context, self._lease, self._renewer, self._archive = context, lease, renewer, archive
        self._tracker, self._tick, self._spec = context.tracker, context.tick, context.job.spec

    def bring_up_to_date(self, objects: list[ListedObject]) -> tuple[list[ListedObject], Unreadable]:
        """The objects to read, with their new bookmarks, and those that cannot be read now.

        The latter keep their lines, cursor and version, so that a retry can still redo them.
        """
        outdated = [each for each in objects if each.bookmark.reader_version != READER_VERSION]
        if not outdated:
            return objects, []
        # On a part's first claim, no worker can have sent any of it.
        restarted, unreadable = ([], []) if self._lease.epoch == 1 else self._take_back(outdated)
        restarted_numbers = {each.bookmark.number for each in restarted}
        unreadable_numbers = {each.bookmark.number for each, _ in unreadable}
        readable = []
        for stored, old in objects:
            if old.number not in unreadable_numbers:
                restarts = old.restarts + (old.number in restarted_numbers)
                new = self._tracker.rewrite(old.number, reader_version=READER_VERSION, restarts=restarts)
                readable.append(ListedObject(stored, new))
        self._context.checkpoint()
        return readable, unreadable

    def _take_back(self, outdated: list[ListedObject]) -> tuple[list[ListedObject], Unreadable]:
        """Steps 1 and 2. Returns the objects that start over, and those that cannot be read."""
        settings = self._context.service.destination_at(self._spec.destination, self._spec.address)
        with closing(open_destination(self._spec.destination, settings, self._lease.job.id)) as destination:
            restarted, unreadable = [], []
            for each in outdated:
                try:
                    if self._must_start_over(each, destination):
                        restarted.append(each)
                except UnreadableError as error:
                    unreadable.append((each, error))
            if restarted:
                call_in_background(destination.prepare, self._tick)
                self._set_back(restarted, destination)
            if restarted and isinstance(destination, EditableDestination):
                self._context.checkpoint()
                for _ in Stream(destination.remove(set(map(self._origin, restarted))), self._tick, depth=1):
                    pass
        return restarted, unreadable

    def _must_start_over(self, listed: ListedObject, destination: Destination) -> bool:
        """Raises UnreadableError, so that lines which cannot be read again are never removed."""
        fetch = Fetch(self._archive.storage, listed.stored, self._tick)
        fetch.read(0, 1)
        if isinstance(destination, EditableDestination):
            return True
        return not is_numbered_as_before(fetch, self._archive.source.settings, max(1, listed.bookmark.reach))

    def _set_back(self, restarted: list[ListedObject], destination: Destination) -> None:
        counters = self._tracker.counters
        if counted := [each for each in restarted if each.bookmark.reach]:
            filtered, undated = self._counts_without(counted, destination)
            # No tick from here on: a checkpoint must hold all of these changes or none.
            counters.filtered_lines, counters.undated_lines = filtered, min(undated, filtered)
            # Nothing says which object a rejected line came from, so it stays counted, and the job fails.
            counters.rejected_lines = min(counters.rejected_lines, filtered)
            counters.delivered_lines = filtered - counters.rejected_lines
        for _, bookmark in counted:
            self._tracker.rewrite(bookmark.number, cursor=0, ahead=[], read_bytes=0)

    def _counts_without(self, restarted: list[ListedObject], destination: Destination) -> tuple[int, int]:
        """The part's filtered and undated lines, less those of these objects. Only their sums are stored."""
        counters, numbers = self._tracker.counters, {each.bookmark.number for each in restarted}
        started = self._renewer.retry_while_postgres_is_down(listing.started)
        kept = [each for each in started if each.bookmark.number not in numbers]
        if not kept:
            return 0, 0
        reader = Reader(
            self._archive, self._spec.span, self._spec.filters, tick=self._tick, fetch_ahead=False
        )
        recount_kept = cache(lambda: recount(reader, kept))
        if counters.delivered_lines == _settled_records(started):
            # Every record was delivered, so the cursors tell each object's share.
            filtered = _settled_records(kept)
        elif isinstance(destination, EditableDestination):
            spans = [
                Span(self._origin(each), *ends) for each in restarted for ends in each.bookmark.settled()
            ]
            filtered = counters.filtered_lines - sum(Stream(destination.count(spans), self._tick, depth=1))
        else:
            filtered = max(recount_kept().matched, counters.rejected_lines)
        return filtered, recount_kept().undated if counters.undated_lines else 0

    def _origin(self, listed: ListedObject) -> str:
        return origin_of(self._lease.job.id, listed.stored.key, listed.stored.etag, listed.bookmark.restarts)


def _settled_records(objects: list[ListedObject]) -> int:
    return sum(end - first for _, bookmark in objects for first, end in bookmark.settled())
