"""Looks at the objects that made a job fail, to refuse a retry that could deliver nothing more."""

from collections.abc import Iterator
from contextlib import suppress

from hydration_core.background import Stream, call_in_background
from hydration_core.errors import HydrationError
from hydration_core.finding.archive import Archive
from hydration_core.finding.listing import Progress
from hydration_core.jobs import addresses, ending, moves, objects
from hydration_core.jobs.model import Job, ListedObject
from hydration_core.replay.time_limit import TimeUpError, time_limit
from hydration_core.scan.copies import Copies
from hydration_core.service import Service
from hydration_core.storage.base import StoredObject, first_page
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
        causes = [(_departure if each in left else _lasting_failure)(archive, job, each) for each in failed]
        if resends:
            causes += [_absence(archive, job, stored) for stored, _ in rejected]
        elif job.rejected_lines:
            causes.insert(0, _lasting_rejection(archive, job, rejected))
        return causes[0] if causes and all(causes) else None
    return None


def _lasting_failure(archive: Archive, job: Job, failed: ListedObject) -> str | None:
    stored, bookmark = failed
    if (present := _present_version(archive, stored)) is None:
        return _absence(archive, job, stored)
    if present.etag == stored.etag and bookmark.is_damaged and not bookmark.is_outdated:
        return (
            f"{stored.key} could not be read whole, and has not changed since: replace it and retry, "
            "or change the archive's settings and submit a new job"
        )
    return None


def _departure(archive: Archive, job: Job, left: ListedObject) -> str | None:
    if _may_have_moved(archive, job, left.stored):
        return None
    return (
        f"the file that was {left.stored.key} is gone, and another has its name: "
        "put it back under any name and retry, or submit a new job to go without it"
    )


def _lasting_rejection(archive: Archive, job: Job, rejected: list[ListedObject]) -> str | None:
    """For a destination that would repeat lines. Only an object that was replaced is sent to it again."""
    for stored, _ in rejected:
        if (present := _present_version(archive, stored)) and present.etag != stored.etag:
            return None
    return (
        f"destination {job.spec.destination} rejected {job.rejected_lines:,} of its lines, and would repeat "
        "the others if they were sent again: mend the cause, and submit a new job"
    )


def _absence(archive: Archive, job: Job, stored: StoredObject) -> str | None:
    if _present_version(archive, stored) or (stored.inode and _may_have_moved(archive, job, stored)):
        return None
    return f"{stored.key} is gone: put it back and retry, or submit a new job to go without it"


def _present_version(archive: Archive, stored: StoredObject) -> StoredObject | None:
    page = call_in_background(lambda: first_page(archive.storage.pages(stored.key, shallow=True, first=1)))
    return next((each for each in page.objects if each.key == stored.key), None)


def _may_have_moved(archive: Archive, job: Job, stored: StoredObject) -> bool:
    """Whether another file that the job would list may be this one, or what rotation has made of it."""
    return any(Stream(_steps_that_hold(archive, job, stored), depth=1))


def _steps_that_hold(archive: Archive, job: Job, stored: StoredObject) -> Iterator[bool]:
    folder = archive.storage
    assert isinstance(folder, ArchiveFolder)
    copies = Copies[StoredObject](folder, archive.source.settings)
    # A table's first bytes cannot show that it is, and a doubt must not refuse the retry.
    copies.seek(stored, stored, is_dated=True)
    for step in archive.list_in_steps(job.spec.span, Progress()):
        yield any(
            _is_renamed(folder, stored, each.stored) or copies.take_held_by(each.stored, is_new=True)
            for each in step
        )


def _is_renamed(folder: ArchiveFolder, stored: StoredObject, listed: StoredObject) -> bool:
    """A new file often gets a deleted one's inode, so that alone counts only where nothing else is known."""
    if listed.inode != stored.inode:
        return False
    return stored.fingerprint is None or bool(folder.listed_holds(listed, [stored]))
