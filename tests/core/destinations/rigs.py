"""Each destination with a backend, behind one face, so that one suite can hold them all to the same rules.

settings        a destination that works
wrong_login()   one whose credential, SECRET, is wrong
front           the StandIn that its requests reach, if it speaks HTTP
read(job_id)    what the backend holds: (ns, message, labels, facets) for each line
spoil(record)   changes a record so that the backend rejects it
"""

import gzip
import json
import re
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from hydration_core.destinations import settings as kinds
from hydration_core.destinations.postgres.reading import read_lines

SECRET = "s3cr3t-credential"


class Postgres:
    def __init__(self, url):
        self.settings = kinds.PostgresSettings(url=url)

    def wrong_login(self):
        return replace(self.settings, url=re.sub(r":\w+@", f":{SECRET}@", self.settings.url))

    def read(self, job_id):
        found, after = [], None
        while page := read_lines(self.settings, job_id, after, 1000):
            found += [(r.time_ns, r.message, r.labels, r.facets) for r in page]
            after = page[-1].time_ns, page[-1].origin, page[-1].position
        return found


class _Http:
    def wrong_login(self):
        self.front.required = {"Authorization": "Bearer right"}
        return replace(self.settings, headers={"Authorization": f"Bearer {SECRET}"})


class Otlp(_Http):
    def __init__(self, receiver):
        self.front, self.settings = receiver, kinds.OtlpSettings(url=receiver.url, max_age="unlimited")
        receiver.rejects = lambda line: line["message"] == "spoiled"

    def spoil(self, record):
        record.message = "spoiled"

    def read(self, job_id):
        lines = self.front.of(job_id)
        return [
            (line["ns"], line["message"], _without(line["labels"], "service.name"), line["facets"])
            for line in lines
        ]


class Loki(_Http):
    def __init__(self, loki):
        self.front, self.settings = loki, kinds.LokiSettings(url=loki.url, max_age="unlimited")
        loki.max_age_hours = None

    def spoil(self, record):
        record.message = "x" * 300_000

    def read(self, job_id):
        """Metadata is flat text and does not tell labels from facets, so all of it is given as `labels`."""
        found = []
        for entry in self.front.of(job_id):
            message, _, in_line = entry["line"].partition("\nhydration_fields=")
            overflow = json.loads(entry["metadata"].pop("hydration_fields", in_line or "{}"))
            flat = _without(entry["stream"] | entry["metadata"], "hydration_hour", "hydration_id")
            found.append((entry["ns"], message, flat, overflow))
        return found


class OpenSearch(_Http):
    def __init__(self, server, proxy):
        self._server, self.front = server, proxy
        self.settings = kinds.OpenSearchSettings(url=proxy.root, replicas=0)

    def spoil(self, record):
        record.facets = {"past its parser's limit": 10**2000}

    def read(self, job_id):
        return [
            (
                _ns(document["@timestamp"]),
                document["message"],
                *(document[k] | document.get("unindexed", {}).get(k, {}) for k in ("labels", "facets")),
            )
            for document in self._server.documents(job_id)
        ]


class Folder:
    def __init__(self, path):
        self.settings = kinds.FilesSettings(url=str(path / "exports"))

    def objects(self, job_id):
        root = Path(self.settings.url, job_id)
        return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}

    def read(self, job_id):
        rows = [row for data in self.objects(job_id).values() for row in gzip.decompress(data).splitlines()]
        return [(_ns(r["timestamp"]), r["message"], r["labels"], r["facets"]) for r in map(json.loads, rows)]


class Bucket(Folder):
    def __init__(self, minio, name, proxy, monkeypatch):
        self._s3, self._name, self.front, self._monkeypatch = minio.client(), name, proxy, monkeypatch
        self.settings = kinds.FilesSettings(url=f"s3://{name}/exports/")
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.root)

    def wrong_login(self):
        self._monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        return self.settings

    def objects(self, job_id):
        prefix = f"exports/{job_id}/"
        listed = self._s3.list_objects_v2(Bucket=self._name, Prefix=prefix).get("Contents", [])
        return {
            key.removeprefix(prefix): self._s3.get_object(Bucket=self._name, Key=key)["Body"].read()
            for key in (entry["Key"] for entry in listed)
        }


def _ns(stamp):
    seconds, digits = stamp.removesuffix("Z").split(".")
    return int(datetime.fromisoformat(seconds + "Z").timestamp()) * 10**9 + int(digits.ljust(9, "0"))


def _without(fields, *names):
    return {name: value for name, value in fields.items() if name not in names}
