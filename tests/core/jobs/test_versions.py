"""A job from a newer release is left to it, and the others go on."""

import json

import pytest

from hydration_core.formats import READER_VERSION
from hydration_core.jobs import notices
from tests.support.client import complete, outcome
from tests.support.numbered import label, write_numbered
from workers import reconciler, webhook

NEWER = {
    "field": lambda spec: spec.update(made_up={"interval": "1m"}),
    "field of countBy": lambda spec: spec.update(count_by={"made_up": 1}),
    "field of the source": lambda spec: spec["source"].update(region="eu-west-1"),
    "archive setting": lambda spec: spec["source"].update(settings={"made_up": 1}),
    "operation": lambda spec: spec["filters"][0].update(operation="rhymes"),
    "operation in a group": lambda spec: spec.update(
        filters=[{"type": "or", "filters": [spec["filters"][0] | {"operation": "rhymes"}]}]
    ),
    "kind of filter": lambda spec: spec["filters"].append({"type": "made up", "filters": []}),
    "reader": lambda spec: None,
}


def make_newer(rig, job, change):
    spec = json.loads(rig.db.value("SELECT spec FROM hydration_jobs WHERE id = %(job)s", job=job))
    NEWER[change](spec)
    rig.db.rows(
        "UPDATE hydration_jobs SET spec = %(spec)s, reader_version = %(version)s WHERE id = %(job)s",
        job=job,
        spec=json.dumps(spec),
        version=READER_VERSION + (change == "reader"),
    )
    return spec


@pytest.mark.parametrize("change", NEWER)
def test_it_is_listed_but_neither_run_nor_failed(rig, receiver, change):
    write_numbered(rig.root, "a")
    newer = rig.submit("a", filters=[label("parity", "eq", "odd")])
    spec = make_newer(rig, newer, change)
    assert outcome(rig.finish(rig.submit("a"))) == complete(10)
    rig.reconcile()
    assert rig.next_part() is None and not receiver.of(newer)
    assert rig.db.row("SELECT epoch, deaths FROM parts WHERE job_id = %(job)s", job=newer) == {
        "epoch": 0,
        "deaths": 0,
    }
    listed = rig.call("list-jobs").json[1]
    assert (listed["jobStatus"], listed["archiveName"], listed["archiveFilters"]) == (
        "INIT",
        "a",
        spec["filters"],
    )
    assert rig.act("cancel", newer)["recordsUpdated"] == 1


def test_its_lines_and_its_webhook_are_left_alone(rig):
    write_numbered(rig.root, "a")
    kept = {"destination": "local", "retentionDurationValue": 1, "retentionDurationUnit": "hours"}
    newer, known = (rig.finish(rig.submit("a", **kept))["jobId"] for _ in range(2))
    make_newer(rig, newer, "field")
    rig.db.rows("UPDATE hydration_jobs SET purge_due_at = now()")
    reconciler.enforce_retention(rig.service)
    webhook.send_due(rig.service)
    assert [bool(rig.progress(job)["purgedAtMs"]) for job in (newer, known)] == [False, True]
    assert notices.due(rig.db) == [newer]
    for name in ("purge", "retry", "job-logs"):
        assert "newer release" in rig.refused(name, {"jobId": newer}, 503)
