import json
import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from hydration_core.destinations.errors import BusyError, RefusedError
from hydration_core.destinations.otlp.encoding import encode
from hydration_core.destinations.settings import OtlpSettings
from tests.core.destinations.lines import Job, counts, line, numbered
from tests.support.otlp import decode

TRACE, SPAN = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
PROTOBUF = {"Content-Type": "application/x-protobuf"}


@pytest.fixture
def job(otlp_rig):
    return Job(otlp_rig.settings)


@pytest.fixture
def arrived(job, receiver):
    def send(**fields):
        assert counts(job.replay([line(**fields)])) == (1, 0, 0)
        return receiver.lines[-1]

    return send


def test_service_is_also_service_name_unless_there_is_one(arrived):
    assert arrived(labels={"service": "cart"})["labels"].items() >= {"service.name": "cart"}.items()
    assert arrived(labels={"service": "cart", "service.name": "own"})["labels"]["service.name"] == "own"


@pytest.mark.parametrize(
    ("fields", "severity"),
    [
        ({"labels": {"level": "error"}}, ("error", 17)),
        ({"facets": {"level": "WARNING"}}, ("WARNING", 13)),
        ({"labels": {"level": "info"}, "facets": {"level": "debug"}}, ("info", 9)),
        ({"labels": {"level": "audit"}}, ("audit", 0)),
        ({"labels": {"level": ["a", "b"]}}, ("", 0)),
        ({}, ("", 0)),
    ],
)
def test_level_sets_the_severity(arrived, fields, severity):
    assert arrived(**fields)["severity"] == severity


def test_valid_trace_and_span_ids_are_set_and_also_stay_fields(arrived):
    found = arrived(labels={"span_id": SPAN}, facets={"trace_id": TRACE.upper()})
    assert (found["trace"], found["facets"]) == ((TRACE, SPAN), {"trace_id": TRACE.upper()})


@pytest.mark.parametrize(
    "invalid", ["0" * 32, "0" * 16, "g" * 32, TRACE[:30] + "  ", TRACE + "00", 7, "٣" * 16]
)
def test_an_invalid_id_stays_a_facet_only(arrived, invalid):
    facets = {"trace_id": invalid, "span_id": invalid}
    found = arrived(facets=facets)
    assert (found["trace"], found["facets"]) == (("", ""), facets)


def test_the_stable_id_is_the_uid_and_a_lines_own_uid_is_kept(job, receiver):
    (record,) = job.tag([line(facets={"log.record.uid": "own"})])
    job.deliver([record])
    assert (receiver.lines[0]["id"], receiver.lines[0]["facets"]) == (
        record.id,
        {"hydration_original_uid": "own"},
    )


def test_values_that_protobuf_cannot_hold_become_json_text(arrived):
    deep = []
    for _ in range(200):
        deep = {"in": deep}
    facets = arrived(facets={"huge": 2**63, "deep": deep})["facets"]
    assert facets["huge"] == "9223372036854775808"
    inner, levels = facets["deep"], 0
    while inner:
        inner, levels = (json.loads(inner) if isinstance(inner, str) else inner)["in"], levels + 1
    assert levels == 200


TEXT = st.text(max_size=8) | st.sampled_from([120, 127, 128, 16_370, 16_384, 70_000]).map("x".__mul__)
NAMES = st.text(max_size=4) | st.just("k" * 200)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=6,
)
FIELDS = st.dictionaries(NAMES, VALUES, max_size=4)


