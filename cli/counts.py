"""The options that ask for counts, and the table that shows them, which `scan` and the client commands share."""

from typing import Any

import click

from cli.client.output import bar, moment
from cli.client.tables import print_table
from cli.options import Command
from hydration_core.scan.count_by import CountBy, fields_problem, interval_problem

# Every row is as wide as the widest value, which can be megabytes long.
_LONGEST_VALUE = 100


def count_options(command: Command) -> Command:
    """Adds --count-by and --interval, as the parameters count_fields and interval."""
    command = click.option(
        "--interval",
        metavar="LENGTH",
        help="Count the matches in each interval of this length: 30s, 1m, 1h, 1d.",
    )(command)
    return click.option(
        "--count-by",
        "count_fields",
        multiple=True,
        metavar="FIELD",
        help="Count the matches for each value of this field. Up to three: repeat it, or use commas.",
    )(command)


def count_by_of(count_fields: tuple[str, ...], interval: str | None) -> CountBy | None:
    fields = [name.strip() for names in count_fields for name in names.split(",")]
    if problem := fields_problem(fields):
        raise click.UsageError(f"--count-by: {problem}")
    if interval is not None and (problem := interval_problem(interval)):
        raise click.UsageError(f"--interval: {problem}")
    return CountBy(interval=interval, fields=tuple(fields)) if fields or interval else None


def print_counts(count_by: dict[str, Any], rows: list[dict[str, Any]]) -> None:
    """Takes both as the API gives them."""
    if not rows:
        return
    most, has_times = max(row["lines"] for row in rows), count_by["interval"] is not None
    cells = (
        [
            *([moment(row["startTsMs"])] if has_times else []),
            *(_cell(row["values"][field]) for field in count_by["fields"]),
            f"{row['lines']:,}",
            bar(row["lines"], most),
        ]
        for row in rows
    )
    header = [*(["FROM"] if has_times else []), *count_by["fields"], "LINES", ""]
    print_table(header, cells, right_aligned=["LINES"])


def _cell(value: str | None) -> str:
    if value is None:
        return "(none)"
    return value if len(value) <= _LONGEST_VALUE else value[: _LONGEST_VALUE - 3] + "..."
