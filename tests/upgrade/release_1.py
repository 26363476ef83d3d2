"""What release 0.1.0 (schema 1, reader 1) stored. Its own code made `release_1.tar.xz`, which is never edited.

database.sql            a pg_dump, with the lines of the destination `local`
archives/               the objects, in the bucket `logs`. Each source line ends in `#` and its number
exports/                what the files destination `export` held
indexes.json            what the opensearch destination `search` held
otlp.json               what the destination `otlp` had received
answers.json            each job's `job-progress`, under a name that says what befell it
statements.json         each kind of transaction that the roles sent to Postgres
tokens.json, idempotent_bodies.json

An archive's first hour is one part, of objects with 30, 10,500 and 30 lines. Its second has one of 30.
A "paused" or "killed" job stopped in the long object; in `text`, in the middle of a stack trace.
A killed worker had sent lines that it had not checkpointed.
"""

import json
import tarfile
from functools import cache
from pathlib import Path

import requests

from tests.support.numbered import exported, put
from tests.support.rig import Rig

LINES = 10_590


@cache
def stored():
    with tarfile.open(Path(__file__).with_name("release_1.tar.xz")) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def stored_json(name):
    return json.loads(stored()[f"{name}.json"])


def stored_folder(name):
    return {path.partition("/")[2]: data for path, data in stored().items() if path.startswith(f"{name}/")}


def source_lines(messages):
    """The number of each source line, whether or not the reader joined it to others."""
    return sorted(int(line.rpartition("#")[2]) for message in messages for line in message.split("\n"))


class Upgraded(Rig):
    """The present release, on what the first one stored."""

    def open(self, s3):
        self.s3, self.answers = s3, stored_json("answers")
        self.jobs = {name: answer["jobId"] for name, answer in self.answers.items()}
        for key, data in stored_folder("exports").items():
            put(self.folder / "exports", key, data)
        self.point_at_backends("http://127.0.0.1:9")

    def point_at_backends(self, search_url):
        """They listen elsewhere than those that the release wrote to, so the jobs' addresses follow them."""
        self.configure(
            "max_concurrent_jobs = 50",
            f'[destinations.export]\ntype = "files"\nurl = "{self.folder}/exports"\n'
            f'[destinations.search]\ntype = "opensearch"\nurl = "{search_url}"',
            self.s3.storage_url,
        )
        for row in self.db.rows("SELECT id, spec FROM hydration_jobs"):
            spec = json.loads(row["spec"])
            spec["address"] = self.service.address_of(self.service.settings.destinations[spec["destination"]])
            self.db.rows(
                "UPDATE hydration_jobs SET spec = %(spec)s WHERE id = %(id)s",
                id=row["id"],
                spec=json.dumps(spec),
            )

    def load_index(self, job, opensearch):
        self.opensearch, index = opensearch, stored_json("indexes")[job]
        self.point_at_backends(opensearch.url)
        url, documents = f"{opensearch.url}/hydration-{job}", index.pop("documents")
        requests.delete(url, timeout=60)
        requests.put(url, json=index | {"settings": {"number_of_replicas": 0}}, timeout=60).raise_for_status()
        rows = [row for each in documents for row in ({"create": {"_id": each.pop("_id")}}, each)]
        body, headers = (
            "".join(json.dumps(row) + "\n" for row in rows),
            {"Content-Type": "application/x-ndjson"},
        )
        assert not requests.post(f"{url}/_bulk", body, headers=headers, timeout=60).json()["errors"]

    def wake(self, name):
        """Lets this job alone go on."""
        job = self.jobs[name]
        self.db.rows(
            "UPDATE hydration_jobs SET status = 'PAUSED' WHERE status = 'HYDRATING' AND id <> %(job)s",
            job=job,
        )
        # Redis has lost its messages, and the killed workers' leases have run out.
        self.db.rows("UPDATE parts SET offered_at = NULL")
        self.expire_leases()
        if self.status(job) == "PAUSED":
            self.act("resume", job)
        return job

    def otlp_lines(self, job):
        """Those that the release sent, and those sent since."""
        return [line for line in stored_json("otlp") if line["job"] == job], self.receiver.of(job)

    def messages(self, job):
        lines = {
            "local": lambda: self.logs(job),
            "export": lambda: exported(self.folder / "exports" / job),
            "search": lambda: self.opensearch.documents(job),
            "otlp": lambda: [line for lines in self.otlp_lines(job) for line in lines],
        }[self.progress(job)["destination"]]()
        return [line["message"] for line in lines]
