"""Redis, Postgres and the destination failing in mid-job, and messages that go astray."""

import contextlib
import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from cli.stack.child import family, signal_each
from tests.support.client import complete, outcome
from tests.support.numbered import HOUR, T0, numbers
from tests.support.waiting import wait_for
from workers.app import LISTS, ORDINARY, TASK, create_app

BIG, HOURS = list(range(80_000)), list(range(1200))


def test_redis_killed_and_back_empty(cluster, receiver):
    cluster.add_worker(2)
    receiver.delay = 0.3
    jobs = running, paused_before, paused_during, canceled = [cluster.submit("hours", 12) for _ in range(4)]
    wait_for(lambda: all(map(receiver.of, jobs)), "every job's first lines")
    cluster.act("pause", paused_before)
    cluster.redis_server.process.kill()
    cluster.redis_server.process.wait()
    cluster.act("pause", paused_during)
    cluster.act("cancel", canceled)
    submitted = cluster.submit("hours", 12)
    receiver.delay = 0
    cluster.redis_server.start()
    for job in (running, submitted):
        assert outcome(cluster.finish(job)) == complete(1200)
        assert numbers(receiver.of(job)) == HOURS
    assert [cluster.status(job) for job in jobs[1:]] == ["PAUSED", "PAUSED", "CANCELED"]
    for job in (paused_before, paused_during):
        assert cluster.progress(job)["deliveredLines"] == len(receiver.of(job)) < 1200
        cluster.act("resume", job)
        assert outcome(cluster.finish(job)) == complete(1200)
        assert numbers(receiver.of(job)) == HOURS


def test_a_dropped_message_is_sent_again_and_a_waiting_one_is_not(cluster, receiver):
    cluster.redis.delete(*LISTS)
    waiting, dropped = cluster.submit("hours", 12), cluster.submit("hours", 12)
    assert dropped in cluster.redis.lpop(LISTS[0]).decode()
    wait_for(lambda: cluster.redis.llen(LISTS[0]) > 1, "the message to be sent again")
    queued = [json.loads(message)["headers"]["id"][:36] for message in cluster.redis.lrange(LISTS[0], 0, -1)]
    assert queued == [dropped, waiting]
    cluster.add_worker()
    assert outcome(cluster.finish(dropped)) == complete(1200)
    assert numbers(receiver.of(dropped)) == HOURS


def test_an_hour_runs_once_however_often_its_message_comes(cluster, receiver):
    job, app = cluster.submit("hours", 12), create_app(cluster.redis_server.url)
    for hour in sorted([*range(12)] * 3):
        app.send_task(TASK, kwargs={"job": job, "hour": hour, "part": 0}, priority=ORDINARY)
    receiver.delay = 0.1
    cluster.add_worker(3)
    assert outcome(cluster.finish(job)) == complete(1200)
    assert numbers(receiver.of(job)) == HOURS
    assert cluster.db.value("SELECT max(epoch) FROM parts WHERE job_id = %(job)s", job=job) == 1


def test_postgres_restarted(cluster, receiver, gate):
    cluster.add_worker(2)
    held = gate(20_000)
    job, local = cluster.submit("big"), cluster.submit("big", destination="local")
    held.wait()
    cluster.postgres.stop()
    held.open()
    assert cluster.refused("job-progress", {"jobId": job}, 503) == "Postgres is unreachable"
    cluster.postgres.start()
    assert outcome(cluster.finish(job)) == outcome(cluster.finish(local)) == complete(len(BIG))
    assert numbers(receiver.of(job)) == numbers(cluster.logs(local)) == BIG


def test_a_job_waits_for_its_destination_without_a_worker_and_says_why(cluster, receiver):
    cluster.add_worker()
    receiver.script = [(429, {"Retry-After": "600"})]
    job = cluster.submit("hours", 12)
    wait_for(lambda: "429" in str(cluster.progress(job)["waitingFor"]), "the reason")
    assert outcome(cluster.finish(cluster.submit("hours", 12, destination="local"))) == complete(1200)
    assert (cluster.status(job), receiver.of(job), cluster.running_parts(job)) == ("HYDRATING", [], 0)
    cluster.db.rows(
        """UPDATE hydration_jobs SET not_before = not_before - interval '10 minutes' WHERE id = %(job)s;
        UPDATE parts SET not_before = not_before - interval '10 minutes',
            stuck_since = stuck_since - interval '10 minutes'
        WHERE job_id = %(job)s""",
        job=job,
    )
    done = cluster.finish(job)
    assert (outcome(done), done["waitingFor"]) == (complete(1200), None)
    assert numbers(receiver.of(job)) == HOURS


def test_a_destination_slower_than_the_lease_repeats_nothing_and_shows_in_the_summary(
    cluster, receiver, gate
):
    cluster.add_worker(HYDRATION_LEASE_SECONDS="3")
    held = gate(0)
    job = cluster.submit("hours", 1)
    wait_for(
        lambda: any(f"waited {n} s" in str(cluster.progress(job)["waitingFor"]) for n in (5, 6, 7)),
        "the reason",
    )
    held.open()
    assert outcome(cluster.finish(job)) == complete(200, 100)
    assert numbers(receiver.of(job)) == HOURS[:100]


@contextlib.contextmanager
def frozen(server):
    processes = family(psutil.Process(server.process.pid))
    try:
        signal_each(processes, signal.SIGSTOP)
        yield
    finally:
        signal_each(processes, signal.SIGCONT)


def test_postgres_hanging_past_the_lease_is_a_503_and_costs_no_lease(cluster, receiver, gate):
    cluster.add_worker(HYDRATION_LEASE_SECONDS="3")
    held = gate(20_000)
    job = cluster.submit("big")
    held.wait()
    with frozen(cluster.postgres), ThreadPoolExecutor() as pool:
        # Several, so that some come on connections that are already open.
        answers = pool.map(lambda _: cluster.refused("job-progress", {"jobId": job}, 503), range(4))
        assert set(answers) == {"Postgres is unreachable"}
    held.open()
    assert outcome(cluster.finish(job)) == complete(len(BIG))
    assert numbers(receiver.of(job)) == BIG


def test_a_running_part_finishes_while_redis_hangs(cluster, receiver, gate):
    cluster.add_worker()
    held = gate(0)
    job = cluster.submit("big")
    held.wait()
    with frozen(cluster.redis_server):
        held.open()
        assert outcome(cluster.finish(job, seconds=45)) == complete(len(BIG))


def test_a_destination_that_serves_one_request_at_a_time_is_not_sent_more_than_it_can_answer(
    cluster, receiver
):
    one_at_a_time, waiting, most = threading.Lock(), [], []

    def serve(_):
        waiting.append(1)
        most.append(len(waiting))
        with one_at_a_time:
            time.sleep(0.5)
        waiting.pop()

    cluster.add_worker()
    receiver.hook = serve
    job = cluster.submit("big", endTsMs=T0 + HOUR // 4)
    assert outcome(cluster.finish(job)) == complete(len(BIG), 20_000)
    assert max(most) <= 5
