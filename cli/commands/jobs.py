"""The client commands that start, follow and steer jobs."""

import time
from typing import Any

import click
import msgspec

from cli.client import output, request, views
from cli.client.connection import connect
from cli.client.job_ids import whole_id
from cli.client.progress import STATUSES
from cli.client.request import json_option, watch_option
from cli.client.watching import watch_job
from cli.counts import count_by_of, count_options
from cli.options import filter_options, range_options
from hydration_core.errors import InvalidError
from hydration_core.filters.spec import Filter
from hydration_core.jobs.kinds import KINDS
from hydration_core.time_range import USUAL_UPLOAD_SECONDS


@click.command()
@click.argument("archive")
@range_options
@filter_options
@request.tag_option
@request.retention_option
@click.option(
    "--destination", metavar="NAME", help="One of the service's destinations. [default: its default]"
)
@click.option("--dry-run", is_flag=True, help="Count what a real run would replay, and send nothing.")
@count_options
@request.max_scan_bytes_option
@request.max_lines_option
@request.restore_option
@click.option(
    "--settle-seconds",
    type=click.IntRange(0),
    metavar="N",
    help=f"Wait for late uploads until this long after the range's end. [default: {USUAL_UPLOAD_SECONDS}]",
)
@click.option("--idempotency-key", metavar="KEY", help="Submitting again with this key gives the same job.")
@watch_option
@json_option
def submit(
    archive: str,
    start_ms: int,
    end_ms: int,
    filters: list[Filter],
    tags: dict[str, str],
    retention: dict[str, Any],
    destination: str | None,
    dry_run: bool,
    count_fields: tuple[str, ...],
    interval: str | None,
    max_scan_bytes: int | None,
    max_lines: int | None,
    restore_cold_objects: bool,
    settle_seconds: int | None,
    idempotency_key: str | None,
    watching: bool,
    as_json: bool,
) -> None:
    """Start a job that replays an archive's matching lines.

    It prints the job's id, and nothing else, on standard output. With --count-by or --interval,
    it watches the job, and prints its counts there instead.

    \b
    Examples:
      hydration submit k8s-production --from 2024-07-03 --to 2024-07-04 \\
          --where service=payment-service --where level=error --watch
      hydration submit k8s-production --from 36h --to 12h --dry-run \\
          --where level=error --count-by service --interval 1m
      hydration submit k8s-production --from 2024-07-03 --to 2024-07-04 \\
          --tag ticket=INC-42 --retention 7d --max-scan-bytes 50GB
    """
    if destination == "":
        raise InvalidError("--destination is empty: name one, or leave it out for the default")
    if idempotency_key is not None and not (idempotency_key.isascii() and idempotency_key.isprintable()):
        raise InvalidError("--idempotency-key must be printable ASCII")
    count_by = count_by_of(count_fields, interval)
    body = request.body_of(
        archive,
        start_ms,
        end_ms,
        filters=msgspec.to_builtins(filters),
        addTags=tags,
        destination=destination,
        isDryRun=dry_run,
        countBy=msgspec.to_builtins(count_by),
        maxScanBytes=max_scan_bytes,
        maxLines=max_lines,
        restoreColdObjects=restore_cold_objects,
        **retention,
    )
    if settle_seconds is not None:
        body["settleSeconds"] = settle_seconds
    client = connect()
    answer = client.call("hydrate", body, {"Idempotency-Key": idempotency_key} if idempotency_key else None)
    if count_by:
        output.note(f"Job {answer['jobId']}")
    elif not as_json:
        output.say(answer["jobId"])
    if end_ms > time.time() * 1000:
        output.note(
            f"The range ends in the future, so the job covers all so far. For more: hydration refresh {answer['jobId']}"
        )
    if watching or count_by:
        watch_job(client, answer["jobId"], as_json, with_counts=count_by is not None)
    elif as_json:
        output.print_json(answer)
    else:
        output.note(f"To follow it: hydration watch {answer['jobId']}")


