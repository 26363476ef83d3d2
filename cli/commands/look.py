"""The client commands that look at archives, and at a job's lines and counts."""

from itertools import islice
from typing import Any

import click
import msgspec

from cli.client import archive_views, output, request, views
from cli.client.connection import PAGE, connect
from cli.client.job_ids import whole_id
from cli.client.progress import summary_of
from cli.client.request import json_option
from cli.client.spreadsheet import USUAL_COLUMNS, CsvWriter
from cli.counts import print_counts
from cli.options import filter_options, range_options, time_option
from hydration_core.errors import HydrationError
from hydration_core.filters.spec import Filter

fields_option = click.option("--fields", is_flag=True, help="Show each line's labels and facets too.")


@click.command()
@click.argument("archive", required=False)
@json_option
def archives(archive: str | None, as_json: bool) -> None:
    """List the archives, or describe one: its span, its format, its fields and one record.

    \b
    Examples:
      hydration archives
      hydration archives k8s-production
    """
    if archive is not None:
        client = connect()
        call = "outline-archive" if client.call("whoami")["readOnly"] else "describe-archive"
        output.show(client.call(call, {"archiveName": archive}), archive_views.archive, as_json)
        return
    found = connect().call("list-archives")
    if as_json:
        output.print_json(found)
        return
    for each in found:
        output.say(each["name"])
    if not found:
        output.note("No archives: each folder directly under the service's storage url is one.")


@click.command()
@click.argument("archive")
@range_options
@filter_options
@json_option
def estimate(archive: str, start_ms: int, end_ms: int, filters: list[Filter], as_json: bool) -> None:
    """Show how much a job would read, and how many more objects it would check.

    Filters change the figures only through the index: `submit --dry-run` counts the matching lines.

    \b
    Example:
      hydration estimate k8s-production --from 2024-07-03 --to 2024-07-04
    """
    body = request.body_of(archive, start_ms, end_ms, filters=msgspec.to_builtins(filters))
    output.show(connect().call("estimate", body), archive_views.estimate, as_json)


@click.command()
@click.argument("archive")
@range_options
@filter_options
@click.option(
    "--limit", type=click.IntRange(1, 1000), default=20, metavar="N", help="Lines to show. [default: 20]"
)
@fields_option
@json_option
def preview(
    archive: str,
    start_ms: int,
    end_ms: int,
    filters: list[Filter],
    limit: int,
    fields: bool,
    as_json: bool,
) -> None:
    """Show the earliest lines that a job would replay, or a sample if the range is large.

    \b
    Example:
      hydration preview k8s-production --from 2024-07-03 --to 2024-07-04 \\
          --where 'message*=connection refused' --limit 5 --fields
    """
    body = request.body_of(archive, start_ms, end_ms, filters=msgspec.to_builtins(filters), limit=limit)
    found = connect().call("preview", body)
    if as_json:
        output.print_json(found)
    else:
        output.log_lines(found["lines"], fields)
        if found["stoppedBy"] == "limit":
            which = "the earliest matches" if found["earliest"] else "a sample, and may not be the earliest"
            output.note(f"These are {which}; there are more.")
        elif found["stoppedBy"]:
            output.note("This is a sample, from part of a range this large: `submit --dry-run` reads all.")
        elif found["complete"]:
            output.note("These are all the matches." if found["lines"] else "No line in the range matches.")
        elif not found["errors"]:
            output.note("Some objects near the range could not be checked, and may hold more matches.")
        views.undated(found)
        views.missing_fields(found)
    if found["errors"]:
        raise HydrationError(f"some objects could not be read: {'; '.join(found['errors'])}")


