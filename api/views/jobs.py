"""Calls that report on jobs."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import msgspec
from flask import Response

from api.access import Access
from api.calls import call
from api.context import Context
from api.places import require_answer
from api.schemas import answers, requests
from hydration_core.destinations.postgres.reading import before_time
from hydration_core.jobs import audit, counts, lines, reasons, search, store, versions
from hydration_core.jobs import objects as read_objects
from hydration_core.jobs.model import Job
from hydration_core.jobs.report import report
from hydration_core.record import HOUR_MS, native
from hydration_core.replay import empty_answer

_PAGE = 100


@call("job-progress", requests.JobRequest, answers.Job(), Access.REPORT)
def job_progress(context: Context, body: dict[str, Any]) -> Any:
    """One job's status and counters."""
    return report(store.get(context.service.db, body["job"]), may_read_logs=not context.account.read_only)


@call("list-jobs", requests.ListJobsRequest, answers.Job(many=True), Access.REPORT, narrows_itself=True)
def list_jobs(context: Context, body: dict[str, Any]) -> Any:
    """Jobs, newest first."""
    db, reach = context.service.db, context.reach
    if reach.is_whole:
        pages = search.newest_first(db, search.Wanted(**body))
    else:
        wanted = search.Wanted(
            **body, among_archives=list(filter(reach.lists, search.archives_with_jobs(db)))
        )
        pages = search.newest_first_if(db, wanted, lambda job: reach.lists(job.spec.source.name, job))
    may_read_logs = not context.account.read_only

    def elements(page: list[Job]) -> bytes:
        return msgspec.json.encode([report(job, may_read_logs=may_read_logs) for job in page])[1:-1]

    def rest() -> Iterator[bytes]:
        for page in pages:
            yield b"," + elements(page)
        yield b"]"

    # Read before the answer starts, so that an outage is a 503. Any more pages are streamed.
    first_pages = list(islice(pages, 2))
    start = b"[" + b",".join(map(elements, first_pages))
    answer = start + b"]" if len(first_pages) < 2 else chain([start], rest())
    return Response(answer, mimetype="application/json")


@call("job-hours", requests.JobRequest, answers.Hours(), Access.REPORT)
def job_hours(context: Context, body: dict[str, Any]) -> Any:
    """Each hour's state, counters and first error."""
    job = store.get(context.service.db, body["job"])
    shown = partial(reasons.shown, may_read_logs=not context.account.read_only)
    hours = [
        {
            "hour": row["hour"],
            "startTsMs": job.spec.span.start_ms + row["hour"] * HOUR_MS,
            "state": row["state"],
            "parts": row["parts"],
            "objects": row["objects"],
            "bytesRead": row["read_bytes"],
            "totalLines": max(row["total_lines"], row["filtered_lines"]),
            "filteredLines": row["filtered_lines"],
            "deliveredLines": row["delivered_lines"],
            "rejectedLines": row["rejected_lines"],
            "failedObjects": row["failed_objects"],
            "coldObjects": row["cold_objects"],
            "waitingFor": shown(row["waiting_for"]) if job.status.active else None,
            "errorMsg": shown(row["error"] or (job.rejection if row["rejected_lines"] else None)),
        }
        for row in audit.hours(context.service.db, job)
    ]
    return {"hours": hours}


@call("job-objects", requests.JobObjectsRequest, answers.Objects(), Access.REPORT)
def job_objects(context: Context, body: dict[str, Any]) -> Any:
    """The audit trail: each object's key, ETag, size and outcome, and why it was read or skipped."""
    job, count = store.get(context.service.db, body["job"]), body["count"] or _PAGE
    hour, number = map(int, (body["cursor"] or "-1.0").split("."))
    rows = audit.objects(context.service.db, job, (hour, number), count + 1, body.get("outcome"))
    objects = [
        {name: row[name] for name in ("hour", "key", "etag", "size", "reason")}
        | {"outcome": row["state"], "totalLines": row["cursor"], "errorMsg": row["error"]}
        for row in rows[:count]
    ]
    return {"objects": objects, "cursor": "{}.{}".format(*rows[-2]["place"]) if len(rows) > count else None}


@call("job-logs", requests.JobLogsRequest, answers.Lines(), Access.LOOK, slow=True)
def job_logs(context: Context, body: dict[str, Any]) -> Any:
    """A job's hydrated lines in time order or its reverse, from a postgres destination."""
    job, count = store.get(context.service.db, body["job"]), body["count"] or _PAGE
    start = before_time(body["from_ms"] * 10**6) if body["from_ms"] else None
    if body["cursor"]:
        time_ns, origin, position = body["cursor"].split(".")
        start = int(time_ns), origin, int(position)
    records, place = lines.page(
        context.service, job, body["filters"], start, count, backwards=body["backwards"]
    )
    page = {"lines": list(map(native, records)), "cursor": place and ".".join(map(str, place))}
    return page | {"purgePending": True} if job.is_purge_pending else page


@call("job-counts", requests.JobRequest, answers.Counts(), Access.LOOK, slow=True)
def job_counts(context: Context, body: dict[str, Any]) -> Any:
    """What a job with countBy has counted so far, in time order."""
    versions.require_known(job := store.get(context.service.db, body["job"]))
    return {"rows": counts.rows(context.service.db, job)}


@call("explain-job", requests.JobRequest, answers.Explanation(), Access.LOOK, slow=True)
def explain_job(context: Context, body: dict[str, Any]) -> Any:
    """For a job that has matched nothing, the fields of its filters that a sample of its records lacks."""
    versions.require_known(job := store.get(context.service.db, body["job"]))
    if job.filtered_lines:
        return empty_answer.Explanation()
    sample = read_objects.sample(context.service.db, job, empty_answer.SAMPLED_OBJECTS)
    source = context.service.settings.with_keys(job.spec.source)
    require_answer(source, context.folder_looks)
    return empty_answer.explain(source, sample, job.spec.filters)
