"""Follows a job to its end, showing its progress on standard error."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from cli.client.connection import Client
from cli.client.output import COLOUR_OF, duration, note
from cli.client.progress import ENDED, Pace, share_done, summary_of
from hydration_core.errors import UnavailableError
from hydration_core.text import printable

PATIENCE_SECONDS = 120

# A service that has never answered is more likely a wrong address, so it gets this share of the patience.
_SHARE_BEFORE_FIRST_ANSWER = 1 / 12
_PLAIN_EVERY_SECONDS = 10
_COLUMNS_BESIDE_BAR = 68
# Takes the status, the share done, the figures, and why the job waits, if it does.
_Show = Callable[[str, float, str, str], None]


def follow(client: Client, job_id: str, wait: Callable[[float], None] = time.sleep) -> dict[str, Any]:
    """Returns the ended job. Waits out a service that is away for up to PATIENCE_SECONDS."""
    pace, began_at = Pace(), time.monotonic()
    answered_at, status, share, figures = began_at, "", 0.0, ""
    console = Console(stderr=True)
    with _bar(console) if sys.stderr.isatty() and not console.is_dumb_terminal else _plain() as show:
        while True:
            try:
                job: dict[str, Any] = client.call("job-progress", {"jobId": job_id})
            except UnavailableError as error:
                patience = PATIENCE_SECONDS if status else PATIENCE_SECONDS * _SHARE_BEFORE_FIRST_ANSWER
                if time.monotonic() - answered_at > patience:
                    raise UnavailableError(f"gave up watching after {duration(patience)}: {error}") from None
                show(status, share, figures, f"trying again: {error}")
            else:
                answered_at = time.monotonic()
                status, share, figures = job["jobStatus"], share_done(job), pace.describe(job, answered_at)
                show(status, share, figures, _why_it_waits(job))
                if status in ENDED:
                    return job
            # Short jobs end at once, and long ones ask once a second.
            wait(min(0.1 + (time.monotonic() - began_at) / 20, 1))


def _why_it_waits(job: dict[str, Any]) -> str:
    if job["jobStatus"] == "PAUSED":
        return f"to go on: hydration resume {job['jobId']}"
    reason = summary_of(job)["waitingFor"]
    return f"waiting: {reason}" if reason and job["jobStatus"] not in ENDED else ""


@contextlib.contextmanager
def _bar(console: Console) -> Iterator[_Show]:
    def show(status: str, share: float, figures: str, waiting: str) -> None:
        row = Table.grid(padding=(0, 1))
        width = max(min(console.width - _COLUMNS_BESIDE_BAR, 40), 8)
        colour = COLOUR_OF.get(status, "cyan")
        # Text, not str, which rich would read as markup.
        row.add_row(
            Text(printable(status).ljust(9), colour),
            ProgressBar(1, share, width, complete_style=colour, finished_style=colour),
            Text(f"{int(share * 100):3}% {figures}"),
        )
        live.update(Group(row, Text(printable(waiting), "yellow")) if waiting else row, refresh=True)

    with Live(console=console, auto_refresh=False, redirect_stdout=False, redirect_stderr=False) as live:
        yield show


@contextlib.contextmanager
def _plain() -> Iterator[_Show]:
    """For a log file: a line when something changes, and otherwise one now and then."""
    last, due = ("", ""), 0.0

    def show(status: str, share: float, figures: str, waiting: str) -> None:
        nonlocal last, due
        if (status, waiting) != last or (status == "HYDRATING" and time.monotonic() >= due):
            last, due = (status, waiting), time.monotonic() + _PLAIN_EVERY_SECONDS
            progress = f"{status} {int(share * 100)}%, {figures}" if status else ""
            note("; ".join(filter(None, [progress, waiting])))

    yield show
