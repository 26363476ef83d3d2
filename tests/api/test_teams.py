"""Tokens with limits. The first test tries every call that the OpenAPI document has."""

import dataclasses
import json
import shutil
from itertools import product

import pytest

from api.access import Access
from api.calls import CALLS, PREFIX
from api.schemas.base import Body
from hydration_core.db import tokens
from tests.support.client import hydrate_body
from tests.support.indexed import build, index_table
from tests.support.numbered import HOUR, T0, write_numbered

# Fields that cannot name an archive or a job. Any other must get values in `aimed_at`.
NAME_NOTHING = {
    *("startTsMs", "endTsMs", "filters", "query", "addTags", "countBy", "isDryRun", "settleSeconds", "limit"),
    *("retentionDurationValue", "retentionDurationUnit", "maxScanBytes", "maxLines", "restoreColdObjects"),
    *("cursor", "fromTsMs", "backwards", "outcome", "kind", "status"),
}
REQUIRED = {"startTsMs": T0, "endTsMs": T0 + HOUR}


def team(rig, name, *archives, read_only=False, **limits):
    return tokens.create(rig.db, name, read_only=read_only, archives=archives, **limits)


def aimed_at(jobs):
    """For each field, the values by which it could reach the archive hr or these jobs of it."""
    return {
        "archiveName": ["hr", "web/../hr", "./hr", "hr/", "web\0"],
        "jobId": jobs,
        "search": [jobs[0][:8], "payroll"],
        "submittedBy": ["hr-team"],
        "destination": ["local", "otlp", "no-such"],
        "offset": [1],
        "count": [2],
    }


def requests_for(rig, aims):
    """Each call's name, with bodies that take each aim in turn."""
    document = rig.request("GET", "/openapi.json").json
    for path, methods in document["paths"].items():
        (operation,) = methods.values()
        name, schema = path.removeprefix(PREFIX), {"properties": {}}
        if body := operation.get("requestBody"):
            title = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
            schema = document["components"]["schemas"][title]
        fields, required = schema["properties"].keys(), schema.get("required", [])
        assert fields <= aims.keys() | NAME_NOTHING, f"{name} has a field that this test does not cover"
        assert {each["name"] for each in operation.get("parameters", [])} <= {"Idempotency-Key"}
        choices = [aims[field] if field in aims else [REQUIRED[field]] for field in required]
        optional = [
            {field: value} for field in sorted(fields - set(required)) for value in aims.get(field, [])
        ]
        for values, more in product(product(*choices), [{}, *optional]):
            yield name, dict(zip(required, values, strict=True)) | more


def answers(rig, requests, token):
    headers = {"Idempotency-Key": "payroll"}
    given = (rig.call(name, body, token=token, headers=headers) for name, body in requests)
    return [(answer.status_code, answer.text) for answer in given]


def everything_stored(rig):
    tables = rig.db.rows(
        """SELECT format('%I.%I', schemaname, tablename) AS name FROM pg_tables
        WHERE schemaname IN ('public', 'hydrated') AND tablename <> 'audit_log'"""
    )
    rows = {each["name"]: rig.db.rows(f"SELECT t::text FROM {each['name']} t ORDER BY 1") for each in tables}
    files = {path: path.read_bytes() for path in rig.folder.rglob("*") if path.is_file()}
    return rows, files, rig.service.redis.keys()


def test_each_call_answers_a_team_as_if_the_other_did_not_exist(rig):
    for name in ("web", "hr"):
        write_numbered(rig.root, name, hours=2)
    rig.configure(rest=index_table(rig.folder / "index"))
    build(rig, "hr")
    web, hr = team(rig, "web-team", "web*", destinations=["local"]), team(rig, "hr-team", "hr")
    viewer = team(rig, "web-viewer", "web*", read_only=True)
    rig.finish(rig.submit("web", isDryRun=True))
    body = hydrate_body("hr", destination="local", addTags={"case": "payroll"}, countBy={"fields": ["n"]})
    done = rig.finish(rig.ok("hydrate", body, token=hr, headers={"Idempotency-Key": "payroll"})["jobId"])
    rig.finish(rig.submit("web", isDryRun=True))
    failed = rig.finish(rig.submit("hr", 2, destination="local", maxLines=1))
    paused, running = rig.act("pause", rig.listed("hr")), rig.listed("hr")
    jobs = [done["jobId"], failed["jobId"], paused["jobId"], running]
    requests = list(requests_for(rig, aimed_at(jobs)))
    assert {name for name, _ in requests} == {call.name for call in CALLS}

    before = everything_stored(rig)
    seen = [answers(rig, requests, token) for token in (web, viewer)]
    assert everything_stored(rig) == before

    # The requests are sound: their owner gets further with each of them.
    aimed = [(n, each) for n, each in enumerate(requests) if {"hr", *jobs} & set(each[1].values())]
    for n, request in aimed:
        (answer,) = answers(rig, [request], hr)
        assert answer[0] in (200, 400) and answer != seen[0][n], request

    shutil.rmtree(rig.root / "hr")
    rig.db.rows("DELETE FROM hydration_jobs WHERE archive_name = 'hr'")
    for token, with_hr in zip((web, viewer), seen, strict=True):
        for request, first, second in zip(requests, with_hr, answers(rig, requests, token), strict=True):
            assert first == second, request
    # Nor does it differ from what an unlimited token is told of a name or an id that is unknown.
    plain = [(n, each) for n, each in aimed if "destination" not in each[1] and each[0] != "list-jobs"]
    assert [seen[0][n] for n, _ in plain] == answers(rig, [each for _, each in plain], team(rig, "all"))


