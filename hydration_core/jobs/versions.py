"""Jobs from other releases: an older one's are taken over, and a newer one's are left to it."""

from typing import Any

import msgspec

from hydration_core.db.database import Database, Row
from hydration_core.errors import UnavailableError
from hydration_core.filters.operations import operation_names
from hydration_core.filters.spec import conditions_in
from hydration_core.formats import READER_VERSION
from hydration_core.jobs import counts
from hydration_core.jobs.model import COUNTERS, METERED, Job, Spec

NEEDS_NEWER_RELEASE = "the job needs a newer release of hydration than this one"

_ZEROES = ", ".join(f"{name} = 0" for name in COUNTERS)
_TAKEN_BACK = ", ".join(f"taken_back_{name} = taken_back_{name} + {name}" for name in METERED)
# A worker that holds one of the parts loses its lease. The listings stay.
_START_OVER = f"""
    SET LOCAL statement_timeout = 0;
    {counts.CLEAR}
    UPDATE objects SET state = 'pending', error = NULL, cursor = 0, read_bytes = 0, reader_version = %(version)s,
        filtered_lines = 0, undated_lines = 0, undated_lines_outside = 0
    WHERE job_id = %(job)s;
    UPDATE parts SET state = 'waiting', lease_until = NULL, cold = false, waiting_for = NULL, {_ZEROES}
    WHERE job_id = %(job)s AND NOT isempty(objects);
    UPDATE hydration_jobs SET {_ZEROES}, {_TAKEN_BACK}, completed_hours = listed_hours - (
        SELECT count(DISTINCT hour) FROM parts WHERE job_id = %(job)s AND state <> 'finished' AND hour >= 0)
    WHERE id = %(job)s;"""


def job_from_row(row: Row) -> Job:
    stored = msgspec.json.decode(row["spec"])
    # An older job names its volumes, and knows nothing else of them.
    if volumes := stored.pop("volumes", None):
        stored["landmarks"] = [{"folder": folder, "inode": 0, "files": []} for folder in volumes]
    spec = _understood(stored)
    return msgspec.convert(
        row
        | {
            "spec": spec or _outline(stored),
            "stored_filters": stored.get("filters", []),
            "needs_newer_release": spec is None or row["reader_version"] > READER_VERSION,
        },
        Job,
    )


def require_known(job: Job) -> None:
    """The error is a 503, since the next try may reach a role that has been upgraded."""
    if job.needs_newer_release:
        raise UnavailableError(f"jobId: {NEEDS_NEWER_RELEASE}")


def take_over(db: Database, job: Job) -> None:
    """Call it under the job's lock, before a claim. From then on, older workers leave the job alone.

    A dry run must count what a real run would replay today, so it starts over.
    A real run's objects are brought up to date part by part, in `replay/redo.py`.
    """
    if job.reader_version < READER_VERSION:
        db.rows(
            f"""{_START_OVER if job.spec.dry_run else ""}
            UPDATE hydration_jobs SET reader_version = %(version)s WHERE id = %(job)s""",
            job=job.id,
            version=READER_VERSION,
        )


def _understood(stored: dict[str, Any]) -> Spec | None:
    """None if it has a field, a value or an operation that this release does not know."""
    try:
        spec = msgspec.convert(stored, Spec)
    except msgspec.ValidationError:
        return None
    return spec if all(each.operation in operation_names() for each in conditions_in(spec.filters)) else None


def _outline(stored: dict[str, Any]) -> Spec:
    """The plain fields that this release knows, with no filters and no way to reach the archive."""
    plain = {name: value for name, value in stored.items() if name in Spec.__struct_fields__}
    source = {"storage_url": "", "name": stored["source"]["name"]}
    span = {name: stored["span"][name] for name in ("start_ms", "end_ms")}
    return msgspec.convert(plain | {"source": source, "span": span, "filters": [], "count_by": None}, Spec)
