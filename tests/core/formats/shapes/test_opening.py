"""Opened messages, and the settings that change how a line is read."""

import json

import pytest

from tests.support import archives
from tests.support.archives import START_MS, Event, iso, lines
from tests.support.reading import read_bytes

NOW = iso(START_MS + 5)
INNER = json.dumps({"level": "error", "user": "ann", "time": "2020-01-01T00:00:00Z"})


def one(content, **settings):
    outcome = read_bytes(content.encode() if isinstance(content, str) else lines([content]), settings)
    assert outcome.errors == [] and outcome.times == [5]
    return outcome.messages[0], outcome.records[0].labels, outcome.records[0].facets


def test_a_message_adds_its_fields_and_stays_as_it_was_less_the_newline():
    assert one({"date": NOW, "log": INNER + "\n"}) == (INNER, {}, json.loads(INNER))


def test_a_name_that_the_record_has_keeps_both_values_if_they_differ():
    facets = one({"date": NOW, "log": INNER, "user": "ann", "level": "info"})[2]
    assert (facets["user"], facets["level"]) == ("ann", ["info", "error"])


def test_a_level_word_adds_no_second_level():
    assert one({"date": NOW, "log": "ERROR no", "level": "info"})[1:] == ({}, {"level": "info"})
    assert one({"date": NOW, "log": '{"level": "info", "msg": "ERROR no"}'})[1] == {}


@pytest.mark.parametrize(
    "document",
    [
        {"timestamp": NOW, "message": INNER},
        {"timestamp": NOW, "message": INNER, "facets": {}, "host": "a"},
        archives.datadog(Event(START_MS + 5, "info", INNER)),
    ],
)
def test_native_and_datadog_records_are_not_opened(document):
    assert "user" not in one(document)[2]


def test_parse_false_opens_no_message():
    assert (
        one({"date": NOW, "log": INNER}, parse=False)[1:] == one(f"{NOW} stdout F a=1", parse=False)[1:2] * 2
    )


def test_splunks_event_is_the_message_only_among_splunks_keys():
    assert one({"time": NOW, "event": "login", "host": "a"})[0] == "login"
    assert one({"time": NOW, "event": "login", "user": "ann"})[2] == {"event": "login", "user": "ann"}


def test_a_patterns_groups_become_facets_and_its_time_the_time():
    pattern = r"^(?P<user>\w+)\|(?P<took>\S+)\|\S+\|(?P<time>\S+)"
    assert one(f"ann|1.5|2020-01-01T00:00:00Z|{NOW}\n  more", pattern=pattern)[2] == {
        "user": "ann",
        "took": 1.5,
        "hydration_joined": True,
    }
    assert one({"date": NOW, "log": "paid by ann"}, pattern=r"by (?P<user>\w+)")[2] == {"user": "ann"}
    assert "pattern" in read_bytes(f"{NOW} other".encode(), {"pattern": pattern}).error


def test_format_forces_a_shape():
    document = {"_id": "1", "date": NOW, "message": "a", "tags": ["env:prod"]}
    assert one(document)[1] == {"env": "prod"}
    assert one(document, format="json")[1:] == ({}, {"_id": "1", "tags": ["env:prod"]})
    assert one(document, format="text") == (json.dumps(document), {}, {})
    assert one(f"a,b\n{NOW},7", format="csv", time_field="a")[2] == {"a": NOW, "b": 7}
    assert "format" in read_bytes(lines([document]), {"format": "syslog"}).error


@pytest.mark.parametrize("form", ["json", "protobuf"])
def test_otlps_level_comes_from_the_number_where_there_is_no_text(form):
    document = archives.otlp([Event(START_MS, "", "a")])
    document["resourceLogs"][0]["scopeLogs"][0]["logRecords"][0]["severityNumber"] = 18
    data = lines([document]) if form == "json" else archives.protobuf(document)
    assert read_bytes(data, where=["level=error"]).messages == ["a"]


def test_otlp_metrics_and_traces_are_not_logs():
    from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    metrics = MetricsData(resource_metrics=[{"scope_metrics": [{"metrics": [{"name": "up", "unit": "1"}]}]}])
    traces = TracesData(resource_spans=[{"scope_spans": [{"spans": [{"trace_id": bytes(16), "name": "a"}]}]}])
    documents = [{"resourceMetrics": [{"scopeMetrics": []}]}, {"resourceSpans": [{"scopeSpans": []}]}]
    for data in (lines(documents), metrics.SerializeToString(), traces.SerializeToString()):
        outcome = read_bytes(data)
        assert (outcome.total, outcome.errors) == (0, [])