def test_a_call_that_declares_nothing_is_closed(rig):
    model = next(call for call in CALLS if call.name == "pause")
    assert (model.access, model.narrows_itself) == (Access.CHANGE, False)
    new = dataclasses.replace(model, name="new", body=Body, view=lambda context, body: "everyone's")
    rig.app.add_url_rule(PREFIX + "new", "new", new.handle, methods=["POST"])
    assert "limited to some archives" in rig.refused("new", status=403, token=team(rig, "web", "web"))
    assert "read-only" in rig.refused("new", status=403, token=team(rig, "viewer", read_only=True))
    assert json.loads(rig.call("new").text) == "everyone's"
    assert [row["status"] for row in rig.db.rows("SELECT * FROM audit_log ORDER BY number")] == [
        403,
        403,
        200,
    ]


def test_a_team_pages_through_its_own_jobs_and_has_its_own_idempotency_keys(rig):
    for name in ("web", "hr"):
        write_numbered(rig.root, name)

    def submit(archive, token, **more):
        body = hydrate_body(archive, **more)
        return rig.ok("hydrate", body, token=token, headers={"Idempotency-Key": "INC-1"})["jobId"]

    web, other, unlimited = team(rig, "web", "web"), team(rig, "other", "web"), team(rig, "all")
    first, theirs, second = submit("web", web), submit("hr", unlimited), submit("web", other)
    assert (submit("web", web), submit("hr", team(rig, "all-too"))) == (first, theirs)
    # The next holder of a name is another owner.
    tokens.revoke(rig.db, "web")
    third = submit("web", web := team(rig, "web", "web"), isDryRun=True)
    pages = [rig.ok("list-jobs", {"count": 2, "offset": offset}, token=web) for offset in (0, 2)]
    assert [[job["jobId"] for job in page] for page in pages] == [[third, second], [first]]
    assert rig.ok("list-jobs", token=team(rig, "nothing", "none")) == []


def test_a_destination_outside_the_list_is_a_403_but_looking_needs_none(rig):
    write_numbered(rig.root, "a")
    token = team(rig, "team", destinations=["otlp"])
    assert [each["name"] for each in rig.ok("list-destinations", token=token)] == ["otlp"]
    for name in ("local", "no-such"):
        text = rig.refused("hydrate", hydrate_body("a", destination=name), 403, token=token)
        assert text == f"destination: token team may use only otlp, and not {name}"
    rig.refused("hydrate", hydrate_body("a"), 403, token=team(rig, "no-default", destinations=["local"]))
    dry_run = hydrate_body("a", isDryRun=True, destination="local")
    for call in ("estimate", "preview"):
        rig.ok(call, hydrate_body("a", destination="local"), token=token)
    rig.ok("cancel", rig.ok("hydrate", dry_run, token=token), token=token)
    assert rig.refused("hydrate", dry_run | {"destination": "x"}, token=token).endswith("one of otlp")
    rig.ok("hydrate", hydrate_body("a"), token=token)

    job = {"jobId": rig.finish(rig.submit("a", destination="local"))["jobId"]}
    for call in ("pause", "resume", "cancel", "retry", "refresh", "purge"):
        assert "not local" in rig.refused(call, job, 403, token=token)
    assert len(rig.ok("job-logs", job, token=token)["lines"]) == 10


def test_a_token_knows_its_limits_and_stops_when_it_expires(rig):
    token = team(rig, "web", "web-*", "cdn", destinations=["local"], lifetime_seconds=3600)
    told = rig.ok("whoami", token=token)
    assert told.pop("expiresAtMs") == pytest.approx(rig.db.now().timestamp() * 1000 + HOUR, abs=HOUR // 10)
    assert told == {"name": "web", "readOnly": False, "archives": ["web-*", "cdn"], "destinations": ["local"]}
    no_limits = dict.fromkeys(("archives", "destinations", "expiresAtMs"))
    assert rig.ok("whoami") == {"name": "admin", "readOnly": False} | no_limits
    rig.db.rows("UPDATE api_tokens SET expires_at = now()")
    assert "expired" in rig.refused("whoami", status=401, token=token)


def test_a_read_only_token_sees_which_fields_are_filtered_and_no_value(rig):
    write_numbered(rig.root, "a")
    query = 'user in (secret1, secret2) or (message =~ "secret.*" and n > 4111)'
    filters = [{"type": "anywhere", "operation": "word", "value": "secret3"}]
    job = {"jobId": rig.finish(rig.submit("a", filters=filters, query=query))["jobId"]}
    viewer = team(rig, "viewer", read_only=True)
    shown = rig.ok("job-progress", job, token=viewer)
    assert shown["filterValuesHidden"] and not rig.ok("job-progress", job)["filterValuesHidden"]
    both = [
        {"type": "message", "operation": "regex", "value": "***"},
        {"type": "labels", "field": "n", "operation": "gt", "value": "***"},
    ]
    either = [
        {"type": "labels", "field": "user", "operation": "in", "values": ["***"]},
        {"type": "and", "filters": both},
    ]
    assert shown["archiveFilters"] == [filters[0] | {"value": "***"}, {"type": "or", "filters": either}]
    aims = aimed_at([job["jobId"]]) | {"archiveName": ["a"]}
    assert "secret" not in str(answers(rig, requests_for(rig, aims), viewer))
