"""The service's database, for the commands that go straight to it."""

from typing import TYPE_CHECKING

from hydration_core.errors import InvalidError
from hydration_core.settings import Settings

if TYPE_CHECKING:
    from hydration_core.db.database import Database


def open_database(settings: Settings) -> "Database":
    """The configured one, or else that of the local `up`."""
    from cli.stack.state import local_environment
    from hydration_core.db import schema
    from hydration_core.db.database import Database

    url = settings.database_url or local_environment().get("HYDRATION_DATABASE_URL")
    if not url:
        raise InvalidError("found no database: set HYDRATION_DATABASE_URL, or start `hydration up`")
    schema.require_current(db := Database(url))
    return db
