"""The jobs of `make chaos`: keeping some running, and auditing each once it has ended."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.faults import chaos_counts, chaos_index, saboteur
from tests.faults.chaos_faults import POISON
from tests.support.client import ENDED
from tests.support.numbered import BY_MINUTE_AND_PARITY, exported, label, numbers

LEASE_SECONDS = 3
JOBS_AT_ONCE = 4
# Name: hours, objects in an hour, lines in an object.
ARCHIVES = {"deep": (1, 1, 50_000), "wide": (1, 24, 1000), "long": (12, 2, 800), POISON: (2, 3, 300)}


@dataclass
class Expected:
    destination: str
    total: int
    numbers: set
    lines_in_an_object: int
    # An object that the job may fail on, and its lines.
    key: str | None = None
    spoilt: set = field(default_factory=set)
    canceled: bool = False
    # Changes the archive once the job is DONE, for a refresh.
    before_refresh: Callable[[], None] | None = None
    # Mends the archive once the job has FAILED, for a retry.
    before_retry: Callable[[], None] | None = None


class Run:
    def __init__(self, seed, cluster, s3, index_s3, receiver, export):
        self.cluster, self.s3, self.receiver, self.export = cluster, s3, receiver, export
        self.chance, self._jobs_chance = random.Random(seed), random.Random(f"jobs {seed}")
        self.lease_seconds, self.open, self.tally, self.problems = LEASE_SECONDS, {}, Counter(), []
        # The audited jobs into postgres, with their numbers of lines, and those whose purge has failed since.
        self.stored, self.purging = {}, []
        # The jobs whose range ends now.
        self.live = set()
        # The index jobs of each archive that are still to be audited, and the archives for which they have been.
        self.index_s3, self.building, self.indexed = index_s3, {}, []

    def add_worker(self):
        return self.cluster.add_worker(
            2, wait=False, program=saboteur.PROGRAM, DIE_READING=f"{POISON}/20240703/10/000001"
        )

    def submit(self, archive, shape=None, body=None, only=None, **more):
        hours, objects, lines = shape or ARCHIVES[archive]
        destination, odd = (
            self._jobs_chance.choice(["otlp", "local", "export"]),
            self._jobs_chance.random() < 0.4,
        )
        filters = [label("parity", "eq", "odd")] if odd else []
        filters += [{"field": "n", "operation": "in", "values": list(map(str, only))}] if only else []
        body = (body or {}) | {"countBy": BY_MINUTE_AND_PARITY if self._jobs_chance.random() < 0.7 else None}
        job = self.cluster.submit(archive, hours, destination=destination, filters=filters, **body)
        total = hours * objects * lines
        wanted = {n for n in range(odd, total, 1 + odd) if not only or n in only}
        self.open[job] = Expected(destination, total, wanted, lines, **more)
        return job

    def keep_busy(self):
        """Returns when a worker holds a part, so that the next fault comes in mid-job."""
        self.audit_ended()
        while len(self.open) < JOBS_AT_ONCE:
            self.submit(self._jobs_chance.choice(["deep", "wide", "long"]))
        held = "SELECT count(*) FROM parts WHERE state = 'running' AND lease_until > now()"
        return self.cluster.db.value(held)

    def audit_ended(self):
        chaos_index.audit_ended_builds(self)
        for job in list(self.open):
            status, expected = self.cluster.status(job), self.open[job]
            if status == "DONE" and expected.before_refresh:
                expected.before_refresh()
                if self.cluster.call("refresh", {"jobId": job}).ok:
                    expected.before_refresh = None
            elif status == "FAILED" and expected.before_retry:
                expected.before_retry()
                if (answer := self.cluster.call("retry", {"jobId": job})).status_code not in (429, 503):
                    expected.before_retry = None
                    self.require(answer.ok, job, f"was not retried: {answer.text}")
                    self.tally.update({"jobs retried": 1})
            elif status in ENDED and self._has_come_to_rest(job):
                for problem in self._audit(job, self.open.pop(job)):
                    self.require(False, job, problem)
        return not (self.open or self.building)

    def require(self, is_right, job, problem):
        if not is_right:
            self.problems.append(problem)
            print(f"PROBLEM job {job}: {problem}", flush=True)

    def _has_come_to_rest(self, job):
        sweeps = "SELECT count(*) FROM sweeps WHERE job_id = %(job)s"
        is_busy = self.cluster.running_parts(job) or self.cluster.db.value(sweeps, job=job)
        return not is_busy and not self.cluster.progress(job)["tallyPending"]

    def _audit(self, job, expected):
        seen, lines = self.cluster.progress(job), self._take_lines(job, expected.destination)
        found = Counter(numbers(lines))
        lost_leases, tallied = self.cluster.db.row(
            "SELECT expired_leases, uncounted_lines FROM hydration_jobs WHERE id = %(job)s", job=job
        ).values()
        if seen["countBy"]:
            counted = self.cluster.counts(job)
            yield from chaos_counts.problems(counted, seen["filteredLines"] - tallied, lines)
            self.tally.update({"rows of counts audited": len(counted)})
        status, repeats = seen["jobStatus"], found.total() - len(found)
        missing = set() if status == "CANCELED" else expected.numbers - found.keys()
        if (
            status == "FAILED"
            and expected.key
            and expected.key in seen["errorMsg"]
            and seen["failedObjects"] == 1
        ):
            missing -= expected.spoilt
        elif status != ("CANCELED" if expected.canceled else "DONE"):
            yield f"ended {status}: {seen['errorMsg']}"
        if missing:
            yield f"lost {len(missing)} lines"
        if strange := found.keys() - expected.numbers:
            yield f"delivered {len(strange)} lines that it should not have"
        if repeats > (20_000 * lost_leases + seen["repeatedLines"] if expected.destination == "otlp" else 0):
            yield f"repeated {repeats} lines in {expected.destination}, with {lost_leases} lost leases"
        if not lost_leases and found.total() != seen["deliveredLines"] + seen["repeatedLines"]:
            yield f"counted {seen['jobSummary']} for {found.total()} lines and repeats, with no lost lease"
        uncounted = 0
        if expected.destination == "otlp" and status == "CANCELED":
            # It cannot be tallied, so nobody counts what a dead worker sent. Without one, all that is left out
            # are an old version's lines that the new version had not come to.
            uncounted = len(found) if lost_leases else seen["repeatedLines"] - repeats
        elif expected.destination == "otlp" and status == "FAILED" and lost_leases:
            uncounted = len(found.keys() & expected.spoilt)
        if not len(found) - uncounted <= seen["filteredLines"] == seen["deliveredLines"] <= len(found):
            yield f"counted {seen['jobSummary']} for {len(found)} lines, with {lost_leases} lost leases"
        read_or_skipped = seen["totalLines"] + seen["skippedObjects"] * expected.lines_in_an_object
        if status == "DONE" and (read_or_skipped, seen["bytesRead"]) != (expected.total, seen["bytesTotal"]):
            yield f"counted {seen['jobSummary']} for {expected.total} records"
        if expected.destination == "local" and found:
            self.stored[job] = len(found)
        self.tally.update({"lines found by a tally": tallied})
        self.tally.update({f"jobs {status}": 1, "leases lost": lost_leases, "lines lost": len(missing)})
        self.tally.update(
            {"objects checked": seen["checkedObjects"], "objects found late": seen["lateObjects"]}
        )
        self.tally.update({"objects skipped by the index": seen["skippedObjects"]})
        self.tally.update({f"lines audited in {expected.destination}": len(found)})
        self.tally.update({f"lines repeated in {expected.destination}": repeats})

    def _take_lines(self, job, destination):
        if destination == "otlp":
            return self.receiver.by_job.pop(job, [])
        return self.cluster.logs(job) if destination == "local" else exported(self.export / job)
