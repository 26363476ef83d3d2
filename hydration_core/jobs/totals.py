"""Figures for the whole service. They come from Postgres, so every API process gives the same."""

from hydration_core.db.database import Database, Row
from hydration_core.jobs.model import METERED


def by_status(db: Database) -> list[Row]:
    """The counters hold all the work that was done, also what was taken back since."""
    return db.rows(
        f"""SELECT status, count(*) AS jobs, count(purge_error) AS failed_purges,
            sum(retries)::bigint AS retries, sum(expired_leases)::bigint AS expired_leases,
            {", ".join(f"sum({name} + taken_back_{name})::bigint AS {name}" for name in METERED)}
        FROM hydration_jobs GROUP BY status"""
    )


def backlog(db: Database) -> Row:
    """The open parts of active jobs. `waiting` ones need only a worker; `delayed` ones wait for something else."""
    (row,) = db.rows(
        """SELECT count(*) FILTER (WHERE state = 'running') AS running,
            count(*) FILTER (WHERE state = 'waiting' AND ready) AS waiting,
            count(*) FILTER (WHERE state = 'waiting' AND NOT ready) AS delayed,
            coalesce(extract(epoch FROM now() - min(since) FILTER (WHERE state = 'waiting' AND ready)), 0)::float
                AS oldest_seconds,
            coalesce(extract(epoch FROM now() - min(stuck_since)), 0)::float AS stuck_seconds
        FROM hydration_jobs JOIN parts ON job_id = id,
            LATERAL (SELECT greatest(hydration_jobs.not_before, parts.not_before) AS since) AS a,
            LATERAL (SELECT since <= now() AS ready) AS b
        WHERE status IN ('INIT', 'HYDRATING') AND state <> 'finished' AND (ready OR NOT parked)"""
    )
    return row
