"""Replaying everything, on one core, from one hour of the corpus.

Our side is a worker's loop without its checkpoints. An untimed run checks that both wrote the same lines.
"""

import gzip
import http.client
import json
import multiprocessing
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path
from typing import Any

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from benchmarks import replay_postgres
from benchmarks.corpus import CACHE, START_MS, Corpus
from benchmarks.engine import connect_duckdb
from benchmarks.timing import Comparison, Row, compare
from hydration_core.destinations.labels import JOB_LABEL
from hydration_core.destinations.registry import open_destination
from hydration_core.destinations.sender import Sender
from hydration_core.destinations.settings import DestinationSettings, FilesSettings, OtlpSettings
from hydration_core.finding.archive import Archive
from hydration_core.jobs.model import Bookmark, Counters
from hydration_core.replay.ack_tracker import AckTracker, Mark
from hydration_core.replay.batcher import Batcher
from hydration_core.replay.transform import Transform, job_tags, origin_of
from hydration_core.replay.window import Window
from hydration_core.scan.reader import Reader
from hydration_core.source import Source
from hydration_core.ticks import on_tick
from hydration_core.time_range import TimeRange
from tests.support.reading import listed

TARGET = 1.5
JOB_ID = "00000000-0000-4000-8000-000000000000"

_SEVERITIES: dict[str, Any] = {"debug": 5, "info": 9, "warn": 13, "error": 17}
_AS_MAP = "MAP(VARCHAR, VARCHAR)", f"map_concat(labels, MAP {{'{JOB_LABEL}': '{JOB_ID}'}})"
_AS_JSON = "JSON", f"""json_merge_patch(labels, '{{"{JOB_LABEL}": "{JOB_ID}"}}')"""
# DuckDB's time depends on how it holds labels and how it compresses, so each way is shown.
# The target is set against a typed schema, and against the same output as ours.
COPIES = {
    "labels typed, zstd": (*_AS_MAP, "zstd", TARGET),
    "labels as JSON, gzip like ours": (*_AS_JSON, "gzip", TARGET),
    "labels as JSON, zstd": (*_AS_JSON, "zstd", None),
}


def replay(corpus: Corpus, settings: DestinationSettings) -> None:
    archive, span = Archive(Source(str(CACHE), corpus.name)), TimeRange(START_MS, corpus.end_ms)
    objects = listed(archive, span)
    destination = open_destination("benchmark", settings, JOB_ID)
    transform, tracker = Transform(job_tags(JOB_ID, None, settings)), AckTracker(Counters())
    tracker.track([Bookmark(number=number) for number in range(len(objects))])

    def collect() -> None:
        batcher.collect()
        if batcher.error:
            raise batcher.error

    sender = Sender(destination, None)
    window = Window(destination.limits.in_flight, settings.timeout_seconds)
    batcher = Batcher(sender, destination.limits, window, tracker, before_sending=lambda lines: None)
    reader = Reader(archive, span, [])
    with on_tick(collect), closing(reader.read((stored, 0) for stored in objects)) as opened:
        for number, (stored, blocks) in enumerate(opened):
            for block in blocks:
                transform.apply(block.records, origin_of(JOB_ID, stored.key, stored.etag))
                batcher.add(number, block.records)
                tracker.mark(Mark(number, block.end, block.offset))
            batcher.end_object()
        batcher.drain()
    batcher.stop()


def to_files(corpus: Corpus, rounds: int, folder: Path) -> Iterator[Row]:
    ours = partial(replay, corpus, FilesSettings(url=str(folder)))
    ours()
    written = _digest_of_files(f"{folder}/{JOB_ID}/*/*/*.gz", "gzip")
    for way, (labels_type, labels, compression, target) in COPIES.items():
        columns = {"timestamp": "VARCHAR", "message": "VARCHAR", "labels": labels_type, "facets": "JSON"}
        copy = f"""
            COPY (
                SELECT timestamp, message, {labels} AS labels, facets
                FROM read_ndjson($source, columns={columns})
                WHERE epoch_ms(timestamp::TIMESTAMP) BETWEEN {START_MS} AND {corpus.end_ms - 1}
            ) TO '{folder}/copy' (FORMAT json, COMPRESSION {compression})"""
        theirs = partial(connect_duckdb().execute, copy, {"source": f"{corpus.path}/*/*/*.gz"})
        theirs()
        if written[0] != corpus.lines or written != _digest_of_files(f"{folder}/copy", compression):
            raise SystemExit("the files destination and DuckDB wrote different lines")
        yield _row(f"to files ({way})", "DuckDB", compare(ours, theirs, rounds), target)


