"""The count of a job that stops short, with lines in its destination that no checkpoint has counted."""

import gzip
import threading

import pytest

from hydration_core.destinations.base import Limits
from hydration_core.destinations.errors import BusyError
from hydration_core.destinations.files.destination import Files
from hydration_core.destinations.postgres.destination import Postgres
from hydration_core.jobs import leases, tallies
from hydration_core.replay import tally
from tests.support.client import complete, outcome
from tests.support.numbered import exported, key_of, numbered, numbers, write_numbered
from tests.support.s3 import S3Server
from workers import reconciler

COUNTABLE = ["local", "export", pytest.param("search", marks=pytest.mark.backends)]


@pytest.fixture
def held(rig, destination, request):
    """A function that gives the numbers of a job's lines in the destination."""
    search = request.getfixturevalue("opensearch") if destination == "search" else None
    rig.configure(
        rest=f'[destinations.export]\ntype = "files"\nurl = "{rig.folder}/export"\n'
        + (f'[destinations.search]\ntype = "opensearch"\nurl = "{search.url}"' if search else "")
    )
    read = {"local": rig.logs, "export": lambda job: exported(rig.folder / "export" / job)}
    return lambda job: numbers(search.documents(job) if search else read[destination](job))


def die_before_saving_lines(rig, monkeypatch):
    """The next part sends its lines, and no checkpoint counts them."""
    checkpoint = leases.checkpoint

    def forgetting(db, lease, point):
        if point.bookmarks and all(each.state == "read" for each in point.bookmarks):
            raise SystemExit
        return checkpoint(db, lease, leases.Checkpoint(lease.counters, []))

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(leases, "checkpoint", forgetting)
        rig.run(rig.next_part())


def counts(job):
    return job["filteredLines"], job["deliveredLines"]


def a_lease_later(rig):
    rig.db.rows("UPDATE hydration_jobs SET tally_due_at = tally_due_at - interval '1 minute'")
    rig.reconcile()


@pytest.mark.parametrize("destination", COUNTABLE)
def test_a_job_fails_with_the_lines_of_a_dead_worker_and_a_deleted_object_counted(
    rig, destination, held, monkeypatch
):
    written, path = write_numbered(rig.root, "a", hours=2, objects=2, lines=5), rig.root / key_of("a", 1)
    job = rig.started("a", 2, destination=destination)
    die_before_saving_lines(rig, monkeypatch)
    path.rename(rig.folder / "aside")
    rig.expire_leases()
    failed = rig.finish(job)
    assert (failed["jobStatus"], counts(failed), held(job)) == ("FAILED", (20, 20), written)
    assert list(map(counts, rig.act("job-hours", job)["hours"])) == [(10, 10), (10, 10)]
    (rig.folder / "aside").rename(path)
    rig.act("retry", job)
    done = rig.finish(job)
    assert (outcome(done), done["tallyPending"], held(job)) == (complete(20), False, written)


@pytest.mark.parametrize("destination", COUNTABLE)
def test_a_canceled_job_is_tallied_once_its_dead_workers_lease_is_over(rig, destination, held, monkeypatch):
    write_numbered(rig.root, "a", hours=3)
    job = rig.started("a", destination=destination)
    die_before_saving_lines(rig, monkeypatch)
    rig.act("cancel", job)
    rig.reconcile()
    assert (counts(rig.progress(job)), rig.progress(job)["tallyPending"]) == ((10, 10), True)
    rig.expire_leases()
    assert (counts(rig.progress(job)), len(held(job))) == ((20, 20), 20)
    a_lease_later(rig)
    assert (counts(rig.progress(job)), rig.progress(job)["tallyPending"]) == ((20, 20), False)


def test_a_request_that_got_no_answer_is_counted_and_so_is_one_that_lands_late(rig, monkeypatch):
    write_numbered(rig.root, "a")
    send, late = Postgres.send, []

    def unanswered(destination, records):
        send(destination, records[:4])
        late[:] = destination, records
        raise BusyError("no answer", retry_after=30)

    monkeypatch.setattr(Postgres, "send", unanswered)
    job = rig.submit("a", destination="local")
    rig.work()
    rig.act("cancel", job)
    rig.reconcile()
    assert counts(rig.progress(job)) == (4, 4)
    send(*late)
    a_lease_later(rig)
    assert counts(rig.progress(job)) == (10, 10)


def test_a_worker_that_thaws_after_the_last_tally_calls_for_another(rig, monkeypatch):
    write_numbered(rig.root, "a")
    job, send = rig.listed("a", destination="local"), Postgres.send

    def frozen(destination, records):
        rig.act("cancel", job)
        rig.expire_leases()
        a_lease_later(rig)
        rig.db.close()
        return send(destination, records)

    # The worker's own thread is frozen too, so it takes no checkpoint meanwhile.
    monkeypatch.setattr("hydration_core.replay.lease_renewer.LeaseRenewer.checkpoint_is_due", lambda _: False)
    monkeypatch.setattr(Postgres, "send", frozen)
    assert rig.run(rig.next_part()) == "lost the lease" and counts(rig.progress(job)) == (0, 0)
    a_lease_later(rig)
    assert counts(rig.progress(job)) == (10, 10)


