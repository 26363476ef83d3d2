"""The checks of `hydration doctor`. Each returns what it saw, or raises a HydrationError."""

import uuid
from contextlib import closing
from urllib.parse import urlsplit

from redis import AuthenticationError, RedisError

from cli.client.output import count
from hydration_core.db import schema, tokens
from hydration_core.db.database import Database
from hydration_core.destinations.errors import RefusedError
from hydration_core.destinations.registry import open_destination
from hydration_core.destinations.settings import (
    DestinationSettings,
    FilesSettings,
    LokiSettings,
    PostgresSettings,
    promise,
)
from hydration_core.errors import HydrationError, UnavailableError
from hydration_core.jobs import presence
from hydration_core.service import redis_client
from hydration_core.settings import Settings

POSTGRES_FIX = "check that Postgres runs, and the host, database, user and password in database_url"
REDIS_FIX = "check that Redis runs, and the host, port and password in redis_url (rediss:// for TLS)"

# Loki answers an empty push with this status, and only after it has accepted the credentials and the tenant.
_EMPTY_PUSH_STATUS = 422


class CheckFailedError(HydrationError):
    """A failure with a fix of its own, in place of the check's usual one."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause)
        self.fix = fix


def postgres(settings: Settings) -> str:
    if not settings.database_url:
        raise CheckFailedError(
            "database_url is not set", "set HYDRATION_DATABASE_URL, or start `hydration up`"
        )
    with closing(Database(settings.database_url)) as db:
        version = db.value("SHOW server_version").split()[0]
    return f"Postgres {version} at {PostgresSettings(url=settings.database_url).location()}"


def schema_version(settings: Settings) -> str:
    with closing(Database(settings.database_url)) as db:
        schema.require_current(db)
        return f"version {schema.version(db)}"


def live_tokens(settings: Settings) -> str:
    with closing(Database(settings.database_url)) as db:
        live = [row for row in tokens.every(db) if row["is_live"]]
    if not settings.admin_token and all(row["read_only"] for row in live):
        raise CheckFailedError("no token can submit a job", "run `hydration token create NAME`")
    return count(len(live), "token") + (", and the admin token" if settings.admin_token else "")


def redis(settings: Settings) -> str:
    if not settings.redis_url:
        raise CheckFailedError("redis_url is not set", "set HYDRATION_REDIS_URL, or start `hydration up`")
    with redis_client(settings.redis_url) as client:
        # The start of such a password would be taken for the port, and shown.
        if "@" in settings.redis_url and "@" not in urlsplit(settings.redis_url).netloc:
            raise CheckFailedError("redis_url is not valid", "percent-encode any /, ? or # in its password")
        try:
            client.ping()
        except AuthenticationError:
            raise CheckFailedError(
                "Redis refused the user or password", "correct them in redis_url"
            ) from None
        except RedisError as error:
            raise UnavailableError(f"Redis is unreachable: {error}") from None
        where = client.get_connection_kwargs()
    return f"answers at {where.get('host', 'localhost')}:{where.get('port', 6379)}"


def workers(settings: Settings) -> str:
    alive = _alive(settings, "worker", "no job can run")
    return f"{len(alive)} alive, running up to {count(sum(alive.values()), 'part')} at once"


def reconcilers(settings: Settings) -> str:
    return f"{len(_alive(settings, 'reconciler', 'jobs can stall, and nothing expires'))} alive"


def _alive(settings: Settings, role: presence.Role, harm: str) -> dict[str, int]:
    with redis_client(settings.redis_url) as client:
        if alive := presence.alive(client, role):
            return alive
    raise CheckFailedError(f"none is alive, so {harm}", f"start `hydration {role}` with these settings")


def destination(name: str, settings: DestinationSettings) -> str:
    """Takes the steps of a job that has no lines."""
    kind = promise(settings).type
    with closing(open_destination(name, settings, str(uuid.uuid4()))) as place:
        if settings.enforces_retention:
            place.prepare()
            place.purge()
            if isinstance(settings, FilesSettings) and settings.is_bucket:
                return f"{kind}: listed the bucket; writing is untested"
            return f"{kind}: made and purged an empty job"
        try:
            place.send([])
        except RefusedError as error:
            if not (isinstance(settings, LokiSettings) and error.status == _EMPTY_PUSH_STATUS):
                raise
    return f"{kind}: answered an empty batch"


def destination_fix(name: str, settings: DestinationSettings) -> str:
    if isinstance(settings, FilesSettings):
        who = "the AWS credentials" if settings.is_bucket else "this user"
        return f"check destinations.{name}.url, and that {who} may list, write and delete there"
    rights = ", which must allow it to create and delete" if settings.enforces_retention else ""
    return f"check that the backend runs, and the url and credentials in destinations.{name}{rights}"
