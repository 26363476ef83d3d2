import pytest

from api.calls import CALLS
from hydration_core.db import tokens
from tests.support.client import TOKEN
from tests.support.numbered import write_numbered

FULL = {
    "hydrate",
    "pause",
    "resume",
    "cancel",
    "retry",
    "refresh",
    "purge",
    "preview",
    "describe-archive",
    "job-logs",
    "job-counts",
    "explain-job",
    "build-index",
    "drop-index",
}


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer wrong", f"Basic {TOKEN}", TOKEN, "Bearer é"])
def test_every_call_needs_a_right_token(rig, header):
    for call in CALLS:
        answer = rig.call(call.name, {}, token=None, headers=header and {"Authorization": header})
        assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer"), call.name


def test_a_read_only_token_changes_nothing_and_sees_no_log_content(rig):
    token = tokens.create(rig.db, "viewer", read_only=True)
    assert {call.name for call in CALLS if rig.call(call.name, {}, token=token).status_code == 403} == FULL
    assert rig.ok("list-jobs", {}, token=token) == []


def test_a_token_is_stored_hashed_and_stops_working_when_revoked(rig):
    token = tokens.create(rig.db, "on-call", read_only=False)
    assert token.removeprefix("hyd_") not in str(rig.db.rows("SELECT * FROM api_tokens"))
    assert rig.ok("list-jobs", token=token) == []
    tokens.revoke(rig.db, "on-call")
    assert "revoked" in rig.refused("list-jobs", status=401, token=token)
    assert rig.ok("list-jobs", token=tokens.create(rig.db, "on-call", read_only=False)) == []


@pytest.mark.parametrize("token", ["", " ", "None"])
def test_without_an_admin_token_nothing_stands_in_for_it(rig, token):
    assert tokens.identify(rig.db, token, admin_token="") is None


def test_a_job_records_who_submitted_paused_and_canceled_it(rig):
    write_numbered(rig.root, "a", hours=3)
    job = rig.started("a")
    rig.ok("pause", {"jobId": job}, token=tokens.create(rig.db, "first", read_only=False))
    rig.ok("cancel", {"jobId": job}, token=tokens.create(rig.db, "second", read_only=False))
    seen = rig.progress(job)
    assert (seen["submittedBy"], seen["pausedBy"], seen["canceledBy"]) == ("admin", "first", "second")


@pytest.mark.parametrize("status", [400, 503])
def test_a_backend_that_quotes_a_line_shows_it_to_full_tokens_only(rig, receiver, status):
    write_numbered(rig.root, "a")
    receiver.status = (status, {"Retry-After": "60"}, b"cannot parse card=4111")
    body, viewer = {"jobId": rig.submit("a")}, tokens.create(rig.db, "viewer", read_only=True)
    rig.work()
    for name, request in [("job-progress", body), ("job-hours", body), ("list-jobs", {})]:
        assert "card=4111" in rig.call(name, request).text
        text = rig.call(name, request, token=viewer).text
        assert f"answered {status}" in text and "card" not in text


def test_a_rejection_that_quotes_a_line_is_shown_to_full_tokens_only(rig, receiver):
    write_numbered(rig.root, "a")
    receiver.rejects = lambda line: line["facets"]["n"] == 3
    body, viewer = {"jobId": rig.submit("a")}, tokens.create(rig.db, "viewer", read_only=True)
    rig.work()
    ours = "the destination rejected 1 line: destination otlp answered 200"
    assert rig.ok("job-progress", body)["errorMsg"] == f"{ours}: not wanted here"
    assert rig.ok("job-progress", body, token=viewer)["errorMsg"] == ours
    assert rig.ok("job-hours", body, token=viewer)["hours"][0]["errorMsg"] == "destination otlp answered 200"


def test_postgres_that_quotes_a_line_shows_it_to_full_tokens_only(rig):
    write_numbered(rig.root, "a", hours=2)
    job, viewer = rig.started("a", 2, destination="local"), tokens.create(rig.db, "viewer", read_only=True)
    rig.db.rows(f"ALTER TABLE hydrated.job_{job.replace('-', '')} ADD CHECK (message::int > 0) NOT VALID")
    assert rig.finish(job)["errorMsg"].endswith('invalid input syntax for type integer: "line 10"')
    assert (
        rig.ok("job-progress", {"jobId": job}, token=viewer)["errorMsg"] == "destination local answered 22P02"
    )