def test_a_destination_that_cannot_be_asked_does_not_hold_up_the_end(rig, monkeypatch):
    write_numbered(rig.root, "a", objects=2, lines=5)
    job = rig.listed("a", destination="local")
    die_before_saving_lines(rig, monkeypatch)
    (rig.root / key_of("a", 0)).unlink()
    rig.expire_leases()

    def down(*_):
        raise BusyError("down")

    with monkeypatch.context() as patch:
        patch.setattr(Postgres, "count", down)
        failed = rig.finish(job)
    assert (failed["jobStatus"], counts(failed), failed["tallyPending"]) == ("FAILED", (5, 5), True)
    a_lease_later(rig)
    assert (counts(rig.progress(job)), rig.progress(job)["tallyPending"]) == ((10, 10), False)


def test_a_tally_that_a_retry_overtakes_is_dropped(rig, monkeypatch):
    write_numbered(rig.root, "a", hours=3)
    job, record = rig.listed("a", 3, destination="local", maxLines=1), tallies.record
    die_before_saving_lines(rig, monkeypatch)
    assert rig.finish(job)["jobStatus"] == "FAILED"
    monkeypatch.setattr(
        tallies, "record", lambda *found: rig.act("retry", job, maxLines=99) and record(*found)
    )
    rig.expire_leases()
    assert outcome(rig.finish(job)) == complete(30)


def canceled_with_ten_uncounted_lines(rig, monkeypatch):
    write_numbered(rig.root, "a")
    job = rig.listed("a", destination="local")
    die_before_saving_lines(rig, monkeypatch)
    rig.act("cancel", job)
    leases.expire(rig.db, rig.db.value("SELECT now() + interval '1 hour'"))
    return job


def test_a_tally_that_outlasts_a_lease_is_not_taken_by_another_reconciler(rig, monkeypatch):
    job = canceled_with_ten_uncounted_lines(rig, monkeypatch)
    take, renew, count = tallies.take, tallies.renew, Postgres.count
    renewed, due_meanwhile = threading.Event(), []

    def slow(destination, spans):
        renewed.wait(5)
        due_meanwhile.extend(tallies.due(rig.db))
        rig.db.close()
        yield from count(destination, spans)

    # It is taken for no time at all, as if a lease had passed since.
    monkeypatch.setattr(tallies, "take", lambda db, job, _: take(db, job, 0))
    monkeypatch.setattr(tallies, "renew", lambda *held: (renew(*held), renewed.set())[0])
    monkeypatch.setattr(tally, "_RENEWALS_PER_LEASE", 10**9)
    monkeypatch.setattr(Postgres, "count", slow)
    tally.tally(rig.service, job)
    assert (due_meanwhile, counts(rig.progress(job))) == ([], (10, 10))


def test_a_sweep_during_the_last_tally_calls_for_another(rig, monkeypatch):
    job, record = canceled_with_ten_uncounted_lines(rig, monkeypatch), tallies.record
    rig.reconcile()

    def swept_first(*found):
        table = f"hydrated.job_{job.replace('-', '')}"
        origins = f"SELECT DISTINCT %(job)s::uuid, replace(origin::text, '-', ''), now() FROM {table}"
        rig.db.rows(f"INSERT INTO sweeps {origins}", job=job)
        reconciler.sweep_old_versions(rig.service)
        record(*found)

    with monkeypatch.context() as patch:
        patch.setattr(tallies, "record", swept_first)
        a_lease_later(rig)
    assert (rig.logs(job), rig.progress(job)["tallyPending"]) == ([], True)
    rig.db.rows("UPDATE hydration_jobs SET tally_due_at = now()")
    rig.reconcile()
    assert (counts(rig.progress(job)), rig.progress(job)["tallyPending"]) == ((0, 0), False)


def test_a_job_that_stopped_cleanly_asks_its_destination_nothing(rig, monkeypatch):
    write_numbered(rig.root, "a", hours=3)
    monkeypatch.setattr(tally, "open_destination", None)
    rig.act("cancel", job := rig.started("a", destination="local"))
    reconciler.tally_stopped_jobs(rig.service)
    assert (counts(rig.progress(job)), rig.progress(job)["tallyPending"]) == ((10, 10), False)


def test_spans_of_a_dead_worker_are_not_overlapped_after_a_read_broke_off(rig, monkeypatch):
    monkeypatch.setattr(Files, "limits", Limits(lines=700, bytes=4 << 20, in_flight=1, spans=True))
    with S3Server() as s3:
        monkeypatch.setenv("AWS_ENDPOINT_URL", s3.url)
        ((key, data),) = numbered("a", lines=5000)
        s3.put(key, gzip.decompress(data))
        rig.configure(
            rest=f'[destinations.export]\ntype = "files"\nurl = "{rig.folder}/out"', storage=s3.storage_url
        )
        job = rig.listed("a", destination="export")
        die_before_saving_lines(rig, monkeypatch)
        s3.fail("reset", key=key)
        s3.fail(403, key=key)
        rig.expire_leases()
        failed = rig.finish(job)
        assert 0 < rig.act("job-objects", job)["objects"][0]["totalLines"] < 5000
        assert failed["deliveredLines"] == len(exported(rig.folder / "out"))
        rig.act("retry", job)
        assert outcome(rig.finish(job)) == complete(5000)
    assert numbers(exported(rig.folder / "out")) == list(range(5000))
