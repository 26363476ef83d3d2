"""How a worker's run of a part ends."""

import threading
import time

from tests.support.client import complete, outcome
from tests.support.numbered import exported, numbers, write_numbered
from tests.support.otlp import decode

BUSY = (503, {"Retry-After": "30"})


def test_batches_acknowledged_after_one_that_was_refused_are_not_sent_again(rig, receiver):
    written, answer, later = write_numbered(rig.root, "a", lines=12_000), receiver.answer, threading.Event()

    def refuse_one_once_a_later_one_is_in(request):
        sent = numbers(decode(request.body))
        if 3000 in sent and later.wait(30):
            return *BUSY, b""
        if sent[0] > 3000:
            later.set()
        return answer(request)

    receiver.answer = refuse_one_once_a_later_one_is_in
    job = rig.submit("a")
    rig.work()
    assert 3000 not in numbers(receiver.lines) and max(numbers(receiver.lines)) > 3000
    assert len(receiver.lines) == rig.progress(job)["deliveredLines"]
    receiver.answer = answer
    assert outcome(rig.finish(job)) == complete(len(written))
    assert numbers(receiver.lines) == written


def test_a_busy_destination_holds_back_all_of_the_jobs_hours(rig, receiver):
    write_numbered(rig.root, "a", hours=6)
    receiver.status = BUSY
    rig.submit("a", 6)
    rig.work()
    rig.reconcile()
    rig.work()
    assert len(receiver.requests) == 1


def test_an_outage_fails_the_job_only_after_max_outage_and_retry_goes_on(rig, receiver):
    write_numbered(rig.root, "a")
    receiver.status = BUSY
    job = rig.submit("a")
    for minutes, status in [(0, "HYDRATING"), (59, "HYDRATING"), (2, "FAILED")]:
        rig.db.rows("UPDATE parts SET stuck_since = stuck_since - %(n)s * interval '1 minute'", n=minutes)
        rig.skip_waits()
        rig.work()
        assert rig.status(job) == status
    assert "max_outage" in rig.progress(job)["errorMsg"] and "503" in rig.progress(job)["errorMsg"]
    receiver.status = None
    rig.act("retry", job)
    assert outcome(rig.finish(job)) == complete(10)


def test_a_long_run_yields_between_objects_to_a_job_that_waits(rig, receiver):
    rig.configure("lease_seconds = 1")
    written = write_numbered(rig.root, "a", objects=3, lines=30_000)
    long, receiver.delay = rig.listed("a", 64), 0.6
    part = rig.next_part()
    short = rig.submit("a", filters=[{"field": "n", "operation": "eq", "value": "0"}], isDryRun=True)
    rig.run(part)
    assert rig.progress(long)["deliveredLines"] in (30_000, 60_000)
    assert rig.next_part().job == short
    receiver.delay = 0
    assert outcome(rig.finish(long)) == complete(len(written))
    assert numbers(receiver.lines) == written


def test_an_export_is_the_same_however_often_it_is_stopped_and_is_itself_an_archive(rig):
    written = write_numbered(rig.root, "a", lines=35_000)
    rig.configure(rest=f'[destinations.export]\ntype = "files"\nurl = "{rig.root}"')
    steady = rig.finish(rig.submit("a", destination="export"))["jobId"]
    stopped, turns = rig.submit("a", destination="export"), 0
    while part := rig.next_part():
        turns += 1
        ticks = iter(range(25 * turns))
        rig.run(
            part,
            deadline=lambda ticks=ticks: None if next(ticks, None) is not None else time.monotonic() + 60,
        )
    assert turns > 2 and outcome(rig.progress(stopped)) == complete(len(written))
    spans = [
        sorted(numbers(exported(path))[0] for path in (rig.root / job).rglob("*.gz"))
        for job in (steady, stopped)
    ]
    assert spans[0] == spans[1] and numbers(exported(rig.root / stopped)) == written
    assert outcome(rig.finish(rig.submit(stopped, destination="local"))) == complete(len(written))
