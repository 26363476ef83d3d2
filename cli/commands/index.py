"""The client commands that build and delete an archive's index."""

import click

from cli.client import output, request
from cli.client.connection import connect
from cli.client.request import json_option
from cli.client.watching import watch_job
from cli.options import range_options


@click.command()
@click.argument("archive")
@range_options
@request.max_scan_bytes_option
@request.restore_option
@json_option
def index(
    archive: str,
    start_ms: int,
    end_ms: int,
    max_scan_bytes: int | None,
    restore_cold_objects: bool,
    as_json: bool,
) -> None:
    """Index a range, so that later jobs skip what cannot match.

    It reads only the objects that are not yet indexed, and exits 0 only if the job ends DONE.
    Ctrl-C stops watching, and the job goes on.

    \b
    Examples:
      hydration index k8s-production --from 2024-07-03 --to 2024-07-05
      hydration index k8s-production --from 2d --to now
    """
    client = connect()
    body = request.body_of(
        archive, start_ms, end_ms, maxScanBytes=max_scan_bytes, restoreColdObjects=restore_cold_objects
    )
    job_id = client.call("build-index", body)["jobId"]
    if not as_json:
        output.say(job_id)
    watch_job(client, job_id, as_json)


@click.command("drop-index")
@click.argument("archive")
@json_option
def drop_index(archive: str, as_json: bool) -> None:
    """Delete an archive's index. The archive is untouched.

    \b
    Example:
      hydration drop-index k8s-production
    """
    answer = connect().call("drop-index", {"archiveName": archive})
    output.show(answer, lambda _: output.say(f"{answer['message']}."), as_json)
