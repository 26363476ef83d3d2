"""Listing the jobs that a request asks for."""

import sys
from collections.abc import Callable, Iterator

import msgspec

from hydration_core.db.database import Database, without_nul
from hydration_core.jobs import store
from hydration_core.jobs.kinds import DEFAULT_KIND
from hydration_core.jobs.model import Job
from hydration_core.jobs.versions import job_from_row

_PAGE_JOBS = 200
# A job's filters and tags can take a megabyte.
_PAGE_BYTES = 1 << 20


class Wanted(msgspec.Struct, frozen=True, kw_only=True):
    """A 0 or an empty text means unset."""

    start_ms: int = 0
    end_ms: int = 0
    status: str = ""
    archive_name: str = ""
    submitted_by: str = ""
    kind: str = ""
    search: str = ""
    count: int = 0
    offset: int = 0
    # None for all.
    among_archives: list[str] | None = None


# Postgres knows a text's length without reading it.
_NEXT = """
    SELECT number, octet_length(spec) AS size FROM hydration_jobs
    WHERE (%(before)s = 0 OR number < %(before)s) AND kind = %(kind)s
        AND (%(start_ms)s = 0 OR start_ms >= %(start_ms)s) AND (%(end_ms)s = 0 OR end_ms <= %(end_ms)s)
        AND (%(status)s = '' OR status = %(status)s)
        AND (%(archive_name)s = '' OR archive_name = %(archive_name)s)
        AND (%(among_archives)s::text[] IS NULL OR archive_name = ANY(%(among_archives)s))
        AND (%(submitted_by)s = '' OR submitted_by = %(submitted_by)s)
        AND (%(search)s = '' OR starts_with(id::text, lower(%(search)s))
            OR EXISTS (SELECT FROM unnest(tag_texts) AS tag WHERE strpos(lower(tag), lower(%(search)s)) > 0))
    ORDER BY number DESC LIMIT %(count)s OFFSET %(offset)s"""


def newest_first(db: Database, wanted: Wanted) -> Iterator[list[Job]]:
    """In pages, none of them empty, that are bounded in jobs and in bytes: the default is every job."""
    values = {
        name: without_nul(value) if isinstance(value, str) else value
        for name, value in msgspec.structs.asdict(wanted).items()
    } | {"kind": wanted.kind or DEFAULT_KIND, "before": 0}
    found = 0
    while limit := min(_PAGE_JOBS, wanted.count - found) if wanted.count else _PAGE_JOBS:
        sizes = {row["number"]: row["size"] for row in db.rows(_NEXT, **values | {"count": limit})}
        for numbers in _pages(sizes):
            rows = db.rows(f"{store.SELECT} WHERE number = ANY(%(all)s) ORDER BY number DESC", all=numbers)
            yield list(map(job_from_row, rows))
        if len(sizes) < limit:
            return
        found += limit
        values |= {"before": min(sizes), "offset": 0}


def newest_first_if(db: Database, wanted: Wanted, keeps: Callable[[Job], bool]) -> Iterator[list[Job]]:
    """The count and the offset are of the jobs that are kept."""
    start, end, passed = wanted.offset, wanted.offset + wanted.count if wanted.count else sys.maxsize, 0
    for page in newest_first(db, msgspec.structs.replace(wanted, count=0, offset=0)):
        kept = list(filter(keeps, page))
        if shown := kept[max(0, start - passed) : end - passed]:
            yield shown
        if (passed := passed + len(kept)) >= end:
            return


def archives_with_jobs(db: Database) -> list[str]:
    return [row["archive_name"] for row in db.rows("SELECT DISTINCT archive_name FROM hydration_jobs")]


def _pages(sizes: dict[int, int]) -> Iterator[list[int]]:
    numbers, held = [], 0
    for number, size in sizes.items():
        numbers.append(number)
        held += size
        if held >= _PAGE_BYTES:
            yield numbers
            numbers, held = [], 0
    if numbers:
        yield numbers
