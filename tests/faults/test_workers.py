"""Workers that are killed, frozen and stopped in mid-job."""

import signal
from collections import Counter

import pytest

from cli.stack.child import alive, signal_each
from tests.faults import saboteur
from tests.support.client import complete, outcome
from tests.support.numbered import BY_MINUTE_AND_PARITY, counts_of, exported, key_of, numbers, write_numbered
from tests.support.waiting import wait_for

BIG = list(range(80_000))
BIG_COUNTS = counts_of(BIG, lines=len(BIG))
SHORT_LEASE = {"HYDRATION_LEASE_SECONDS": "2"}


def repeats(lines, expected):
    seen = Counter(numbers(lines))
    assert sorted(seen) == expected, "lines were lost"
    return seen.total() - len(seen)


@pytest.mark.parametrize("victim", ["worker", "child"])
def test_after_sigkill_the_job_goes_on_from_inside_its_object(cluster, receiver, gate, victim):
    worker, held = cluster.add_worker(**SHORT_LEASE), gate(45_000)
    job = cluster.submit("big", countBy=BY_MINUTE_AND_PARITY)
    held.wait()
    if victim == "worker":
        worker.kill()
        cluster.add_worker()
    else:
        worker.processes()[1].kill()
    held.open()
    assert outcome(cluster.finish(job)) == complete(len(BIG))
    assert 0 < repeats(receiver.of(job), BIG) <= 20_000
    assert cluster.counts(job) == BIG_COUNTS


def test_children_that_are_still_starting_go_with_their_killed_worker(cluster):
    """Each of two holds the other's pipe open, so neither would see the parent's end of it close."""
    worker = cluster.add_worker(2, wait=False, program=saboteur.PROGRAM, SLOW_CHILDREN="1")
    wait_for(lambda: len(worker.processes()) == 3, "both children")
    children = worker.processes()[1:]
    worker.kill()
    try:
        wait_for(lambda: not any(map(alive, children)), "the children to go", 20)
    finally:
        signal_each(children, signal.SIGKILL)


def test_a_worker_replaces_the_children_that_die_while_it_starts(cluster):
    worker = cluster.add_worker(2, program=saboteur.PROGRAM, LOSE_CHILDREN="1")
    job = cluster.submit("hours", 12)
    wait_for(lambda: cluster.is_up(worker) and cluster.status(job) == "DONE", "the job")
    assert outcome(cluster.progress(job)) == complete(1200)
    assert len(worker.processes()) == 3


def test_a_batch_that_was_never_acknowledged_is_sent_again(cluster, receiver):
    worker, receiver.status = cluster.add_worker(**SHORT_LEASE), 503
    job = cluster.submit("big")
    wait_for(lambda: "503" in str(cluster.progress(job)["waitingFor"]), "a checkpoint during the refusals")
    worker.kill_all()
    receiver.status = None
    cluster.add_worker()
    assert outcome(cluster.finish(job)) == complete(len(BIG))
    assert repeats(receiver.of(job), BIG) <= 20_000


@pytest.mark.parametrize("destination", ["local", "export"])
def test_a_death_between_the_write_and_the_checkpoint_repeats_nothing(cluster, tmp_path, destination):
    for life in "ab":
        (tmp_path / life).touch()
    written = write_numbered(cluster.root, "two", objects=2, lines=16_000)
    cluster.add_worker(program=saboteur.PROGRAM, DIE_AFTER_WRITE=str(tmp_path), **SHORT_LEASE)
    job = cluster.submit("two", destination=destination, countBy=BY_MINUTE_AND_PARITY)
    assert outcome(cluster.finish(job)) == complete(len(written))
    assert numbers(cluster.logs(job) if destination == "local" else exported(cluster.export / job)) == written
    assert list(tmp_path.iterdir()) == []
    assert cluster.counts(job) == counts_of(written, objects=2, lines=16_000)


def test_a_worker_that_thaws_after_its_lease_changes_nothing_and_stops(cluster, receiver, gate):
    frozen, held = cluster.add_worker(**SHORT_LEASE), gate(10_000)
    job = cluster.submit("big", countBy=BY_MINUTE_AND_PARITY)
    held.wait()
    frozen.signal_all(signal.SIGSTOP)
    held.open()
    # Its successor is frozen in turn, with a long lease, so that the part is still running when the first thaws.
    held = gate(50_000)
    successor = cluster.add_worker()
    held.wait()
    successor.signal_all(signal.SIGSTOP)
    held.open()
    tables = """SELECT * FROM hydration_jobs, parts, objects
        WHERE id = %(job)s AND parts.job_id = id AND objects.job_id = id"""
    before = wait_for(
        lambda: (rows := cluster.db.rows(tables, job=job)) == cluster.db.rows(tables, job=job) and rows
    )
    frozen.signal_all(signal.SIGCONT)
    wait_for(
        lambda: f'"lost the lease", "job": "{job}"' in cluster.log.read_text(),
        "the thawed worker to stop",
        15,
    )
    assert cluster.db.rows(tables, job=job) == before
    successor.signal_all(signal.SIGCONT)
    assert outcome(cluster.finish(job)) == complete(len(BIG))
    assert repeats(receiver.of(job), BIG) <= 20_000
    assert cluster.counts(job) == BIG_COUNTS


@pytest.mark.parametrize("everyone", [False, True], ids=["parent", "whole group"])
def test_sigterm_repeats_nothing(cluster, receiver, everyone):
    worker, receiver.delay = cluster.add_worker(), 0.5
    job = cluster.submit("big")
    wait_for(lambda: receiver.lines, "the first lines")
    worker.signal_all(signal.SIGTERM) if everyone else worker.terminate()
    assert worker.wait(10) == 0
    assert cluster.running_parts(job) == 0
    assert cluster.progress(job)["deliveredLines"] == len(receiver.lines) < len(BIG)
    receiver.delay = 0
    cluster.add_worker()
    assert outcome(cluster.finish(job)) == complete(len(BIG))
    assert numbers(receiver.of(job)) == BIG


def test_sigterm_does_not_wait_for_a_request_that_hangs(cluster, receiver, gate):
    worker, held = cluster.add_worker(), gate(10_000)
    job = cluster.submit("big")
    held.wait()
    worker.terminate()
    assert worker.wait(10) == 0
    assert cluster.running_parts(job) == 0
    held.open()
    cluster.add_worker()
    assert outcome(cluster.finish(job)) == complete(len(BIG))
    assert repeats(receiver.of(job), BIG) <= 20_000


@pytest.mark.parametrize("fault", ["DIE_READING", "RAISE_READING"])
def test_an_object_that_kills_its_process_is_named_and_stops_nothing_else(cluster, receiver, fault):
    written, poison = write_numbered(cluster.root, "poison", hours=2, objects=3), key_of("poison", 0, 1)
    cluster.add_worker(2, program=saboteur.PROGRAM, HYDRATION_LEASE_SECONDS="1", **{fault: poison})
    job, other = (
        cluster.submit("poison", 2, destination="local"),
        cluster.submit("hours", 12, destination="local"),
    )
    failed = cluster.finish(job)
    assert (failed["jobStatus"], failed["failedObjects"], failed["deliveredLines"]) == ("FAILED", 1, 50)
    assert poison in failed["errorMsg"]
    assert numbers(cluster.logs(job)) == written[:10] + written[20:]
    assert outcome(cluster.finish(other)) == complete(1200)
