"""Replaying everything into `postgres`, against a plain loop that loads the same table."""

import csv
import gzip
import io
import json
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from itertools import islice
from typing import Any

import psycopg2

from benchmarks.corpus import START_MS, Corpus
from benchmarks.timing import Comparison, medians
from hydration_core.destinations.labels import JOB_LABEL
from hydration_core.destinations.postgres import statements
from hydration_core.destinations.postgres.table import Table
from hydration_core.destinations.registry import open_destination
from hydration_core.destinations.settings import PostgresSettings
from tests.support.servers import Postgres, running, scratch

# Each side has its own origins and sizes.
_DIGEST = """SELECT count(*), sum(hashtext(concat(time_ns, position, message, labels::jsonb, facets::jsonb)))
    FROM {table}"""


def plain_loop(corpus: Corpus, job_id: str, cursor: Any) -> None:
    """gzip, json, csv and COPY, in batches as large as ours."""
    copy = Table(job_id).statement("COPY {table} FROM STDIN (FORMAT csv)")
    for path in corpus.objects():
        with gzip.open(path) as file:
            rows = _rows(file, uuid.uuid4().hex, job_id, corpus.end_ms)
            while batch := list(islice(rows, 5000)):
                csv.writer(text := io.StringIO()).writerows(batch)
                text.seek(0)
                cursor.copy_expert(copy, text, 2**20)


def _rows(file: gzip.GzipFile, origin: str, job_id: str, end_ms: int) -> Iterator[tuple[object, ...]]:
    for position, text in enumerate(file):
        line = json.loads(text)
        time_ms = round(datetime.fromisoformat(line["timestamp"]).timestamp() * 1000)
        if START_MS <= time_ms < end_ms:
            labels, facets = json.dumps(line["labels"] | {JOB_LABEL: job_id}), json.dumps(line["facets"])
            yield time_ms * 10**6, origin, position, len(text), line["message"], labels, facets


def against_plain_loop(
    corpus: Corpus, job_id: str, replay: Callable[[PostgresSettings], None], rounds: int
) -> tuple[Comparison, Comparison]:
    """In CPU time, which leaves the server out, and in wall time. Each run starts from an empty table."""
    with (
        scratch() as folder,
        running(Postgres(folder)) as server,
        closing(psycopg2.connect(server.url)) as db,
    ):
        db.autocommit = True
        settings, table, cursor = PostgresSettings(url=server.url), Table(job_id), db.cursor()
        open_destination("benchmark", settings, job_id).prepare()
        digests = set()

        def timed(work: Callable[[], None]) -> tuple[float, float]:
            table.execute(cursor, "TRUNCATE {table}")
            table.execute(cursor, statements.NOTE_SIZE)
            cursor.execute("CHECKPOINT")
            cpu, wall = time.process_time(), time.perf_counter()
            work()
            return time.process_time() - cpu, time.perf_counter() - wall

        sides = [lambda: replay(settings), lambda: plain_loop(corpus, job_id, cursor)]
        for side in sides:
            timed(side)
            digests.add(table.rows(cursor, _DIGEST)[0])
        if [count for count, _ in digests] != [corpus.lines]:
            raise SystemExit("the postgres destination and the plain loop stored different lines")
        runs = [[timed(side) for side in sides] for _ in range(rounds)]
    in_cpu, in_wall = (medians([(ours[clock], theirs[clock]) for ours, theirs in runs]) for clock in (0, 1))
    return in_cpu, in_wall
