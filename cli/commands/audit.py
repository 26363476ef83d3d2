"""The audit log. The command goes straight to Postgres, since no token may read it."""

import json
from datetime import datetime, timedelta
from typing import Any

import click

from cli.client.output import moment, note, print_json, say
from cli.commands.roles import config_option
from cli.database import open_database
from cli.options import time_option
from hydration_core import settings
from hydration_core.filters.signs import spell
from hydration_core.record import EPOCH


@click.command()
@click.option("--token", metavar="NAME", help="Only the calls of the token with this name.")
@click.option("--archive", metavar="NAME", help="Only the calls on this archive, or on its jobs.")
@time_option("--from", "start_ms", help="Only calls made since: RFC 3339, a date, or an age such as 36h.")
@time_option("--to", "end_ms", help="Only calls made before.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each call.")
@config_option
def audit(
    token: str | None,
    archive: str | None,
    start_ms: int | None,
    end_ms: int | None,
    as_json: bool,
    config: str | None,
) -> None:
    """Print who changed something or was shown log content, oldest first.

    \b
    Examples:
      hydration audit --archive payroll --from 7d
      hydration audit --token web --json | jq 'select(.status != 200)'
    """
    from hydration_core.db import audit_log

    db, is_empty = open_database(settings.load(config)), True
    for page in audit_log.pages(db, token=token, archive=archive, start=_time(start_ms), end=_time(end_ms)):
        is_empty = False
        for entry in map(_as_json, page):
            if as_json:
                print_json(entry)
            else:
                say(_as_line(entry))
    if is_empty:
        note("The audit log has no such call.")


def _time(ms: int | None) -> datetime | None:
    return None if ms is None else EPOCH + timedelta(milliseconds=ms)


def _as_json(row: dict[str, Any]) -> dict[str, Any]:
    return {
        "atMs": (row["at"] - EPOCH) // timedelta(milliseconds=1),
        "token": row["token"],
        "call": row["call"],
        "status": row["status"],
        "archiveName": row["archive"],
        "jobId": row["job_id"],
        "startTsMs": row["start_ms"],
        "endTsMs": row["end_ms"],
        "filters": row["filters"] and json.loads(row["filters"]),
        "destination": row["destination"],
    }


def _as_line(entry: dict[str, Any]) -> str:
    """No table, which would need every row before it could print the first."""
    details = [
        entry["archiveName"],
        entry["endTsMs"] and f"{moment(entry['startTsMs'])} to {moment(entry['endTsMs'])}",
        entry["jobId"] and f"job {entry['jobId']}",
        entry["destination"] and f"destination {entry['destination']}",
        entry["filters"] and "where " + " and ".join(map(spell, entry["filters"])),
    ]
    when, status = moment(entry["atMs"] // 1000 * 1000), entry["status"] or "..."
    start = f"{when}  {status}  {entry['token']:12}  {entry['call']:16}"
    return "  ".join([start, *filter(None, details)]).rstrip(" ")