def _digest_of_files(pattern: str, compression: str) -> Any:
    columns = {"timestamp": "VARCHAR", "message": "VARCHAR", "labels": "JSON", "facets": "JSON"}
    query = f"""SELECT count(*), sum(hash(timestamp, message, labels, facets))
        FROM read_ndjson(?, columns={columns}, compression='{compression}')"""
    return connect_duckdb().execute(query, [pattern]).fetchone()


def plain_loop(corpus: Corpus, port: int) -> None:
    """gzip, json and the protobuf classes, used well: batched, grouped by labels and quickly gzipped."""
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for path in corpus.objects():
            origin = sha256(bytes(path)).hexdigest()[:32]
            with gzip.open(path) as file:
                lines = enumerate(file)
                while batch := list(islice(lines, 2000)):
                    body = _plain_request(batch, origin, corpus.end_ms).SerializeToString()
                    connection.request("POST", "/v1/logs", gzip.compress(body, 1))
                    connection.getresponse().read()


def _plain_request(batch: list[tuple[int, bytes]], origin: str, end_ms: int) -> ExportLogsServiceRequest:
    request, scopes = ExportLogsServiceRequest(), {}
    for position, text in batch:
        line = json.loads(text)
        time_ms = round(datetime.fromisoformat(line["timestamp"]).timestamp() * 1000)
        if not START_MS <= time_ms < end_ms:
            continue
        labels, facets = line["labels"], line["facets"]
        if (group := tuple(labels.items())) not in scopes:
            resource = request.resource_logs.add()
            for key, value in (labels | {JOB_LABEL: JOB_ID, "service.name": labels["service"]}).items():
                resource.resource.attributes.add(key=key).value.string_value = value
            scopes[group] = resource.scope_logs.add()
        record = scopes[group].log_records.add(time_unix_nano=time_ms * 10**6, severity_text=labels["level"])
        record.severity_number = _SEVERITIES[labels["level"]]
        record.body.string_value, record.trace_id = line["message"], bytes.fromhex(facets["trace_id"])
        for key, value in facets.items():
            if isinstance(value, int):
                record.attributes.add(key=key).value.int_value = value
            else:
                record.attributes.add(key=key).value.string_value = value
        record.attributes.add(key="log.record.uid").value.string_value = f"{origin}-{position}"
    return request


def to_otlp(corpus: Corpus, rounds: int, folder: Path) -> Row:
    kept = folder / "requests"
    with _sink(kept) as port:
        ours = partial(replay, corpus, OtlpSettings(url=f"http://127.0.0.1:{port}", max_age="unlimited"))
        theirs = partial(plain_loop, corpus, port)
        sent = _digest_of_requests(ours, kept)
        if sent[0] != corpus.lines or sent != _digest_of_requests(theirs, kept):
            raise SystemExit("the otlp destination and the plain loop sent different lines")
        return _row("to otlp", "a plain loop", compare(ours, theirs, rounds), TARGET)


def _digest_of_requests(send: Callable[[], None], kept: Path) -> tuple[int, int]:
    """The number of lines and the sum of their hashes. Each side has its own ids, so only length counts."""
    kept.mkdir()
    send()
    count = total = 0
    for path in kept.iterdir():
        for resource in ExportLogsServiceRequest.FromString(gzip.decompress(path.read_bytes())).resource_logs:
            labels = resource.resource.SerializeToString()
            for record in resource.scope_logs[0].log_records:
                uid = record.attributes[-1].value
                uid.int_value = len(uid.string_value)
                count, total = count + 1, total + hash(labels + record.SerializeToString())
    shutil.rmtree(kept)
    return count, total


@contextmanager
def _sink(kept: Path) -> Iterator[int]:
    """A receiver in another process, whose time is not counted. It keeps requests while `kept` exists."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if kept.exists():
                (kept / uuid.uuid4().hex).write_bytes(body)
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True)
        process.start()
        try:
            yield server.server_port
        finally:
            process.kill()
            process.join()


def to_postgres(corpus: Corpus, rounds: int) -> Iterator[Row]:
    in_cpu, in_wall = replay_postgres.against_plain_loop(corpus, JOB_ID, partial(replay, corpus), rounds)
    yield _row("to postgres", "a plain loop", in_cpu, TARGET)
    yield _row("to postgres, in wall time with the server", "a plain loop", in_wall, None)


def _row(work: str, peer: str, timed: Comparison, target: float | None) -> Row:
    result = f"{timed.speedup:.2f}x {peer} ({timed.ours:.2f} s, {timed.theirs:.2f} s)"
    return Row(work, result, f"at least {target}x" if target else "", timed.speedup >= (target or 0))


def rows(corpus: Corpus, rounds: int) -> Iterator[Row]:
    corpus = replace(corpus, hours=1)
    with tempfile.TemporaryDirectory(prefix="hydration-") as folder:
        yield from to_files(corpus.made(), rounds, Path(folder))
        yield to_otlp(corpus, rounds, Path(folder))
    yield from to_postgres(corpus, rounds)
