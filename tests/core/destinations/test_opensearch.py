import hashlib
import hmac
import json
from urllib.parse import parse_qsl, quote

import pytest
import requests
from msgspec.structs import replace

from hydration_core.destinations.errors import BusyError, RefusedError
from hydration_core.destinations.settings import OpenSearchSettings
from tests.core.destinations.lines import T0, Job, counts, line, numbered
from tests.support.stand_in import StandIn


class Recorder(StandIn):
    """For answers that a healthy server cannot be made to give. It plays `answers` in turn."""

    def answer(self, request):
        self.bodies.append([json.loads(row) for row in request.body.splitlines()])
        self.last = request
        status, body = self.answers.pop(0)
        return status, {}, json.dumps(body).encode()


@pytest.fixture
def playing():
    with Recorder() as server:

        def play(*answers, **settings):
            server.answers, server.bodies = list(answers), []
            return Job(OpenSearchSettings(url=server.root, **settings)), server

        yield play


EXISTS = (200, {})


def items(*statuses, **error):
    return 200, {
        "items": [{"create": {"status": s, "error": error} if s > 201 else {"status": s}} for s in statuses]
    }


def test_only_the_items_that_were_told_to_wait_are_resent(playing):
    job, server = playing(EXISTS, items(201, 429, 409, 400, 500, type="why"), items(201, 201))
    outcome = job.replay(numbered(5))
    assert (*counts(outcome), outcome.retries) == (4, 1, 0, 1)
    assert [row["message"] for row in server.bodies[-1][1::2]] == ["line 1", "line 4"]


def test_a_rejection_keeps_the_servers_words_apart_since_they_quote_the_line(playing):
    reason = "failed to parse field [facets]. Preview of field's value: 'card 4111'"
    job, _ = playing(EXISTS, items(400, type="mapper_parsing_exception", reason=reason))
    assert job.replay([line()]).reason == (
        "destination backend answered 400 to a line of _bulk",
        f"mapper_parsing_exception: {reason}",
    )


@pytest.mark.parametrize("answer", [(200, {"errors": False}), (200, "<html>"), items(201)])
def test_a_200_that_does_not_account_for_every_line_is_no_success(playing, answer):
    job, _ = playing(EXISTS, answer)
    outcome = job.replay(numbered(2))
    assert (type(outcome.error), counts(outcome)) == (RefusedError, (0, 0, 2))


@pytest.mark.parametrize(
    "reason",
    [
        "No handler for type [flat_object] declared on field [labels]",
        "The mapper type [flat_object] declared on field [labels] does not exist",
    ],
)
def test_elasticsearch_gets_flattened(playing, reason):
    unknown = (400, {"error": {"type": "mapper_parsing_exception", "reason": reason}})
    job, server = playing((404, {}), unknown, (200, {"acknowledged": True}), items(201))
    assert counts(job.replay([line()])) == (1, 0, 0)
    assert server.bodies[2][0]["mappings"]["properties"]["facets"] == {"type": "flattened"}


@pytest.mark.parametrize("status", [200, 404])
def test_a_proxys_own_answer_does_not_pass_for_a_purge(playing, status):
    job, _ = playing((status, "no such route"))
    with pytest.raises(RefusedError, match="no such route"):
        job.destination.purge()


@pytest.mark.parametrize(("settings", "sent"), [({}, {}), ({"shards": 1}, {"number_of_shards": 1})])
def test_shards_are_asked_for_only_when_they_are_set(playing, settings, sent):
    job, server = playing((404, {}), (200, {"acknowledged": True}), **settings)
    job.destination.prepare()
    assert server.bodies[1][0]["settings"] == sent


def test_an_error_names_its_request(playing):
    job, _ = playing((404, {}), (400, "unsupported path"), EXISTS, (500, {}))
    assert f"answered 400 to PUT /hydration-{job.id}: " in str(job.replay([line()]).error)
    error = job.replay([line()], patience=0).error
    assert isinstance(error, BusyError) and f"500 to POST /hydration-{job.id}-write/_bulk:" in str(error)


