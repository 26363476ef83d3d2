"""What jobs, estimates and previews do with an index."""

import random
from datetime import UTC, datetime

import pytest

from hydration_core.db import tokens
from hydration_core.index import entry, file_format
from hydration_core.index.folder import IndexFolder
from tests.support.client import hydrate_body
from tests.support.filing import DAY, key_at
from tests.support.indexed import anywhere, build, index_files, index_table
from tests.support.numbered import HOUR, T0, key_of, line, numbered, numbers, packed, put, write_numbered
from tests.support.reading import archive_at


@pytest.fixture
def six(indexed_rig):
    """Six indexed objects in three hours. The nth holds the lines from 10n on."""
    write_numbered(indexed_rig.root, "a", hours=3, objects=2)
    assert build(indexed_rig, "a", 3)["jobStatus"] == "DONE"
    return indexed_rig


def found(rig, hours=3, **more):
    """The numbers that a job delivers, and how many objects it reads."""
    done = rig.finish(rig.submit("a", hours, destination="local", **more))
    assert done["jobStatus"] == "DONE", done["errorMsg"]
    return numbers(rig.logs(done["jobId"])), done["totalObjects"]


@pytest.mark.parametrize(
    ("query", "lines", "objects"),
    [
        ('"25"', [25], 1),
        ("n = 25", [25], 1),
        ("n in (5, 25, 999)", [5, 25], 2),
        ('message = "line 25" or n = 55', [25, 55], 2),
        ("n = 25 and n = 55", [], 0),
        ('message *= "ne 25"', [25], 6),
        ('message *= "e absent w"', [], 0),
        ('message =~ ".* (25|55) .*"', [], 6),
        ('message =~ ".*e 25 .*"', [], 1),
        ("n = 25 or n > 58", [25, 59], 6),
        ("n != 25 and n < 2", [0, 1], 6),
    ],
)
def test_an_object_is_read_only_if_it_has_the_words(six, query, lines, objects):
    assert found(six, query=query) == (lines, objects)


def test_skipped_objects_are_accounted_for_and_count_towards_nothing_else(six):
    size, body = (six.root / key_of("a", 1, 0)).stat().st_size, {"filters": anywhere("25")}
    estimate = six.ok("estimate", hydrate_body("a", 3, **body))
    assert [estimate[name] for name in ("objects", "bytes", "skippedObjects")] == [1, size, 5]
    done = six.finish(six.submit("a", 3, maxScanBytes=size, **body))
    names = ("jobStatus", "skippedObjects", "totalLines", "bytesTotal", "emptyHours", "completedHours")
    assert [done[name] for name in names] == ["DONE", 5, 10, size, 0, 3]
    assert [hour["state"] for hour in six.act("job-hours", done["jobId"])["hours"]] == ["done"] * 3
    skipped = six.act("job-objects", done["jobId"], outcome="skipped")["objects"]
    assert [each["reason"] for each in skipped] == [
        "the index shows that it lacks a word which the filters need"
    ] * 5


def test_a_file_with_several_paths_is_skipped_once(indexed_rig):
    rig, path = indexed_rig, put(indexed_rig.root, key_of("a", 0), packed([line(T0, "x", n=1)]))
    (path.parent / "latest.json.gz").symlink_to(path)
    (path.parent / "second.json.gz").hardlink_to(path)
    build(rig, "a")
    estimate = rig.ok("estimate", hydrate_body("a", query='"absent"'))
    done = rig.finish(rig.submit("a", query='"absent"'))
    assert (estimate["objects"], estimate["skippedObjects"]) == (0, 1)
    assert (done["totalObjects"], done["skippedObjects"]) == (0, 1)
    assert numbers(rig.ok("preview", hydrate_body("a", query='"x"'))["lines"]) == [1]


