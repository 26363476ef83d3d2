"""The objects that the index spares a job. They are kept with its candidates, and each write is safe to repeat."""

from hydration_core.db.database import Database
from hydration_core.finding.found import Found, Reach
from hydration_core.finding.late import as_earlier
from hydration_core.jobs import checks, hours, objects
from hydration_core.jobs.model import Job

# A listing ends by counting them anew, since one may have changed, and been read after all.
_NOTE = """
    WITH noted AS (
        INSERT INTO candidates AS old (id, job_id, state, etag, root, found, first_ms, holds_lines)
        SELECT key_id(%(job)s, key), %(job)s, 'skipped', etag, root, found, first_ms, holds_lines
        FROM unnest(%(keys)s::text[], %(etags)s::text[], %(roots)s::bigint[], %(found)s::text[],
            %(first)s::bigint[], %(holds)s::boolean[]) AS listed (key, etag, root, found, first_ms, holds_lines)
        ON CONFLICT (id) DO UPDATE SET etag = excluded.etag, found = excluded.found, state = 'skipped',
            first_ms = excluded.first_ms, holds_lines = excluded.holds_lines, error = NULL, is_read = false
        WHERE old.etag <> excluded.etag OR old.state <> 'skipped' RETURNING true
    )
    UPDATE hydration_jobs SET skipped_objects = skipped_objects + (SELECT count(*) FROM noted), updated_at = now()
    WHERE id = %(job)s"""


def note(db: Database, job: Job, found: list[Found]) -> None:
    """Takes objects that the job has not read. Their hours are not empty."""
    if not (skipped := list({each.stored.key: each for each in found}.values())):
        return
    reach = Reach.of(job.spec.span, job.spec.source.settings)
    earlier = [as_earlier(each, reach) for each in skipped]
    db.rows(
        _NOTE,
        job=job.id,
        **checks.candidate_columns(job, skipped),
        first=[each.first_ms if each else None for each in earlier],
        holds=[each is not None and each.holds_lines for each in earlier],
    )
    covers: dict[int, int] = {}
    for hour, until in (objects.hours_of(job, each) for each in skipped):
        covers[hour] = max(until, covers.get(hour, -1))
    hours.reserve(db, job, {hour: (0, 0, until) for hour, until in covers.items()})
