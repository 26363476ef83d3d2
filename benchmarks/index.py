"""The index, in wall time from the submit to DONE: one worker process on MinIO, beside one DuckDB thread.

The corpus is ten times the others', with an object of 20,000 lines for each hour. DuckDB reads it from the local disk.
"""

import gzip
import os
import random
import re
from collections.abc import Iterator
from statistics import median
from time import perf_counter
from unittest.mock import patch

import psutil

from benchmarks.corpus import CACHE, Corpus
from benchmarks.engine import connect_duckdb, quoted
from benchmarks.formats.corpus import AS_LINES
from benchmarks.service import EXPORT, service
from benchmarks.stack import peak_megabytes, require_same, run_job
from benchmarks.timing import Row, seconds
from tests.support.backends import Minio
from tests.support.cluster import Cluster
from tests.support.indexed import anywhere
from tests.support.servers import running, scratch

_LINES_IN_AN_OBJECT = 20_000
_ADDRESSES = 500
# A part of a word, which the index cannot look up.
_PART_OF_A_WORD = [{"type": "message", "operation": "contains", "value": "refuse"}]


def rows(usual: Corpus, rounds: int) -> Iterator[Row]:
    corpus = Corpus(10 * usual.lines // _LINES_IN_AN_OBJECT, 1, _LINES_IN_AN_OBJECT).made()
    with scratch() as folder, running(Minio("minio", folder)) as minio:
        client = minio.client()
        for bucket in ("logs", "index"):
            client.create_bucket(Bucket=bucket)
        for path in corpus.objects():
            client.put_object(Bucket="logs", Key=str(path.relative_to(CACHE)), Body=path.read_bytes())
        with (
            patch.dict(os.environ, AWS_ENDPOINT_URL=minio.url),
            service("s3://logs", '\nindex.url = "s3://index"') as (indexed, _),
            service("s3://logs") as (plain, _),
        ):
            worker, _ = indexed.add_worker(), plain.add_worker()
            built, job = run_job(indexed, corpus.name, corpus.hours, call="build-index")
            exported, export = run_job(plain, corpus.name, corpus.hours, **EXPORT)
            require_same("building and replaying", job["totalLines"], export["deliveredLines"], corpus.lines)
            ratio, peak = built / exported, peak_megabytes(worker)
            result = f"{ratio:.2f}x ({built:.0f} s, {exported:.0f} s)"
            yield Row("building, against a replay to files", result, "at most 2x", ratio <= 2)
            yield Row("the builder's process", f"{peak:.0f} MB at its peak", "under 400 MB", peak < 400)
            pages = client.get_paginator("list_objects_v2").paginate(Bucket="index")
            sizes, stored = list(pages.search("Contents[].Size")), job["bytesTotal"]
            result = f"{sum(sizes) / stored:.1%} of {stored / 1e6:,.0f} MB, in {len(sizes)} files"
            yield Row("its size", result, "at most 18%", sum(sizes) <= 0.18 * stored)
            yield from _one_id(indexed, corpus, stored, rounds)
            yield from _many_addresses(indexed, corpus, rounds)
            yield _no_help(indexed, plain, corpus, rounds)


def _one_id(cluster: Cluster, corpus: Corpus, stored: int, rounds: int) -> Iterator[Row]:
    """Each round asks for another. The bytes are all that crossed loopback, Postgres's and Redis's too."""
    ids = _some(corpus, 'trace_id":"([0-9a-f]+)', rounds + 1)
    _look_for(cluster, corpus, [ids.pop()])
    pairs, shares = [], []
    for wanted in ids:
        before = _loopback_bytes()
        ours, job = _look_for(cluster, corpus, [wanted])
        shares.append((_loopback_bytes() - before) / stored)
        pairs.append((ours, _duckdb_seconds(corpus, f"contains(line, {quoted(wanted)})", job)))
    yield _speed("one id", pairs, 30, "contains(line, ID)")
    yield Row(
        "  the bytes that it read, index included", f"{max(shares):.2%}", "under 2%", max(shares) < 0.02
    )


def _many_addresses(cluster: Cluster, corpus: Corpus, rounds: int) -> Iterator[Row]:
    """As in a list of suspects, nearly all are absent. One is not, and lies in about 4% of the objects.

    Each round has other absent ones, since a worker keeps the search that it has built for a list.
    """
    rng, present = random.Random(1), _some(corpus, r"\b(10(?:\.\d+){3})", 1)
    lists = [[*_absent_addresses(rng), *present] for _ in range(rounds)]
    addresses = lists[0]
    tests = {
        "regexp_matches(line, ONE OF THEM)": (
            rf"regexp_matches(line, '\b({'|'.join(map(re.escape, addresses))})\b')"
        ),
        "regexp_extract(line, AN ADDRESS) IN (THEM)": (
            rf"regexp_extract(line, '10\.\d+\.\d+\.\d+') IN ({', '.join(map(quoted, addresses))})"
        ),
    }
    jobs = [_look_for(cluster, corpus, each) for each in lists]
    require_same("the lists of addresses", *(job["deliveredLines"] for _, job in jobs))
    job = jobs[0][1]
    # DuckDB is timed once with each query, since it takes so long.
    theirs, fastest = min((_duckdb_seconds(corpus, sql, job), name) for name, sql in tests.items())
    yield _speed(f"{_ADDRESSES} addresses", [(ours, theirs) for ours, _ in jobs], 10, fastest)
    with_lines = sum(hour["filteredLines"] > 0 for hour in cluster.act("job-hours", job["jobId"])["hours"])
    in_vain = (job["totalObjects"] - with_lines) / corpus.hours
    result = f"{in_vain:.1%}, beside {with_lines} objects with matches"
    yield Row("  the objects that it opened in vain", result, "under 5%", in_vain < 0.05)


def _absent_addresses(rng: random.Random) -> list[str]:
    """The corpus has only those in 10.0.0.0/14."""
    return [
        f"10.{rng.randrange(4, 256)}.{rng.randrange(256)}.{rng.randrange(256)}" for _ in range(_ADDRESSES - 1)
    ]


def _no_help(indexed: Cluster, plain: Cluster, corpus: Corpus, rounds: int) -> Row:
    def seconds_of_each() -> tuple[float, ...]:
        times, jobs = zip(
            *(run_job(each, corpus.name, corpus.hours, filters=_PART_OF_A_WORD) for each in (indexed, plain)),
            strict=True,
        )
        require_same("with the index and without", *(job["deliveredLines"] for job in jobs))
        require_same("a filter that no index helps", corpus.lines, *(job["totalLines"] for job in jobs))
        return times

    pairs = [seconds_of_each() for _ in range(rounds)]
    ratio, (first, second) = median(a / b for a, b in pairs), map(median, zip(*pairs, strict=True))
    result = f"{ratio:.2f}x ({first:.1f} s, {second:.1f} s)"
    return Row("a filter that it cannot help, against none", result, "at most 1.05x", ratio <= 1.05)


def _some(corpus: Corpus, pattern: str, count: int) -> list[str]:
    """The first match in each of some objects."""
    chosen = random.Random(1).sample(corpus.objects(), count)
    return [re.search(pattern, gzip.decompress(path.read_bytes()).decode())[1] for path in chosen]


def _look_for(cluster: Cluster, corpus: Corpus, words: list[str]) -> tuple[float, dict]:
    return run_job(cluster, corpus.name, corpus.hours, filters=anywhere(*words))


def _duckdb_seconds(corpus: Corpus, test: str, job: dict) -> float:
    """On raw lines. It tests no time, since the range holds them all."""
    lines = AS_LINES.replace("FILES", quoted(f"{corpus.path}/*/*/*.gz"))
    sql = f"SELECT count(*) FROM {lines} WHERE {test}"
    connection = connect_duckdb()
    took = seconds(lambda: connection.execute(sql), perf_counter)
    require_same("the index and DuckDB", job["deliveredLines"], connection.fetchone()[0])
    return took


def _speed(work: str, pairs: list[tuple[float, float]], least: int, their_test: str) -> Row:
    speedup, (ours, theirs) = median(b / a for a, b in pairs), map(median, zip(*pairs, strict=True))
    result = f"{speedup:.1f}x DuckDB ({ours:.2f} s, {theirs:.1f} s)"
    return Row(work, result, f"at least {least}x", speedup >= least, f"DuckDB: {their_test}")


def _loopback_bytes() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_recv
