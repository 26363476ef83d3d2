"""`hydration scan`: the engine alone, with no server."""

import sys

import click

from cli.counts import count_by_of, count_options
from cli.options import filter_options, range_options
from hydration_core.filters.spec import Filter


@click.command()
@click.argument("storage")
@click.argument("archive")
@range_options
@filter_options
@click.option("--count", is_flag=True, help="Print totalLines and filteredLines, and not the lines.")
@count_options
@click.option("--json", "as_json", is_flag=True, help="Print the counts as JSON, and not as a table.")
@click.option("--config", metavar="FILE", help="A configuration file, for the archive's settings.")
@click.option(
    "--processes", type=click.IntRange(1, 256), metavar="N", help="How many cores to use. The default is all."
)
def scan(
    storage: str,
    archive: str,
    start_ms: int,
    end_ms: int,
    filters: list[Filter],
    count: bool,
    count_fields: tuple[str, ...],
    interval: str | None,
    as_json: bool,
    config: str | None,
    processes: int | None,
) -> None:
    """Print an archive's matching lines, with no server.

    STORAGE is a folder, or a url that starts with s3://, gs:// or az://. ARCHIVE is a folder in it.
    Lines are printed as NDJSON, in order within each object. If an object cannot be read whole,
    the rest is printed and the status is 1.

    \b
    Examples:
      hydration scan s3://logs/cluster-a k8s --from 36h --to now --where level=error
      hydration scan ./logs k8s --from 2024-07-03 --to 2024-07-04 --count
      hydration scan ./logs k8s --from 7d --to now --query 'status >= 500 or "ann@example.com"'
      hydration scan ./logs k8s --from 2h --to now --where level=error --count-by service --interval 1m
      hydration scan ./logs k8s --from 2h --to now --where 'message=~(?s).*(refused|timeout).*'

    A pattern must match the whole value, and `.` stops at a newline unless it starts with (?s).
    """
    from cli.scan.run import Request, run

    count_by = count_by_of(count_fields, interval)
    prints_totals = count or (as_json and count_by is not None)
    request = Request.of(storage, archive, config, start_ms, end_ms, filters, prints_totals, count_by)
    sys.exit(run(request, processes))
