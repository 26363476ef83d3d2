"""Finding a range's objects: requests, bytes and ratios, through the whole service and a stand-in for S3."""

import gzip
import json
import random
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.corpus import Corpus
from benchmarks.service import service
from benchmarks.stack import peak_megabytes, require_same, run_job
from benchmarks.timing import Row
from tests.support.client import hydrate_body
from tests.support.cluster import Cluster
from tests.support.filing import key_at
from tests.support.numbered import HOUR, T0, line, packed
from tests.support.s3 import Request, S3Server
from tests.support.waiting import wait_for

LATENCY_SECONDS = 0.03
YEAR_HOURS = 8760
# What release 0.1.0 took for a year with one object, on two cores.
RELEASED_YEAR_SECONDS = 67
FLUENT_BIT = "%Y/%m/%d/%H/%M/%S-objectAb12Cd34"
UNCHECKED = "".join(
    f'\narchives.{name}-unchecked = {{ path = "{name}", horizon = "0s" }}' for name in ("large", "small")
)


def one_line(ms: int) -> bytes:
    return packed([line(ms, "paid")])


def quiet_pods(cluster: Cluster, s3: S3Server) -> Row:
    for pod in range(3000):
        ms = T0 + (pod - 1500) * HOUR
        s3.put(key_at(f"pods/kube.web-{pod:04}/{FLUENT_BIT}", ms), one_line(ms))
    s3.requests.clear()
    require_same("quiet pods", run_job(cluster, "pods", 24)[1]["deliveredLines"], 24)
    listings = _listings(s3, "pods/")
    return Row("3,000 quiet pods, one day", f"{listings} listings", "under 30", listings < 30)


def long_roots(cluster: Cluster, s3: S3Server) -> Row:
    moments = range(T0 - 2 * YEAR_HOURS * HOUR, T0 + YEAR_HOURS * HOUR, HOUR)
    far = one_line(0)
    objects = {key_at(FLUENT_BIT, ms): one_line(ms) if abs(ms - T0) < 30 * HOUR else far for ms in moments}
    for root in range(50):
        s3.put_all(objects, f"roots/tag-{root:02}/")
    s3.requests.clear()
    require_same("long roots", run_job(cluster, "roots", 1)[1]["deliveredLines"], 50)
    each = _listings(s3, "roots/") / 50
    return Row("an hour of 50 roots of three years", f"{each:.1f} listings a root", "under 5", each < 5)


