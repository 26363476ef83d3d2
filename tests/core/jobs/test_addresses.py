"""A destination whose address changes under a job."""

import pytest

from hydration_core.jobs import leases
from tests.support.client import complete, outcome
from tests.support.numbered import exported, numbers, write_numbered
from tests.support.otlp import Receiver

MOVED = "destination export has changed its address"


@pytest.fixture(autouse=True)
def written(rig):
    return write_numbered(rig.root, "a", hours=3)


def export_to(rig, folder):
    rig.configure(rest=f'[destinations.export]\ntype = "files"\nurl = "{rig.folder / folder}"')


def send_to(rig, receiver):
    rig.receiver = receiver
    rig.configure()


@pytest.mark.parametrize(("answer", "status"), [(404, "FAILED"), ((503, {"Retry-After": "30"}), "HYDRATING")])
def test_a_job_that_has_sent_nothing_follows_a_corrected_url(rig, receiver, written, answer, status):
    with Receiver() as mistyped:
        mistyped.status = answer
        send_to(rig, mistyped)
        job = rig.submit("a", 3)
        rig.work()
        assert rig.status(job) == status and mistyped.requests
        send_to(rig, receiver)
        if status == "FAILED":
            rig.act("retry", job)
        assert (outcome(rig.finish(job)), numbers(receiver.lines)) == (complete(30), written)
        send_to(rig, mistyped)
        assert "has changed its address" in rig.refused("refresh", {"jobId": job})


def test_a_job_that_has_sent_lines_stays_with_them(rig, written):
    export_to(rig, "one")
    job = rig.started("a", destination="export")
    export_to(rig, "two")
    assert MOVED in rig.finish(job)["errorMsg"]
    for call in ("retry", "purge"):
        assert f"set it back to files {rig.folder / 'one'}" in rig.refused(call, {"jobId": job})
    assert not (rig.folder / "two").exists()
    rig.configure()
    assert "no longer configured: add it again" in rig.refused("retry", {"jobId": job})
    export_to(rig, "one")
    rig.act("retry", job)
    assert outcome(rig.finish(job)) == complete(len(written))


def test_a_job_that_has_sent_nothing_can_be_purged_after_the_correction(rig):
    export_to(rig, "one")
    rig.act("cancel", job := rig.listed("a", destination="export"))
    export_to(rig, "two")
    assert rig.act("purge", job)["recordsUpdated"] == 1


def test_it_does_not_follow_while_a_worker_may_send_to_the_old_address_or_after_one_was_lost(rig):
    export_to(rig, "one")
    job = rig.listed("a", 3, destination="export")
    leases.claim(rig.db, rig.next_part(), 60)
    export_to(rig, "two")
    assert "old address" in rig.run(rig.next_part())
    assert (rig.status(job), rig.db.value("SELECT count(*) FROM parts WHERE state = 'running'")) == (
        "HYDRATING",
        1,
    )
    rig.expire_leases()
    assert MOVED in rig.finish(job)["errorMsg"] and not exported(rig.folder / "two")


def test_it_follows_after_a_worker_was_lost_that_only_listed(rig, written):
    export_to(rig, "one")
    job = rig.submit("a", 3, destination="export")
    leases.claim(rig.db, rig.next_part(), 60)
    rig.expire_leases()
    export_to(rig, "two")
    assert (outcome(rig.finish(job)), numbers(exported(rig.folder / "two"))) == (complete(30), written)
