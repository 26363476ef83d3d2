"""The call that submits a job."""

import time
from typing import Any

import msgspec

from api.calls import call
from api.context import Context
from api.idempotency import idempotency_of
from api.schemas import answers, requests
from hydration_core.errors import InvalidError
from hydration_core.jobs import admission
from hydration_core.jobs.model import Allowance, Spec
from hydration_core.replay.transform import shift_for


@call("hydrate", requests.HydrateRequest, answers.Submitted())
def hydrate(context: Context, body: dict[str, Any]) -> Any:
    """Submits a job."""
    db, idempotency = context.service.db, idempotency_of(body, context.account)
    # A repeat gets its first answer, even if the same body would be refused by now.
    job_id = admission.earlier_job(db, idempotency) or admission.submit(
        db,
        _spec(context, body),
        msgspec.convert(body, Allowance),
        by=context.account.name,
        cap=context.service.settings.max_concurrent_jobs,
        idempotency=idempotency,
    )
    context.dispatcher.advance(job_id)
    return {"jobId": job_id}


def _spec(context: Context, body: dict[str, Any]) -> Spec:
    settings, source, span = context.service.settings, context.source_named(body["archive"]), body["span"]
    name = body["destination"] or settings.default_destination
    if (destination := settings.destinations.get(name)) is None:
        raise InvalidError(f"destination: must be one of {', '.join(context.destinations)}")
    return Spec(
        source=source,
        span=span,
        filters=body["filters"],
        tags=body["tags"],
        dry_run=body["dry_run"],
        destination=name,
        address=context.service.address_of(destination),
        retention=body["retention"],
        enforces_retention=destination.enforces_retention,
        settle_seconds=body["settle_seconds"],
        count_by=body.get("count_by"),
        shift_ms=0
        if body["dry_run"]
        else shift_for(destination, span.start_ms, span.end_ms, int(time.time() * 1000)),
    )