@click.command()
@click.argument("job", required=False)
@click.option("--hours", is_flag=True, help="With JOB: each hour's state, counters and error.")
@click.option("--objects", is_flag=True, help="With JOB: each object's key, ETag, size, outcome and reason.")
@click.option(
    "--limit", type=click.IntRange(0), default=20, metavar="N", help="0 for all. [default: 20 jobs]"
)
@click.option("--offset", type=click.IntRange(0), default=0, metavar="N", help="Skip the N newest jobs.")
@click.option("--status", type=click.Choice(STATUSES, case_sensitive=False), help="Only jobs in this status.")
@click.option("--archive", metavar="NAME", help="Only jobs on this archive.")
@click.option("--submitted-by", metavar="NAME", help="Only jobs that this token submitted.")
@click.option("--kind", type=click.Choice(KINDS), help="Only jobs of this kind. [default: replay]")
@click.option("--search", metavar="TEXT", help="The start of an id, or text in a tag's name or value.")
@json_option
def jobs(
    job: str | None,
    hours: bool,
    objects: bool,
    limit: int,
    offset: int,
    status: str | None,
    archive: str | None,
    submitted_by: str | None,
    kind: str | None,
    search: str | None,
    as_json: bool,
) -> None:
    """List jobs, newest first, or show one.

    In every command, JOB is a job's id or the start of one.

    \b
    Examples:
      hydration jobs
      hydration jobs --status failed --search INC-42
      hydration jobs JOB --hours
      hydration jobs --json | jq -r '.[] | select(.jobStatus == "FAILED").jobId'
    """
    if (hours or objects) and (job is None or hours == objects):
        raise click.UsageError("give a JOB, and one of --hours and --objects")
    wanted = request.present(
        status=status, archiveName=archive, submittedBy=submitted_by, kind=kind, search=search
    )
    if wanted and job is not None:
        raise click.UsageError("give either a JOB, or options that choose among jobs")
    client = connect()
    job = None if job is None else whole_id(client, job)
    if job is None:
        # One more than the limit tells whether there are older ones. A count of 0 asks for all.
        found = client.call("list-jobs", wanted | {"count": limit + 1 if limit else 0, "offset": offset})
        if wanted and not found and not as_json:
            output.note("No job matches.")
        else:
            output.show(found[: limit or None], views.jobs, as_json)
        if limit and len(found) > limit:
            output.note("There are older jobs: --limit 0 lists all.")
    elif hours:
        output.show(client.call("job-hours", {"jobId": job}), views.hours, as_json)
    elif objects:
        listed = client.items("job-objects", {"jobId": job}, "objects")
        if as_json:
            for each in listed:
                output.print_json(each)
        else:
            views.objects(listed)
    else:
        output.show(client.call("job-progress", {"jobId": job}), views.job, as_json)


@click.command()
@click.argument("job")
@json_option
def watch(job: str, as_json: bool) -> None:
    """Show a job's progress until it ends.

    It exits 0 only if the job ends DONE. Ctrl-C stops watching, and the job goes on.

    \b
    Example:
      hydration watch JOB && hydration logs JOB
    """
    client = connect()
    watch_job(client, whole_id(client, job), as_json)


@click.command()
@click.argument("job")
@json_option
def pause(job: str, as_json: bool) -> None:
    """Pause a running job. It keeps its place, and holds no worker.

    \b
    Example:
      hydration pause JOB
    """
    _steer("pause", {"jobId": job}, as_json)


@click.command()
@click.argument("job")
@watch_option
@json_option
def resume(job: str, watching: bool, as_json: bool) -> None:
    """Let a paused job go on. It repeats no line.

    \b
    Example:
      hydration resume JOB --watch
    """
    _steer("resume", {"jobId": job}, as_json, watching)


@click.command()
@click.argument("job")
@json_option
def cancel(job: str, as_json: bool) -> None:
    """Stop a job for good. The lines it has delivered stay.

    \b
    Example:
      hydration cancel JOB
    """
    _steer("cancel", {"jobId": job}, as_json)


@click.command()
@click.argument("job")
@request.max_scan_bytes_option
@request.max_lines_option
@request.restore_option
@watch_option
@json_option
def retry(
    job: str,
    max_scan_bytes: int | None,
    max_lines: int | None,
    restore_cold_objects: bool,
    watching: bool,
    as_json: bool,
) -> None:
    """Continue a failed job from where it stopped.

    It also reads the present version of each object that was replaced.

    \b
    Examples:
      hydration retry JOB --watch
      hydration retry JOB --max-scan-bytes 200GB --restore-cold-objects
    """
    changes = request.present(
        maxScanBytes=max_scan_bytes, maxLines=max_lines, restoreColdObjects=restore_cold_objects
    )
    _steer("retry", {"jobId": job} | changes, as_json, watching)


@click.command()
@click.argument("job")
@watch_option
@json_option
def refresh(job: str, watching: bool, as_json: bool) -> None:
    """Let a finished job deliver what has arrived or changed since.

    \b
    Example:
      hydration refresh JOB --watch
    """
    _steer("refresh", {"jobId": job}, as_json, watching)


@click.command()
@click.argument("job")
@json_option
def purge(job: str, as_json: bool) -> None:
    """Delete an ended job's hydrated lines and counts now. The archive is untouched.

    \b
    Example:
      hydration purge JOB
    """
    _steer("purge", {"jobId": job}, as_json)


def _steer(call: str, body: dict[str, Any], as_json: bool, watching: bool = False) -> None:
    client = connect()
    body = body | {"jobId": whole_id(client, body["jobId"])}
    answer = client.call(call, body)
    if not as_json:
        output.say(f"{answer['message']}. It is {answer['jobStatus']}.")
    if watching:
        watch_job(client, body["jobId"], as_json)
    elif as_json:
        output.print_json(answer)
