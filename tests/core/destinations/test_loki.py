import json
import time

import pytest
import requests

from hydration_core.destinations.errors import BusyError, RefusedError
from hydration_core.destinations.settings import LokiSettings
from tests.core.destinations.lines import HOUR, Job, counts, line, numbered

RECENT = (time.time_ns() // HOUR - 48) * HOUR


def job_for(loki, retention=None, path="", **more):
    return Job(LokiSettings(url=loki.url + path, max_age="unlimited", **more), retention)


def arrived(loki, record, **more):
    job = job_for(loki, **more)
    record.time_ns = RECENT
    assert counts(job.replay([record])) == (1, 0, 0)
    (entry,) = loki.of(job.id)
    assert entry["metadata"].pop("hydration_id") == record.id
    return entry


@pytest.mark.parametrize(
    ("labels", "entry", "reason"),
    [
        ({"a": "b"}, [str(RECENT - HOUR - 1), "x"], "too far behind"),
        ({"a": "c"}, [str(RECENT - 168 * HOUR), "x"], "too old"),
        ({"a.b": "c"}, [str(RECENT), "x"], "parsing labels"),
        ({f"l{n}": "v" for n in range(16)}, [str(RECENT), "x"], "limit 15"),
        ({"a": "b"}, [RECENT, "x"], "not a string"),
        ({"a": "b"}, [str(RECENT), "x", {"n": 1}], "not a string"),
        ({"a": "b"}, [str(RECENT), "x", {f"m{n}": "v" for n in range(129)}], "too many"),
        ({"a": "b"}, [str(RECENT), "x", {"m": "v" * 66_000}], "too large"),
    ],
)
def test_the_stand_in_refuses_what_loki_refuses(loki, labels, entry, reason):
    def push(labels, entry):
        body = {"streams": [{"stream": labels, "values": [entry]}]}
        return requests.post(f"{loki.url}/loki/api/v1/push", json=body, timeout=30)

    assert push({"a": "b"}, [str(RECENT), "first"]).status_code == 204
    answer = push(labels, entry)
    assert answer.status_code == 400
    assert reason in answer.text


def test_the_job_and_the_hour_are_the_only_stream_labels(loki):
    entry = arrived(loki, line(labels={"service": "cart", "k8s.pod": "p"}, facets={"n": 1, "ok": True}))
    assert entry["stream"].keys() == {"hydration_job_id", "hydration_hour"}
    assert entry["stream"]["hydration_hour"] == time.strftime("%Y-%m-%dT%H", time.gmtime(RECENT // 10**9))
    assert entry["metadata"] == {"service": "cart", "k8s_pod": "p", "n": "1", "ok": "true"}


def test_retention_is_a_stream_label_so_that_lokis_rules_can_see_it(loki):
    assert arrived(loki, line(), retention="2d")["stream"]["hydration_retention"] == "2d"


def test_stream_labels_adds_those_that_loki_can_take(loki):
    labels = {"k8s.pod": "p", "k8s/pod": "clash", "long": "x" * 3000, "other": "o"}
    entry = arrived(loki, line(labels=labels), stream_labels=("k8s.pod", "k8s/pod", "long", "absent"))
    assert entry["stream"].keys() == {"hydration_job_id", "hydration_hour", "k8s_pod"}
    assert entry["metadata"] == {
        "long": "x" * 3000,
        "other": "o",
        "hydration_fields": '{"labels":{"k8s/pod":"clash"}}',
    }


def test_nested_facets_are_flattened_and_clashes_keep_their_own_names(loki):
    facets = {"http": {"status": 503, "ok": False}, "level": "facet", "hydration_id": "own", "empty": ""}
    metadata = arrived(loki, line(labels={"level": "label"}, facets=facets))["metadata"]
    overflow = json.loads(metadata.pop("hydration_fields"))
    assert metadata == {"level": "label", "http_status": "503", "http_ok": "false"}
    assert overflow == {"facets": {"level": "facet", "hydration_id": "own", "empty": ""}}


def test_one_lines_overflow_does_not_leak_into_the_next(loki):
    job, labels = job_for(loki), {"": "overflows"}
    job.replay([line("a", labels, {"e": ""}, RECENT), line("b", labels, {}, RECENT)])
    assert [json.loads(entry["metadata"]["hydration_fields"]) for entry in loki.of(job.id)] == [
        {"labels": labels, "facets": {"e": ""}},
        {"labels": labels},
    ]


def test_fields_past_64_kb_follow_the_message(loki):
    entry = arrived(loki, line("boom", facets={"stack": "s" * 70_000, "n": 1}))
    assert entry["line"] == 'boom\nhydration_fields={"facets":{"stack":"' + "s" * 70_000 + '"}}'
    assert entry["metadata"] == {"n": "1"}


def test_a_400_rejects_the_whole_batch_though_loki_kept_some(loki):
    job = job_for(loki)
    outcome = job.replay([line("kept", ns=RECENT), line("too old", ns=RECENT - 200 * HOUR)])
    assert (counts(outcome), len(loki.requests)) == ((0, 2, 0), 1)
    assert "400: entry has timestamp too old" in str(outcome.reason)


def test_backfill_lifts_the_age_limit(loki):
    job = job_for(loki, backfill=True)
    assert counts(job.replay(numbered(3))) == (3, 0, 0)
    assert loki.requests[0].headers["X-Loki-Backfill-Shard"] == job.id


def test_blocked_ingestion_is_waited_out_and_never_taken_for_success(loki):
    job, loki.blocked = job_for(loki), True
    outcome = job.replay(numbered(3, RECENT), patience=0)
    assert (type(outcome.error), counts(outcome)) == (BusyError, (0, 0, 3))
    assert "260: ingestion is blocked" in str(outcome.error)
    loki.blocked = False
    assert counts(job.deliver(outcome.unsent)) == (3, 0, 0)


@pytest.mark.parametrize(("status", "kind"), [(200, RefusedError), (404, RefusedError), (500, BusyError)])
def test_only_204_is_a_success(loki, status, kind):
    loki.status = status
    outcome = job_for(loki).replay(numbered(3, RECENT), patience=0)
    assert (type(outcome.error), counts(outcome)) == (kind, (0, 0, 3))


def test_a_batch_that_met_the_stream_limit_half_way_is_resent_without_repeats(loki):
    job, loki.max_streams = job_for(loki), 1
    outcome = job.replay([line("a", ns=RECENT), line("b", ns=RECENT + HOUR)], patience=0)
    assert "stream limit" in str(outcome.error)
    loki.max_streams = 2
    job.deliver(outcome.unsent)
    assert [entry["line"] for entry in loki.of(job.id)] == ["a", "b"]


@pytest.mark.parametrize("path", ["", "/", "/loki/api/v1/push"])
def test_the_tenant_is_sent_to_the_root_or_to_the_push_url(loki, path):
    loki.tenant = "audit"
    assert counts(job_for(loki, path=path, tenant="audit").replay(numbered(1, RECENT))) == (1, 0, 0)
    assert "401: no org id" in str(job_for(loki, path=path).replay(numbered(1, RECENT)).error)


def test_stream_labels_are_looked_up_as_filters_do(loki):
    job, labels = job_for(loki, stream_labels=("kubernetes.pod_name", "status")), {"status": None}
    pods = [{"kubernetes": {"pod_name": pod, "host": "h"}, "status": 503} for pod in "ab"]
    job.replay([line("x", labels, facets, RECENT) for facets in pods])
    first, second = loki.of(job.id)
    assert (first["stream"]["kubernetes_pod_name"], second["stream"]["kubernetes_pod_name"]) == ("a", "b")
    assert (first["stream"]["status"], first["metadata"]["kubernetes_host"]) == ("503", "h")
