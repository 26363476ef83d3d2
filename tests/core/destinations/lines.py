"""Records for these tests, and the shortest way to deliver them."""

import threading
import uuid

import msgspec

from hydration_core.destinations.registry import open_destination
from hydration_core.destinations.sender import Sender
from hydration_core.record import Record
from hydration_core.replay.transform import Transform, job_tags, origin_of

T0 = 1_720_000_800 * 10**9  # 2024-07-03T10:00:00Z
HOUR = 3600 * 10**9


def line(message="hello", labels=None, facets=None, ns=T0):
    return Record(ns, message, labels or {}, facets or {})


def numbered(count, start=T0):
    return [line(f"line {n}", {"service": f"s{n % 3}"}, {"n": n}, start + n) for n in range(count)]


def awkward():
    nested = "bottom"
    for _ in range(20):
        nested = {"in": nested}
    lines = [
        line("nul \0 here", {"nul": "a\0b"}, {"k\0": "v", "spelt": "\\u0000", "both": "\\\0"}),
        line("x" * 200_000),
        line("large field", {"large": "東" * 20_000}, {"larger": "y" * 100_000, "small": "s"}),
        line("many fields", facets={f"field{n}": f"value{n}" for n in range(1200)}),
        line("many labels", {f"label{n}": f"value{n}" for n in range(200)}),
        line("dots", {"app": "one", "app.kubernetes.io/name": "two", "app_kubernetes_io_name": "three"}),
        line("clash", {"same": "label"}, {"same": "facet", "a.b": "dotted", "a": {"b": "nested"}}),
        line("number", facets={"status": 200}),
        line("then text", facets={"status": "OK"}),
        line("then object", facets={"status": {"code": 1.5}}),
        line("odd names", {"": "empty", ".": "dot", "__x": "dunder", "9": "digit", "名": "kanji"}),
        line(
            "values", {"tags": ["p", "q"]}, {"t": True, "no": None, "e": "", "o": {}, "l": [], "i": -(2**63)}
        ),
        line("deep", facets={"top": nested}),
        line('tab\t newline\n return\r "quote" back\\slash \\. \\N %s \u2028 😀'),
        line(""),
    ]
    for number, record in enumerate(lines):
        record.time_ns = T0 + number * 1_000_000_001
    return lines


class Job:
    """One job's use of one destination."""

    def __init__(self, settings, retention=None, job_id=None):
        self.id, self.settings = job_id or str(uuid.uuid4()), settings
        self.destination = open_destination("backend", settings, self.id)
        self._transform = Transform(job_tags(self.id, retention, settings))

    def tag(self, records, key="20240703/10/a.json.gz"):
        for position, record in enumerate(records):
            record.position, record.size = position, len(msgspec.json.encode(record))
        self._transform.apply(records, origin_of(self.id, key, "etag"))
        return records

    def deliver(self, tagged, patience=30):
        """With a new sender, as a worker has that takes over a part."""
        return Sender(self.destination, None, patience).deliver(tagged, threading.Event())

    def replay(self, records, patience=30):
        return self.deliver(self.tag(records), patience)


def counts(outcome):
    return outcome.delivered, outcome.rejected, len(outcome.unsent)
