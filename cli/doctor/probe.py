"""The liveness probe of the roles that serve no port. It fails only where a restart could help."""

import socket

from redis import RedisError

from hydration_core.db import schema
from hydration_core.db.database import DatabaseDownError
from hydration_core.errors import UnavailableError
from hydration_core.jobs import presence
from hydration_core.service import Service
from hydration_core.settings import Settings


def check_heartbeat(settings: Settings, role: presence.Role) -> str:
    service, host = Service(settings), socket.gethostname()
    try:
        if any(name.endswith(f"@{host}") for name in presence.alive(service.redis, role)):
            return f"a {role} on {host} is alive"
        if role == "reconciler":
            # It beats only after a whole round, for which it needs Postgres.
            schema.version(service.db)
    except RedisError:
        return "Redis is unreachable, which a restart would not mend"
    except DatabaseDownError as error:
        return f"{error.summary}, which a restart would not mend"
    raise UnavailableError(f"no {role} on {host} has a heartbeat")
