"""Paging through a job's hydrated lines, in the postgres destination."""

import time

from hydration_core.destinations.postgres.narrowing import narrowing
from hydration_core.destinations.postgres.reading import PAGE_BYTES, Place, past, read_lines
from hydration_core.destinations.settings import PostgresSettings
from hydration_core.errors import InvalidError, UnavailableError
from hydration_core.filters.matcher import Matcher
from hydration_core.filters.spec import Filter
from hydration_core.jobs import addresses, versions
from hydration_core.jobs.model import Job
from hydration_core.record import Record
from hydration_core.service import Service

SEARCH_SECONDS = 3.0
_SEARCH_LINES = 2000


def page(
    service: Service, job: Job, filters: list[Filter], place: Place | None, count: int, *, backwards: bool
) -> tuple[list[Record], Place | None]:
    """Up to `count` lines in time order or its reverse, and where to go on, if more may follow."""
    versions.require_known(job)
    if job.spec.dry_run or job.purged_at:
        return [], None
    try:
        return _read(service, job, filters, place, count, backwards)
    except (InvalidError, UnavailableError) as error:
        if job.is_purge_pending:
            raise type(error)(*error.reason.after("the job's purge is pending")) from None
        raise


def _read(
    service: Service, job: Job, filters: list[Filter], place: Place | None, count: int, backwards: bool
) -> tuple[list[Record], Place | None]:
    settings = addresses.destination_of(service, job)
    if not isinstance(settings, PostgresSettings):
        raise InvalidError(
            f"jobId: this job's lines went to destination {job.spec.destination}, and job-logs reads only "
            f"postgres destinations: look for hydration_job_id={job.id} there"
        )
    matcher, deadline = Matcher(filters), time.monotonic() + SEARCH_SECONDS
    found: list[Record] = []
    size, candidates = 0, narrowing(matcher.conditions)
    at_once = _SEARCH_LINES if filters else count + 1
    while records := read_lines(settings, job.id, place, at_once, candidates, backwards=backwards):
        for record in records:
            if matcher.matches(record):
                if len(found) == count or size > PAGE_BYTES:
                    return found, place
                found.append(record)
                size += record.size
            place = past(record, backwards=backwards)
        if time.monotonic() > deadline:
            return found, place
    return found, None
