"""Versioned migrations: the files in `migrations/`, applied in order. A released one is never edited."""

from pathlib import Path

import psycopg2.errors

from hydration_core.db.database import Database
from hydration_core.errors import InvalidError

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))


def version(db: Database) -> int:
    if db.value("SELECT to_regclass('migrations')") is None:
        return 0
    return int(db.value("SELECT coalesce(max(version), 0) FROM migrations"))


def migrate(db: Database) -> tuple[int, int]:
    """Returns the versions before and after. Safe to run twice at once."""
    try:
        with db.transaction():
            db.rows(
                "SET LOCAL statement_timeout = 0; SELECT pg_advisory_xact_lock(hashtext('hydration.migrate'))"
            )
            # Unlike a job's statements, a migration goes through whole tables.
            db.rows("SET LOCAL enable_seqscan = on; SET LOCAL enable_sort = on")
            db.rows(
                """CREATE TABLE IF NOT EXISTS migrations (
                    version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"""
            )
            before = version(db)
            _refuse_newer(before)
            for number, path in enumerate(MIGRATIONS[before:], before + 1):
                db.rows(path.read_text(encoding="utf-8"))
                db.rows("INSERT INTO migrations (version) VALUES (%(number)s)", number=number)
    except (psycopg2.errors.InsufficientPrivilege, psycopg2.errors.DuplicateTable) as error:
        raise InvalidError(
            f"cannot migrate: {error.diag.message_primary}; give hydration a database of its own, which its user owns"
        ) from None
    return before, len(MIGRATIONS)


def require_current(db: Database) -> None:
    found = version(db)
    _refuse_newer(found)
    if found < len(MIGRATIONS):
        raise InvalidError(
            f"the database has schema version {found} and this release needs {len(MIGRATIONS)}: run `hydration migrate`"
        )


def _refuse_newer(found: int) -> None:
    if found > len(MIGRATIONS):
        raise InvalidError(
            f"the database has schema version {found} and this release knows only up to {len(MIGRATIONS)}: "
            "upgrade hydration to the release that ran `hydration migrate`"
        )
