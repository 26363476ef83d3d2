import gzip
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from api import archive_names, calls
from hydration_core.replay.time_limit import TimeUpError
from hydration_core.scan.search import Search
from tests.support.client import hydrate_body
from tests.support.filing import key_at
from tests.support.indexed import build, index_table
from tests.support.numbered import HOUR, T0, key_of, label, line, numbers, packed, put, write_numbered
from tests.support.s3 import S3Server
from tests.support.waiting import wait_for


def test_archives_are_the_folders_and_the_configured_ones(rig):
    write_numbered(rig.root, "b")
    write_numbered(rig.root, "vendor/edge")
    rig.configure(rest='[archives.a]\npath = "vendor/edge"')
    assert rig.ok("list-archives") == [{"name": "a"}, {"name": "b"}, {"name": "vendor"}]


def test_a_storage_that_is_gone_is_a_503_that_names_it(rig):
    rig.root.rmdir()
    assert str(rig.root) in rig.refused("list-archives", status=503)
    assert str(rig.root) in rig.refused("hydrate", hydrate_body("a"), 503)


def test_destinations_state_their_promises_and_no_address(rig, receiver):
    listed = rig.ok("list-destinations")
    assert [
        (each["name"], each["delivery"], each["retentionEnforced"], each["isDefault"]) for each in listed
    ] == [
        ("local", "exactly once", True, False),
        ("otlp", "at least once", False, True),
    ]
    assert "127.0.0.1" not in str(listed)


def test_an_estimate_is_exactly_what_the_job_reads(rig):
    write_numbered(rig.root, "a", hours=8, objects=2)
    body = hydrate_body("a", startTsMs=T0 + 2 * HOUR, endTsMs=T0 + 5 * HOUR)
    estimate = rig.ok("estimate", body)
    done = rig.finish(rig.ok("hydrate", body)["jobId"])
    assert (estimate["objects"], estimate["bytes"], estimate["complete"]) == (10, done["bytesRead"], True)
    assert [hour["objects"] for hour in estimate["hours"]] == [4, 2, 4]
    assert (estimate["keyStartTsMs"], estimate["keyEndTsMs"]) == (T0 + HOUR, T0 + 6 * HOUR)


