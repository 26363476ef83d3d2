"""The objects that a job checks, and which of them it reads after all. Each write is safe to repeat."""

from collections.abc import Iterator

import msgspec

from hydration_core.db.database import Database, storable
from hydration_core.finding.found import Found, Reach, Why
from hydration_core.finding.late import Earlier, Start, outcome_of, read_back_to, why_read
from hydration_core.jobs import finder, leases, objects, relisting
from hydration_core.jobs.leases import Lease
from hydration_core.jobs.model import Job
from hydration_core.storage_errors import UnreadableError

_PAGE = 1000

_NOTE = """
    INSERT INTO candidates AS old (id, job_id, etag, root, found)
    SELECT key_id(%(job)s, key), %(job)s, etag, root, found
    FROM unnest(%(keys)s::text[], %(etags)s::text[], %(roots)s::bigint[], %(found)s::text[])
        AS listed (key, etag, root, found)
    ON CONFLICT (id) DO UPDATE SET etag = excluded.etag, found = excluded.found, state = 'waiting', first_ms = NULL,
        error = NULL, is_read = false, holds_lines = false
    WHERE old.etag <> excluded.etag OR (old.state = 'unchecked' AND old.found <> excluded.found)"""

_MARK_READ = """
    UPDATE candidates SET is_read = true
    WHERE id = ANY(ARRAY(SELECT key_id(%(job)s, key) FROM unnest(%(keys)s::text[]) AS key))"""

_IS_UNREAD_AND_EARLIER = "first_ms < %(start)s AND state IN ('checked', 'unchecked') AND NOT is_read"

# A whole read that does not show its end may have held lines in range, though none matched.
_EARLIER = """
    (SELECT first_ms, holds_lines FROM candidates
    WHERE root = %(root)s AND first_ms < %(before)s ORDER BY first_ms DESC LIMIT %(page)s)
    UNION ALL
    (SELECT first_ms, coalesce(filtered_lines > 0 OR last_ms >= %(start)s, true) FROM objects
    WHERE root = %(root)s AND first_ms < %(before)s ORDER BY first_ms DESC LIMIT %(page)s)
    ORDER BY first_ms DESC, holds_lines DESC LIMIT %(page)s"""


def candidate_columns(job: Job, found: list[Found]) -> dict[str, list[str] | list[int]]:
    """What every row of `candidates` holds, as arrays for a statement."""
    return {
        "keys": [each.stored.key for each in found],
        "etags": [each.stored.etag for each in found],
        "roots": [objects.root_id(job, each.root) for each in found],
        "found": [msgspec.json.encode(each).decode() for each in found],
    }


def note_candidates(db: Database, job: Job, found: list[Found]) -> None:
    """Takes newly listed objects. One that has changed since its check is checked again."""
    if to_check := [each for each in found if not each.why]:
        db.rows(_NOTE, job=job.id, **candidate_columns(job, to_check))
    may_be_candidates = job.listed_hours or job.skipped_objects or any(each.indexed for each in found)
    if may_be_candidates and (read := [each.stored.key for each in found if each.why]):
        db.rows(_MARK_READ, job=job.id, keys=read)


def waiting(db: Database, lease: Lease, after: int, most: int) -> dict[int, Found]:
    """The next objects to check, by their numbers."""
    rows = db.rows(
        """SELECT number, found FROM candidates
        WHERE job_id = %(job)s AND number > %(after)s AND state = 'waiting' AND NOT is_read
        ORDER BY number LIMIT %(most)s""",
        job=lease.job.id,
        after=after,
        most=most,
    )
    return {row["number"]: msgspec.json.decode(row["found"], type=Found) for row in rows}