def test_times_end_the_margins_cost_and_replace_checks(six):
    done = six.finish(six.submit("a", endTsMs=T0 + HOUR // 2))
    names = ("deliveredLines", "totalObjects", "skippedObjects", "checkedObjects")
    assert [done[name] for name in names] == [10, 1, 5, 0]


def test_a_line_is_found_at_any_distance_from_its_key_until_its_object_goes(six):
    far = put(
        six.root, key_of("a", 900), packed([line(T0 + 900 * HOUR, "own", n=-2), line(T0, "late", n=-1)])
    )
    assert found(six, query="n < 0") == ([], 6)
    build(six, "a", startTsMs=T0 + 900 * HOUR, endTsMs=T0 + 901 * HOUR)
    assert found(six, query='"late"') == ([-1], 1)
    assert numbers(six.ok("preview", hydrate_body("a", query='"late"'))["lines"]) == [-1]
    assert six.ok("estimate", hydrate_body("a", query='"late"'))["hours"][0]["objects"] == 1
    far.write_bytes(packed([line(T0, "late, and replaced", n=-3)]))
    assert found(six, query='"late"') == ([-3], 1)
    far.unlink()
    assert found(six, query='"late"') == ([], 0)


def test_a_skipped_object_still_leads_back_to_an_unindexed_one_that_lasts(indexed_rig):
    def filed(hours_before, *more):
        # So long that a check does not see its end.
        first = line(T0 - hours_before * HOUR, random.Random(1).randbytes(20_000).hex())
        put(indexed_rig.root, key_of("a", -hours_before), packed([first, *more]))

    filed(5, line(T0, "other", n=1))
    build(indexed_rig, "a", startTsMs=T0 - 5 * HOUR)
    filed(5.5)
    filed(9, line(T0, "wanted", n=2))
    assert found(indexed_rig, query='"wanted"') == ([2], 2)
    assert numbers(indexed_rig.ok("preview", hydrate_body("a", query='"wanted"'))["lines"]) == [2]


def test_a_skipped_object_with_no_date_does_not_stand_in_for_the_last_before_the_range(rig):
    rig.configure(rest=index_table(rig.folder / "index") + '[archives.a]\npath = ""\n')
    put(rig.root, "notes.json.gz", packed([line(T0 - 3 * HOUR, "other", n=1)]))
    first = line(T0 - 9 * HOUR, random.Random(1).randbytes(20_000).hex())
    put(rig.root, key_of("a", -9).removeprefix("a/"), packed([first, line(T0, "wanted", n=2)]))
    build(rig, "a")
    assert found(rig, 1) == ([2], 1)


def test_a_replaced_object_that_both_the_listing_and_the_index_lead_to_is_read_once(rig, server):
    rig.configure(rest=index_table(rig.folder / "index"), storage=server.storage_url)
    keys = [key_of("a", 5), "a/app-2024-07-09.json.gz"]
    server.put_all({key: packed([line(T0, "old", n=0)]) for key in keys})
    build(rig, "a", 6)
    server.put_all({key: packed([line(T0, "new", n=n)]) for n, key in enumerate(keys, 1)})
    assert found(rig, 1) == ([1, 2], 2)
    assert numbers(rig.ok("preview", hydrate_body("a"))["lines"]) == [1, 2]
    estimate = rig.ok("estimate", hydrate_body("a"))
    assert (estimate["objects"], estimate["objectsToCheck"]) == (1, 1)


def test_files_that_a_build_merges_after_they_were_listed_are_asked_in_their_new_place(six, monkeypatch):
    listings = [IndexFolder(six.service.settings.index, archive_at(six.root)).listing()]
    put(six.root, key_of("a", 0, 9), packed([line(T0, "fresh", n=100)]))
    build(six, "a", 3)
    assert not (six.folder / "index" / listings[0].files[0].stored.key).exists()
    listing = IndexFolder.listing
    monkeypatch.setattr(
        IndexFolder, "listing", lambda folder: listings.pop() if listings else listing(folder)
    )
    assert found(six, query='"25"') == ([25], 1)
    assert not listings


def test_a_record_that_takes_its_keys_time_counts_for_the_whole_period(indexed_rig):
    put(indexed_rig.root, "a/20240703/x.log", b"no time here\n")
    build(indexed_rig, "a")
    assert indexed_rig.finish(indexed_rig.submit("a", query='"here"'))["deliveredLines"] == 1
    next_day = indexed_rig.finish(indexed_rig.submit("a", startTsMs=T0 + 14 * HOUR, endTsMs=T0 + 15 * HOUR))
    assert (next_day["deliveredLines"], next_day["undatedLinesOutside"]) == (0, 1)


def test_a_replaced_or_new_object_is_read_also_on_a_refresh(six):
    done = six.finish(six.submit("a", 3, destination="local", query='"fresh"'))
    assert (done["totalObjects"], done["skippedObjects"]) == (0, 6)
    put(six.root, key_of("a", 0, 0), packed([line(T0, "fresh", n=100)]))
    put(six.root, key_of("a", 0, 9), packed([line(T0, "fresh", n=101)]))
    six.act("refresh", done["jobId"])
    assert six.finish(done["jobId"])["skippedObjects"] == 5
    assert numbers(six.logs(done["jobId"])) == [100, 101]
    assert len(six.act("job-objects", done["jobId"])["objects"]) == 7


def test_other_settings_or_another_reader_void_the_entries(six, monkeypatch):
    def objects_read(settings):
        six.configure(rest=f"{index_table(six.folder / 'index')}[archives.a]\n{settings}")
        return six.ok("estimate", hydrate_body("a", 3, query='"25"'))["objects"]

    assert objects_read('margin = "2h"\nrestore_days = 9') == 1
    assert objects_read('message_field = "text"') == objects_read('timezone = "UTC"') == 6
    monkeypatch.setattr("hydration_core.scan.reading.READER_VERSION", 99)
    assert objects_read("") == 6


def test_a_copy_voids_only_an_entry_that_rests_on_the_modified_time(rig, server):
    rig.configure(rest=index_table(rig.folder / "index"), storage=server.storage_url)
    server.put_all(dict(numbered("a")) | {"a/syslog": b"Jul  3 10:20:30 web sshd[1]: opened\n"})
    server.objects["a/syslog"].modified = datetime(2023, 8, 1, tzinfo=UTC)
    build(rig, "a")
    for stored in server.objects.values():
        stored.modified = datetime(2024, 8, 1, tzinfo=UTC)
    read = rig.act("job-objects", build(rig, "a")["jobId"], outcome="read")["objects"]
    assert [each["key"] for each in read] == ["a/syslog"]


def test_no_damage_to_a_file_hides_a_line(indexed_rig, monkeypatch):
    rig = indexed_rig
    monkeypatch.setattr(file_format, "_ROWS_IN_A_GROUP", 40)
    write_numbered(rig.root, "a", hours=1, objects=6)
    build(rig, "a")
    (path,) = index_files(rig)
    whole, body = path.read_bytes(), hydrate_body("a", query="n in (5, 15, 25, 35, 45)")
    assert rig.ok("estimate", body)["objects"] == 5
    flipped = [
        whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :] for at in range(4, len(whole), 23)
    ]
    noticed = 0
    for damaged in [b"", whole[:-20], whole[20:], whole + b"\n", bytes(len(whole)), *flipped]:
        path.write_bytes(damaged)
        assert numbers(rig.ok("preview", body)["lines"]) == [5, 15, 25, 35, 45]
        noticed += not path.exists()
    assert noticed > len(flipped) // 2
    path.write_bytes(whole[:-20])
    assert build(rig, "a")["totalObjects"] == 6
    assert rig.ok("estimate", body)["objects"] == 5


def test_an_object_with_too_many_words_is_indexed_by_its_times_alone(indexed_rig, monkeypatch):
    monkeypatch.setattr(entry, "MOST_WORDS", 50)
    put(indexed_rig.root, key_of("a", 0), packed(line(T0, "x", n=n) for n in range(100)))
    build(indexed_rig, "a")
    assert found(indexed_rig, query="n = 7") == ([7], 1)
    assert found(indexed_rig, startTsMs=T0 + 1) == ([], 0)


def test_only_a_full_token_learns_of_words_from_an_estimate_and_that_is_audited(six):
    body, viewer = hydrate_body("a", 3, query='"25"'), tokens.create(six.db, "viewer", read_only=True)
    assert six.ok("estimate", body, token=viewer)["objects"] == 6
    assert six.ok("estimate", hydrate_body("a", 3))["objects"] == 6
    assert six.ok("estimate", body)["objects"] == 1
    assert [row["token"] for row in six.db.rows("SELECT * FROM audit_log WHERE call = 'estimate'")] == [
        "admin"
    ]


@pytest.fixture
def s3(rig, server):
    rig.configure(rest=index_table("s3://logs/index"), storage="s3://logs/archives")
    server.put_all(dict(numbered("archives/a", hours=3, objects=2)))
    assert build(rig, "a", 3)["jobStatus"] == "DONE"
    return server


def test_only_what_the_index_cannot_rule_out_is_restored_even_through_its_outage(rig, s3):
    for key, data in numbered("archives/a", hours=3, objects=2):
        s3.put(key, data, "GLACIER")
    assert rig.ok("estimate", hydrate_body("a", 3, query='"25"'))["coldObjects"] == 1
    s3.fail(503, key="index/", times=5)
    job = rig.submit("a", 3, query='"25"', restoreColdObjects=True)
    rig.work()
    assert rig.progress(job)["waitingFor"].startswith("the index's storage s3://logs/index")
    rig.skip_waits()
    rig.work()
    assert s3.restoring() == [key_of("archives/a", 1, 0)]
    s3.finish_restores()
    assert rig.finish(job)["deliveredLines"] == 1


@pytest.mark.parametrize("days", [1, 7])
def test_a_build_takes_the_rotated_logs_that_a_job_would_restore_unless_they_are_cold(rig, s3, days):
    def upload(storage_class):
        for day in range(5 - 21, 20, days):
            key = key_at("archives/rotated/%Y/%m/%d/web1.gz", T0 + day * DAY)
            s3.put(key, packed([line(T0 + (day - days) * DAY, "x"), line(T0, "y")]), storage_class)

    upload("GLACIER")
    cold = rig.finish(rig.submit("rotated", query='"absent"'))["coldObjects"]
    assert build(rig, "rotated")["coldObjects"] == (days == 1) < cold
    upload("STANDARD")
    assert build(rig, "rotated")["totalObjects"] == cold
    upload("GLACIER")
    done = rig.finish(rig.submit("rotated", query='"absent"'))
    assert (done["jobStatus"], done["skippedObjects"]) == ("DONE", cold)


def test_a_job_that_may_restore_and_a_build_fail_by_name_if_the_files_are_refused(rig, s3):
    s3.fail(403, on="get", key="index/", times=50)
    for job in (rig.finish(rig.submit("a", 3, query='"25"', restoreColdObjects=True)), build(rig, "a", 3)):
        assert (job["jobStatus"], job["totalObjects"]) == ("FAILED", 0)
        assert "the index's" in job["errorMsg"] and "access denied" in job["errorMsg"]


@pytest.mark.parametrize(
    ("fault", "on"), [(503, "list"), (403, "list"), (503, "get"), (403, "get"), (404, "get")]
)
def test_without_its_storage_a_job_reads_everything(rig, s3, fault, on):
    s3.fail(fault, on=on, key="index/", times=50)
    assert found(rig, query='"25"') == ([25], 6)
