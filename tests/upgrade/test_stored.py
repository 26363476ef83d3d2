"""What the first release stored opens whole, and its roles fail closed on it afterwards."""

import json
import re

import msgspec
import psycopg2.errors
import pytest

from api import idempotency
from api.schemas import requests
from api.schemas.base import Integer
from hydration_core.db import schema
from hydration_core.db.database import Database
from hydration_core.filters.spec import Filter
from tests.upgrade.release_1 import source_lines, stored_json


def test_every_job_is_reported_as_the_release_reported_it(upgraded):
    listed = {job["jobId"]: job for job in upgraded.ok("list-jobs")}
    for before in upgraded.answers.values():
        now = listed.pop(before["jobId"])
        assert json.loads(now.pop("jobSummary")).items() >= json.loads(before.pop("jobSummary")).items()
        assert {name: now[name] for name in before} == before
    assert not listed
    assert source_lines(upgraded.messages(upgraded.jobs["key full"])) == [*range(30), *range(10_560, 10_590)]


def test_tokens_keep_their_rights(upgraded):
    tokens, job = stored_json("tokens"), {"jobId": upgraded.jobs["key full"]}
    statuses = {
        name: [upgraded.call(call, job, token=token).status_code for call in ("job-progress", "job-logs")]
        for name, token in tokens.items()
    }
    assert statuses == {"operator": [200, 200], "viewer": [200, 403], "revoked": [401, 401]}
    for name, read_only in (("operator", False), ("viewer", True)):
        no_limits = dict.fromkeys(("archives", "destinations", "expiresAtMs"))
        assert upgraded.ok("whoami", token=tokens[name]) == {"name": name, "readOnly": read_only} | no_limits
        assert len(upgraded.ok("list-jobs", token=tokens[name])) == len(upgraded.answers)
    body, headers = stored_json("idempotent_bodies")["full"], {"Idempotency-Key": "full"}
    assert upgraded.ok("hydrate", body, headers=headers, token=tokens["operator"]) == job


def test_the_backends_words_that_were_stored_are_hidden_from_read_only_tokens(upgraded):
    for name, ours, words in [
        ("refused", "destination otlp answered 400", "card=4111"),
        ("rejected", "destination otlp answered 200", "not wanted"),
        ("refused by postgres", "destination local answered 22P02", "order #"),
        ("waiting", "destination otlp answered 503", "card=4111"),
    ]:
        for call in ("job-progress", "job-hours"):
            body = {"jobId": upgraded.jobs[name]}
            assert words in upgraded.call(call, body).text
            seen = upgraded.call(call, body, token=stored_json("tokens")["viewer"]).text
            assert ours in seen and words not in seen


def test_an_idempotency_key_returns_its_job_also_after_requests_gain_fields(upgraded, monkeypatch):
    class LaterRequest(requests.HydrateRequest):
        patience = Integer(data_key="patienceSeconds", load_default=60)

    class LaterFilter(Filter, frozen=True, kw_only=True):
        unless: list[str] = []  # noqa: RUF012

    for key, body in stored_json("idempotent_bodies").items():
        headers = {"Idempotency-Key": key}
        assert upgraded.ok("hydrate", body, headers=headers)["jobId"] == upgraded.jobs[f"key {key}"]
        assert upgraded.ok("hydrate", body | {"settleSeconds": 900}, headers=headers)["jobId"]
        for change in ({"isDryRun": True}, {"settleSeconds": 0}):
            assert "another body" in upgraded.refused("hydrate", body | change, headers=headers)

    monkeypatch.setattr(idempotency, "HydrateRequest", LaterRequest)
    later = LaterRequest().load(stored_json("idempotent_bodies")["full"])
    later["filters"] = [LaterFilter(**msgspec.structs.asdict(each)) for each in later["filters"]]
    first = upgraded.db.value("SELECT request_hash FROM hydration_jobs WHERE idempotency_key = 'full'")
    assert idempotency.request_hash(later) == first
    assert idempotency.request_hash(later | {"patience": 0}) != first
    later["filters"][0] = msgspec.structs.replace(later["filters"][0], unless=["a"])
    assert idempotency.request_hash(later) != first


def test_whatever_a_released_role_would_change_or_look_up_first_now_fails(released_database):
    db, transactions = Database(released_database), stored_json("statements")

    def misses_a_table(statements):
        with pytest.raises(psycopg2.Error) as stop, db.transaction():
            for statement in [*statements, "SELECT 1 / 0"]:
                db.rows(statement)
        return stop.type is psycopg2.errors.UndefinedTable

    assert not any(map(misses_a_table, transactions))
    schema.migrate(db)
    still_run = [" ".join(each) for each in transactions if not misses_a_table(each)]
    assert len(transactions) - len(still_run) > 30
    # These only read parts and objects, for a job that the role would have had to find first.
    assert not [each for each in still_run if re.search(r"INSERT|UPDATE|DELETE|\bjobs\b|\btokens\b", each)]
