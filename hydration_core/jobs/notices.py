"""The ended jobs whose webhook is still to be sent."""

from hydration_core.db.database import Database

ATTEMPTS = 10


def due(db: Database) -> list[str]:
    rows = db.rows("SELECT id FROM hydration_jobs WHERE notify_due_at <= now() ORDER BY notify_due_at")
    return [row["id"] for row in rows]


def take(db: Database, job_id: str) -> int | None:
    """The number of this attempt, unless another reconciler has taken it.

    The notice comes due again, later each time, until it is dismissed.
    """
    attempt: int | None = db.value(
        """UPDATE hydration_jobs SET notify_attempts = notify_attempts + 1,
            notify_due_at = CASE WHEN notify_attempts + 1 < %(attempts)s
                THEN now() + 15 * 2 ^ notify_attempts * interval '1 second' END
        WHERE id = %(job)s AND notify_due_at <= now()
        RETURNING notify_attempts""",
        job=job_id,
        attempts=ATTEMPTS,
    )
    return attempt


def dismiss(db: Database, job_id: str, attempt: int) -> None:
    # The job may have been retried and have ended again meanwhile, which resets the attempts.
    db.rows(
        "UPDATE hydration_jobs SET notify_due_at = NULL WHERE id = %(job)s AND notify_attempts = %(attempt)s",
        job=job_id,
        attempt=attempt,
    )
