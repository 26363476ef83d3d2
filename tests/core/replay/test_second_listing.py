"""A whole rotation that passes while a folder is listed, and puts lines where the listing has already been."""

import gzip
import os
import shutil
import time

import pytest

from hydration_core.jobs import listing
from hydration_core.replay.copy_tracing import CopyTracing
from hydration_core.storage.folder import archive, changes, copying
from hydration_core.storage.folder.reading import FolderStorage
from tests.support.client import complete, outcome
from tests.support.numbered import HOUR, T0, numbers, put, write_numbered
from tests.support.rotation import WAYS, append, rotate, rotate_behind_listing, settling, two_logs

pytestmark = pytest.mark.usefixtures("large_folders")


@pytest.fixture
def log(rig):
    return two_logs(rig.root)


@pytest.mark.parametrize("how", WAYS)
def test_a_page_of_small_folders_misses_no_file(tmp_path, monkeypatch, how):
    monkeypatch.setattr(changes, "MOST_ENTRIES_COMPARED", 1000)
    rotate_behind_listing(monkeypatch, two_logs(tmp_path), how)
    (page,) = archive.ArchiveFolder(str(tmp_path), "a/", follow_links=False).pages("a/", shallow=False)
    assert [each.key.rpartition("/")[2] for each in page.objects if each.size].count("app.log.1") == 1


@pytest.mark.parametrize("how", WAYS)
def test_a_first_listing_loses_no_line_though_the_file_servers_clock_lags(rig, log, monkeypatch, how):
    job = rig.submit("a", destination="local")
    rig.db.rows("UPDATE hydration_jobs SET created_at = created_at + interval '14 hours'")
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 14 * 3600)
    turns = rotate_behind_listing(monkeypatch, log, how)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job)), turns) == (complete(3), [0, 1, 2], [])


@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize("is_known", [True, False])
def test_nor_does_that_of_a_refresh(rig, log, monkeypatch, how, is_known):
    rig.finish(job := rig.submit("a", destination="local"))
    if not is_known:
        rotate(log.parent, "rename app.log.0")
    append(log, 3)
    turns = rotate_behind_listing(monkeypatch, log, how)
    rig.act("refresh", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job)), turns) == (complete(4), [0, 1, 2, 3], [])


@pytest.mark.parametrize("how", WAYS)
def test_nor_does_the_one_that_ends_settling(rig, log, monkeypatch, how):
    job = settling(rig)
    rig.work()
    append(log, 3)
    turns = rotate_behind_listing(monkeypatch, log, how)
    rig.pass_time(901)
    assert (outcome(rig.progress(job)), numbers(rig.logs(job)), turns) == (complete(4), [0, 1, 2, 3], [])


def test_the_second_listing_reads_no_file_again_that_has_only_grown(rig, log, receiver, monkeypatch):
    rig.finish(job := rig.submit("a", destination="otlp"))
    describe, listings = FolderStorage._describe, []

    def growing(storage, key):
        if key == "a/old/other.log":
            append(log, 3 + len(listings))
            listings.append(key)
        return describe(storage, key)

    monkeypatch.setattr(FolderStorage, "_describe", growing)
    rig.act("refresh", job)
    assert (rig.finish(job)["repeatedLines"], numbers(receiver.lines)) == (2, [0, 1, 1, 2, 2, 3])
    assert len(listings) > 1


def test_a_filed_object_that_goes_to_another_volume_is_held_once(rig):
    write_numbered(rig.root, "a/hot")
    rig.finish(job := rig.submit("a", destination="local"))
    shutil.copytree(rig.root / "a/hot", rig.root / "a/cold")
    shutil.rmtree(rig.root / "a/hot")
    rig.act("refresh", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(10), list(range(10)))


@pytest.mark.parametrize("times", [1, 100])
def test_a_file_that_goes_while_its_folder_is_listed_fails_no_job(rig, log, monkeypatch, times):
    describe, gone = FolderStorage._describe, []
    put(rig.root, "a/20240801/10/0.tmp", b"far off\n")

    def renaming(storage, key):
        if key.endswith(".tmp") and len(gone) < times:
            gone.append((rig.root / key).rename(rig.root / f"a/20240801/10/{len(gone) + 1}.tmp"))
        return describe(storage, key)

    monkeypatch.setattr(FolderStorage, "_describe", renaming)
    assert outcome(rig.finish(rig.submit("a"))) == complete(3) and gone


