import json
import time

import pytest

from tests.support.client import complete, hydrate_body, outcome
from tests.support.numbered import HOUR, T0, key_of, label, line, numbers, packed, put, write_numbered

DAY = 24 * HOUR


def message(operation, value):
    return {"operation": operation, "value": value, "type": "message"}


def test_a_job_replays_exactly_the_matching_lines(rig, receiver):
    written = write_numbered(rig.root, "a", hours=3, objects=2)
    job = rig.submit("a", 3, filters=[label("parity", "eq", "odd")])
    assert rig.status(job) == "INIT"
    assert outcome(rig.finish(job)) == complete(60, 30)
    assert numbers(receiver.of(job)) == written[1::2]


def test_a_tree_and_a_query_work_in_each_call_and_come_back_as_submitted(rig):
    write_numbered(rig.root, "a")
    some = {"field": "n", "operation": "in", "values": ["1", "2"]}
    tree = {"type": "or", "filters": [some, {"type": "and", "filters": [label("n", "gt", "6")]}]}
    asked = {"filters": [tree], "query": "anywhere != 8", "destination": "local"}
    body, key = hydrate_body("a", **asked), {"Idempotency-Key": "tree"}
    done = rig.finish(job := rig.ok("hydrate", body, headers=key)["jobId"])
    assert done["archiveFilters"] == [
        tree | {"filters": [some | {"type": "labels"}, tree["filters"][1]]},
        {"operation": "neq", "value": "8", "type": "anywhere"},
    ]
    assert numbers(rig.logs(job)) == numbers(rig.ok("preview", body)["lines"]) == [1, 2, 7, 9]
    assert numbers(rig.ok("job-logs", {"jobId": job, "query": "n < 2 or n >= 9"})["lines"]) == [1, 9]
    assert rig.ok("estimate", body)["objects"] == 1
    assert rig.ok("hydrate", body, headers=key)["jobId"] == job
    some["values"].append("3")
    assert "another body" in rig.refused("hydrate", body, headers=key)


def test_a_day_is_24_hours_and_half_open_even_across_25_clock_hours(rig, receiver):
    start = T0 - 800_000
    for n, (hour, ms) in enumerate([(-1, start - 1), (-1, start), (23, start + DAY - 1), (23, start + DAY)]):
        put(rig.root, key_of("a", hour, n), packed([line(ms, "edge", n=n)]))
    done = rig.finish(rig.submit("a", startTsMs=start, endTsMs=start + DAY))
    assert [done[key] for key in ("totalHours", "completedHours", "emptyHours", "totalLines")] == [
        24,
        24,
        22,
        4,
    ]
    assert numbers(receiver.lines) == [1, 2]


def test_tags_win_over_labels_and_filters_never_see_them(rig, receiver):
    write_numbered(rig.root, "a", lines=2)
    more = {
        "retentionDurationValue": 2,
        "retentionDurationUnit": "days",
        "addTags": {"parity": "x", "gone": None},
    }
    job = rig.submit("a", filters=[label("parity", "eq", "odd")], **more)
    done = rig.finish(job)
    assert [each["labels"] for each in receiver.lines] == [
        {"parity": "x", "hydration_job_id": job, "hydration_retention": "2d"}
    ]
    assert (done["expiresAtMs"] - done["endedAtMs"], done["expiryEnforced"]) == (2 * DAY, False)


def test_a_dry_run_counts_and_sends_nothing(rig, receiver):
    write_numbered(rig.root, "a", hours=2)
    done = rig.finish(rig.submit("a", 2, isDryRun=True, filters=[label("parity", "neq", "odd")]))
    assert outcome(done) == complete(20, 10) | {"deliveredLines": 0}
    assert receiver.requests == []


def test_a_go_clients_zero_values_and_nulls_mean_absent(rig):
    write_numbered(rig.root, "a")
    zeros = {"retentionDurationValue": 0, "retentionDurationUnit": "", "addTags": None, "isDryRun": None}
    filters = [
        {"field": "parity", "operation": "eq", "value": "odd", "type": ""},
        message("neq", "") | {"field": None},
    ]
    done = rig.finish(rig.submit("a", filters=filters, **zeros))
    assert (outcome(done), done["expiresAtMs"]) == (complete(10, 5), None)
    assert done["archiveFilters"] == [label("parity", "eq", "odd"), message("neq", "")]


def test_awkward_text_in_a_request_stays_text(rig, receiver):
    awkward = "'); DROP TABLE jobs; -- %s %(job)s \\ \0 \n 東京"
    put(rig.root, key_of("it's 100% a", 0), packed([line(T0, awkward), line(T0, "other")]))
    job = rig.submit("it's 100% a", filters=[message("eq", awkward)], addTags={awkward: awkward})
    assert outcome(rig.finish(job)) == complete(2, 1)
    assert receiver.lines[0]["labels"][awkward] == awkward


