"""Migrations, and the promise that what an earlier release stored opens whole."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hydration_core.db import schema, tokens
from hydration_core.db.database import Database
from tests.support.client import complete, outcome
from tests.support.numbered import numbers, put
from tests.support.rig import Rig
from tests.support.s3 import S3Server

# A pg_dump of each released schema, with a job in each state over `OBJECTS`. None of these is ever edited.
DUMP, DUMP_10 = (Path(__file__).with_name(f"schema_{version}.sql") for version in (1, 10))
OBJECTS = {
    f"a/20240703/{10 + hour}/0.json": "".join(
        json.dumps({"time": 1_720_000_800 + hour * 3600 + n, "message": f"line {n}", "n": n}) + "\n"
        for n in range(hour * 4, hour * 4 + 4)
    ).encode()
    for hour in range(3)
}


def test_migrations_run_once_when_several_start_at_once(database_url):
    with ThreadPoolExecutor(4) as pool:
        results = sorted(pool.map(lambda _: schema.migrate(Database(database_url)), range(4)))
    latest = len(schema.MIGRATIONS)
    assert results == [(0, latest)] + [(latest, latest)] * 3


def test_a_migration_that_fails_leaves_nothing_behind(database_url, tmp_path, monkeypatch):
    (broken := tmp_path / "broken.sql").write_text("CREATE TABLE half (a int); SELECT 1 / 0")
    schema.migrate(db := Database(database_url))
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, broken])
    with pytest.raises(Exception, match="division by zero"):
        schema.migrate(db)
    assert (schema.version(db), db.value("SELECT to_regclass('half')")) == (len(schema.MIGRATIONS) - 1, None)


def test_the_first_schema_opens_whole_and_its_jobs_go_on(
    database_url, redis_url, receiver, tmp_path, monkeypatch
):
    Database(database_url).rows(DUMP.read_text())
    with S3Server() as s3:
        monkeypatch.setenv("AWS_ENDPOINT_URL", s3.url)
        s3.put_all(OBJECTS)
        rig = Rig(tmp_path, database_url, redis_url, receiver)
        jobs = {job["jobStatus"]: job["jobId"] for job in rig.ok("list-jobs")}
        lines = {status: len(rig.logs(job)) for status, job in jobs.items()}
        assert lines == {"INIT": 0, "HYDRATING": 4, "PAUSED": 6, "DONE": 12, "FAILED": 4, "CANCELED": 4}
        assert {status: rig.progress(job)["deliveredLines"] for status, job in jobs.items()} == lines
        assert "maxLines" in rig.progress(jobs["FAILED"])["errorMsg"]
        assert [each["key"] for each in rig.act("job-objects", jobs["DONE"])["objects"]] == list(OBJECTS)
        viewer = tokens.identify(rig.db, "a token of the first release", "")
        assert (viewer.name, viewer.read_only, viewer.is_limited) == ("viewer", True, False)
        rig.act("resume", jobs["PAUSED"])
        rig.act("retry", jobs["FAILED"], maxLines=12)
        for status in ("PAUSED", "FAILED", "HYDRATING", "INIT"):
            assert outcome(rig.finish(jobs[status])) == complete(12)
            assert numbers(rig.logs(jobs[status])) == list(range(12))


def test_schema_10_opens_whole_and_its_jobs_go_on(database_url, redis_url, receiver, tmp_path, server):
    Database(database_url).rows(DUMP_10.read_text())
    server.put_all(OBJECTS)
    rig = Rig(tmp_path, database_url, redis_url, receiver)
    team = {"token": "a token of the second release"}
    assert rig.ok("whoami", **team).items() >= {"archives": ["a*"], "destinations": ["local"]}.items()
    assert rig.db.value("SELECT count(*) FROM audit_log WHERE call = 'hydrate'") == 6
    assert [job["jobStatus"] for job in rig.ok("list-jobs", {"kind": "index"})] == ["DONE"]
    jobs = {job["jobStatus"]: job["jobId"] for job in rig.ok("list-jobs", {"search": "INC-7"}, **team)}
    lines = {status: len(rig.logs(job)) for status, job in jobs.items()}
    assert lines == {"INIT": 0, "HYDRATING": 4, "PAUSED": 4, "DONE": 1, "FAILED": 4, "CANCELED": 4}
    assert {status: sum(rig.counts(job).values()) for status, job in jobs.items()} == lines
    outcomes = [each["outcome"] for each in rig.act("job-objects", jobs["DONE"])["objects"]]
    assert outcomes == ["read", "skipped", "skipped"]
    rig.act("resume", jobs["PAUSED"])
    rig.act("retry", jobs["FAILED"], maxLines=12)
    for status in ("PAUSED", "FAILED", "HYDRATING", "INIT"):
        assert outcome(rig.finish(jobs[status])) == complete(12)
        assert numbers(rig.logs(jobs[status])) == list(range(12))
        assert list(rig.counts(jobs[status]).values()) == [4, 4, 4]


def test_a_released_job_keeps_following_links_and_drops_an_hour_that_was_half_listed(
    database_url, redis_url, receiver, tmp_path
):
    db, folder = Database(database_url), tmp_path / "bucket"
    db.rows(DUMP.read_text())
    db.rows(
        """UPDATE public.jobs SET spec = replace(spec, 's3://logs', %(folder)s);
        INSERT INTO public.objects (job_id, hour, number, key, etag, size)
        SELECT id, 0, 0, 'a/20240703/10/0.json', 'stale', 1 FROM public.jobs WHERE status = 'INIT'""",
        folder=str(folder),
    )
    rig = Rig(tmp_path, database_url, redis_url, receiver)
    for key, data in OBJECTS.items():
        put(tmp_path / "outside", key, data)
    (folder / "a").mkdir()
    (folder / "a/20240703").symlink_to(tmp_path / "outside/a/20240703")
    (job,) = (job["jobId"] for job in rig.ok("list-jobs") if job["jobStatus"] == "INIT")
    assert outcome(rig.finish(job)) == complete(12)


def test_a_released_job_is_found_by_its_archive_and_by_tags_that_hold_a_nul(
    database_url, redis_url, receiver, tmp_path
):
    (db := Database(database_url)).rows(DUMP.read_text())
    spec = json.loads(db.value("SELECT spec FROM public.jobs WHERE status = 'DONE'"))
    spec["tags"] = {"ticket": "INC\0-7", "path": "C:\\u0000"}
    db.rows("UPDATE public.jobs SET spec = %(spec)s WHERE status = 'DONE'", spec=json.dumps(spec))
    rig = Rig(tmp_path, database_url, redis_url, receiver)
    assert len(rig.ok("list-jobs", {"archiveName": "a"})) == 6
    for text in ("INC\0-7", ":\\u0000", "path"):
        assert [job["jobStatus"] for job in rig.ok("list-jobs", {"search": text})] == ["DONE"]