def record(
    db: Database,
    lease: Lease,
    checked: list[tuple[Found, Start | UnreadableError]],
    only_read: dict[str, Start],
) -> None:
    """Also takes, by key, what earlier whole reads have shown."""
    job, reach = lease.job, _reach(lease.job)
    outcomes = [outcome_of(found, check, only_read.get(found.stored.key), reach) for found, check in checked]
    with db.transaction():
        leases.require_held(db, lease)
        finder.note_progress(db, job)
        db.rows(
            """WITH done AS (
                UPDATE candidates SET first_ms = new.first_ms, error = new.error,
                    state = CASE WHEN new.error IS NULL THEN 'checked' ELSE 'unchecked' END
                FROM unnest(%(keys)s::text[], %(first)s::bigint[], %(errors)s::text[]) AS new (key, first_ms, error)
                WHERE id = key_id(%(job)s, new.key) AND state = 'waiting' RETURNING new.error
            )
            UPDATE hydration_jobs SET updated_at = now(),
                checked_objects = checked_objects + (SELECT count(*) - count(error) FROM done),
                unchecked_objects = unchecked_objects + (SELECT count(error) FROM done)
            WHERE id = %(job)s""",
            job=job.id,
            keys=[each.found.stored.key for each in outcomes],
            first=[each.first_ms for each in outcomes],
            errors=[
                None if isinstance(each.start, Start) else storable(str(each.start)) for each in outcomes
            ],
        )
        late = [
            (msgspec.structs.replace(found, why=why), first_ms)
            for found, start, first_ms in outcomes
            if (why := why_read(found, start, reach))
        ]
        _read_after_all(db, job, late)
        # In a folder, a file that has changed may have been rotated, which its read follows.
        if any(found.why is Why.CHANGED and found.stored.inode is None for found, _ in late):
            relisting.ask_for_changed_before_check(db, lease)


def roots_with_earlier(db: Database, lease: Lease) -> list[int]:
    """The roots that have an unread object which starts before the range."""
    rows = db.rows(
        f"SELECT DISTINCT root FROM candidates WHERE job_id = %(job)s AND {_IS_UNREAD_AND_EARLIER}",
        job=lease.job.id,
        start=lease.job.spec.span.start_ms,
    )
    return [row["root"] for row in rows]


def read_last_before(db: Database, lease: Lease, root: int) -> bool:
    """Adds a page of the root's objects that start last before the range. True if more may follow."""
    job = lease.job
    rows = db.rows(
        f"""SELECT found, first_ms FROM candidates
        WHERE root = %(root)s AND first_ms > %(floor)s AND {_IS_UNREAD_AND_EARLIER}
        ORDER BY first_ms LIMIT %(page)s""",
        root=root,
        floor=read_back_to(_earlier(db, job, root), _reach(job).margin_ms),
        start=job.spec.span.start_ms,
        page=_PAGE,
    )
    found = [(msgspec.json.decode(row["found"], type=Found), row["first_ms"]) for row in rows]
    if found:
        with db.transaction():
            leases.require_held(db, lease)
            late = [(msgspec.structs.replace(each, why=Why.STARTS_BEFORE), ms) for each, ms in found]
            _read_after_all(db, job, late)
    return len(rows) == _PAGE


def count(db: Database, job: Job) -> None:
    db.rows(
        """UPDATE hydration_jobs SET (checked_objects, unchecked_objects, skipped_objects) = (
            SELECT count(*) FILTER (WHERE state = 'checked'), count(*) FILTER (WHERE state = 'unchecked'),
                count(*) FILTER (WHERE state = 'skipped' AND NOT is_read)
            FROM candidates WHERE job_id = %(job)s)
        WHERE id = %(job)s""",
        job=job.id,
    )


def try_unchecked_again(db: Database, job: Job) -> None:
    """They may have been restored or mended since."""
    db.rows(
        """UPDATE candidates SET state = 'waiting', error = NULL
        WHERE job_id = %(job)s AND state = 'unchecked' AND NOT is_read;
        UPDATE hydration_jobs SET evidence = evidence + 1 WHERE id = %(job)s""",
        job=job.id,
    )
    count(db, job)


def _earlier(db: Database, job: Job, root: int) -> Iterator[Earlier]:
    before_ms = start_ms = job.spec.span.start_ms
    while rows := db.rows(_EARLIER, root=root, before=before_ms, start=start_ms, page=_PAGE):
        for row in rows:
            if row["first_ms"] < before_ms:
                before_ms = row["first_ms"]
                yield Earlier(**row)


def _read_after_all(db: Database, job: Job, late: list[tuple[Found, int | None]]) -> None:
    if not late:
        return
    found = [each for each, _ in late]
    known = objects.known(db, job, [each.stored.key for each in found])
    first_ms_of = {each.stored.key: first_ms for each, first_ms in late if first_ms is not None}
    objects.add(db, job, [each for each in found if each.stored.key not in known], first_ms_of)
    db.rows(_MARK_READ, job=job.id, keys=[each.stored.key for each in found])


def _reach(job: Job) -> Reach:
    return Reach.of(job.spec.span, job.spec.source.settings)
