from datetime import UTC, datetime, timedelta

import pytest

from hydration_core.jobs import retention
from tests.support.numbered import put, write_numbered
from workers.reconciler import enforce_retention

TWO_HOURS = {"retentionDurationValue": 2, "retentionDurationUnit": "hours"}


def later(**span):
    return datetime.now(UTC) + timedelta(**span)


def tables(rig):
    return rig.db.value("SELECT count(*) FROM pg_tables WHERE tablename LIKE 'job\\_%'")


@pytest.fixture(autouse=True)
def export(rig):
    write_numbered(rig.root, "a", hours=3)
    rig.configure(rest=f'[destinations.export]\ntype = "files"\nurl = "{rig.folder / "export"}"')
    return rig.folder / "export"


def test_done_failed_and_canceled_jobs_expire_and_nothing_else_does(rig):
    expiring = [
        rig.finish(rig.submit("a", destination="local", **TWO_HOURS))["jobId"],
        rig.finish(rig.submit("a", destination="local", maxLines=1, **TWO_HOURS))["jobId"],
        rig.act("cancel", rig.started("a", destination="local", **TWO_HOURS))["jobId"],
    ]
    kept = [
        rig.finish(rig.submit("a", destination="local"))["jobId"],
        rig.act("pause", rig.started("a", destination="local", **TWO_HOURS))["jobId"],
    ]
    enforce_retention(rig.service, later(minutes=119))
    assert tables(rig) == 5
    enforce_retention(rig.service, later(minutes=121))
    assert tables(rig) == 2
    for job in expiring:
        seen = rig.progress(job)
        assert seen["expiryEnforced"] and seen["purgedAtMs"] >= seen["expiresAtMs"] and rig.logs(job) == []
    assert [(len(rig.logs(job)), rig.progress(job)["purgedAtMs"]) for job in kept] == [(10, None)] * 2


def test_purge_deletes_now_and_sweeps_once_more_for_a_late_write(rig, export):
    job, other = (rig.finish(rig.submit("a", destination="export"))["jobId"] for _ in range(2))
    (written,) = (export / job / "20240703/10").iterdir()
    assert [rig.act("purge", job)["recordsUpdated"] for _ in range(2)] == [1, 0]
    assert [path.name for path in export.iterdir()] == [other]
    put(export, written.relative_to(export), b"late")
    enforce_retention(rig.service, later(seconds=61))
    assert [path.name for path in export.iterdir()] == [other]
    assert retention.due(rig.db, later(days=999)) == []


def test_a_purge_that_fails_says_why_and_is_tried_again(rig, export):
    job = rig.finish(rig.submit("a", destination="export", **TWO_HOURS))["jobId"]
    rig.configure()
    enforce_retention(rig.service, later(hours=3))
    assert "no longer configured" in rig.progress(job)["purgeError"] and (export / job).exists()
    assert rig.refused("job-logs", {"jobId": job}).startswith("the job's purge is pending: ")
    rig.configure(rest=f'[destinations.export]\ntype = "files"\nurl = "{export}"')
    enforce_retention(rig.service, later(hours=4))
    assert rig.progress(job)["purgeError"] is None and not (export / job).exists()


def test_until_a_failed_purge_succeeds_the_job_and_its_lines_say_that_it_is_pending(rig):
    job = rig.finish(rig.submit("a", destination="local", maxLines=1))["jobId"]
    assert rig.progress(job)["purgePending"] is False and "purgePending" not in rig.act("job-logs", job)
    # Postgres refuses to drop a table that a view depends on.
    rig.db.rows(f"CREATE VIEW report AS SELECT * FROM hydrated.job_{job.replace('-', '')}")
    assert "the purge is pending" in rig.refused("purge", {"jobId": job}, 503)
    seen, page = rig.progress(job), rig.act("job-logs", job)
    assert (seen["jobStatus"], seen["purgePending"], seen["purgedAtMs"]) == ("FAILED", True, None)
    assert (len(page["lines"]), page["purgePending"]) == (10, True)
    assert "are being purged" in rig.refused("retry", {"jobId": job, "maxLines": 99})
    rig.db.rows("DROP VIEW report")
    enforce_retention(rig.service, later(seconds=61))
    seen = rig.progress(job)
    assert (seen["purgePending"], seen["purgeError"], bool(seen["purgedAtMs"])) == (False, None, True)
    assert rig.act("job-logs", job) == {"lines": [], "cursor": None}


def test_where_retention_is_not_ours_nothing_claims_to_be_purged(rig):
    job = rig.finish(rig.submit("a", **TWO_HOURS))["jobId"]
    assert "hydration_job_id" in rig.refused("purge", {"jobId": job})
    enforce_retention(rig.service, later(hours=3))
    assert rig.progress(job)["purgedAtMs"] is None


def test_a_retry_stops_the_retention_clock(rig):
    job = rig.finish(rig.submit("a", 3, destination="local", maxLines=1, **TWO_HOURS))["jobId"]
    assert retention.due(rig.db, later(hours=3)) == [job]
    rig.act("retry", job, maxLines=99)
    assert not retention.expire(rig.service, job, later(hours=3))
    assert len(rig.logs(job)) == 10
