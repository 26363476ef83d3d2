"""The whole service, in wall time: each row is a ratio of two runs made in turn."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from statistics import median
from time import perf_counter
from unittest.mock import patch

import boto3

from benchmarks.corpus import CACHE, START_MS, Corpus
from benchmarks.stack import peak_megabytes, require_same, run_job
from benchmarks.timing import Row, seconds
from tests.support.backends import Minio
from tests.support.cluster import Cluster, running_cluster
from tests.support.numbered import label, numbered
from tests.support.s3 import S3Server
from tests.support.servers import running, scratch
from tests.support.stand_in import StandIn

SELECTIVE = [label("service", "eq", "payment-service"), label("level", "eq", "error")]
EXPORT = {"destination": "export", "retentionDurationValue": 1, "retentionDurationUnit": "hours"}


class Sink(StandIn):
    """Takes OTLP without decoding it, so as to leave the cores to the worker."""

    def answer(self, request):
        return 200, {}, b""


@contextmanager
def service(storage: object, more_settings: str = "", **environment: str) -> Iterator[tuple[Cluster, Sink]]:
    with Sink() as sink, scratch() as export:
        settings = f"""default_destination = "local"
            storage.url = "{storage}"
            destinations.export = {{ type = "files", url = "{export}" }}
            destinations.otlp = {{ type = "otlp", url = "{sink.root}/v1/logs", max_age = "unlimited" }}"""
        with running_cluster(settings + more_settings, durable=True, **environment) as cluster:
            yield cluster, sink


def against_scan(corpus: Corpus, rounds: int) -> Row:
    with scratch() as folder, running(Minio("minio", folder)) as minio:
        (client := minio.client()).create_bucket(Bucket="logs")
        for path in corpus.objects():
            client.upload_file(str(path), "logs", str(path.relative_to(CACHE)))
        command = [sys.executable, "-m", "cli", "scan", "s3://logs", corpus.name, "--processes=1"]
        command += [f"--from={START_MS}", f"--to={corpus.end_ms}", "--where=service=payment-service"]
        command += ["--where=level=error"]
        with patch.dict(os.environ, AWS_ENDPOINT_URL=minio.url), service("s3://logs") as (cluster, _):
            cluster.add_worker()
            pairs = []
            for _ in range(rounds + 1):
                ours, job = run_job(cluster, corpus.name, corpus.hours, filters=SELECTIVE)
                started = perf_counter()
                printed = subprocess.run(command, capture_output=True, check=True).stdout
                pairs.append((ours, perf_counter() - started))
                require_same("job and scan", job["deliveredLines"], printed.count(b"\n"))
    return _ratio("a selective job from MinIO, against scan", pairs[1:], most=1.4)


def two_workers(corpus: Corpus, rounds: int) -> Iterator[Row]:
    hour = replace(corpus, hours=1, objects_per_hour=16).made()
    works = {
        "export": EXPORT,
        "dry run of 40%": {"isDryRun": True, "filters": [label("namespace", "regex", "prod-.*")]},
    }
    with service(CACHE) as (one, _), service(CACHE) as (two, _):
        one.add_worker(1), two.add_worker(2)
        for name, work in works.items():
            pairs = [[run_job(each, hour.name, 1, **work)[0] for each in (one, two)] for _ in range(rounds)]
            yield _ratio(f"one worker process against two: {name}", pairs, least=1.7)


def small_objects() -> Row:
    with S3Server() as s3, service(s3.storage_url, AWS_ENDPOINT_URL=s3.url) as (cluster, _):
        s3.put_all(dict(numbered("small", objects=5000, lines=20)))
        s3.latency, client = 0.03, boto3.client("s3", endpoint_url=s3.url)
        cluster.add_worker()
        ours, job = run_job(cluster, "small", 1)
        require_same("small objects", job["deliveredLines"], 100_000)
        # Every tenth object, since all of them would take three minutes.
        keys = list(s3.objects)[::10]
        tenth = seconds(
            lambda: [client.get_object(Bucket="logs", Key=key)["Body"].read() for key in keys], perf_counter
        )
    return _ratio("5,000 objects one by one, against a job", [(10 * tenth, ours)], least=8)


def slow_destination(corpus: Corpus, rounds: int) -> Row:
    hour = replace(corpus, hours=1).made()
    with service(CACHE) as (cluster, sink):
        cluster.add_worker()

        def with_delay(delay: float) -> float:
            sink.delay = delay
            return run_job(cluster, hour.name, 1, destination="otlp")[0]

        pairs = [(with_delay(0.1), with_delay(0)) for _ in range(rounds)]
    return _ratio("a destination at 100 ms, against an instant one", pairs, most=1.5)


def tenfold(corpus: Corpus, rounds: int) -> Iterator[Row]:
    base = Corpus(1, 2, corpus.lines // 20).made()
    larger = {
        "ten times the data": replace(base, objects_per_hour=20),
        "ten times the object size": replace(base, lines_per_object=base.lines_per_object * 10),
    }
    with service(CACHE) as (cluster, _):
        worker = cluster.add_worker()
        for name, large in larger.items():
            names = large.made().name, base.name
            yield _ratio(
                name,
                [[run_job(cluster, each, 1, **EXPORT)[0] for each in names] for _ in range(rounds)],
                most=11,
            )
        for destination in ("otlp", "local"):
            run_job(cluster, large.name, 1, destination=destination)
        peak = peak_megabytes(worker)
    yield Row(
        "a worker process, into files, otlp and postgres",
        f"{peak:.0f} MB at its peak",
        "under 300 MB",
        peak < 300,
    )


def _ratio(work: str, pairs: list, least: float = 0, most: float = float("inf")) -> Row:
    ratio, (first, second) = median(a / b for a, b in pairs), map(median, zip(*pairs, strict=True))
    target = f"at least {least}x" if least else f"at most {most}x"
    return Row(work, f"{ratio:.2f}x ({first:.2f} s, {second:.2f} s)", target, least <= ratio <= most)


def rows(corpus: Corpus, rounds: int) -> Iterator[Row]:
    yield against_scan(corpus, rounds)
    yield from two_workers(corpus, rounds)
    yield small_objects()
    yield slow_destination(corpus, rounds)
    yield from tenfold(corpus, rounds)
