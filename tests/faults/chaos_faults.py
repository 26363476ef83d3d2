"""The faults of `make chaos`. Each returns once whatever it stopped has been started again."""

import contextlib
import json
import signal
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.faults import chaos_index
from tests.support.client import hydrate_body
from tests.support.numbered import HOUR, T0, key_of, line, numbered, packed
from tests.support.waiting import wait_for
from workers.app import LISTS

POISON = "poison"


def _a_worker(run):
    worker = run.chance.choice(run.cluster.workers)
    wait_for(lambda: run.cluster.is_up(worker), "a worker")
    return worker


def _replace(run, worker):
    run.cluster.workers.remove(worker)
    run.add_worker()


def worker_killed(run):
    (worker := _a_worker(run)).kill()
    _replace(run, worker)


def child_killed(run):
    worker = _a_worker(run)
    with contextlib.suppress(psutil.NoSuchProcess):
        run.chance.choice(wait_for(lambda: worker.processes()[1:])).kill()


def worker_frozen(run):
    (worker := _a_worker(run)).signal_all(signal.SIGSTOP)
    time.sleep(run.lease_seconds + run.chance.uniform(0.5, 2.5))
    worker.signal_all(signal.SIGCONT)


def worker_terminated(run):
    (worker := _a_worker(run)).terminate()
    assert worker.wait(10) == 0
    _replace(run, worker)


def redis_killed(run):
    run.cluster.redis_server.process.kill()
    run.cluster.redis_server.process.wait()
    paused_and_resumed(run)
    run.cluster.redis_server.start()


def messages_dropped(run):
    run.cluster.redis.delete(*LISTS)


def messages_tripled(run):
    for name in LISTS:
        for message in map(json.loads, run.cluster.redis.lrange(name, 0, -1) * 2):
            message["properties"]["delivery_tag"] = str(uuid.uuid4())
            run.cluster.redis.rpush(name, json.dumps(message))


def postgres_restarted(run):
    for worker in run.cluster.workers:
        wait_for(lambda: run.cluster.is_up(worker), "a worker")  # noqa: B023  None starts without Postgres.
    run.cluster.postgres.stop()
    assert run.cluster.call("list-jobs").status_code == 503
    time.sleep(run.chance.uniform(0, run.lease_seconds + 1))
    run.cluster.postgres.start()


def s3_reset_mid_body(run):
    run.s3.fail("reset", times=3)


def s3_stalled(run):
    run.s3.fail("stall")


def s3_down(run):
    run.s3.down = True
    time.sleep(run.chance.uniform(1, 6))
    run.s3.down = False


def object_replaced_or_deleted(run):
    archive, shape = f"fickle-{len(run.s3.objects)}", (1, 3, 2000)
    run.s3.put_all(dict(numbered(archive, *shape)))
    key = key_of(archive, 0, 1)
    run.s3.fail("reset", key=key, times=2)
    run.submit(archive, shape, key=key, spoilt=set(range(2000, 4000)))
    wait_for(
        lambda: any(request.key == key for request in run.s3.seen("get")), "the object's first read", 120
    )
    if run.chance.random() < 0.5:
        run.s3.delete(key)
    else:
        run.s3.put(key, packed(line(T0, "another version", {"parity": "odd"}, n=-n) for n in range(1, 2001)))


