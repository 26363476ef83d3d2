"""Index jobs: what they write, what they merge and drop, and how they stand beside replays."""

import os

import pytest

from hydration_core.index import tidying
from hydration_core.index.folder import IndexFolder
from hydration_core.jobs import builds
from hydration_core.storage.folder.writing import WritableFolderStorage
from tests.support.client import hydrate_body
from tests.support.indexed import build, index_files, index_table
from tests.support.numbered import HOUR, T0, key_of, line, packed, put, write_numbered
from tests.support.reading import archive_at

DAY = 24 * HOUR


@pytest.fixture
def rig(rig):
    rig.configure(rest=index_table(rig.folder / "index"))
    return rig


def entries(rig):
    """The keys in each file."""
    folder, held = IndexFolder(rig.service.settings.index, archive_at(rig.root)), []
    for file in folder.listing().files:
        with folder.opened(file) as opened:
            held.append(sorted(entry.version.key for entry in opened.entries))
    return sorted(held)


def objects_for(rig, query, hours=3):
    return rig.ok("estimate", hydrate_body("a", hours, query=query))["objects"]


def counters(job):
    return job["jobStatus"], job["totalObjects"], job["skippedObjects"], job["totalLines"]


def test_a_day_becomes_one_file_and_building_again_costs_only_what_is_new(rig):
    write_numbered(rig.root, "a", hours=20)
    assert rig.ok("describe-archive", {"archiveName": "a"})["indexedSpans"] == []
    done = build(rig, "a", 20)
    assert counters(done) == ("DONE", 20, 0, 200)
    assert (done["kind"], done["isDryRun"], done["deliveredLines"]) == ("index", False, 0)
    assert list(map(len, entries(rig))) == [14, 6]
    spans = rig.ok("describe-archive", {"archiveName": "a"})["indexedSpans"]
    assert spans == [{"startTsMs": T0, "endTsMs": T0 + 20 * HOUR}]
    first, second = index_files(rig)
    put(rig.root, key_of("a", 19, 1), packed([line(T0 + 19 * HOUR, "new")]))
    assert counters(build(rig, "a", 20)) == ("DONE", 1, 20, 1)
    assert list(map(len, entries(rig))) == [14, 7] and first.exists() and not second.exists()
    assert objects_for(rig, '"new" or "155"', 20) == 2


