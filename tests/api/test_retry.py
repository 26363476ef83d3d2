import os

import pytest

from hydration_core.jobs import leases
from hydration_core.replay import task
from tests.support.client import complete, outcome
from tests.support.numbered import key_of, numbers, packed, put, write_numbered


def test_a_refused_job_goes_on_where_it_stopped(rig, receiver):
    written = write_numbered(rig.root, "a", hours=3)
    job = rig.started("a", retentionDurationValue=1, retentionDurationUnit="hours")
    receiver.required = {"Kf-Api-Key": "another"}
    failed = rig.finish(job)
    assert "401" in failed["errorMsg"] and "ingest-secret" not in failed["errorMsg"]
    assert (failed["jobStatus"], failed["deliveredLines"]) == ("FAILED", 10)
    hours = rig.act("job-hours", job)["hours"]
    assert [(hour["state"], hour["errorMsg"]) for hour in hours[1:]] == [
        ("failed", failed["errorMsg"]),
        ("waiting", None),
    ]
    receiver.required = {}
    assert rig.act("retry", job)["jobStatus"] == "HYDRATING"
    assert rig.act("job-hours", job)["hours"][1]["state"] == "waiting"
    assert [rig.progress(job)[key] for key in ("errorMsg", "expiresAtMs", "endedAtMs")] == [None] * 3
    assert outcome(rig.finish(job)) == complete(30)
    assert numbers(receiver.lines) == written


def test_an_object_that_is_back_is_read_and_the_others_are_not(rig, receiver):
    written = write_numbered(rig.root, "a", hours=2, objects=3, lines=5000)
    path = rig.root / key_of("a", 1, 2)
    job = rig.listed("a", 2)
    os.rename(path, rig.folder / "aside")
    failed = rig.finish(job)
    assert (failed["jobStatus"], failed["failedObjects"], failed["completedHours"]) == ("FAILED", 1, 2)
    assert key_of("a", 1, 2) in failed["errorMsg"]
    assert f"{key_of('a', 1, 2)} is gone: put it back" in rig.refused("retry", {"jobId": job})
    os.rename(rig.folder / "aside", path)
    rig.act("retry", job)
    assert [rig.progress(job)[key] for key in ("failedObjects", "completedHours")] == [0, 1]
    assert outcome(rig.finish(job)) == complete(len(written))
    assert numbers(receiver.lines) == written


@pytest.mark.parametrize("trouble", ["an object was gone", "then the worker died", "it was refused"])
def test_one_retry_also_mends_a_part_whose_worker_is_still_stopping(rig, receiver, monkeypatch, trouble):
    written, path = write_numbered(rig.root, "a", hours=2, objects=2), rig.root / key_of("a", 0)
    job = rig.listed("a", 2)
    os.rename(path, rig.folder / "aside")
    if trouble == "it was refused":
        receiver.required = {"Kf-Api-Key": "another"}

    def give_back_after_a_retry(db, lease, point, *more):
        monkeypatch.undo()
        leases.checkpoint(db, lease, point)
        receiver.required = {"Kf-Api-Key": "another"}
        rig.work()
        assert [rig.progress(job)[key] for key in ("jobStatus", "failedObjects")] == ["FAILED", 1]
        receiver.required = {}
        os.rename(rig.folder / "aside", path)
        rig.act("retry", job)
        if trouble == "then the worker died":
            raise SystemExit
        return task.give_back(db, lease, point, *more)

    monkeypatch.setattr(task, "give_back", give_back_after_a_retry)
    rig.work_until_killed()
    assert outcome(rig.finish(job)) == complete(len(written))
    assert numbers(receiver.lines) == written


def test_a_damaged_object_never_becomes_done_and_repeats_nothing(rig, receiver):
    write_numbered(rig.root, "a", objects=2, lines=9000)
    cut = rig.root / key_of("a", 0, 0)
    cut.write_bytes(cut.read_bytes()[:-2000])
    (rig.root / key_of("a", 0, 2)).write_bytes(b"x" * (17 << 20) + b'\n{"time": 1720000800, "n": 99999}\n')
    job = rig.submit("a")
    first = rig.finish(job)
    assert (first["jobStatus"], first["failedObjects"]) == ("FAILED", 2)
    assert key_of("a", 0, 0) in first["errorMsg"] and key_of("a", 0, 2) in first["errorMsg"]
    sent = numbers(receiver.lines)
    assert {0, 8000, 9000, 17_999, 99_999} <= set(sent) and len(sent) == first["deliveredLines"]
    assert "has not changed since: replace it and retry" in rig.refused("retry", {"jobId": job})
    put(rig.root, key_of("a", 0, 2), packed([]))
    rig.act("retry", job)
    assert [rig.finish(job)[key] for key in ("jobStatus", "failedObjects")] == ["FAILED", 1]
    assert numbers(receiver.lines) == sent


def test_a_rejected_line_fails_the_job_for_good_and_the_counts_balance(rig, receiver):
    write_numbered(rig.root, "a", hours=2)
    receiver.rejects = lambda line: line["facets"]["n"] in (3, 4)
    job = rig.submit("a", 2)
    failed = rig.finish(job)
    assert [failed[key] for key in ("filteredLines", "deliveredLines", "rejectedLines")] == [20, 18, 2]
    assert failed["jobStatus"] == "FAILED" and "rejected 2 lines" in failed["errorMsg"]
    assert "not wanted here" in failed["errorMsg"]
    assert "mend the cause, and submit a new job" in rig.refused("retry", {"jobId": job})


def test_a_purged_or_expired_job_cannot_be_retried(rig):
    write_numbered(rig.root, "a")
    purged, expired = (rig.submit("a", destination="local", maxLines=1) for _ in range(2))
    rig.work()
    rig.act("purge", purged)
    rig.db.rows("UPDATE hydration_jobs SET expires_at = now() WHERE id = %(job)s", job=expired)
    assert "purged" in rig.refused("retry", {"jobId": purged, "maxLines": 99})
    assert "expired" in rig.refused("retry", {"jobId": expired, "maxLines": 99})


def test_retry_needs_room_under_the_cap(rig):
    rig.configure("max_concurrent_jobs = 1")
    write_numbered(rig.root, "a")
    job = rig.submit("a", maxLines=1)
    rig.work()
    rig.submit("a")
    assert rig.refused("retry", {"jobId": job, "maxLines": 99}, 429) == "too many concurrent jobs"


def test_the_local_destinations_cap_fails_the_job_until_it_is_raised(rig):
    written = write_numbered(rig.root, "a", hours=4, lines=3000)
    local = '[destinations.local]\ntype = "postgres"\nmax_bytes = {}'
    rig.configure(rest=local.format(1_500_000))
    job = rig.submit("a", 4, destination="local")
    assert "max_bytes" in rig.finish(job)["errorMsg"]
    rig.configure(rest=local.format(10**9))
    rig.act("retry", job)
    assert outcome(rig.finish(job)) == complete(len(written))
    assert numbers(rig.logs(job)) == written
