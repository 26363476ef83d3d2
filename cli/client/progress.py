"""How far a job has come, how fast it goes and how long it has left."""

import json
from collections import deque
from typing import Any

from cli.client.output import count, duration, size
from hydration_core.jobs.kinds import INDEX_KIND

ENDED = ("DONE", "FAILED", "CANCELED")
STATUSES = ("INIT", "HYDRATING", "PAUSED", *ENDED)

# Workers report every few seconds, so a rate needs a window well over that.
_WINDOW_SECONDS = 30
# Only DONE is whole: a job may have read every byte, and still lack lines.
_MOST_BEFORE_DONE = 0.99


def summary_of(job: dict[str, Any]) -> dict[str, Any]:
    summary: dict[str, Any] = json.loads(job["jobSummary"])
    return summary


def share_done(job: dict[str, Any]) -> float:
    """From 0 to 1. Hours not yet listed are taken to be as large as the others."""
    summary = summary_of(job)
    read = summary["bytesRead"] / summary["bytesTotal"] if summary["bytesTotal"] else 1
    share: float = read * summary["listedHours"] / summary["totalHours"]
    return 1 if job["jobStatus"] == "DONE" else min(share, _MOST_BEFORE_DONE)


class Pace:
    def __init__(self) -> None:
        self._seen: deque[tuple[float, int]] = deque()

    def describe(self, job: dict[str, Any], now: float) -> str:
        """Call it with each new state of the job."""
        summary = summary_of(job)
        parts = [f"{summary['completedHours']}/{count(summary['totalHours'], 'hour')}"]
        parts.append(count(summary["totalLines" if job["kind"] == INDEX_KIND else "filteredLines"], "line"))
        if job["jobStatus"] != "HYDRATING":
            self._seen.clear()
        elif rate := self._rate(summary["bytesRead"], now):
            parts.append(f"{size(rate)}/s")
            goes_on = summary["completedHours"] < summary["totalHours"] and not summary["waitingFor"]
            if goes_on and (share := share_done(job)):
                parts.append(f"{duration(summary['bytesRead'] * (1 / share - 1) / rate)} left")
        return ", ".join(parts)

    def _rate(self, read: int, now: float) -> float:
        self._seen.append((now, read))
        while self._seen[0][0] < now - _WINDOW_SECONDS:
            self._seen.popleft()
        then, read_then = self._seen[0]
        return max(read - read_then, 0) / (now - then) if now > then else 0
