"""Jobs over a bucket: every kind of archive, cold objects, and objects that change."""

import msgspec
import pytest

from tests.support import archives
from tests.support.client import complete, hydrate_body, outcome
from tests.support.numbered import HOUR, T0, key_of, line, numbered, numbers, packed
from tests.support.s3 import S3Server


@pytest.fixture
def s3(rig, monkeypatch):
    with S3Server() as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        rig.configure("max_concurrent_jobs = 1", storage=server.storage_url)
        yield server


@pytest.fixture
def cold_keys(s3):
    objects = dict(numbered("a", hours=2, objects=3))
    s3.put_all(objects)
    keys = [key_of("a", 0, 1), key_of("a", 1, 0)]
    s3.put(keys[0], objects[keys[0]], "DEEP_ARCHIVE")
    s3.put(keys[1], objects[keys[1]], "GLACIER")
    return keys


def test_a_job_reads_every_kind_of_archive_with_no_configuration(rig, s3):
    s3.put_all(archives.all_objects())
    for name, sample in archives.samples().items():
        done = rig.finish(rig.submit(name, 2, destination="local"))
        assert (done["jobStatus"], done["emptyHours"]) == ("DONE", 0), name
        found = [each["timestamp"] for each in rig.logs(done["jobId"])]
        assert found == [archives.iso(event.ms) for event in archives.IN_RANGE], name
        only = [msgspec.to_builtins(sample.only_timeout)]
        assert rig.finish(rig.submit(name, 2, filters=only, isDryRun=True))["filteredLines"] == 1, name
        assert rig.ok("estimate", hydrate_body(name, 2))["bytes"] == done["bytesRead"], name


def test_cold_objects_fail_the_job_after_the_rest_and_retry_can_restore_them(rig, s3, receiver, cold_keys):
    assert rig.ok("estimate", hydrate_body("a", 2))["coldObjects"] == 2
    job = rig.submit("a", 2)
    failed = rig.finish(job)
    assert (failed["jobStatus"], failed["deliveredLines"], failed["coldObjects"]) == ("FAILED", 40, 2)
    assert all(text in failed["errorMsg"] for text in ("2 objects", cold_keys[0], "restoreColdObjects"))
    assert s3.restoring() == []
    rig.act("retry", job, restoreColdObjects=True)
    rig.work()
    assert s3.restoring() == cold_keys
    s3.finish_restores()
    done = rig.finish(job)
    assert (outcome(done), done["coldObjects"]) == (complete(60), 0)
    assert numbers(receiver.lines) == list(range(60))


def test_a_job_waits_for_glacier_without_a_worker_or_a_place_under_the_cap(rig, s3, receiver, cold_keys):
    job = rig.submit("a", 2, restoreColdObjects=True)
    rig.refused("hydrate", hydrate_body("a"), 429)
    for _ in range(3):
        rig.skip_waits()
        rig.work()
    waiting = rig.progress(job)
    assert (waiting["jobStatus"], waiting["deliveredLines"], waiting["coldObjects"]) == ("HYDRATING", 40, 2)
    assert "Glacier" in waiting["waitingFor"] and len(s3.seen("restore")) == 2
    assert [hour["state"] for hour in rig.act("job-hours", job)["hours"]] == ["restoring"] * 2
    rig.act("cancel", rig.submit("a"))
    s3.finish_restores()
    done = rig.finish(job)
    assert (outcome(done), done["waitingFor"]) == (complete(60), None)
    assert numbers(receiver.lines) == list(range(60))


@pytest.mark.parametrize("change", ["replaced", "deleted"])
def test_an_object_that_changes_in_mid_read_is_named_and_never_mixed(rig, s3, receiver, change):
    s3.put_all(dict(numbered("a", lines=40_000)))
    job, key = rig.listed("a"), key_of("a", 0)
    rig.run(rig.next_part(), deadline=lambda: float("inf") if receiver.lines else None)
    sent = numbers(receiver.lines)
    assert 0 < len(sent) < 40_000
    s3.delete(key) if change == "deleted" else s3.put(
        key, packed(line(T0, "new", n=-1) for _ in range(50_000))
    )
    failed = rig.finish(job)
    assert (failed["jobStatus"], failed["deliveredLines"]) == ("FAILED", len(sent)) and key in failed[
        "errorMsg"
    ]
    assert numbers(receiver.lines) == sent


def test_a_storage_that_is_down_holds_the_job_up_until_it_is_back(rig, s3, receiver):
    s3.put_all(dict(numbered("a", hours=2)))
    job = rig.started("a", 2)
    s3.down = True
    rig.work()
    assert "s3://logs" in rig.progress(job)["waitingFor"]
    s3.down = False
    assert outcome(rig.finish(job)) == complete(20)
    assert numbers(receiver.lines) == list(range(20))


def test_a_listing_that_is_refused_fails_the_job_with_the_reason(rig, s3):
    s3.put_all(dict(numbered("a")))
    job = rig.submit("a")
    s3.fail(403, on="list", times=9)
    assert "AccessDenied" in rig.finish(job)["errorMsg"]


def test_a_job_reads_hour_folders_that_have_no_minute_folder(rig, s3):
    for hour in range(3):
        s3.put(f"a/year=2024/month=07/day=03/hour={10 + hour}/0.gz", packed([line(T0 + hour * HOUR, "x")]))
    assert outcome(rig.finish(rig.submit("a", 3))) == complete(3)
