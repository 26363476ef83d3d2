"""What the whole-service benchmarks share: real processes, and a job timed through the API."""

import time
from pathlib import Path

from tests.support.client import ENDED, hydrate_body
from tests.support.cluster import Cluster, Role


def run_job(
    cluster: Cluster, archive: str, hours: int, call: str = "hydrate", **more: object
) -> tuple[float, dict]:
    """Seconds from before the submit to the job's end, and the job. It polls seldom, to leave the cores free."""
    started = time.time()
    job = cluster.ok(call, hydrate_body(archive, hours, **more))["jobId"]
    while (seen := cluster.progress(job))["jobStatus"] not in ENDED:
        time.sleep(0.25)
    if seen["jobStatus"] != "DONE":
        raise SystemExit(f"a job over {archive} ended {seen['jobStatus']}: {seen['errorMsg']}")
    if seen["expiryEnforced"]:
        cluster.act("purge", job)
    return seen["endedAtMs"] / 1000 - started, seen


def peak_megabytes(worker: Role) -> float:
    """The highest resident size that any of its processes has had."""
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in worker.processes())
    return max(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) * 1024 / 1e6


def require_same(what: str, *counts: int) -> None:
    if len(set(counts)) > 1:
        raise SystemExit(f"{what}: the two sides found {counts} lines")
