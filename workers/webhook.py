"""Tells the configured webhook that a job has ended. Nothing here can affect the job."""

import hmac
import json
import logging
import time

from hydration_core.destinations.transport import NO_ANSWER, exchange
from hydration_core.errors import InvalidError
from hydration_core.jobs import notices, store
from hydration_core.jobs.model import Job
from hydration_core.jobs.report import report
from hydration_core.service import Service
from hydration_core.settings import WebhookSettings

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 5


def send_due(service: Service) -> None:
    webhook = service.settings.webhook
    for job_id in notices.due(service.db):
        if store.get(service.db, job_id).needs_newer_release:
            continue
        if not (attempt := notices.take(service.db, job_id)):
            continue
        # Read again, since the job may have been retried and have ended anew before the notice was taken.
        job = store.get(service.db, job_id)
        if webhook and job.status.ended and (failure := _post(webhook, job)):
            message = f"webhook failed, attempt {attempt} of {notices.ATTEMPTS}"
            log.warning(message, extra={"job": job_id, "reason": failure})
        else:
            notices.dismiss(service.db, job_id, attempt)


def _post(webhook: WebhookSettings, job: Job) -> str | None:
    """Why it failed, if it did: never the URL, which is often a secret."""
    body = json.dumps({"event": "job.ended", "job": report(job, may_read_logs=False)}).encode()
    stamp = str(int(time.time()))
    signature = hmac.new(webhook.secret.encode(), f"{stamp}.".encode() + body, "sha256").hexdigest()
    headers = {
        "Content-Type": "application/json",
        "X-Hydration-Timestamp": stamp,
        "X-Hydration-Signature": f"sha256={signature}",
    }
    try:
        answer = exchange("POST", webhook.url, body, headers, _TIMEOUT_SECONDS)
    except InvalidError as error:
        return str(error)
    except NO_ANSWER as error:
        return type(error).__name__
    return None if 200 <= answer.status < 300 else f"status {answer.status}"