@click.command()
@click.argument("job")
@filter_options
@time_option("--from", "from_ms", help="Start at this time: RFC 3339, a date, Unix milliseconds or an age.")
@click.option("--tail", type=click.IntRange(1), metavar="N", help="Print only the last N lines.")
@click.option(
    "--limit", type=click.IntRange(0), default=0, metavar="N", help="Stop after N lines. [default: all]"
)
@fields_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each line.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")
@click.option(
    "--columns",
    metavar="NAME,...",
    help=f"With --csv: timestamp, message and any labels or facets. [default: {','.join(USUAL_COLUMNS)}]",
)
def logs(
    job: str,
    filters: list[Filter],
    from_ms: int | None,
    tail: int | None,
    limit: int,
    fields: bool,
    as_json: bool,
    as_csv: bool,
    columns: str | None,
) -> None:
    """Print a job's hydrated lines, in time order.

    It reads a postgres destination, such as the built-in one.

    \b
    Examples:
      hydration logs JOB | less
      hydration logs JOB --where 'message*=refused' --limit 10 --fields
      hydration logs JOB --from 2024-07-03T16:20Z --limit 50
      hydration logs JOB --tail 20
      hydration logs JOB --json > incident.ndjson
      hydration logs JOB --csv --columns timestamp,service,http.status,message > incident.csv
    """
    if as_csv and as_json:
        raise click.UsageError("give one of --csv and --json")
    if tail and (limit or from_ms is not None):
        raise click.UsageError("--tail goes with neither --from nor --limit")
    names = USUAL_COLUMNS if columns is None else [name.strip() for name in columns.split(",")]
    if columns is not None and not (as_csv and all(names)):
        raise click.UsageError("--columns goes with --csv, and takes names with commas between them")
    client, printed = connect(), 0
    job = whole_id(client, job)
    body = {"jobId": job, "filters": msgspec.to_builtins(filters)}
    body |= request.present(fromTsMs=from_ms, backwards=bool(tail))
    # Asked first: a job that ends while we print may have lines that we have passed.
    found = client.call("job-progress", {"jobId": job})
    sheet = CsvWriter([*names, *(["labels", "facets"] if fields else [])]) if as_csv else None
    most = tail or limit or None
    lines = islice(client.items("job-logs", body, "lines", min(most or PAGE, PAGE)), most)
    for line in reversed(list(lines)) if tail else lines:
        printed += 1
        if sheet:
            sheet.write(line)
        elif as_json:
            output.print_json(line)
        else:
            output.log_lines([line], fields)
    # Once a purge has deleted the lines, the pages just end.
    if printed != most and _purge_of(client.call("job-progress", {"jobId": job})) != _purge_of(found):
        raise HydrationError("the job's purge began meanwhile, so lines may be missing")
    _say_what_is_missing(found, printed, is_narrowed=bool(filters or from_ms))


def _purge_of(job: dict[str, Any]) -> tuple[int | None, bool]:
    return job["purgedAtMs"], job["purgePending"]


def _say_what_is_missing(found: dict[str, Any], printed: int, *, is_narrowed: bool) -> None:
    if found["purgedAtMs"]:
        output.note("The job's lines have been purged.")
    elif found["purgePending"]:
        output.note("A purge of the job is pending, so these lines are about to be deleted.")
    elif found["isDryRun"]:
        output.note("The job is a dry run, so it has no lines.")
    elif found["jobStatus"] != "DONE":
        output.note(f"The job is {found['jobStatus']}, so lines may be missing.")
    elif not printed:
        if summary_of(found)["deliveredLines"] and not is_narrowed:
            raise HydrationError(f"{found['destination']} no longer has the job's lines")
        output.note("No line matches." if is_narrowed else "The job delivered no line.")


@click.command()
@click.argument("job")
@json_option
def counts(job: str, as_json: bool) -> None:
    """Chart the counts of a job that was submitted with --count-by.

    \b
    Examples:
      hydration counts JOB
      hydration counts JOB --json | jq '.rows | max_by(.lines)'
    """
    client = connect()
    job = whole_id(client, job)
    # Asked first: a job that ends meanwhile may have counted more.
    found = client.call("job-progress", {"jobId": job})
    answer = client.call("job-counts", {"jobId": job})
    output.show(answer, lambda _: print_counts(found["countBy"], answer["rows"]), as_json)
    if found["countsPurgedAtMs"]:
        output.note("The job's counts have been purged.")
    elif found["jobStatus"] != "DONE":
        output.note(f"The job is {found['jobStatus']}, so the counts may be too low.")
    elif not answer["rows"]:
        output.note("No line matched.")
