"""Watches a job to its end, and says how it went."""

from contextlib import suppress

import click

from cli.client import output, views
from cli.client.connection import Client
from cli.client.progress import summary_of
from cli.counts import print_counts
from hydration_core.errors import HydrationError


def watch_job(client: Client, job_id: str, as_json: bool, *, with_counts: bool = False) -> None:
    try:
        from cli.client.follow import follow

        job = follow(client, job_id)
    except KeyboardInterrupt:
        output.note(f"Stopped watching; the job goes on. To stop it: hydration cancel {job_id}")
        raise click.Abort from None
    with_counts = with_counts and job["jobStatus"] == "DONE"
    if with_counts:
        job |= client.call("job-counts", {"jobId": job_id})
    if as_json:
        output.print_json(job)
    elif with_counts:
        print_counts(job["countBy"], job["rows"])
    views.undated(summary_of(job))
    if job["archiveFilters"] and not summary_of(job)["filteredLines"]:
        # A read-only token may not ask, and how the job ended does not depend on the answer.
        with suppress(HydrationError):
            views.missing_fields(client.call("explain-job", {"jobId": job_id}))
    if job["jobStatus"] != "DONE":
        reason = f": {job['errorMsg']}" if job["errorMsg"] else ""
        raise HydrationError(f"the job ended {job['jobStatus']}{reason}")
    if not as_json:
        output.note(views.outcome(job))
        if job["destination"] == "local" and summary_of(job)["deliveredLines"]:
            output.note(f"To read them: hydration logs {job_id}")
        if job["countBy"] and not with_counts:
            output.note(f"To see its counts: hydration counts {job_id}")
