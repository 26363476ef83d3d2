"""`make chaos`: throws seeded random faults at concurrent jobs, then audits every line by its number.

The seed fixes which faults and jobs come, in which order. Where each fault lands is up to the scheduler.
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from collections import Counter

from tests.faults.chaos_faults import FAULTS, audit_purge
from tests.faults.chaos_run import ARCHIVES, LEASE_SECONDS, Run
from tests.support.cluster import LEGAL, running_cluster
from tests.support.environment import isolate
from tests.support.indexed import index_table
from tests.support.numbered import numbered
from tests.support.otlp import Receiver
from tests.support.rig import configuration
from tests.support.s3 import S3Server
from tests.support.servers import scratch
from tests.support.waiting import wait_for

# The rate keeps each job running for long enough to meet several faults.
DESTINATIONS = """max_lines_per_second = 6000
[destinations.local]
type = "postgres"
max_lines_per_second = 6000
[destinations.export]
type = "files"
url = "{}"
max_lines_per_second = 6000
"""


class SortingReceiver(Receiver):
    """Keeps only each line's number and time, under its job."""

    def __init__(self):
        super().__init__()
        self.by_job, self.hook = {}, self._sort

    def _sort(self, lines):
        self.lines.clear()
        for line in lines:
            self.by_job.setdefault(line["labels"]["hydration_job_id"], []).append(
                {"facets": line["facets"], "ns": line["ns"]}
            )


def throw(run, faults, order):
    cluster = run.cluster
    run.add_worker(), run.add_worker()
    for number, fault in enumerate(faults, 1):
        wait_for(run.keep_busy, "a running part", 120)
        time.sleep(order.uniform(0, 0.8))
        print(f"{number:4} {fault.__name__.replace('_', ' ')}", flush=True)
        fault(run)
        cluster.require_workers()
    wait_for(run.audit_ended, "the last jobs", 600)
    cluster.require_workers()
    for job in run.purging:
        audit_purge(run, job)
    if illegal := cluster.transitions() - LEGAL:
        run.problems.append(f"illegal transitions: {illegal}")
    if crashes := [line for line in cluster.log.read_text().splitlines() if "crashed" in line]:
        run.problems.append(f"{len(crashes)} unforeseen exceptions, such as {crashes[0]}")


def clean_up(run, has_failed):
    if orphans := run.cluster.kill_roles():
        run.problems.append(f"{orphans} processes outlived their workers")
    if has_failed or run.problems:
        kept = shutil.copy(run.cluster.log, tempfile.mkdtemp(prefix="hydration-chaos-"))
        print("FAILED:", *run.problems, f"The roles' log is kept in {kept}", sep="\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    isolate()
    started, order = time.monotonic(), random.Random(f"faults {options.seed}")
    faults = order.choices(list(FAULTS), list(FAULTS.values()), k=options.faults)
    with S3Server() as s3, S3Server("index") as index_s3, SortingReceiver() as receiver, scratch() as export:
        for name, shape in ARCHIVES.items():
            s3.put_all(dict(numbered(name, *shape)))
        top = f"lease_seconds = {LEASE_SECONDS}\nmax_concurrent_jobs = 20"
        index = f'{index_table(index_s3.storage_url)}endpoint = "{index_s3.url}"'
        settings = configuration(s3.storage_url, receiver, top, DESTINATIONS.format(export) + index)
        with running_cluster(settings, AWS_ENDPOINT_URL=s3.url) as cluster:
            run = Run(options.seed, cluster, s3, index_s3, receiver, export)
            try:
                throw(run, faults, order)
            finally:
                clean_up(run, has_failed=sys.exception() is not None)
    print(f"\n{options.faults} faults, seed {options.seed}, {time.monotonic() - started:.0f} s")
    for name, count in [
        *Counter(fault.__name__ for fault in faults).most_common(),
        *sorted(run.tally.items()),
    ]:
        print(f"{count:10,}  {name.replace('_', ' ')}")
    print("FAILED: see above" if run.problems else "PASSED")
    sys.exit(bool(run.problems))


if __name__ == "__main__":
    main()
