"""The job store at scale: a range of a year, an hour of 100,000 objects, and 100,000 stored jobs."""

from collections.abc import Iterator
from functools import partial
from statistics import median
from time import perf_counter

from benchmarks.corpus import Corpus
from benchmarks.service import service
from benchmarks.stack import peak_megabytes, require_same, run_job
from benchmarks.timing import Row, seconds
from tests.support.cluster import Cluster
from tests.support.numbered import write_numbered
from tests.support.servers import scratch

YEAR_HOURS = 8760


def one_year(cluster: Cluster, rounds: int) -> Iterator[Row]:
    def submit() -> float:
        started = perf_counter()
        job = cluster.submit("one", YEAR_HOURS)
        took = perf_counter() - started
        cluster.act("cancel", job)
        return took

    took = median(submit() for _ in range(rounds))
    yield Row("submit of a one-year range", f"{took * 1000:.0f} ms", "under 300 ms", took < 0.3)


def many_objects(cluster: Cluster) -> Row:
    worker, peaks = cluster.add_worker(), []
    for count in (10_000, 100_000):
        took, job = run_job(cluster, f"objects-{count}", 1)
        require_same("many objects", job["deliveredLines"], count)
        peaks.append(peak_megabytes(worker))
    cluster.reset()
    result = f"{took:.0f} s; {peaks[1]:.0f} MB, {peaks[1] / peaks[0]:.2f}x that of 10,000"
    return Row("an hour of 100,000 objects, one process", result, "flat memory", peaks[1] / peaks[0] < 1.2)


def stored_jobs(few: Cluster, many: Cluster) -> Iterator[Row]:
    jobs = {cluster: _fill(cluster, count) for cluster, count in ((few, 100), (many, 100_000))}
    calls = {
        "job-progress": lambda cluster: cluster.act("job-progress", jobs[cluster]),
        "a page of 50 from list-jobs": lambda cluster: cluster.ok("list-jobs", {"count": 50}),
    }
    for name, call in calls.items():
        pairs = [[seconds(partial(call, each), perf_counter) for each in (many, few)] for _ in range(200)]
        slow, fast = (median(times) * 1000 for times in zip(*pairs, strict=True))
        result = f"{slow / fast:.2f}x that with 100 ({slow:.1f} ms, {fast:.1f} ms)"
        yield Row(f"{name}, 100,000 jobs", result, "at most 2x", slow <= 2 * fast)


def _fill(cluster: Cluster, count: int) -> str:
    """Copies a finished job, with its part, until there are `count`."""
    cluster.add_worker()
    job = run_job(cluster, "one", 1)[1]["jobId"]
    cluster.reset()
    cluster.db.rows(
        """INSERT INTO hydration_jobs (id, spec, start_ms, end_ms, restore_cold, submitted_by, total_hours,
            status, ended_at, reader_version, complete_until_ms)
        SELECT gen_random_uuid(), spec, start_ms, end_ms, restore_cold, submitted_by, total_hours,
            status, ended_at, reader_version, complete_until_ms
        FROM hydration_jobs, generate_series(1, %(count)s - (SELECT count(*) FROM hydration_jobs)) WHERE id = %(job)s;
        INSERT INTO parts (job_id, hour, state) SELECT id, 0, 'finished' FROM hydration_jobs ON CONFLICT DO NOTHING""",
        job=job,
        count=count,
    )
    return job


def rows(corpus: Corpus, rounds: int) -> Iterator[Row]:
    with scratch() as root:
        write_numbered(root, "one")
        for count in (10_000, 100_000):
            write_numbered(root, f"objects-{count}", objects=count, lines=1)
        with service(root) as (cluster, _):
            yield from one_year(cluster, rounds)
            yield many_objects(cluster)
            with service(root) as (few, _):
                yield from stored_jobs(few, cluster)
