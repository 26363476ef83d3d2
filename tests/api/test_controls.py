import pytest

from hydration_core.jobs import flags
from tests.support.client import complete, outcome
from tests.support.numbered import numbers, write_numbered

ALLOWED = {
    "pause": {"HYDRATING"},
    "resume": {"PAUSED"},
    "cancel": {"INIT", "HYDRATING", "PAUSED", "CANCELED"},
    "retry": {"FAILED"},
    "purge": {"DONE", "FAILED", "CANCELED"},
}


@pytest.fixture(autouse=True)
def written(rig):
    return write_numbered(rig.root, "a", hours=3)


@pytest.mark.parametrize("action", ALLOWED)
def test_each_call_is_allowed_only_from_its_states(rig, action):
    for status in ("INIT", "HYDRATING", "PAUSED", "DONE", "FAILED", "CANCELED"):
        job = rig.submit("a", destination="local")
        rig.db.rows(
            "UPDATE hydration_jobs SET status = %(status)s WHERE id = %(job)s", job=job, status=status
        )
        if status in ALLOWED[action]:
            assert rig.act(action, job)["jobId"] == job
        else:
            assert rig.refused(action, {"jobId": job}) == f"Can't {action} job={job}, currentStatus={status}"
            assert rig.status(job) == status


def test_an_unknown_or_malformed_job_id_is_named(rig):
    for action in [*ALLOWED, "job-progress", "job-hours", "job-objects", "job-logs"]:
        for job in ["550e8400-e29b-41d4-a716-446655440000", "not-a-uuid", "", 7, None]:
            assert rig.refused(action, {"jobId": job}).startswith("jobId: ")


def test_a_paused_job_does_nothing_until_it_is_resumed(rig, receiver, written):
    job = rig.started("a")
    answer = {
        "jobId": job,
        "jobStatus": "PAUSED",
        "recordsUpdated": 1,
        "message": "Successfully paused the job",
    }
    assert rig.act("pause", job.upper()) == answer
    assert flags.is_raised(rig.service.redis, job)
    rig.reconcile()
    rig.work()
    assert numbers(receiver.lines) == written[:10]
    assert rig.act("resume", job) == answer | {
        "jobStatus": "HYDRATING",
        "message": "Successfully resumed the job",
    }
    assert not flags.is_raised(rig.service.redis, job)
    rig.work()
    assert outcome(rig.progress(job)) == complete(30)
    assert numbers(receiver.lines) == written


def test_a_canceled_job_stays_canceled(rig, receiver, written):
    job = rig.started("a")
    answer = {
        "jobId": job,
        "jobStatus": "CANCELED",
        "recordsUpdated": 1,
        "message": "Successfully canceled the job",
    }
    assert rig.act("cancel", job) == answer
    assert rig.act("cancel", job) == answer | {"recordsUpdated": 0}
    assert rig.finish(job)["jobStatus"] == "CANCELED"
    assert numbers(receiver.lines) == written[:10]


def test_the_last_part_finishing_overwrites_neither_paused_nor_canceled(rig, receiver):
    paused = rig.submit("a", 1, filters=[{"type": "message", "operation": "eq", "value": "line 0"}])
    receiver.hook = lambda _: rig.act("pause", paused)
    rig.work()
    assert (rig.status(paused), rig.progress(paused)["deliveredLines"]) == ("PAUSED", 1)
    rig.act("resume", paused)
    assert rig.finish(paused)["jobStatus"] == "DONE"
    canceled = rig.submit("a", 1)
    receiver.hook = lambda _: rig.act("cancel", canceled)
    assert rig.finish(canceled)["jobStatus"] == "CANCELED"
