"""The ended jobs whose webhook is still to be sent."""

from hydration_core.db.database import Database

ATTEMPTS = 10


def take(db: Database) -> tuple[str, int] | None:
    """A job and the number of this attempt. It comes due again, later each time, until it is dismissed."""
    row = db.row(
        """UPDATE jobs SET notify_attempts = notify_attempts + 1,
            notify_due_at = CASE WHEN notify_attempts + 1 < %(attempts)s
                THEN now() + 15 * 2 ^ notify_attempts * interval '1 second' END
        WHERE id = (
            SELECT id FROM jobs WHERE notify_due_at <= now() ORDER BY notify_due_at
            LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
        RETURNING id, notify_attempts""",
        attempts=ATTEMPTS,
    )
    return (row["id"], row["notify_attempts"]) if row else None


def dismiss(db: Database, job_id: str, attempt: int) -> None:
    # The job may have been retried and have ended again meanwhile, which resets the attempts.
    db.rows(
        "UPDATE jobs SET notify_due_at = NULL WHERE id = %(job)s AND notify_attempts = %(attempt)s",
        job=job_id,
        attempt=attempt,
    )
