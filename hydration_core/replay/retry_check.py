"""Looks at the objects that made a job fail, to refuse a retry that could deliver nothing more."""

from collections.abc import Iterator
from contextlib import suppress

from hydration_core.background import Stream, call_in_background
from hydration_core.errors import HydrationError
from hydration_core.finding.archive import Archive
from hydration_core.finding.listing import Progress
from hydration_core.index.listing import listing_with
from hydration_core.jobs import addresses, ending, moves, objects
from hydration_core.jobs.model import Job, ListedObject
from hydration_core.replay.time_limit import TimeUpError, time_limit
from hydration_core.scan.copies import Copies
from hydration_core.service import Service
from hydration_core.settings import Settings
from hydration_core.storage.base import StoredObject, object_at
from hydration_core.storage.folder.archive import ArchiveFolder

_MOST_OBJECTS = 20
_SECONDS = 3


def why_in_vain(service: Service, job: Job) -> str | None:
    """With what to do instead. None if a retry may help, or if that is not settled in time."""
    db = service.db
    if job.cold_objects or ending.has_open_parts(db, job):
        return None
    failed = objects.first_of_job(db, job, "state = 'failed'", _MOST_OBJECTS + 1)
    left = objects.first_of_job(db, job, moves.HAS_LEFT_UNREAD, _MOST_OBJECTS)
    rejected, resends = [], False
    if job.rejected_lines:
        rejected = objects.first_of_job(db, job, "rejected_lines IS DISTINCT FROM 0", _MOST_OBJECTS + 1)
        resends = addresses.destination_of(service, job).takes_lines_twice
    if len(failed) > _MOST_OBJECTS or (resends and len(rejected) > _MOST_OBJECTS):
        return None
    with suppress(TimeUpError, HydrationError), time_limit(_SECONDS):
        archive = call_in_background(
            lambda: Archive(service.settings.with_keys(job.spec.source), job.spec.landmarks)
        )
        look = _Look(archive, job, service.settings)
        causes = [look.departure(each) if each in left else look.lasting_failure(each) for each in failed]
        if resends:
            causes += [look.absence(stored) for stored, _ in rejected]
        elif job.rejected_lines:
            causes.insert(0, look.lasting_rejection(rejected))
        return causes[0] if causes and all(causes) else None
    return None


class _Look:
    """At the archive as it is now. Each public method gives a cause that lasts, or None."""

    def __init__(self, archive: Archive, job: Job, settings: Settings) -> None:
        self._archive, self._job, self._settings = archive, job, settings

    def lasting_failure(self, failed: ListedObject) -> str | None:
        stored, bookmark = failed
        if (present := self._present_version(stored)) is None:
            return self.absence(stored)
        if present.etag == stored.etag and bookmark.is_damaged and not bookmark.is_outdated:
            return (
                f"{stored.key} could not be read whole, and has not changed since: replace it and retry, "
                "or change the archive's settings and submit a new job"
            )
        return None

    def departure(self, left: ListedObject) -> str | None:
        if self._may_have_moved(left.stored):
            return None
        return (
            f"the file that was {left.stored.key} is gone, and another has its name: "
            "put it back beside that one and retry, or submit a new job to go without it"
        )

    def lasting_rejection(self, rejected: list[ListedObject]) -> str | None:
        """For a destination that would repeat lines. Only an object that was replaced is sent to it again."""
        for stored, _ in rejected:
            if (present := self._present_version(stored)) and present.etag != stored.etag:
                return None
        job = self._job
        return (
            f"destination {job.spec.destination} rejected {job.rejected_lines:,} of its lines, and would repeat "
            "the others if they were sent again: mend the cause, and submit a new job"
        )

    def absence(self, stored: StoredObject) -> str | None:
        if self._present_version(stored) or self._may_have_moved(stored):
            return None
        return f"{stored.key} is gone: put it back and retry, or submit a new job to go without it"

    def _present_version(self, stored: StoredObject) -> StoredObject | None:
        return call_in_background(lambda: object_at(self._archive.storage, stored.key))

    def _may_have_moved(self, stored: StoredObject) -> bool:
        """Whether another file that the job would list may be this one, or what rotation has made of it."""
        return stored.inode is not None and any(Stream(self._steps_that_hold(stored), depth=1))

    def _steps_that_hold(self, stored: StoredObject) -> Iterator[bool]:
        folder, spec = self._archive.storage, self._job.spec
        assert isinstance(folder, ArchiveFolder)
        copies = Copies[StoredObject](folder, self._archive.source.settings, spec.span)
        # A table's first bytes cannot show that it is, and a doubt must not refuse the retry.
        copies.seek(stored, stored, is_dated=True)
        for step in listing_with(self._settings.index, self._archive, spec.filters)(spec.span, Progress()):
            yield any(
                _is_renamed(folder, stored, each.stored) or copies.take_held_by(each.stored, is_new=True)
                for each in step
            )


def _is_renamed(folder: ArchiveFolder, stored: StoredObject, listed: StoredObject) -> bool:
    """A new file often gets a deleted one's inode, so that alone counts only where nothing else is known."""
    if listed.inode != stored.inode:
        return False
    return stored.fingerprint is None or bool(folder.listed_holds(listed, [stored]))