def test_the_hours_between_two_builds_of_one_day_are_not_said_to_be_covered(rig):
    write_numbered(rig.root, "a", hours=11)
    for hour in (0, 10):
        build(rig, "a", startTsMs=T0 + hour * HOUR, endTsMs=T0 + (hour + 1) * HOUR)
    spans = rig.ok("describe-archive", {"archiveName": "a"})["indexedSpans"]
    assert [[(ms - T0) // HOUR for ms in span.values()] for span in spans] == [[0, 2], [9, 11]]
    assert len(index_files(rig)) == 1


def test_a_range_is_indexed_under_keys_that_may_be_in_the_hosts_zone(rig):
    put(rig.root, "a/2024070319_0.gz", packed([line(T0, "from Tokyo")]))
    assert counters(build(rig, "a")) == ("DONE", 1, 0, 1)
    assert [objects_for(rig, query, 1) for query in ('"Tokyo"', '"Osaka"')] == [1, 0]


def test_merged_files_stay_within_their_bound(rig, monkeypatch):
    monkeypatch.setattr(tidying, "MOST_WORDS", 50)
    write_numbered(rig.root, "a", hours=7)
    build(rig, "a", 7)
    assert sorted(map(len, entries(rig))) == [1, 3, 3]
    assert [objects_for(rig, f"n = {n}", 7) for n in range(5, 70, 10)] == [1] * 7


def test_the_entries_of_deleted_and_replaced_objects_go_and_so_do_the_oldest_days_once_expired(rig):
    write_numbered(rig.root, "a", hours=1, objects=3)
    for days in (9, 8, 7):
        put(rig.root, key_of("a", -24 * days), packed([line(T0 - days * DAY, "old")]))
    build(rig, "a", startTsMs=T0 - 10 * DAY)
    for key in (key_of("a", 0, 0), key_of("a", -24 * 9), key_of("a", -24 * 8)):
        (rig.root / key).unlink()
    put(rig.root, key_of("a", 0, 1), packed([line(T0, "replaced")]))
    build(rig, "a")
    assert entries(rig) == [[key_of("a", -24 * 7)], [key_of("a", 0, 1), key_of("a", 0, 2)]]
    assert [objects_for(rig, query) for query in ('"replaced"', "n = 15", "n = 25")] == [1, 0, 1]


def test_an_object_that_is_not_read_whole_gets_no_entry_until_it_is(rig):
    write_numbered(rig.root, "a", objects=2, lines=9000)
    whole = (path := rig.root / key_of("a", 0, 1)).read_bytes()
    path.write_bytes(whole[: len(whole) * 3 // 4])
    failed = build(rig, "a")
    assert failed["jobStatus"] == "FAILED" and key_of("a", 0, 1) in failed["errorMsg"]
    assert entries(rig) == [[key_of("a", 0, 0)]]
    path.write_bytes(whole)
    rig.act("retry", failed["jobId"])
    assert counters(rig.finish(failed["jobId"])) == ("DONE", 2, 0, 18_000)
    assert objects_for(rig, "n = 9001") == 1


def test_an_object_whose_read_broke_off_is_indexed_from_its_start(rig, server):
    rig.configure(rest=index_table(rig.folder / "index"), storage=server.storage_url)
    server.put(
        key_of("a", 0),
        b"".join(b'{"ts": %d, "n": %d, "pad": "%s"}\n' % (T0, n, b"x" * 60) for n in range(30_000)),
    )
    server.fail("close", after_bytes=2_000_000)
    server.fail(503, times=5)
    job = rig.ok("build-index", hydrate_body("a"))["jobId"]
    rig.work()
    assert 0 < rig.progress(job)["totalLines"] < 30_000 and not index_files(rig)
    assert counters(rig.finish(job)) == ("DONE", 1, 0, 30_000)
    assert [objects_for(rig, f"n = {n}") for n in (7, 29_999, 30_000)] == [1, 1, 0]


def test_files_of_an_unknown_version_are_ignored_and_rebuilt(rig):
    write_numbered(rig.root, "a", hours=3)
    build(rig, "a", 3)
    (path,) = index_files(rig)
    path.rename(str(path).replace(".v1.", ".v2."))
    assert objects_for(rig, "n = 5") == 3
    assert counters(build(rig, "a", 3)) == ("DONE", 3, 0, 30)
    assert index_files(rig) == [path] and objects_for(rig, "n = 5") == 1


def test_two_builders_at_once_leave_each_entry_once(rig):
    write_numbered(rig.root, "a", hours=3, objects=2)
    jobs = [rig.ok("build-index", hydrate_body("a", hours))["jobId"] for hours in (3, 1)]
    assert [counters(rig.finish(job)) for job in jobs] == [("DONE", 6, 0, 60), ("DONE", 4, 0, 40)]
    assert list(map(len, entries(rig))) == [6] and objects_for(rig, "n = 15") == 1


@pytest.mark.parametrize("deadly", range(5))
def test_a_builder_that_dies_in_any_write_or_delete_hides_nothing_and_is_gone_on_from(
    rig, monkeypatch, deadly
):
    write_numbered(rig.root, "a", hours=3)
    changes = []

    def dying(change):
        def maybe_die(storage, *arguments):
            changes.extend([change] if arguments[0] else [])
            if arguments[0] and len(changes) == deadly + 1:
                draft = put(
                    rig.folder / "index",
                    f"{IndexFolder(rig.service.settings.index, archive_at(rig.root)).path}.draft.tmp",
                    b"half",
                )
                os.utime(draft, (0, 0))
                raise SystemExit
            change(storage, *arguments)

        return maybe_die

    for name in ("write", "delete"):
        monkeypatch.setattr(WritableFolderStorage, name, dying(getattr(WritableFolderStorage, name)))
    job = rig.ok("build-index", hydrate_body("a", 3))["jobId"]
    assert rig.work_until_killed()
    assert len(rig.ok("preview", hydrate_body("a", 3, query="n in (5, 15, 25)"))["lines"]) == 3
    assert counters(rig.finish(job)) == ("DONE", 3, 0, 30)
    assert list(map(len, entries(rig))) == [3] and len(index_files(rig)) == 1


def test_a_build_waits_for_its_storage_and_fails_by_name_without_the_right_to_write(rig, server):
    rig.configure(rest=index_table("s3://logs/index"))
    write_numbered(rig.root, "a")
    server.fail(503, on="put")
    server.fail((403, "AccessDenied"), on="put")
    failed = build(rig, "a")
    assert failed["errorMsg"].startswith("the index's storage s3://logs/index") and not failed["totalLines"]
    rig.act("retry", failed["jobId"])
    assert counters(rig.finish(failed["jobId"])) == ("DONE", 1, 0, 10)


def test_builds_yield_to_replays_and_take_none_of_their_places(rig):
    rig.configure("max_concurrent_jobs = 1", index_table(rig.folder / "index"))
    write_numbered(rig.root, "a", hours=3)
    building = rig.ok("build-index", hydrate_body("a", 3))["jobId"]
    rig.refused("build-index", hydrate_body("a"), 429)
    rig.run(rig.next_part())
    replay = rig.submit("a", 3)
    while (part := rig.next_part()).job == replay:
        rig.run(part)
    assert (rig.status(replay), rig.progress(building)["totalLines"]) == ("DONE", 0)
    assert [job["jobId"] for job in rig.ok("list-jobs")] == [replay]


def test_ended_builds_are_forgotten_but_for_each_archives_latest(rig):
    for name in "ab":
        write_numbered(rig.root, name)
    replay = rig.finish(rig.submit("a"))["jobId"]
    old, other, recent, latest = (build(rig, name)["jobId"] for name in "abaa")
    rig.db.rows(
        "UPDATE hydration_jobs SET ended_at = now() - interval '3 days' WHERE id <> %(id)s", id=recent
    )
    builds.forget_old(rig.db)
    assert [job["jobId"] for job in rig.ok("list-jobs", {"kind": "index"})] == [latest, recent, other]
    assert rig.status(replay) == "DONE"
    for table in rig.db.rows(
        "SELECT table_name FROM information_schema.columns WHERE column_name = 'job_id'"
    ):
        if (name := table["table_name"]) != "audit_log":
            assert not rig.db.rows(f"SELECT FROM {name} WHERE job_id = %(id)s", id=old), name


def test_dropping_takes_one_archives_index_and_waits_for_no_build(rig):
    for name in ("a", "a b", "a_b"):
        write_numbered(rig.root, name)
        build(rig, name)
    job = rig.ok("build-index", hydrate_body("a b"))["jobId"]
    assert job in rig.refused("drop-index", {"archiveName": "a b"})
    rig.act("cancel", job)
    for _ in range(2):
        rig.ok("drop-index", {"archiveName": "a b"})
    spans = [
        rig.ok("describe-archive", {"archiveName": name})["indexedSpans"] for name in ("a", "a b", "a_b")
    ]
    assert list(map(len, spans)) == [1, 0, 1]


def test_with_no_index_the_calls_say_what_to_set(rig):
    rig.configure()
    write_numbered(rig.root, "a")
    assert "[index]" in rig.refused("build-index", hydrate_body("a"))
    assert "[index]" in rig.refused("drop-index", {"archiveName": "a"})
    assert rig.ok("describe-archive", {"archiveName": "a"})["indexedSpans"] is None
