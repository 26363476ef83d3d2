import pytest

from tests.support import archives
from tests.support.archives import HOUR_MS, IN_RANGE, START_MS, Event, iso, lines
from tests.support.reading import KEY, archive_at, in_chunks, line, read, read_bytes

SAMPLES = archives.samples()
NOW = iso(START_MS + 5)


def one(data, settings=None):
    outcome = read_bytes(data if isinstance(data, bytes) else lines([data]), settings)
    assert not outcome.errors
    (record,) = outcome.records
    return record.time_ns // 10**6 - START_MS, record.message, record.labels, record.facets


@pytest.mark.parametrize("place", ["folder", "bucket"])
@pytest.mark.parametrize("name", SAMPLES)
def test_each_writers_archive_is_read_with_no_settings(name, place, tmp_path, server):
    archives.write(tmp_path / name, SAMPLES[name].objects)
    server.put_all(SAMPLES[name].objects, f"cluster/{name}/")
    archive = archive_at(tmp_path if place == "folder" else f"{server.storage_url}/cluster", name)
    outcome = read(archive)
    assert (outcome.errors, outcome.total) == ([], 5)
    records = sorted(outcome.records, key=lambda record: record.time_ns)
    assert [record.time_ns for record in records] == [event.ms * 10**6 for event in IN_RANGE]
    if SAMPLES[name].has_text:
        assert all(event.text in record.message for event, record in zip(IN_RANGE, records, strict=True))
    assert read(archive, filters=[SAMPLES[name].only_timeout]).times == [HOUR_MS // 2]


def test_any_object_keeps_labels_facets_and_every_other_key():
    document = line("hi", 5, labels={"a": "1"}, facets={"b": 2, "c": "x"}, c="y", d={"e": [None]})
    assert one(document) == (5, "hi", {"a": "1"}, {"b": 2, "c": ["x", "y"], "d": {"e": [None]}})


def test_labels_that_are_not_an_object_stay_as_a_facet():
    assert one(line("hi", labels=["bug"], facets=None)) == (0, "hi", {}, {"labels": ["bug"]})


@pytest.mark.parametrize("key", ["timestamp", "@Timestamp", "TIME", "date", "ts", "eventTime"])
@pytest.mark.parametrize("message_key", ["Message", "msg", "LOG"])
def test_time_and_message_are_found_in_any_letter_case(key, message_key):
    assert one({key: NOW, message_key: "hi"}) == (5, "hi", {}, {})


def test_the_first_readable_time_and_the_first_message_win_and_the_others_stay():
    document = {"ts": iso(0), "log": "b", "date": NOW, "time": 0.25, "msg": "a", "message": None}
    assert one(document) == (5, "a", {}, {"ts": iso(0), "log": "b", "time": 0.25, "message": None})


def test_without_a_message_it_is_the_records_json_text():
    assert one({"ts": NOW, "city": "Zürich"})[1:] == (
        f'{{"ts":"{NOW}","city":"Zürich"}}',
        {},
        {"city": "Zürich"},
    )
    assert one({"ts": NOW, "msg": {"a": 1}})[1] == '{"a":1}'


def test_settings_name_the_time_and_the_message():
    document = {"time": iso(0), "meta": {"when": NOW}, "text": "hi", "message": "other"}
    found = one(document, {"time_field": "meta.when", "message_field": "text"})
    assert found == (5, "hi", {}, {"time": iso(0), "meta": {"when": NOW}, "message": "other"})
    assert one({"when": NOW, "a": {"b": "hi"}}, {"time_field": "when", "message_field": "a.b"})[:2] == (
        5,
        "hi",
    )


def test_datadog_tags_split_at_the_first_colon_and_keep_repeats():
    document = archives.datadog(Event(START_MS, "warn", "hi"))
    document["tags"] += ["env:eu", "canary", "service:parcels", "env:eu"]
    labels = {"host": "web-2", "service": "parcels", "source": "python", "status": "warn", "level": "warn"}
    labels |= {"env": ["prod", "eu"], "image": "parcels:1.4", "canary": ""}
    assert one(document) == (0, "hi", labels, {"http": {"method": "GET"}, "_id": document["_id"]})
    assert one(document | {"tags": ["level:audit"]})[2]["level"] == "audit"


def rich_otlp():
    document = archives.otlp([Event(START_MS + 5, "warn", "")])
    values = {
        "n": {"intValue": "7"},
        "ok": {"boolValue": False},
        "nan": {"doubleValue": "NaN"},
        "raw": {"bytesValue": "AAE="},
        "list": {"arrayValue": {"values": [{"doubleValue": 1.5}, {}]}},
    }
    log = document["resourceLogs"][0]["scopeLogs"][0]["logRecords"][0]
    log["observedTimeUnixNano"] = log.pop("timeUnixNano")
    log["attributes"] = [{"key": key, "value": value} for key, value in values.items()]
    log["body"] = {"kvlistValue": {"values": [{"key": "a", "value": {"stringValue": "b"}}]}}
    log["eventName"] = "paid"
    document["resourceLogs"][0]["scopeLogs"][0]["scope"] = {"name": "cart"}
    return document, log


@pytest.mark.parametrize("form", ["json", "protobuf"])
def test_otlp_gives_resource_attributes_as_labels_and_keeps_types(form):
    document, log = rich_otlp()
    if form == "json":
        log |= {"traceId": "AB" * 16, "spanId": "cd" * 8}
    else:
        log |= {"traceId": "q6urq6urq6urq6urq6urqw==", "spanId": "zc3Nzc3Nzc0="}
    facets = {"n": 7, "ok": False, "nan": "NaN", "raw": "AAE=", "list": [1.5, None]}
    assert one(document if form == "json" else archives.protobuf(document)) == (
        5,
        '{"a":"b"}',
        {"service.name": "parcels", "service": "parcels", "level": "warn"},
        facets
        | {"trace_id": "ab" * 16, "span_id": "cd" * 8, "a": "b", "scope.name": "cart", "event.name": "paid"},
    )


def test_a_bad_byte_in_protobuf_is_replaced():
    data = archives.protobuf(archives.otlp([Event(START_MS, "info", "caf_")]))
    assert one(data.replace(b"caf_", b"caf\xe9"))[1] == "caf\ufffd"


def test_protobuf_resumes_and_streams_and_a_cut_keeps_what_came_before():
    data = archives.protobuf(archives.otlp([Event(START_MS, "info", str(n)) for n in range(50)])) * 2
    assert read_bytes(in_chunks(data, 7), cursor=98).messages == ["48", "49"]
    cut = read_bytes(data[:-3])
    assert (cut.total, cut.error) == (99, f"{KEY}: corrupt or cut off: not whole OTLP protobuf")


def test_a_malformed_otlp_record_is_named_and_the_others_are_read():
    document = archives.otlp(IN_RANGE)
    document["resourceLogs"][0]["scopeLogs"][0]["logRecords"][1]["attributes"] = 7
    outcome = read_bytes(lines([document]))
    assert len(outcome.records) == 2 and f"{KEY}: corrupt OTLP JSON" in outcome.error


def test_cloudwatch_events_carry_their_group_and_control_messages_are_skipped():
    event = Event(START_MS + 5, "", "hi")
    data = lines([archives.cloudwatch([event], kind="CONTROL_MESSAGE"), archives.cloudwatch([event])])
    labels = {"logGroup": "/parcels", "logStream": "web-2", "owner": "123456789012"}
    assert one(data) == (5, "hi", labels, {"id": str(event.ms)})


def test_a_log_line_that_quotes_an_envelope_is_one_record():
    assert one(line("got", Records=[{"a": 1}, {"a": 2}])) == (0, "got", {}, {"Records": [{"a": 1}, {"a": 2}]})


def test_a_fluentd_line_takes_its_time_from_the_first_column():
    data = b'2024-07-03 19:00:00 +0900\tapp.web\t{"msg":"hi","time":"1999-01-01T00:00:00Z"}'
    assert one(data) == (0, "hi", {"tag": "app.web"}, {"time": "1999-01-01T00:00:00Z"})