def large_objects(cluster: Cluster, s3: S3Server, rounds: int) -> Iterator[Row]:
    """Four objects an hour. Only those near the range are large, since a check fetches as much of either."""
    s3.clear()
    rng = random.Random(1)
    for ms in range(T0 - 26 * HOUR, T0 + 26 * HOUR, HOUR // 4):
        count = 14_000 if -2 * HOUR <= ms - T0 < 2 * HOUR else 200
        lines = (line(ms + n * (HOUR // 4) // count, rng.randbytes(500).hex()) for n in range(count))
        data = gzip.compress("".join(json.dumps(each) + "\n" for each in lines).encode(), 1)
        s3.put(key_at("large/%Y/%m/%d/%H/%M.gz", ms), data)
    s3.latency, costs = LATENCY_SECONDS, []
    for name in ("large-unchecked", "large", "large"):
        s3.requests.clear()
        job = run_job(cluster, name, 1, isDryRun=True)[1]
        gets = s3.seen("get")
        costs.append((sum(_bytes_of(s3, each) for each in gets), len(gets) - job["totalObjects"]))
    (plain, _), (checked, checks), (_, repeated) = costs
    result = f"{checked / plain - 1:.1%} more bytes, in {checks} checks"
    yield Row("an hour of 8 MB objects, 30 ms away", result, "under 10%", checked < 1.1 * plain)
    yield Row("the same job again", f"{repeated} checks", "none", repeated == 0)
    yield _against_no_checks(cluster, s3, "large", "its first line", 1, rounds)
    s3.latency = 0


def small_objects(cluster: Cluster, s3: S3Server, rounds: int, an_hour: int) -> Iterator[Row]:
    for ms in range(T0 - 25 * HOUR, T0 + 26 * HOUR, HOUR // an_hour):
        s3.put(key_at("small/%Y/%m/%d/%H/", ms) + f"{ms}.gz", one_line(ms))
    s3.latency = LATENCY_SECONDS
    yield _against_no_checks(
        cluster, s3, "small", f"{an_hour:,} small objects an hour: its lines", an_hour, rounds
    )
    estimate = cluster.ok("estimate", hydrate_body("small"))
    plain, _ = run_job(cluster, "small-unchecked", 1, isDryRun=True)
    (first, job), (second, _) = (run_job(cluster, "small", 1, isDryRun=True) for _ in range(2))
    result = f"{job['checkedObjects']:,} checks: {first:.0f} s, then {second:.0f} s; {plain:.0f} s with none"
    shown = f"estimate shows {'' if estimate['complete'] else 'about '}{estimate['objectsToCheck']:,}"
    yield Row("what its checks cost", result, "", True, shown)
    s3.latency = 0


def one_year(cluster: Cluster, s3: S3Server, rounds: int) -> Row:
    s3.put(key_at("year/%Y%m%d/%H/a.gz", T0), one_line(T0))
    took = median(run_job(cluster, "year", YEAR_HOURS)[0] for _ in range(rounds))
    result = f"{took:.2f} s, {RELEASED_YEAR_SECONDS / took:.0f}x faster than release 0.1.0"
    return Row("a year with one object", result, "at least 20x", took * 20 <= RELEASED_YEAR_SECONDS)


def many_objects(cluster: Cluster, s3: S3Server, most: int) -> Iterator[Row]:
    """Each job is canceled once it is listed. Reading an object takes the same memory however many there are."""
    peaks, data = [], one_line(T0)
    for count in (most // 10, most):
        s3.clear()
        s3.put_all({f"{n:07}.gz": data for n in range(count)}, key_at(f"many-{count}/%Y%m%d/%H/", T0))
        cluster.reset()
        worker, started = cluster.add_worker(2), time.monotonic()
        job = cluster.submit(f"many-{count}")
        at_first_line = wait_for(lambda: _if_set(cluster, job, "deliveredLines"), "a line")  # noqa: B023
        first = time.monotonic() - started
        listed = wait_for(lambda: _if_set(cluster, job, "listedHours"), "the listing", 3600)  # noqa: B023
        require_same("many objects", listed["totalObjects"], count)
        peaks.append(peak_megabytes(worker))
        cluster.act("cancel", job)
    result = f"{peaks[1]:.0f} MB, {peaks[1] / peaks[0]:.2f}x that of a tenth as many"
    yield Row(f"{most:,} objects in range", result, "flat memory", peaks[1] / peaks[0] < 1.2)
    result = f"after {first:.1f} s of {time.monotonic() - started:.0f} s, with {at_first_line['totalObjects']:,} listed"
    yield Row("their first line", result, "while listing", not at_first_line["listedHours"])


def _against_no_checks(
    cluster: Cluster, s3: S3Server, archive: str, work: str, lines: int, rounds: int
) -> Row:
    requests = {}

    def seconds_until_delivered(name: str) -> float:
        s3.requests.clear()
        started, job = time.monotonic(), cluster.submit(name, destination="otlp")
        wait_for(lambda: cluster.progress(job)["deliveredLines"] >= lines, "the lines", 600)
        took = time.monotonic() - started
        hours = {each.key.split("/")[4] for each in s3.seen("get")}
        requests[name] = f"{len(s3.seen('list'))} listings and reads in the hours {', '.join(sorted(hours))}"
        cluster.call("cancel", {"jobId": job})
        wait_for(lambda: not cluster.running_parts(job), "the workers to stop")
        return took

    names = (archive, f"{archive}-unchecked")
    seconds_until_delivered(names[1])  # so that neither side pays for warming up
    pairs = [[seconds_until_delivered(name) for name in names] for _ in range(rounds)]
    checked, plain = map(median, zip(*pairs, strict=True))
    result = f"after {checked:.1f} s, {checked / plain:.2f}x that with no checks"
    by_then = "by then, {}; with no checks, {}".format(*map(requests.get, names))
    return Row(work, result, "at most 1.2x", checked <= 1.2 * plain, by_then)


def _if_set(cluster: Cluster, job: str, counter: str) -> dict | None:
    seen = cluster.progress(job)
    return seen if seen[counter] else None


def _listings(s3: S3Server, prefix: str) -> int:
    return sum(request.key.startswith(prefix) for request in s3.seen("list"))


def _bytes_of(s3: S3Server, request: Request) -> int:
    first, _, last = request.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")
    return (int(last) + 1 if last else len(s3.objects[request.key].data)) - int(first)


def rows(corpus: Corpus, rounds: int) -> Iterator[Row]:
    """A smaller corpus makes the last two archives smaller in proportion."""
    share = min(1, corpus.lines / Corpus().lines)
    with S3Server() as s3, service(s3.storage_url, UNCHECKED, AWS_ENDPOINT_URL=s3.url) as (cluster, _):
        cluster.add_worker(2)
        yield quiet_pods(cluster, s3)
        yield one_year(cluster, s3, rounds)
        yield long_roots(cluster, s3)
        yield from large_objects(cluster, s3, rounds)
        yield from small_objects(cluster, s3, rounds, round(3000 * share))
        yield from many_objects(cluster, s3, round(1_000_000 * share))
