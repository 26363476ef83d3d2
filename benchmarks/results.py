"""A job's results, in wall time through the API: searching its lines, and counting its matches."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from statistics import median
from time import perf_counter

from benchmarks.corpus import CACHE, Corpus
from benchmarks.service import service
from benchmarks.stack import require_same, run_job
from benchmarks.timing import Row, seconds
from tests.support.cluster import Cluster
from tests.support.numbered import label

# Each filter, and whether Postgres can narrow the search for it.
SEARCHES = {
    "a rare facet value": (label("tenant", "eq", "t-0042"), True),
    "a rare number": (label("seq", "eq", "123456"), True),
    "a rare word anywhere": ({"type": "anywhere", "operation": "word", "value": "t-0042"}, True),
    "a rare comparison": (label("seq", "lt", "10"), False),
}
COUNTS = {
    "minute and service": {"interval": "1m", "fields": ["service"]},
    "five minutes and tenant": {"interval": "5m", "fields": ["tenant"]},
}


def searches(cluster: Cluster, hour: Corpus, rounds: int) -> Iterator[Row]:
    job = run_job(cluster, hour.name, 1)[1]["jobId"]
    for name, (wanted, is_narrowed) in SEARCHES.items():
        search = partial(cluster.logs, job, filters=[wanted])
        dry_run = run_job(cluster, hour.name, 1, isDryRun=True, filters=[wanted])[1]
        require_same(name, found := len(search()), dry_run["filteredLines"])
        took = median(seconds(search, perf_counter) for _ in range(rounds))
        result = f"{took:.2f} s for {found:,} of {hour.lines:,} lines"
        yield Row(
            f"job-logs, {name}", result, "under 1 s" if is_narrowed else "", took < 1 or not is_narrowed
        )


def counts(cluster: Cluster, hour: Corpus, rounds: int) -> Iterator[Row]:
    dry_run = partial(run_job, cluster, hour.name, 1, isDryRun=True)
    for name, count_by in COUNTS.items():
        runs = [(dry_run(countBy=count_by), dry_run()) for _ in range(rounds)]
        counted = cluster.counts(runs[0][0][1]["jobId"])
        require_same(name, sum(counted.values()), hour.lines)
        with_rows, without = (median(took for took, _ in side) for side in zip(*runs, strict=True))
        result = f"{with_rows:.2f} s for {len(counted):,} rows, and {without:.2f} s without countBy"
        yield Row(f"a dry run by {name}", result, "", True)


def rows(corpus: Corpus, rounds: int) -> Iterator[Row]:
    hour = replace(corpus, hours=1).made()
    with service(CACHE) as (cluster, _):
        cluster.add_worker()
        yield from searches(cluster, hour, rounds)
        yield from counts(cluster, hour, rounds)
