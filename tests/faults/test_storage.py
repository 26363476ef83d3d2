"""S3 misbehaving under real workers."""

import threading
import time

import pytest

from tests.support.client import complete, outcome
from tests.support.cluster import running_cluster
from tests.support.filing import key_at
from tests.support.numbered import HOUR, line, numbered, numbers, packed
from tests.support.rig import configuration
from tests.support.s3 import S3Server
from tests.support.waiting import wait_for

LINES = list(range(30_000))


@pytest.fixture
def s3():
    with S3Server() as server:
        server.put_all(dict(numbered("a", lines=len(LINES))))
        yield server


@pytest.fixture
def cluster(s3, receiver):
    with running_cluster(
        configuration(s3.storage_url, receiver, "lease_seconds = 3"), AWS_ENDPOINT_URL=s3.url
    ) as made:
        yield made


def test_resets_refusals_and_a_stall_leave_no_gap_and_a_stall_keeps_the_lease(cluster, s3, receiver):
    worker = cluster.add_worker()
    job_of = {}
    for fault in ("reset", 503):
        s3.fail(fault, times=2)
        job_of[fault] = cluster.finish(cluster.submit("a"))["jobId"]
        assert s3.faults_left() == 0
    s3.fail("stall", until=threading.Event())
    job_of["stall"] = cluster.submit("a")
    lease = "SELECT lease_until FROM parts WHERE state = 'running'"
    wait_for(lambda: not s3.faults_left(), "the stall")
    first = cluster.db.value(lease)
    wait_for(lambda: (cluster.db.value(lease) - first).total_seconds() > 3, "the lease to be renewed")
    worker.terminate()
    assert worker.wait(10) == 0
    cluster.add_worker()
    for job in job_of.values():
        assert outcome(cluster.finish(job)) == complete(len(LINES))
        assert numbers(receiver.of(job)) == LINES


def test_workers_are_killed_while_they_list_check_and_wait(cluster, s3, receiver):
    now = int(time.time() * 1000)
    for key, n in ((key_at("live/%Y%m%d/%H/x", now), 0), (key_at("live/%Y%m%d/%H/x", now + 6 * HOUR), 1)):
        s3.put(key, packed([line(now - 1, "x", n=n)]))
    released, worker = threading.Event(), cluster.add_worker(HYDRATION_LEASE_SECONDS="1")
    s3.fail("stall", on="list", key="live/", until=released)
    s3.fail("stall", key=key, until=released)
    job = cluster.submit("live", startTsMs=now - HOUR, endTsMs=now, settleSeconds=600)
    for faults_left in (1, 0):
        wait_for(lambda: s3.faults_left() == faults_left, "the stall")  # noqa: B023
        worker.processes()[1].kill()
    wait_for(lambda: len(receiver.of(job)) == 2 and not cluster.running_parts(job), "the wait for uploads")
    worker.kill_all()
    s3.put("live/new", packed([line(now - 1, "x", n=2)]))
    cluster.db.rows(
        """UPDATE hydration_jobs SET complete_until_ms = complete_until_ms - 600000;
        UPDATE parts SET not_before = now()"""
    )
    cluster.add_worker()
    assert outcome(cluster.finish(job)) == complete(3) and numbers(receiver.of(job)) == [0, 1, 2]
