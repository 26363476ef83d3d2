"""A job's id, from the start of it."""

import re

from cli.client.connection import Client
from hydration_core.errors import InvalidError
from hydration_core.jobs.kinds import KINDS

_WHOLE_ID_LENGTH = 36
_PAGE = 50


def whole_id(client: Client, start: str) -> str:
    if len(start) >= _WHOLE_ID_LENGTH:
        return start
    if not re.fullmatch(r"[0-9a-fA-F][0-9a-fA-F-]*", start):
        raise InvalidError("JOB must be a job's id, or the start of one: `hydration jobs` lists them")
    found = _first_few(client, start.lower())
    if not found:
        raise InvalidError(f"no job's id starts with {start}: `hydration jobs` lists them")
    if len(found) > 1:
        raise InvalidError(
            f"several jobs' ids start with {start}, such as {found[0]} and {found[1]}: give more"
        )
    return found[0]


def _first_few(client: Client, start: str) -> list[str]:
    """A search also finds the jobs that have the text in a tag, so it can take several pages."""
    ids = set[str]()
    for kind in KINDS:
        offset = 0
        while len(ids) < 2:
            page = client.call("list-jobs", {"search": start, "kind": kind, "count": _PAGE, "offset": offset})
            ids.update(job["jobId"] for job in page if job["jobId"].startswith(start))
            if len(page) < _PAGE:
                break
            offset += _PAGE
    return sorted(ids)
