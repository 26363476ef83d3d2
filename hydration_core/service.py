"""What every role starts from: the settings, Postgres and Redis."""

import logging

from redis import AuthenticationError, Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from hydration_core.db.database import Database
from hydration_core.destinations.settings import DestinationSettings, PostgresSettings, address
from hydration_core.errors import InvalidError
from hydration_core.settings import Settings


class Service:
    """Connects to nothing until it is used, so it can be made before a fork."""

    def __init__(self, settings: Settings) -> None:
        settings.require("database_url", "redis_url")
        self.settings = settings
        self.db = Database(settings.database_url)
        self.redis = redis_client(settings.redis_url)

    def address_of(self, destination: DestinationSettings) -> str:
        # Lines in our own database move with it.
        if isinstance(destination, PostgresSettings) and destination.url == self.settings.database_url:
            return "the service's own database"
        return address(destination)


def redis_client(url: str) -> Redis:
    """It fails fast: nothing waits for Redis, since all that it holds can be rebuilt from Postgres."""
    try:
        if not url.startswith(("redis://", "rediss://")):
            raise ValueError
        return Redis.from_url(
            url, socket_timeout=0.5, socket_connect_timeout=0.5, retry=Retry(NoBackoff(), 0)
        )
    except ValueError:
        raise InvalidError(
            "redis_url is not valid: write redis://:PASSWORD@HOST:PORT/0, or rediss:// for TLS"
        ) from None


def check_redis(redis: Redis) -> None:
    """At start-up. A wrong password stops a role; an outage does not."""
    try:
        redis.ping()
    except AuthenticationError:
        raise InvalidError("Redis refused the user or password in redis_url") from None
    except RedisError as error:
        logging.getLogger(__name__).warning("Redis is unreachable, so jobs wait until it is back: %s", error)