def signature_v4(request, secret, scope, names):
    """Worked out from the request as it arrived, with no help from botocore."""
    path, _, query = request.path.partition("?")
    pairs = sorted(f"{name}={quote(value, safe='')}" for name, value in parse_qsl(query))
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
    parts = [
        request.method,
        path,
        "&".join(pairs),
        headers,
        names,
        hashlib.sha256(request.as_sent).hexdigest(),
    ]
    digest = hashlib.sha256("\n".join(parts).encode()).hexdigest()
    key = f"AWS4{secret}".encode()
    for text in (*scope.split("/"), f"AWS4-HMAC-SHA256\n{request.headers['X-Amz-Date']}\n{scope}\n{digest}"):
        key = hmac.digest(key, text.encode(), "sha256")
    return key.hex()


def test_with_a_region_requests_are_signed_and_the_token_stays_secret(playing, monkeypatch):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "session-token")
    job, server = playing(EXISTS, (403, "x-amz-security-token:session-token"), aws_region="eu-west-1")
    assert str(job.replay([line()]).error).endswith('x-amz-security-token:***"')
    request = server.last
    found = dict(pair.strip(",").split("=") for pair in request.headers["Authorization"].split()[1:])
    key, _, scope = found["Credential"].partition("/")
    assert (key, scope[8:]) == ("testing", "/eu-west-1/es/aws4_request")
    assert {"host", "x-amz-security-token"} <= set(found["SignedHeaders"].split(";"))
    assert found["Signature"] == signature_v4(request, "testingtesting", scope, found["SignedHeaders"])


@pytest.mark.backends
def test_lines_can_be_found_and_counted_the_way_the_manual_says(opensearch_rig, opensearch):
    job = Job(replace(opensearch_rig.settings, index_prefix="audit", shards=2))
    labels = {"service": "cart", "app.kubernetes.io/name": "shop"}
    job.replay(
        [
            line("connection refused", labels, {"http": {"status": 503}, "level": "error"}, T0 + 1),
            line("fine", {"service": "tracker"}, {"http": {"status": "OK"}}, T0 + 2),
        ]
    )
    assert len(opensearch.documents(job.id, "audit")) == 2

    def search(**body):
        return requests.post(f"{opensearch.url}/audit-{job.id}/_search", json=body, timeout=60).json()

    for query in (
        {"match": {"message": "refused"}},
        {"term": {"facets.http.status": "503"}},
        {"term": {"labels.app.kubernetes.io/name": "shop"}},
        {"term": {"level": "error"}},
        {"term": {"@timestamp": "2024-07-03T10:00:00.000000001Z"}},
    ):
        assert [hit["_source"]["message"] for hit in search(query=query)["hits"]["hits"]] == [
            "connection refused"
        ]
    answer = search(aggs={"by": {"terms": {"field": "service"}}})
    assert [bucket["key"] for bucket in answer["aggregations"]["by"]["buckets"]] == ["cart", "tracker"]
    assert answer["_shards"]["total"] == 2


@pytest.mark.backends
def test_fields_on_either_side_of_the_term_limit_are_all_kept(opensearch_rig):
    job = Job(opensearch_rig.settings)
    records = [
        line(facets={"k" * 200: {"v": "x" * size}}, ns=T0 + size) for size in range(31_700, 32_800, 25)
    ]
    records.append(line(labels={"service": "😀" * 7990}, facets={"host": "東" * 9000}, ns=T0 + 99_999))
    assert counts(job.replay(records)) == (len(records), 0, 0)
    assert [found[3] for found in sorted(opensearch_rig.read(job.id))] == [r.facets for r in records]


@pytest.mark.backends
@pytest.mark.parametrize(("block", "kind"), [("write", RefusedError), ("read_only_allow_delete", BusyError)])
def test_a_blocked_index_holds_lines_back_and_rejects_none(opensearch_rig, opensearch, block, kind):
    job = Job(opensearch_rig.settings)
    job.destination.prepare()
    url = f"{opensearch.url}/hydration-{job.id}/_settings"
    requests.put(url, json={f"index.blocks.{block}": True}, timeout=60).raise_for_status()
    outcome = job.replay(numbered(3), patience=0)
    assert (type(outcome.error), counts(outcome)) == (kind, (0, 0, 3))
    assert "cluster_block_exception" in str(outcome.error)
