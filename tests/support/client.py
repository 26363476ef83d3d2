"""A client of the REST API, as the tests use it."""

import json

import requests

from tests.support.numbered import HOUR, T0
from tests.support.waiting import wait_for

TOKEN = "test-" + "0123456789abcdef" * 2
ENDED = ("DONE", "FAILED", "CANCELED")


class Client:
    def __init__(self, url):
        self.url = url

    def request(self, method, path, **options):
        return requests.request(method, self.url + path, timeout=60, **options)

    def call(self, name, body=None, *, token=TOKEN, headers=None, data=None):
        method = "GET" if name in ("list-archives", "list-destinations", "whoami") else "POST"
        headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        data = data if body is None else json.dumps(body)
        return self.request(method, f"/hydration/query/{name}", data=data, headers=headers)

    def ok(self, name, body=None, **options):
        answer = self.call(name, body, **options)
        assert answer.status_code == 200, f"{name}: {answer.status_code} {answer.text}"
        return json.loads(answer.text)

    def refused(self, name, body=None, status=400, **options):
        """The error's one line."""
        answer = self.call(name, body, **options)
        assert answer.status_code == status, f"{name}: {answer.status_code} {answer.text}"
        assert answer.headers["Content-Type"].startswith("text/plain")
        (text,) = answer.text.splitlines()
        return text

    def submit(self, archive, hours=1, **more):
        return self.ok("hydrate", hydrate_body(archive, hours, **more))["jobId"]

    def act(self, name, job, **more):
        return self.ok(name, {"jobId": job} | more)

    def progress(self, job):
        """The job, with its summary's keys beside its own."""
        answer = self.act("job-progress", job)
        return answer | json.loads(answer["jobSummary"])

    def status(self, job):
        return self.progress(job)["jobStatus"]

    def finish(self, job, seconds=120):
        wait_for(lambda: self.status(job) in ENDED, "the end of the job", seconds)
        return self.progress(job)

    def logs(self, job, count=1000, **more):
        lines, cursor = [], None
        while True:
            page = self.act("job-logs", job, count=count, cursor=cursor, **more)
            lines += page["lines"]
            if not (cursor := page["cursor"]):
                return lines

    def counts(self, job):
        """Lines by the milliseconds from T0 to the row's start, and then its values."""
        rows = self.act("job-counts", job)["rows"]
        counted = {(row["startTsMs"] - T0, *row["values"].values()): row["lines"] for row in rows}
        assert len(counted) == len(rows), "a row is there twice"
        return counted


def hydrate_body(archive, hours=1, **more):
    return {"archiveName": archive, "startTsMs": T0, "endTsMs": T0 + hours * HOUR} | more


def outcome(job):
    """Status and counters, to compare with `complete`."""
    return {
        key: job[key] for key in ("jobStatus", "errorMsg", "totalLines", "filteredLines", "deliveredLines")
    }


def complete(total, matched=None):
    matched = total if matched is None else matched
    counters = {"totalLines": total, "filteredLines": matched, "deliveredLines": matched}
    return {"jobStatus": "DONE", "errorMsg": None} | counters