@settings(max_examples=150, derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
@given(st.integers(0, 2**63 - 1), TEXT, FIELDS, FIELDS)
def test_the_official_classes_read_what_we_write_and_would_write_the_same_bytes(ns, message, labels, facets):
    small, large = line(message, labels, facets, ns), line(message, labels, facets, ns)
    large.size = 2**24
    body = bytes(encode([small] * 2))
    assert encode([large] * 2) == body
    found = [(each["ns"], each["message"], each["labels"], each["facets"]) for each in decode(body)]
    assert repr(found) == repr([(ns, message, labels, facets)] * 2)
    parsed = ExportLogsServiceRequest.FromString(body)
    parsed.DiscardUnknownFields()
    # The classes leave out a time of 0 and an empty name, which we write.
    if ns and b"\n\x00" not in body:
        assert parsed.SerializeToString() == body


@pytest.mark.parametrize("place", ["labels", "facets"])
@pytest.mark.parametrize(
    "fields", [{f"{n:x}": "ab" for n in range(9000)}, {"a": [{"k": "ab"}] * 9000}], ids=["wide", "long"]
)
def test_a_large_record_takes_little_more_memory_than_its_request(place, fields):
    record = line(**{place: fields})
    record.size = 2**24
    tracemalloc.start()
    try:
        request_bytes, peak = len(encode([record])), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.5 * request_bytes


def test_lines_with_equal_labels_share_one_resource(job):
    body = bytes(encode(job.tag(numbered(30))))
    assert len(ExportLogsServiceRequest.FromString(body).resource_logs) == 3


@pytest.mark.parametrize(
    ("status", "kind"),
    [(s, BusyError) for s in (429, 502, 503, 504)] + [(s, RefusedError) for s in (260, 400, 403, 404, 500)],
)
def test_only_the_statuses_that_otlp_names_are_retried(job, receiver, status, kind):
    receiver.status = status
    outcome = job.replay([line()], patience=0)
    assert (type(outcome.error), counts(outcome)) == (kind, (0, 0, 1))
    assert (
        str(outcome.error).removesuffix(" to every line that was tried")
        == f"destination backend answered {status}"
    )


def test_the_reason_is_read_from_a_protobuf_status(job, receiver):
    receiver.status = (400, PROTOBUF, b"\x08\x03\x12\x0ebad tenant key\x1a\x00")
    assert (
        str(job.replay([line()]).error)
        == "destination backend answered 400 to every line that was tried: bad tenant key"
    )


@pytest.mark.parametrize(
    ("content_type", "body", "expected"),
    [
        (
            "application/json",
            b'{"partialSuccess":{"rejectedLogRecords":"2","errorMessage":"old"}}',
            (3, 2, 0),
        ),
        ("application/json", b'{"partialSuccess":{"rejectedLogRecords":99}}', (0, 5, 0)),
        ("application/json", b'{"partialSuccess":{"errorMessage":"only a warning"},"x":1}', (5, 0, 0)),
        ("application/json", b"[]", (5, 0, 0)),
        ("text/plain", b"OK", (5, 0, 0)),
        ("text/html", b"<!doctype html><title>Sign in</title>", (0, 0, 5)),
    ],
)
def test_a_200_is_read_before_it_is_believed(job, receiver, content_type, body, expected):
    receiver.script = [(200, {"Content-Type": content_type}, body)]
    assert counts(job.replay(numbered(5))) == expected
    assert len(receiver.requests) == 1


def test_a_url_without_a_path_gets_the_standard_one(receiver):
    Job(OtlpSettings(url=receiver.root + "/", max_age="unlimited")).replay([line()])
    assert receiver.requests[0].path == "/v1/logs"


def refusing(receiver, count, bad):
    """The outcome of a batch, of which the lines with these numbers make the receiver answer 400."""
    receiver.refuses = lambda line: line["facets"]["n"] in bad
    return Job(OtlpSettings(url=receiver.url, max_age="unlimited")).replay(numbered(count))


@pytest.mark.parametrize(
    ("count", "bad"), [(2000, {777}), (200, {0, 199}), (200, set(range(60))), (2, {1}), (1, {0})]
)
def test_lines_that_are_answered_400_are_found_and_the_others_arrive_once(receiver, count, bad):
    outcome = refusing(receiver, count, bad)
    assert (counts(outcome), outcome.error) == ((count - len(bad), len(bad), 0), None)
    assert sorted(line["facets"]["n"] for line in receiver.lines) == sorted(set(range(count)) - bad)
    assert outcome.reason == ("destination backend answered 400", "invalid log record")
    assert len(receiver.requests) <= 30 + 3 * len(bad)


def test_a_400_for_every_line_fails_at_once_and_leaves_them_all_to_a_retry(receiver):
    outcome = refusing(receiver, 2000, range(2000))
    assert ([record.position for record in outcome.unsent], len(receiver.requests)) == ([*range(2000)], 9)
    assert "400 to every line that was tried: invalid log record" in str(outcome.error)


def test_a_lone_line_is_not_blamed_for_a_400_that_an_empty_request_gets_too(receiver):
    receiver.status = 400
    assert counts(refusing(receiver, 1, ())) == (0, 0, 1)


def test_the_search_for_bad_lines_has_a_bound(receiver, monkeypatch):
    monkeypatch.setattr("hydration_core.destinations.bad_lines.MOST_REFUSALS", 20)
    outcome = refusing(receiver, 400, range(1, 400, 2))
    assert "more than 20 parts" in str(outcome.error) and len(receiver.requests) < 40
    assert (sum(counts(outcome)), outcome.delivered) == (400, len(receiver.lines))