def cut_object_replaced_and_retried(run):
    archive, shape = f"cut-{len(run.s3.objects)}", (1, 3, 6000)
    whole, key = dict(numbered(archive, *shape)), key_of(archive, 0, 1)
    run.s3.put_all(whole | {key: whole[key][: len(whole[key]) * 3 // 4]})
    run.submit(archive, shape, before_retry=lambda: run.s3.put(key, whole[key]))


def _table_of(job):
    return f"hydrated.job_{job.replace('-', '')}"


def purge_failed(run):
    """Postgres refuses to drop a table that a view depends on. The reconciler must finish the purge."""
    wait_for(lambda: (run.keep_busy(), run.stored)[1], "an ended job with lines in postgres", 300)
    cluster, (job, lines) = run.cluster, run.stored.popitem()
    cluster.db.rows(f"CREATE VIEW in_the_way AS SELECT * FROM {_table_of(job)}")
    status = cluster.call("purge", {"jobId": job}).status_code
    seen = status, cluster.progress(job)["purgePending"], cluster.act("job-logs", job).get("purgePending")
    run.require(seen == (503, True, True), job, f"a failed purge showed as {seen}")
    run.require(len(cluster.logs(job)) == lines, job, "job-logs hid lines that a failed purge had left")
    cluster.db.rows("DROP VIEW in_the_way")
    run.purging.append(job)


def audit_purge(run, job):
    wait_for(lambda: not run.cluster.progress(job)["purgePending"], "the pending purge", 150)
    table = run.cluster.db.value("SELECT to_regclass(%(table)s)", table=_table_of(job))
    run.require(
        table is None and run.cluster.progress(job)["purgedAtMs"], job, "its purge was never finished"
    )


def killed_while_listing_or_checking(run):
    """The lines of 10:00 are filed under 16:00, beside many objects of 20:00."""
    archive, shape = f"late-{len(run.s3.objects)}", (1, 6, 500)
    run.s3.put_all({key.replace("/10/", "/16/"): data for key, data in numbered(archive, *shape)})
    later = packed([line(T0 + 10 * HOUR, "out of range", n=-1)])
    run.s3.put_all({key_of(archive, 10, index): later for index in range(1100)})
    on, key = run.chance.choice([("list", archive), ("get", key_of(archive, 10, 600))])
    run.s3.fail("stall", on=on, key=key, until=(released := threading.Event()))
    run.submit(archive, shape)
    wait_for(lambda: any(key in request.key for request in run.s3.seen(on)), "the stalled request", 120)
    _kill_workers(run)
    released.set()


def _kill_workers(run):
    for worker in list(run.cluster.workers):
        worker.kill_all()
        _replace(run, worker)


def two_builders_at_once(run):
    chaos_index.start_builds(run, 2)


def builder_killed_in_mid_write(run):
    released = chaos_index.stall_a_write(run)
    _kill_workers(run)
    released.set()


def index_damaged(run):
    chaos_index.damage_a_file(run)


def objects_arrive_and_grow(run):
    """While the job waits for late uploads, and again before a refresh."""
    archive, now = f"live-{len(run.s3.objects)}", int(time.time() * 1000)

    def upload(name, ns):
        made = (line(now - 1, "live", {"parity": "odd" if n % 2 else "even"}, n=n) for n in ns)
        run.s3.put(f"{archive}/{name}", packed(made))

    def before_refresh():
        upload("grows", range(3000))
        upload("last", range(4000, 5000))

    upload("grows", range(1000))
    body = {"startTsMs": now - HOUR, "endTsMs": now, "settleSeconds": 10}
    run.live.add(run.submit(archive, (1, 1, 5000), body, before_refresh=before_refresh))
    time.sleep(1)
    upload("grows", range(2000))
    upload("new", range(3000, 4000))


def destination_down(run):
    run.receiver.status = run.chance.choice([502, 503, (429, {"Retry-After": "2"})])
    time.sleep(run.chance.uniform(1, 7))
    run.receiver.status = None


def destination_slow(run):
    run.receiver.delay = run.lease_seconds + 1
    time.sleep(1)
    run.receiver.delay = 0


def poisonous_object(run):
    run.submit(POISON, key=key_of(POISON, 0, 1), spoilt=set(range(300, 600)))


def everything_killed(run):
    cluster = run.cluster
    for role in cluster.roles:
        role.kill_all()
    for server in (cluster.postgres, cluster.redis_server):
        server.process.kill()
        server.process.wait()
        server.start()
    cluster.start_api_and_reconciler()
    for worker in list(cluster.workers):
        _replace(run, worker)


def fifty_submits(run):
    """A job that only waits for late uploads takes no place under the cap, so a live one may or may not."""

    def active():
        rows = run.cluster.db.rows(
            "SELECT id::text FROM hydration_jobs WHERE status IN ('INIT', 'HYDRATING') AND kind = 'replay'"
        )
        return {row["id"] for row in rows}

    before, body = active(), hydrate_body("long", 720, isDryRun=True)
    with ThreadPoolExecutor(50) as pool:
        answers = list(pool.map(lambda _: run.cluster.call("hydrate", body), range(50)))
    others = {(each.status_code, each.text) for each in answers if each.status_code not in (200, 429)}
    assert not others, others
    admitted = [answer.json()["jobId"] for answer in answers if answer.ok]
    after = active()
    assert len(after - run.live) <= 20 <= len(before) + len(admitted), (
        len(before),
        len(admitted),
        len(after),
    )
    for job in admitted:
        run.cluster.call("cancel", {"jobId": job})


def paused_and_resumed(run):
    job = run.chance.choice(list(run.open))
    if run.cluster.call("pause", {"jobId": job}).ok:
        time.sleep(run.chance.uniform(0, 2))
        assert run.cluster.status(job) == "PAUSED"
        run.cluster.act("resume", job)


def job_canceled(run):
    job = run.chance.choice(list(run.open))
    run.open[job].canceled |= run.cluster.call("cancel", {"jobId": job}).ok


# With their weights.
FAULTS = {
    worker_killed: 3,
    child_killed: 3,
    worker_frozen: 3,
    worker_terminated: 3,
    redis_killed: 2,
    messages_dropped: 2,
    messages_tripled: 2,
    postgres_restarted: 2,
    s3_reset_mid_body: 2,
    s3_stalled: 1,
    s3_down: 1,
    object_replaced_or_deleted: 2,
    cut_object_replaced_and_retried: 3,
    purge_failed: 1,
    killed_while_listing_or_checking: 2,
    objects_arrive_and_grow: 3,
    two_builders_at_once: 1,
    builder_killed_in_mid_write: 1,
    index_damaged: 1,
    destination_down: 2,
    destination_slow: 1,
    poisonous_object: 1,
    everything_killed: 1,
    fifty_submits: 1,
    paused_and_resumed: 3,
    job_canceled: 1,
}
