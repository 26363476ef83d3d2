"""Calls that change a job."""

from typing import Any

import msgspec

from api.calls import call
from api.context import Context
from api.places import place_of_job
from api.schemas import answers, requests
from hydration_core.jobs import controls, flags, retention
from hydration_core.jobs.model import Allowance, Status
from hydration_core.replay import retry_check


@call("pause", requests.JobRequest, answers.Changed(), only_stops=True)
def pause(context: Context, body: dict[str, Any]) -> Any:
    """Pauses a HYDRATING job."""
    controls.pause(context.service.db, body["job"], context.account.name)
    flags.raise_flag(context.service.redis, body["job"], Status.PAUSED)
    return _changed(body["job"], Status.PAUSED, "paused")


@call("resume", requests.JobRequest, answers.Changed())
def resume(context: Context, body: dict[str, Any]) -> Any:
    """Resumes a PAUSED job."""
    controls.resume(context.service.db, body["job"], context.service.settings.max_concurrent_jobs)
    return _woken(context, body["job"], "resumed")


@call("cancel", requests.JobRequest, answers.Changed(), only_stops=True)
def cancel(context: Context, body: dict[str, Any]) -> Any:
    """Stops a job for good. What it delivered stays."""
    updated = controls.cancel(context.service.db, body["job"], context.account.name)
    flags.raise_flag(context.service.redis, body["job"], Status.CANCELED)
    return _changed(body["job"], Status.CANCELED, "canceled", updated)


@call("retry", requests.RetryRequest, answers.Changed())
def retry(context: Context, body: dict[str, Any]) -> Any:
    """Continues a FAILED job, and reads the present version of objects that were replaced."""
    service, allowance = context.service, msgspec.convert(body, Allowance)
    job = controls.retriable(service, body["job"], allowance)
    # The check would leave a thread behind on a hung mount.
    is_hung = place_of_job(job.spec.source, context.folder_looks).is_hung
    if not is_hung and (why := retry_check.why_in_vain(service, job)):
        raise controls.refusal("retry", job, why)
    controls.retry(service, job.id, allowance)
    return _woken(context, body["job"], "retried")


@call("refresh", requests.JobRequest, answers.Changed())
def refresh(context: Context, body: dict[str, Any]) -> Any:
    """Lets a DONE job deliver the objects that have arrived or changed since."""
    controls.refresh(context.service, body["job"])
    return _woken(context, body["job"], "refreshed")


@call("purge", requests.JobRequest, answers.Changed(), only_stops=True, slow=True)
def purge(context: Context, body: dict[str, Any]) -> Any:
    """Deletes an ended job's hydrated lines and counts now."""
    job = retention.purge(context.service, body["job"], context.account.name)
    spec = job.spec
    had_counts = spec.count_by is not None and not job.counts_purged_at
    answer = _changed(job.id, job.status, "purged", had_counts or (spec.purgeable and not job.purged_at))
    if not (spec.dry_run or spec.purgeable):
        answer["message"] += f"'s counts; its lines cannot be deleted from destination {spec.destination}"
    return answer


def _woken(context: Context, job_id: str, verb: str) -> dict[str, Any]:
    flags.lower_flag(context.service.redis, job_id)
    context.dispatcher.advance(job_id)
    return _changed(job_id, Status.HYDRATING, verb)


def _changed(job_id: str, status: Status, verb: str, updated: bool = True) -> dict[str, Any]:
    return {
        "jobId": job_id,
        "jobStatus": status,
        "recordsUpdated": int(updated),
        "message": f"Successfully {verb} the job",
    }
