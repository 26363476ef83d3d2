"""Looks at the objects that made a job fail, to refuse a retry that could deliver nothing more."""

from contextlib import suppress
from functools import partial

from hydration_core.background import call_in_background
from hydration_core.errors import HydrationError
from hydration_core.finding.archive import Archive
from hydration_core.jobs import addresses, ending, objects
from hydration_core.jobs.model import Job, ListedObject
from hydration_core.replay.time_limit import TimeUpError, time_limit
from hydration_core.service import Service
from hydration_core.storage.base import Storage, StoredObject, first_page
from hydration_core.storage.folder.rotation import earlier_keys

_MOST_OBJECTS = 20
_SECONDS = 3


def why_in_vain(service: Service, job: Job) -> str | None:
    """With what to do instead. None if a retry may help, or if the storage does not tell in time."""
    db = service.db
    resends = job.rejected_lines and addresses.destination_of(service, job).takes_lines_twice
    if resends or job.cold_objects or job.failed_objects > _MOST_OBJECTS or ending.has_open_parts(db, job):
        return None
    failed = objects.first_of_job(db, job, "state = 'failed'", _MOST_OBJECTS)
    rejected = (
        objects.first_of_job(db, job, "rejected_lines > 0", _MOST_OBJECTS) if job.rejected_lines else []
    )
    with suppress(TimeUpError, HydrationError), time_limit(_SECONDS):
        return call_in_background(partial(_look, job, failed, rejected))
    return None


def _look(job: Job, failed: list[ListedObject], rejected: list[ListedObject]) -> str | None:
    storage, causes = Archive(job.spec.source).storage, []
    for each in failed:
        if not (cause := _lasting_failure(storage, each)):
            return None
        causes.append(cause)
    for stored, _ in rejected:
        if (present := _present_version(storage, stored.key)) and present.etag != stored.etag:
            return None
    if job.rejected_lines:
        return (
            f"destination {job.spec.destination} rejected {job.rejected_lines:,} of its lines, and would repeat "
            "the others if they were sent again: mend the cause, and submit a new job"
        )
    return causes[0] if causes else None


def _lasting_failure(storage: Storage, failed: ListedObject) -> str | None:
    stored, bookmark = failed
    if (present := _present_version(storage, stored.key)) is None:
        if stored.inode and _may_have_moved(storage, stored):
            return None
        return f"{stored.key} is gone: put it back and retry, or submit a new job to go without it"
    if present.etag == stored.etag and bookmark.is_damaged and not bookmark.is_outdated:
        return (
            f"{stored.key} could not be read whole, and has not changed since: replace it and retry, "
            "or change the archive's settings and submit a new job"
        )
    return None


def _present_version(storage: Storage, key: str) -> StoredObject | None:
    page = first_page(storage.pages(key, shallow=True, first=1))
    return next((each for each in page.objects if each.key == key), None)


def _may_have_moved(storage: Storage, stored: StoredObject) -> bool:
    """Whether a file beside it may be what rotation has made of it."""
    page = first_page(storage.pages(stored.key[: stored.key.rfind("/") + 1], shallow=True))
    return page.more or any(
        each.inode == stored.inode or stored.key in earlier_keys(each.key) for each in page.objects
    )
