"""Sending one task for each part on offer."""

import json
import logging
from contextlib import suppress
from typing import Any

from kombu.exceptions import KombuError
from redis import RedisError

from hydration_core.db.database import DatabaseDownError
from hydration_core.jobs import offers
from hydration_core.jobs.model import Offer
from hydration_core.service import Service
from workers.app import LISTS, ORDINARY, TASK, URGENT, YIELDING, create_app

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, service: Service) -> None:
        self.app = create_app(service.settings.redis_url)
        self._service = service

    def publish(self, offered: list[Offer]) -> None:
        """Never fails: the reconciler sends again what did not arrive."""
        if not offered:
            return
        try:
            # Fails at once where Celery would try to reconnect for seconds.
            self._service.redis.ping()
            for offer in offered:
                self.app.send_task(
                    TASK,
                    kwargs=offer.part._asdict(),
                    task_id=offer.message_id,
                    priority=YIELDING if offer.yields else URGENT if offer.urgent else ORDINARY,
                )
        except (RedisError, KombuError, OSError):
            log.warning(
                "Redis is unreachable: the task will be sent when it is back", extra=offered[0].part._asdict()
            )

    def advance(self, job_id: str) -> None:
        """Never fails either: what made the job active is committed, and the reconciler takes it from there."""
        with suppress(DatabaseDownError):
            self.publish(offers.advance(self._service.db, job_id))

    def queued(self) -> set[str]:
        """The ids of the messages that wait for a worker: a few for each job. Raises RedisError."""
        lists: list[Any] = [self._service.redis.lrange(name, 0, -1) for name in LISTS]
        return {json.loads(message)["headers"]["id"] for messages in lists for message in messages}
