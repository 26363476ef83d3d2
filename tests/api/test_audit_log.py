import json
from datetime import timedelta

from api.calls import CALLS
from hydration_core.db import audit_log, tokens
from hydration_core.jobs import retention
from hydration_core.replay import preview
from tests.support.client import hydrate_body
from tests.support.numbered import HOUR, T0, label, write_numbered


def rows(rig, *columns):
    return [tuple(row[name] for name in columns) for page in audit_log.pages(rig.db) for row in page]


def test_a_row_says_who_asked_for_what_and_how_it_ended(rig):
    for name in ("a", "hr"):
        write_numbered(rig.root, name)
    token = tokens.create(rig.db, "team", read_only=False, archives=["a"])
    body = hydrate_body("a", destination="local", query="user = ann")
    job = rig.finish(rig.ok("hydrate", body, token=token)["jobId"])["jobId"]
    rig.ok("job-logs", {"jobId": job, "filters": [label("n", "eq", "\0")]}, token=token)
    rig.refused("pause", {"jobId": job}, token=token)
    rig.refused("preview", hydrate_body("hr"), token=token)
    rig.refused("preview", {"archiveName": 1}, token=token)
    rig.refused("describe-archive", {"archiveName": "\0" * 5000})
    rig.refused("purge", {"jobId": job}, 403, token=tokens.create(rig.db, "viewer", read_only=True))
    rig.refused("purge", {"jobId": job}, 401, token="wrong")
    assert rows(rig, "token", "call", "status", "archive", "job_id", "start_ms", "end_ms", "destination") == [
        ("team", "hydrate", 200, "a", job, T0, T0 + HOUR, "local"),
        ("team", "job-logs", 200, "a", job, T0, T0 + HOUR, None),
        ("team", "pause", 400, "a", job, T0, T0 + HOUR, "local"),
        ("team", "preview", 400, "hr", None, T0, T0 + HOUR, None),
        ("team", "preview", 400, None, None, None, None, None),
        ("admin", "describe-archive", 400, "\ufffd" * 1024, None, None, None, None),
        ("viewer", "purge", 403, "a", job, T0, T0 + HOUR, None),
    ]
    filters = [json.loads(text) for (text,) in rows(rig, "filters")[:2]]
    assert filters == [[label("user", "eq", "ann")], [label("n", "eq", "\0")]]


def test_just_the_calls_that_need_a_full_token_are_audited(rig):
    for call in CALLS:
        rig.call(call.name, {})
    assert rows(rig, "call") == [(call.name,) for call in CALLS if call.needs_full_token]


def test_the_row_is_committed_before_anything_is_read_and_gets_the_status_of_a_crash(rig, monkeypatch):
    write_numbered(rig.root, "a")
    meanwhile = []

    def crash(*_):
        rig.db.close()
        meanwhile.extend(rows(rig, "call", "status"))
        raise RuntimeError

    monkeypatch.setattr(preview, "preview", crash)
    rig.refused("preview", hydrate_body("a"), 500)
    assert (meanwhile, rows(rig, "call", "status")) == ([("preview", None)], [("preview", 500)])


def test_without_its_row_a_call_does_nothing_and_without_its_status_it_still_answers(rig, caplog):
    def fill_disk(statement):
        rig.db.rows(
            f"""CREATE OR REPLACE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
            CREATE TRIGGER on_{statement} BEFORE {statement} ON audit_log EXECUTE FUNCTION no_room()"""
        )

    write_numbered(rig.root, "a")
    fill_disk("UPDATE")
    job = rig.submit("a")
    assert rows(rig, "call", "status") == [("hydrate", None)] and "lacks a call's status" in caplog.text
    fill_disk("INSERT")
    for call, body in [
        ("preview", hydrate_body("a")),
        ("hydrate", hydrate_body("a")),
        ("cancel", {"jobId": job}),
    ]:
        assert rig.refused(call, body, 503) == "Postgres is unreachable"
    assert [each["jobStatus"] for each in rig.ok("list-jobs")] == ["INIT"]


def test_pages_are_bounded_in_rows_and_bytes_and_leave_out_nothing(rig):
    rig.db.rows(
        """INSERT INTO audit_log (at, token, call, filters)
        SELECT '2024-07-03Z'::timestamptz - n / 1500 * interval '1 second', 't' || n % 2, 'preview',
            CASE WHEN n <= 5 THEN repeat('x', 600000) END
        FROM generate_series(1, 2999) AS n"""
    )
    pages = list(audit_log.pages(rig.db))
    assert [row["number"] for page in pages for row in page] == [*range(1500, 3000), *range(1, 1500)]
    assert max(map(len, pages)) == 1000
    assert max(sum(bool(row["filters"]) for row in page) for page in pages) == 2
    last = pages[-1][-1]["at"]
    assert sum(map(len, audit_log.pages(rig.db, token="t1", start=last))) == 750
    assert sum(map(len, audit_log.pages(rig.db, end=last))) == 1500


def test_a_job_names_who_purged_it_first_and_nobody_for_an_expiry(rig):
    write_numbered(rig.root, "a")
    kept = {"destination": "local", "retentionDurationValue": 1, "retentionDurationUnit": "hours"}
    kinds = [kept, {"isDryRun": True, "countBy": {"interval": "1m"}}, {"isDryRun": True}, kept]
    jobs = [rig.finish(rig.submit("a", **more))["jobId"] for more in kinds]
    assert retention.expire(rig.service, jobs[-1], rig.db.now() + timedelta(hours=2))
    first = tokens.create(rig.db, "first", read_only=False)
    for job in jobs:
        rig.ok("purge", {"jobId": job}, token=first)
        rig.act("purge", job)
    assert [rig.progress(job)["purgedBy"] for job in jobs] == ["first", "first", None, None]