BAD = [
    ({"archiveName": "nope"}, "Archive name=nope doesn't exist in the list of archives"),
    ({"archiveName": "../bucket/a"}, "Archive name=../bucket/a doesn't exist"),
    ({"archiveName": "a\nb"}, "Archive name=a\\nb doesn't exist"),
    ({"archiveName": None}, "Archive name= doesn't exist in the list of archives"),
    ({"archiveName": 7}, "archiveName: not a valid string"),
    ({"archiveName": None, "archive": "a"}, "archive: unknown field"),
    ({"dryRun": True}, "dryRun: unknown field"),
    ({"_schema": 1}, "_schema: unknown field"),
    ({"isDryRun": "true"}, "isDryRun: must be true or false"),
    ({"isDryRun": 1}, "isDryRun: must be true or false"),
    ({"startTsMs": None}, "startTsMs: is required"),
    ({"startTsMs": str(T0)}, "startTsMs: must be an integer"),
    ({"startTsMs": True}, "startTsMs: must be an integer"),
    ({"startTsMs": T0 + 0.5}, "startTsMs: must be an integer"),
    ({"startTsMs": -1}, "startTsMs: must be from 0"),
    ({"endTsMs": 2**63}, "endTsMs: must be from 0"),
    ({"endTsMs": T0}, "endTsMs: must be after startTsMs"),
    ({"endTsMs": T0 + 1097 * DAY}, "endTsMs: must be at most 3 years"),
    ({"startTsMs": T0 // 1000, "endTsMs": T0 // 1000 + 3600}, "endTsMs: looks like seconds"),
    ({"retentionDurationValue": 1}, "retentionDurationUnit: is required"),
    ({"retentionDurationUnit": "days"}, "retentionDurationValue: must be positive"),
    (
        {"retentionDurationValue": -1, "retentionDurationUnit": "days"},
        "retentionDurationValue: must be from 0",
    ),
    (
        {"retentionDurationValue": 1, "retentionDurationUnit": "years"},
        "retentionDurationUnit: must be one of",
    ),
    (
        {"retentionDurationValue": 99_999, "retentionDurationUnit": "weeks"},
        "retentionDurationValue: at most 100 years",
    ),
    ({"addTags": {"a": 1}}, "addTags.a: must be a string"),
    ({"addTags": ["a"]}, "addTags: must be an object"),
    ({"addTags": {"hydration_job_id": "x"}}, "addTags.hydration_job_id: names starting hydration_"),
    ({"addTags": {f"t{n}": "" for n in range(65)}}, "addTags: at most 64"),
    ({"addTags": {"a": "é" * 32_769}}, "addTags.a: a tag's name and value are at most 64 KiB"),
    ({"filters": {}}, "filters: not a valid list"),
    ({"filters": [None]}, "filters[0]: "),
    ({"filters": ["a=b"]}, "filters[0]: must be an object"),
    ({"filters": [message("eq", "x"), {"operation": "eq", "value": "x"}]}, "filters[1].field: "),
    ({"filters": [message("eq", "x") | {"field": "a"}]}, "filters[0].field: "),
    ({"filters": [message("eq", "x") | {"op": "a"}]}, "filters[0].op: unknown field"),
    ({"filters": [label("a", "like", "x")]}, "filters[0].operation: must be one of"),
    ({"filters": [label("a", "eq", 503)]}, "filters[0].value: not a valid string"),
    ({"filters": [message("regex", "(?=x)x")]}, "filters[0].value: "),
    ({"filters": [message("regex", "x" * 4097)]}, "filters[0].value: "),
    ({"filters": [message("eq", "x" * 65_537)]}, "filters[0].value: "),
    (
        {"filters": [{"field": "a", "operation": "in", "values": [1]}]},
        "filters[0].values[0]: not a valid string",
    ),
    ({"filters": [{"field": "a", "operation": "in", "values": "ab"}]}, "filters[0].values: not a valid list"),
    ({"filters": [{"type": "xor", "filters": []}]}, "filters[0].type: must be one of"),
    ({"filters": [{"type": "or", "filters": [{"op": "a"}]}]}, "filters[0].filters[0].op: unknown field"),
    (
        {"filters": json.loads('[{"type": "or", "filters":' * 300 + "[]" + "}]" * 300)},
        "filters[0].filters[0].",
    ),
    ({"query": "(a = 1"}, "query: position 7: expected"),
    ({"query": f"a in @{__file__}"}, "query: position 6: only the commands read a file"),
    ({"query": ["a = 1"]}, "query: not a valid string"),
    ({"filters": [message("eq", "x")] * 100, "query": "a = 1"}, "query: position 1: at most 100"),
    ({"filters": [message("eq", "x")] * 101}, "filters: at most 100"),
    ({"destination": "http://127.0.0.1:9/"}, "destination: must be one of local, otlp"),
    ({"maxLines": 0}, "maxLines: must be from 1"),
]


def test_a_bad_request_names_its_cause_and_makes_no_job(rig):
    write_numbered(rig.root, "a")
    for change, start in BAD:
        assert rig.refused("hydrate", hydrate_body("a") | change).startswith(start), change
    assert rig.ok("list-jobs") == []


def test_a_body_that_is_no_json_object_cannot_be_unmarshalled(rig):
    for data in [
        b'{"archiveName": ',
        b"[]",
        b"a=b",
        b'{"a": NaN}',
        b'{"a": "\xff"}',
        b'{"a": "\\ud800"}',
        b'{"a":' * 9999,
    ]:
        assert rig.refused("hydrate", data=data).startswith("Can't unmarshal="), data[:20]


def test_a_body_is_json_whatever_its_content_type_and_with_a_bom(rig):
    write_numbered(rig.root, "a")
    data = json.dumps(hydrate_body("a"), indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    assert rig.ok("hydrate", data=data, headers={"Content-Type": "application/x-www-form-urlencoded"})[
        "jobId"
    ]


@pytest.mark.parametrize(("size", "status"), [(2**20, 200), (2**20 + 1, 413), (2**21, 413)])
def test_a_body_may_be_1_mib(rig, size, status):
    assert rig.call("list-jobs", data=b"{}".ljust(size)).status_code == status


def test_the_cap_counts_only_active_jobs(rig):
    rig.configure("max_concurrent_jobs = 2")
    write_numbered(rig.root, "a", hours=3)
    first, second = rig.started("a"), rig.submit("a")
    answer = rig.call("hydrate", hydrate_body("a"))
    assert (answer.status_code, answer.text, answer.headers["Retry-After"]) == (
        429,
        "too many concurrent jobs",
        "5",
    )
    rig.act("pause", first)
    rig.submit("a")
    assert rig.refused("resume", {"jobId": first}, 429) == "too many concurrent jobs"
    rig.act("cancel", second)
    assert rig.act("resume", first)["jobStatus"] == "HYDRATING"


def test_a_repeated_submit_returns_the_first_job_even_at_the_cap(rig):
    rig.configure("max_concurrent_jobs = 1")
    write_numbered(rig.root, "a")
    body, key = hydrate_body("a", addTags={"a": "1", "b": "2"}), {"Idempotency-Key": "ticket-7"}
    first = rig.ok("hydrate", body, headers=key)
    assert rig.ok("hydrate", body | {"addTags": {"b": "2", "a": "1"}, "filters": None}, headers=key) == first
    assert rig.refused("hydrate", body | {"isDryRun": True}, headers=key).startswith("Idempotency-Key: ")
    assert len(rig.ok("list-jobs")) == 1


def test_a_range_older_than_max_age_is_refused_unless_it_is_restamped(rig, receiver):
    write_numbered(rig.root, "a", lines=2)
    young = f'[destinations.young]\ntype = "otlp"\nurl = "{receiver.url}"\nmax_age = "7d"\n'
    rig.configure(rest=young)
    assert "max_age" in rig.refused("hydrate", hydrate_body("a", destination="young"))
    assert rig.finish(rig.submit("a", destination="young", isDryRun=True))["filteredLines"] == 2
    rig.configure(rest=young + "restamp = true")
    done = rig.finish(rig.submit("a", destination="young"))
    assert abs(T0 + HOUR + done["timeShiftMs"] - time.time() * 1000) < 60_000
    assert [each["ns"] // 10**6 - done["timeShiftMs"] for each in receiver.lines] == [T0, T0 + HOUR // 2]
    assert receiver.lines[0]["facets"]["hydration_original_time"] == "2024-07-03T10:00:00.000Z"


def test_a_job_keeps_the_archive_settings_that_it_was_submitted_with(rig):
    write_numbered(rig.root, "old")
    rig.configure(rest='[archives.edge]\npath = "old"')
    job = rig.submit("edge")
    rig.configure(rest='[archives.edge]\npath = "new"')
    assert outcome(rig.finish(job)) == complete(10)


def test_max_scan_bytes_fails_the_job_before_it_is_passed(rig):
    write_numbered(rig.root, "a", hours=6)
    stored = rig.ok("estimate", hydrate_body("a", 6))["bytes"]
    job = rig.submit("a", 6, maxScanBytes=stored // 2)
    failed = rig.finish(job)
    assert failed["errorMsg"].startswith("maxScanBytes") and failed["bytesRead"] == 0
    assert "maxScanBytes" in rig.refused("retry", {"jobId": job})
    rig.act("retry", job, maxScanBytes=stored)
    assert outcome(rig.finish(job)) == complete(60)


def test_max_lines_fails_the_job_once_it_is_passed(rig, receiver):
    written = write_numbered(rig.root, "a", hours=6)
    job = rig.submit("a", 6, maxLines=15)
    failed = rig.finish(job)
    assert (failed["errorMsg"][:8], failed["deliveredLines"]) == ("maxLines", 20)
    rig.act("retry", job, maxLines=60)
    assert outcome(rig.finish(job)) == complete(60)
    assert numbers(receiver.lines) == written
