"""What `demo` does: the steps of a real investigation, on a throwaway stack."""

import os
import time
from typing import Any

import click

from cli.client import archive_views, output, views
from cli.client.connection import Client
from cli.client.follow import follow
from cli.client.progress import summary_of
from cli.sample.archive import ARCHIVE, FLUENT_BIT_ARCHIVE, NGINX_ARCHIVE
from cli.sample.incident import FIRST_HOUR
from cli.stack import ports, stack
from cli.stack.folders import scratch
from hydration_core import settings
from hydration_core.errors import HydrationError
from hydration_core.filters.signs import spell
from hydration_core.record import HOUR_MS

_START_MS = int(FIRST_HOUR.timestamp()) * 1000
_DAY = {"archiveName": ARCHIVE, "startTsMs": _START_MS, "endTsMs": _START_MS + 24 * HOUR_MS}
_FILTERS = {"service": "payment-service", "level": "error"}
_SHOWN = 8
_PREVIEWED = 3


def run() -> None:
    for name in [name for name in os.environ if name.startswith(("HYDRATION_", "AWS_"))]:
        del os.environ[name]
    stack.stop_on_signals()
    _step("Starting Postgres, Redis, the API and a worker, with sample archives")
    with scratch() as folder:
        plan = stack.Plan(folder, settings.load(), None, ports.free_port(), workers=2, throwaway=True)
        with stack.running(plan, output.note) as running:
            client = Client(running.url, running.token_file.read_text())
            _look(client)
            _look_again(client, running, _replay(client, running))
            _step(
                f"{FLUENT_BIT_ARCHIVE} is from Fluent Bit, with the application's JSON as a string in `log`"
            )
            _preview(client, FLUENT_BIT_ARCHIVE, "level", "error")
            _step(f"{NGINX_ARCHIVE} is an access log, with one object for the day")
            _preview(client, NGINX_ARCHIVE, "status", "502")
    _step("Stopped, and removed everything")
    output.say("To keep the service running, with its web console: hydration up (or make up)")


def _look(client: Client) -> None:
    _step(f"What {ARCHIVE} holds, hour by hour: something happened in the afternoon")
    archive_views.volume(client.call("estimate", _DAY))


def _replay(client: Client, running: stack.Stack) -> str:
    """Returns the trace id of one of the lines."""
    filters = [{"field": name, "operation": "eq", "value": value} for name, value in _FILTERS.items()]
    _step(f"Replaying that day's lines with {' and '.join(map(spell, filters))}")
    job = _run_job(client, running, "hydrate", _DAY | {"filters": filters})
    lines = client.call("job-logs", {"jobId": job["jobId"], "count": _SHOWN})["lines"]
    _step(f"The first {len(lines)} of {output.count(summary_of(job)['deliveredLines'], 'hydrated line')}")
    output.log_lines(lines, with_fields=False)
    return str(lines[0]["facets"]["trace_id"])


def _look_again(client: Client, running: stack.Stack, trace_id: str) -> None:
    _step("Indexing that day, since an investigation asks it again and again")
    _run_job(client, running, "build-index", _DAY)
    _step(f"A second look reads only what can hold the first line's trace, {trace_id}")
    job = _run_job(client, running, "hydrate", _DAY | {"query": f'"{trace_id}"'})
    output.log_lines(client.call("job-logs", {"jobId": job["jobId"]})["lines"], with_fields=False)


def _run_job(client: Client, running: stack.Stack, call: str, body: dict[str, Any]) -> dict[str, Any]:
    job = follow(client, client.call(call, body)["jobId"], lambda seconds: _wait(running, seconds))
    if job["jobStatus"] != "DONE":
        raise HydrationError(f"the job ended {job['jobStatus']}: {job['errorMsg']}")
    output.say(views.outcome(job))
    return job


def _preview(client: Client, archive: str, field: str, value: str) -> None:
    wanted = {"field": field, "operation": "eq", "value": value}
    output.say(f"With no settings, {spell(wanted)} finds these first, each at its own time:")
    body = _DAY | {"archiveName": archive, "filters": [wanted], "limit": _PREVIEWED}
    output.log_lines(client.call("preview", body)["lines"], with_fields=False)


def _wait(running: stack.Stack, seconds: float) -> None:
    """Where `up` would try for ever, the demo should say what is wrong."""
    running.supervisor.require_all_running()
    time.sleep(seconds)


def _step(title: str) -> None:
    click.secho(f"\n==> {title}", bold=True)
