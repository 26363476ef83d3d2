"""What is special to index jobs: they yield to replays, and are not kept for ever, since a schedule makes many."""

from datetime import timedelta

from hydration_core.db.database import Database, without_nul
from hydration_core.jobs import finder, leases, store
from hydration_core.jobs.kinds import INDEX_KIND
from hydration_core.jobs.leases import Lease
from hydration_core.jobs.model import Spec
from hydration_core.source import Source
from hydration_core.time_range import TimeRange

KEPT_FOR = timedelta(days=2)

_ARE_OLD = f"""kind = '{INDEX_KIND}' AND ended_at < now() - %(kept_for)s::interval AND EXISTS (
    SELECT FROM hydration_jobs AS later
    WHERE kind = '{INDEX_KIND}' AND archive_name = hydration_jobs.archive_name AND number > hydration_jobs.number)"""
_TABLES = ("objects", "candidates", "hours", "parts")


def spec_of(source: Source, span: TimeRange) -> Spec:
    return Spec(source=source, span=span, builds_index=True, dry_run=True, destination="", address="")


def unfinished(db: Database, archive_name: str) -> str | None:
    """The id of an index job of the archive that has not ended."""
    job_id: str | None = db.value(
        f"""SELECT id FROM hydration_jobs
        WHERE kind = '{INDEX_KIND}' AND archive_name = %(name)s AND ended_at IS NULL LIMIT 1""",
        name=without_nul(archive_name),
    )
    return job_id


def note_merge(db: Database, lease: Lease) -> bool:
    """A merged file is progress. True if the finder should yield, since a replay has been waiting for a worker."""
    with db.transaction():
        leases.require_held(db, lease)
        finder.note_progress(db, lease.job)
    sql = f"""SELECT true FROM hydration_jobs JOIN parts ON job_id = id WHERE status IN ('INIT', 'HYDRATING')
        AND kind <> '{INDEX_KIND}' AND offered_at < now() - interval '200 ms' LIMIT 1"""
    return bool(db.value(sql))


def forget_old(db: Database) -> None:
    """Each archive's latest stays."""
    for row in db.rows(f"SELECT id FROM hydration_jobs WHERE {_ARE_OLD}", kept_for=KEPT_FOR):
        with db.transaction():
            # It may have been retried meanwhile.
            sql = f"{store.LOCK} DELETE FROM hydration_jobs WHERE id = %(job)s AND {_ARE_OLD} RETURNING true"
            if db.value(sql, job=row["id"], kept_for=KEPT_FOR):
                deletes = "".join(f"DELETE FROM {table} WHERE job_id = %(job)s;" for table in _TABLES)
                db.rows(f"SET LOCAL statement_timeout = 0; {deletes}", job=row["id"])