def test_no_listing_follows_the_reads_of_a_job_that_needs_none(rig):
    write_numbered(rig.root, "a", hours=2)
    job = rig.started("a", 2, destination="local")
    append(put(rig.root, "a/20240703/10/late.json", b""), 20)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(20), list(range(20)))


@pytest.mark.parametrize("is_recent", [False, True])
def test_a_file_that_is_read_and_then_packed_onto_a_later_page_is_held_once(
    rig, log, pages_of_one, monkeypatch, is_recent
):
    for name in ("x/a", "x/b", "z/a"):
        put(rig.root, f"a/{name}", b"")
    advance = listing.advance

    def advancing(db, lease, progress, is_slow):
        is_past_log = progress.stretches and progress.stretches[0].after == "a/web/app.log"
        is_wanted, offers = advance(db, lease, progress, True)
        if progress.stretches and log.exists():
            rig.dispatcher.publish(offers)
            rig.work()
            offers = []
            if is_past_log:
                put(rig.root, "a/z/app.log.1.gz", gzip.compress(log.read_bytes()))
                log.unlink()
        return is_wanted, offers

    monkeypatch.setattr(listing, "advance", advancing)
    end_ms = int(time.time() * 1000) - HOUR if is_recent else T0 + HOUR
    job = rig.submit("a", startTsMs=T0, endTsMs=end_ms, destination="local")
    assert (outcome(rig.finish(job)), numbers(rig.logs(job)), log.exists()) == (complete(3), [0, 1, 2], False)


@pytest.mark.parametrize("is_apart", [False, True])
def test_a_copy_that_ends_between_its_listing_and_its_originals_is_read_whole(
    rig, log, monkeypatch, request, is_apart
):
    if is_apart:
        request.getfixturevalue("pages_of_one")
    else:
        monkeypatch.setattr(changes, "MOST_ENTRIES_COMPARED", 1000)
    monkeypatch.setattr(copying, "_NEXT_STEP_SECONDS", 0)
    whole, describe = log.read_bytes(), FolderStorage._describe
    copy = put(rig.root, "a/old/app.log.1", whole.splitlines(keepends=True)[0])

    def ending(storage, key):
        if key == "a/web/app.log" and log.stat().st_size:
            copy.write_bytes(whole)
            log.write_bytes(b"")
        return describe(storage, key)

    monkeypatch.setattr(FolderStorage, "_describe", ending)
    job = rig.submit("a", destination="local")
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(3), [0, 1, 2])


def test_ending_a_listing_twice_leaves_its_second_pass(rig, log, monkeypatch):
    advance = listing.advance
    monkeypatch.setattr(listing, "advance", lambda *args: advance(*args) and advance(*args))
    rotate_behind_listing(monkeypatch, log, "nocreate")
    assert outcome(rig.finish(rig.submit("a"))) == complete(3)


@pytest.mark.parametrize(("hours_quiet", "small", "listings"), [(23, 0, 2), (25, 0, 1), (0, 9, 1)])
def test_a_folder_that_is_quiet_or_small_is_listed_once(rig, log, monkeypatch, hours_quiet, small, listings):
    monkeypatch.setattr(changes, "MOST_ENTRIES_COMPARED", small)
    pages, calls = archive.ArchiveFolder.pages, []
    job = rig.submit("a", destination="local")
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + hours_quiet * 3600)
    monkeypatch.setattr(
        archive.ArchiveFolder, "pages", lambda *args, **options: calls.append(args) or pages(*args, **options)
    )
    assert (outcome(rig.finish(job)), len(calls)) == (complete(3), listings)


def test_a_quiet_file_that_takes_a_key_and_goes_at_once_takes_no_lines_away(rig, log, monkeypatch):
    rig.finish(job := rig.submit("a", destination="local"))
    log.unlink()
    append(log, 3)
    os.utime(log, (time.time() - 30 * 86_400,) * 2)
    begin = CopyTracing.begin
    monkeypatch.setattr(
        CopyTracing, "begin", lambda tracing: (log.exists() and rotate(log.parent, "gz")) or begin(tracing)
    )
    rig.act("refresh", job)
    rig.finish(job)
    assert numbers(rig.logs(job)) == [0, 1, 2, 3]