def test_a_preview_gives_the_first_matches_and_says_whether_they_are_all(rig):
    write_numbered(rig.root, "a", hours=2)
    body = hydrate_body("a", 2, filters=[label("parity", "eq", "odd")], addTags={"case": "7"})
    some, every = rig.ok("preview", body | {"limit": 3}), rig.ok("preview", body | {"limit": 10})
    assert (numbers(some["lines"]), some["complete"], some["stoppedBy"]) == ([1, 3, 5], False, "limit")
    assert (len(every["lines"]), every["complete"], every["stoppedBy"]) == (10, True, None)
    assert every["lines"][0] == line(T0 + HOUR // 10, "line 1", {"parity": "odd", "case": "7"}, n=1)


def test_a_preview_gives_the_earliest_matches_of_all_writers_or_says_that_it_is_a_sample(rig, monkeypatch):
    for index, ns in enumerate(([40, 50, 60, 70], [30, 5, 80], [2, 45])):
        put(rig.root, key_of("a", 0, index), packed(line(T0 + n, "x", n=n) for n in ns))
    put(rig.root, key_of("a", 5), packed([line(T0 + 3, "filed late", n=3)]))

    def shown():
        found = rig.ok("preview", hydrate_body("a", limit=3))
        return [each["facets"]["n"] for each in found["lines"]], found["earliest"], found["stoppedBy"]

    assert shown() == ([2, 3, 5], True, "limit")
    put(rig.root, key_of("a", 0, 3), packed([line(T0, "x")])[:12])
    assert shown() == ([2, 3, 5], False, "limit")
    (rig.root / key_of("a", 0, 3)).unlink()
    monkeypatch.setattr("hydration_core.replay.preview.LOOKING_BACK_SECONDS", 0)
    assert shown() == ([40, 50, 60], False, "limit")


def test_an_estimate_gives_each_object_its_own_period(rig):
    stored = packed([line(T0, "x")])
    for key in (key_of("a", 0), key_of("a", 0, 1), "a/daily/2024/07/03/x", "a/undated.gz"):
        put(rig.root, key, stored)
    found = rig.ok("estimate", hydrate_body("a", 2))
    assert [tuple(each.values()) for each in found["periods"]] == [
        (T0 - 10 * HOUR, T0 + 14 * HOUR, 1, len(stored)),
        (T0, T0 + HOUR, 2, 2 * len(stored)),
    ]
    assert [hour["objects"] for hour in found["hours"]] == [4, 0]


def test_an_outline_is_a_description_with_no_log_content(rig):
    write_numbered(rig.root, "a", hours=3)
    outline, described = (rig.ok(f"{verb}-archive", {"archiveName": "a"}) for verb in ("outline", "describe"))
    assert outline.items() < described.items() and outline["lastHourTsMs"] == T0 + 2 * HOUR
    assert described.keys() - outline.keys() == {"formats", "timeFields", "fields", "record"}


def test_a_preview_finds_a_line_in_the_margin_and_names_what_it_cannot_read(rig):
    put(rig.root, key_of("a", -1), packed([line(T0, "early", n=1)]))
    put(rig.root, key_of("a", 0), packed([line(T0, "x")])[:12])
    preview = rig.ok("preview", hydrate_body("a"))
    assert (numbers(preview["lines"]), preview["complete"]) == ([1], False)
    assert key_of("a", 0) in preview["errors"][0]


@pytest.mark.parametrize(
    ("bound", "cause"),
    [("READING_SECONDS", "time"), ("PREVIEW_STORED_BYTES", "bytes"), ("PREVIEW_ANSWER_BYTES", "bytes")],
)
def test_a_preview_is_bounded(rig, monkeypatch, bound, cause):
    write_numbered(rig.root, "a", objects=2)
    monkeypatch.setattr(f"hydration_core.replay.preview.{bound}", 0)
    preview = rig.ok("preview", hydrate_body("a", limit=100))
    assert (preview["complete"], preview["stoppedBy"]) == (False, cause) and len(preview["lines"]) < 20


def test_a_listing_that_runs_out_of_time_says_so(rig, monkeypatch):
    write_numbered(rig.root, "a", objects=2)
    monkeypatch.setattr("hydration_core.replay.estimate.LISTING_SECONDS", 0)
    monkeypatch.setattr("hydration_core.replay.describe.SAMPLING_SECONDS", 0)
    assert rig.ok("estimate", hydrate_body("a"))["complete"] is False


def test_a_partial_estimate_is_in_true_utc_too(rig, monkeypatch):
    def running_out(search, by_key=Search.by_key):
        yield from by_key(search)
        raise TimeUpError

    monkeypatch.setattr(Search, "by_key", running_out)
    for ms in range(T0, T0 + 4 * HOUR, HOUR):
        put(rig.root, f"a/{key_at('%Y%m%d%H_0.gz', ms + 9 * HOUR)}", packed([line(ms, "x")]))
    estimate = rig.ok("estimate", hydrate_body("a", 4))
    assert ([hour["objects"] for hour in estimate["hours"]], estimate["complete"]) == ([1] * 4, False)


def test_describe_gives_the_layout_the_span_and_the_field_names(rig):
    write_numbered(rig.root, "a", hours=30)
    seen = rig.ok("describe-archive", {"archiveName": "a"})
    assert (seen["firstHourTsMs"], seen["lastHourTsMs"], seen["fields"]) == (
        T0,
        T0 + 29 * HOUR,
        ["n", "parity"],
    )
    assert "native" in seen["layout"] and seen["complete"]
    (rig.root / "empty").mkdir()
    assert rig.ok("describe-archive", {"archiveName": "empty"})["firstHourTsMs"] is None


def test_describe_says_what_was_recognised_and_shows_a_record_as_read(rig):
    shipped = {"date": T0 / 1000, "log": '{"level": "error"}\n', "pod": "cart-1"}
    put(rig.root, key_of("a", 1), packed([shipped]))
    put(rig.root, key_of("a", 0), b'192.0.2.9 - - [03/Jul/2024:10:20:30 +0000] "GET / HTTP/1.1" 200 5\n')
    seen = rig.ok("describe-archive", {"archiveName": "a"})
    assert (seen["formats"], seen["timeFields"], seen["errors"]) == (["json", "access"], ["date"], [])
    assert seen["record"] == line(T0, '{"level": "error"}', pod="cart-1", level="error")
    assert {"pod", "level", "status", "client_ip"} <= set(seen["fields"])


def test_describe_says_why_its_sample_could_not_be_read(rig):
    put(rig.root, key_of("a", 0), b"\0\1\2\3" * 20)
    seen = rig.ok("describe-archive", {"archiveName": "a"})
    assert (seen["formats"], seen["record"], seen["complete"]) == ([], None, True)
    (error,) = seen["errors"]
    assert error.startswith(key_of("a", 0)) and "binary" in error


@pytest.mark.parametrize("records_read", [1, 10_000])
def test_describe_names_a_misspelt_time_field_even_if_it_stops_early(rig, monkeypatch, records_read):
    monkeypatch.setattr("hydration_core.replay.describe.RECORDS_READ", records_read)
    put(rig.root, key_of("a", 0), packed([{"ts": T0, "msg": "hello"}] * 3000))
    rig.configure(rest='[archives.a]\ntime_field = "tz"')
    (error,) = rig.ok("describe-archive", {"archiveName": "a"})["errors"]
    assert error.startswith(key_of("a", 0)) and "no record has a time in tz" in error


SURE = b"2024-07-03 10:00:00 UTC [1] up\n" * 2500


@pytest.mark.parametrize(
    ("key", "data", "words"),
    [
        ("a/app.log", b"no time\n" * 2500, "no time can be read in its lines or its key"),
        (key_of("a", 0), b"10:20:30 up\n" * 2500, "time_format"),
        (key_of("a", 0), SURE.replace(b"UTC", b"IST"), "timezone"),
        (key_of("a", 0), SURE + b"2024-07-03 10:00:00 IST [1] up\n", "timezone"),
        (key_of("a", 0), gzip.compress(SURE, mtime=0)[:-8], "cut off"),
    ],
    ids=["no time", "unknown spelling", "zone", "zone at the end", "cut"],
)
def test_describe_names_what_a_job_would_meet_only_at_the_objects_end(rig, monkeypatch, key, data, words):
    monkeypatch.setattr("hydration_core.replay.describe.RECORDS_READ", 1)
    put(rig.root, key, data)
    (error,) = rig.ok("describe-archive", {"archiveName": "a"})["errors"]
    assert error.startswith(key) and words in error


def test_describe_says_that_an_archive_is_cold(rig, monkeypatch):
    with S3Server() as s3:
        monkeypatch.setenv("AWS_ENDPOINT_URL", s3.url)
        s3.put(key_of("a", 0), packed([line(T0, "x")]), "GLACIER")
        rig.configure(storage=s3.storage_url)
        (error,) = rig.ok("describe-archive", {"archiveName": "a"})["errors"]
    assert "cold storage" in error


def test_a_preview_counts_the_undated_lines_that_it_shows_and_those_that_it_left_out(rig):
    early, in_range, timeless = {"ts": T0 - 1, "msg": "early"}, {"ts": T0, "msg": "in"}, {"msg": "timeless"}
    put(rig.root, key_of("a", 0), packed([early, timeless, in_range, timeless, timeless, timeless]))

    def counts(**more):
        found = rig.ok("preview", hydrate_body("a") | more)
        return len(found["lines"]), found["undatedLines"], found["undatedLinesOutside"]

    assert counts() == (4, 3, 1)
    assert counts(limit=2) == (2, 1, 1)
    assert counts(filters=[{"type": "message", "operation": "eq", "value": "in"}]) == (1, 0, 0)


def test_slow_calls_leave_threads_for_the_others(rig, monkeypatch):
    write_numbered(rig.root, "a")
    entered, leave = [], threading.Event()
    monkeypatch.setattr(
        "hydration_core.replay.estimate.estimate", lambda *_: entered.append(1) or leave.wait()
    )
    threads = [
        threading.Thread(target=rig.call, args=["estimate", hydrate_body("a")])
        for _ in range(calls.THREADS // 2)
    ]
    try:
        for thread in threads:
            thread.start()
        wait_for(lambda: len(entered) == len(threads))
        assert "slow calls" in rig.refused("preview", hydrate_body("a"), 429)
        assert rig.act("cancel", rig.submit("a"))["recordsUpdated"] == 1
    finally:
        leave.set()
        for thread in threads:
            thread.join()
    assert rig.ok("preview", hydrate_body("a"))["complete"]


def test_a_stalled_storage_holds_one_thread_only(rig, monkeypatch):
    entered, leave = threading.Event(), threading.Event()
    monkeypatch.setattr(archive_names, "SHARED_SECONDS", 0.1)
    monkeypatch.setattr(archive_names, "folder_names", lambda *_: entered.set() or (leave.wait(30) and {"a"}))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(rig.ok, "list-archives")
        entered.wait()
        assert "storage" in rig.refused("hydrate", hydrate_body("a"), 503)
        leave.set()
        assert first.result() == [{"name": "a"}]


@pytest.mark.parametrize(
    ("template", "minutes_ahead"),
    [("%Y%m%d%H_0.gz", 540), ("%Y/%m/%d/%H/a", -420), ("%Y%m%d%H_0.gz", 0), ("ls.%Y-%m-%dT%H.%M.txt", 330)],
)
def test_the_span_and_the_chart_are_in_true_utc(rig, template, minutes_ahead):
    for hour in range(4):
        ms = T0 + hour * HOUR + 60_000
        put(rig.root, f"a/{key_at(template, ms + minutes_ahead * 60_000)}", packed([line(ms, "x")]))
    described = rig.ok("describe-archive", {"archiveName": "a"})
    assert (described["firstHourTsMs"], described["lastHourTsMs"]) == (T0, T0 + 3 * HOUR)
    estimate = rig.ok("estimate", hydrate_body("a", 4))
    assert [hour["objects"] for hour in estimate["hours"]] == [1] * 4 and estimate["objectsToCheck"] == 0
    assert T0 <= estimate["keyStartTsMs"] < T0 + HOUR
    assert (
        rig.finish(rig.submit("a", 4))["deliveredLines"]
        == len(rig.ok("preview", hydrate_body("a", 4))["lines"])
        == 4
    )


def test_what_is_indexed_is_in_true_utc_too(rig):
    rig.configure(rest=index_table(rig.folder / "index"))
    for ms in (T0, T0 + HOUR):
        put(rig.root, f"a/{key_at('%Y%m%d%H_0.gz', ms + 9 * HOUR)}", packed([line(ms, "x")]))
    build(rig, "a", 12)
    spans = rig.ok("outline-archive", {"archiveName": "a"})["indexedSpans"]
    assert spans == [{"startTsMs": T0, "endTsMs": T0 + 2 * HOUR}]


def test_a_days_folder_spans_its_day_and_a_version_spans_nothing(rig):
    for key in ("a/date=2024-07-03/x", "a/api-2024.01.15/x"):
        put(rig.root, key, packed([line(T0, "x")]))
    described = rig.ok("describe-archive", {"archiveName": "a"})
    assert (described["firstHourTsMs"], described["lastHourTsMs"]) == (T0 - 10 * HOUR, T0 + 13 * HOUR)
    assert described["keyHours"] == 24
    assert described["layout"] == "dated names (YYYY.MM.DD), Vector (date=YYYY-MM-DD)"
