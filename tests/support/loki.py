"""A stand-in for Loki's push API that enforces its documented default limits."""

import json
import re
import threading
import time
from collections import defaultdict

from tests.support.stand_in import StandIn

HOUR_NS = 3600 * 10**9


class Loki(StandIn):
    """Like Loki, it keeps a request's valid entries, answers 400 for the others, and folds identical ones.

    max_age_hours  reject_old_samples_max_age; None turns it off
    blocked        while set, it drops everything and answers 260
    tenant         while set, requests need it in X-Scope-OrgID
    version        what buildinfo tells, or 404 if None. Before 3.7, metadata does not tell entries apart
    max_streams    more active streams are answered 429
    """

    def __init__(self, port=0, tls=None):
        self.max_age_hours, self.blocked, self.tenant, self.max_streams = 168, False, None, 5000
        self.version = "3.7.6"
        # A stream's labels, to its entries (ns, line, metadata), each under what tells it from the others.
        self.streams = defaultdict(dict)
        self._newest, self._lock = {}, threading.Lock()
        super().__init__(port, tls)
        self.url = self.root

    def of(self, job_id):
        with self._lock:
            return [
                {"ns": ns, "line": line, "stream": dict(stream), "metadata": dict(metadata)}
                for stream, entries in self.streams.items()
                if ("hydration_job_id", job_id) in stream
                for ns, line, metadata in entries.values()
            ]

    def respond(self, request):
        """The version is outside the script and the log of requests."""
        if (request.method, request.path) == ("GET", "/loki/api/v1/status/buildinfo"):
            return (
                (200, {}, json.dumps({"version": self.version}).encode()) if self.version else (404, {}, b"")
            )
        return super().respond(request)

    def answer(self, request):
        if (request.method, request.path) != ("POST", "/loki/api/v1/push"):
            return 404, {}, b"404 page not found"
        if self.tenant and request.headers["X-Scope-OrgID"] != self.tenant:
            return 401, {}, b"no org id"
        if request.headers["Content-Type"] != "application/json":
            return 400, {}, b"snappy: corrupt input"
        if self.blocked:
            return 260, {}, b"ingestion blocked for user fake"
        if len(request.body) > 6 << 20:
            return 429, {}, b"ingestion rate limit exceeded"
        streams = json.loads(request.body)["streams"]
        if not all(_is_well_formed(stream) for stream in streams):
            return 400, {}, b"loghttp.PushRequest: a timestamp, line, label or metadata value is not a string"
        shard = request.headers["X-Loki-Backfill-Shard"]
        with self._lock:
            problems = [problem for stream in streams for problem in self._push(stream, shard)]
        status, reason = max(problems, default=(204, ""))
        return status, {}, reason.encode()

    def _push(self, stream, shard):
        if problem := _label_problem(stream["stream"]):
            yield 400, problem
            return
        labels = tuple(sorted((stream["stream"] | ({"__backfill_shard__": shard} if shard else {})).items()))
        if labels not in self.streams and len(self.streams) >= self.max_streams:
            yield 429, "maximum active stream limit exceeded"
            return
        for stamp, line, *rest in stream["values"]:
            ns, metadata = int(stamp), rest[0] if rest else {}
            if problem := self._time_problem(labels, ns, shard) or _entry_problem(line, metadata):
                yield 400, problem
                continue
            self._newest[labels] = max(ns, self._newest.get(labels, 0))
            # Names are normalised, so two can become one, and empty values are dropped.
            kept = {re.sub("[^a-zA-Z0-9]+", "_", name): value for name, value in metadata.items() if value}
            entry = ns, line, tuple(sorted(kept.items()))
            self.streams[labels].setdefault(entry if self.version == "3.7.6" else entry[:2], entry)

    def _time_problem(self, labels, ns, shard):
        now = time.time_ns()
        if self.max_age_hours and not shard and ns < now - self.max_age_hours * HOUR_NS:
            return "entry has timestamp too old"
        if ns > now + HOUR_NS // 6:
            return "entry has timestamp too new"
        if ns < self._newest.get(labels, 0) - HOUR_NS:
            return "entry too far behind"
        return None


def _is_well_formed(stream):
    texts = list(stream["stream"].values())
    for stamp, line, *rest in stream["values"]:
        texts += [stamp, line, *(rest[0].values() if rest else ())]
    return all(isinstance(text, str) for text in texts)


def _label_problem(labels):
    if not 1 <= len(labels) <= 15:
        return f"stream has {len(labels)} label names; limit 15"
    for name, value in labels.items():
        if not re.fullmatch("[a-zA-Z_][a-zA-Z0-9_]*", name) or name.startswith("__"):
            return "error parsing labels"
        if len(name) > 1024 or len(value.encode()) > 2048:
            return "stream has label name or value too long"
    return None


def _entry_problem(line, metadata):
    if len(line.encode()) > 256 * 1024:
        return "max entry size '262144' bytes exceeded"
    if len(metadata) > 128:
        return "stream has too many structured metadata labels"
    if sum(len(f"{name}{value}".encode()) for name, value in metadata.items()) > 64 * 1024:
        return "stream has structured metadata too large"
    if not all(re.search("[a-zA-Z0-9]", name) for name in metadata):
        return "normalization for label name resulted in invalid name"
    return None
