"""A whole rotation that passes while a folder is listed, and puts lines where the listing has already been."""

import gzip
import json
import os
import shutil
import time
from itertools import count

import pytest

from cli.main import hydration
from hydration_core.finding.archive import Archive
from hydration_core.jobs import listing
from hydration_core.replay.file_tracing import FileTracing
from hydration_core.storage.base import in_pages
from hydration_core.storage.folder import archive, changes, copying, reading
from hydration_core.storage.folder.reading import FolderStorage
from tests.api.test_recent import pass_time
from tests.support.client import complete, outcome
from tests.support.numbered import HOUR, T0, numbers, put, write_numbered
from tests.support.rotation import append, rotate

WAYS = ["copytruncate ../old/app.log.1", "copytruncate app.log.1", "rename ../old/app.log.1", "nocreate"]


@pytest.fixture(autouse=True)
def large_folders(monkeypatch):
    """A change in a small one has its page listed again at once."""
    monkeypatch.setattr(changes, "MOST_ENTRIES_COMPARED", 0)


def two_logs(root):
    append(put(root, "a/old/other.log", b""), 0)
    append(log := put(root, "a/web/app.log", b""), 1, 2)
    return log


@pytest.fixture
def log(rig):
    return two_logs(rig.root)


def settling(rig):
    return rig.listed("a", startTsMs=T0, endTsMs=int(time.time() * 1000), destination="local")


def rotate_behind_listing(monkeypatch, log, how, listings_before=0):
    """With `nocreate`, before the log's folder is listed. Otherwise between that and the look at the log."""
    describe, turns = FolderStorage._describe, [True] + [False] * listings_before

    def rotating(storage, key):
        if key == ("a/old/other.log" if how == "nocreate" else "a/web/app.log") and turns and turns.pop():
            rotate(log.parent, "rename ../old/app.log.1" if how == "nocreate" else how)
            if how != "nocreate":
                log.touch()
        return describe(storage, key)

    monkeypatch.setattr(FolderStorage, "_describe", rotating)
    return turns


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
    pass_time(rig, 901)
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


@pytest.mark.parametrize("how", ["rename app.log.1", "copytruncate", "gz"])
@pytest.mark.parametrize("is_read", [False, True])
def test_a_rotation_after_a_first_listing_fails_nothing_and_repeats_nothing(rig, log, receiver, how, is_read):
    job = rig.listed("a", destination="otlp")
    if is_read:
        # It has the job list once more at its end.
        rig.act("pause", job)
        rig.act("resume", job)
        rig.run(rig.next_part())
        append(log, 3)
    rotate(log.parent, how)
    log.touch()
    assert (outcome(rig.finish(job)), numbers(receiver.lines)) == (complete(3), [0, 1, 2])


def test_a_file_that_is_rotated_out_of_the_archive_unread_fails_the_job(rig, log):
    job = rig.listed("a", destination="local")
    log.rename(rig.folder / "away")
    append(log, 3)
    assert "a/web/app.log: replaced" in rig.finish(job)["errorMsg"]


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


def test_files_that_keep_going_before_their_read_end_the_job(rig, log, monkeypatch):
    chunks, reads = FolderStorage.chunks, []

    def renaming(storage, stored):
        if stored.key.startswith("a/web/"):
            reads.append((rig.root / stored.key).rename(log.with_name(f"x{len(reads)}")))
        return chunks(storage, stored)

    monkeypatch.setattr(FolderStorage, "chunks", renaming)
    assert "deleted after it was listed" in rig.finish(rig.submit("a"))["errorMsg"] and len(reads) == 6


@pytest.fixture
def pages_of_one(monkeypatch):
    monkeypatch.setattr(reading, "in_pages", lambda entries, _, __, *rest: in_pages(entries, 1, 1, *rest))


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


@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize("listings_before", [0, 1])
def test_a_scan_loses_no_line(tmp_path, monkeypatch, capfd, how, listings_before):
    turns = rotate_behind_listing(monkeypatch, two_logs(tmp_path), how, listings_before)
    span = ["--from", str(T0), "--to", str(T0 + HOUR)]
    with pytest.raises(SystemExit) as ended:
        hydration(["scan", str(tmp_path), "a", *span, "--processes", "1"])
    printed = [json.loads(each) for each in capfd.readouterr().out.splitlines()]
    assert (ended.value.code, sorted(each["facets"]["n"] for each in printed), turns) == (0, [0, 1, 2], [])


def test_a_scan_whose_every_listing_is_overtaken_fails_by_name(tmp_path, monkeypatch, capfd):
    log, describe, numbers_written = two_logs(tmp_path), FolderStorage._describe, count(3)

    def rotating(storage, key):
        if key == "a/old/other.log" and (n := next(numbers_written)) < 7:
            rotate(log.parent, f"rename ../old/app.log-2024070{n}")
            append(log, n)
        return describe(storage, key)

    monkeypatch.setattr(FolderStorage, "_describe", rotating)
    with pytest.raises(SystemExit) as ended:
        hydration(["scan", str(tmp_path), "a", "--from", str(T0), "--to", str(T0 + HOUR), "--processes", "1"])
    assert (ended.value.code, "a/web/app.log: replaced" in capfd.readouterr().err) == (1, True)


def test_a_second_pass_takes_a_file_that_has_the_key_of_one_whose_read_has_begun(rig, log, monkeypatch):
    """That read ends well, so nothing else asks for another listing."""
    oldest = put(rig.root, "a/old/app.log.2", b"")
    append(oldest, 3)
    rotate_behind_listing(monkeypatch, log, "nocreate")
    begin, chunks, opened = listing.begin, FolderStorage.chunks, {}

    def beginning(db, lease, is_closing):
        if not log.exists() and not opened:
            opened["a/old/app.log.2"] = oldest.read_bytes()
            oldest.with_suffix(".1").replace(oldest)
        return begin(db, lease, is_closing)

    def reading_on(storage, stored):
        was_open = len(opened.get(stored.key, b"")) == stored.size
        return (each for each in [opened[stored.key]]) if was_open else chunks(storage, stored)

    monkeypatch.setattr(listing, "begin", beginning)
    monkeypatch.setattr(FolderStorage, "chunks", reading_on)
    job = rig.submit("a", destination="local")
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(4), [0, 1, 2, 3])


def test_a_file_that_is_overwritten_unread_is_held_once_after_a_retry(rig, log):
    job = rig.listed("a", destination="local")
    log.write_bytes(b"")
    append(log, 7)
    assert "a/web/app.log: replaced" in rig.finish(job)["errorMsg"]
    rig.act("retry", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(2), [0, 7])


def test_one_that_is_rotated_out_of_the_archive_unread_fails_a_job_that_settles(rig, log):
    job = settling(rig)
    log.rename(rig.folder / "away")
    append(log, 3)
    rig.work()
    pass_time(rig, 901)
    assert "a/web/app.log: replaced" in rig.finish(job)["errorMsg"]


def test_one_that_drops_off_the_end_of_its_series_unread_is_needed_for_a_retry(rig, log):
    append(oldest := put(rig.root, "a/web/app.log.1", b""), 3)
    job = settling(rig)
    oldest.rename(rig.folder / "away")
    rotate(log.parent, "rename app.log.1")
    append(log, 4)
    rig.work()
    pass_time(rig, 901)
    assert "a/web/app.log.1: replaced" in rig.finish(job)["errorMsg"]
    assert "the file that was a/web/app.log.1 is gone" in rig.call("retry", {"jobId": job}).text
    (rig.folder / "away").rename(rig.root / "a/found")
    rig.act("retry", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(5), [0, 1, 2, 3, 4])


def test_a_retry_drops_no_log_that_no_error_has_named(rig, log):
    append(put(rig.root, "a/web/b.log", b""), 3)
    job = rig.listed("a", destination="local")
    rig.db.rows(
        """UPDATE hydration_jobs SET status = 'FAILED', failed_objects = 1;
        UPDATE parts SET failed_objects = 1 WHERE hour = 0;
        UPDATE objects SET state = 'failed' WHERE key = 'a/web/b.log'"""
    )
    log.rename(rig.folder / "away")
    append(log, 4)
    rig.act("retry", job)
    assert "a/web/app.log: replaced" in rig.finish(job)["errorMsg"]


def test_a_damaged_file_that_is_repaired_during_its_read_is_held_once(rig, monkeypatch):
    append(plain := put(rig.folder, "plain", b""), *range(200))
    stored_whole = gzip.compress(plain.read_bytes(), 0)
    path = put(rig.root, "a/export.json.gz", stored_whole[: len(stored_whole) // 2])
    job, chunks, first_version = settling(rig), FolderStorage.chunks, path.read_bytes()
    part = rig.next_part()
    path.write_bytes(gzip.compress(plain.read_bytes()))
    pass_time(rig, 21)

    def reading_on(storage, stored):
        was_open = stored.size == len(first_version)
        return (each for each in [first_version]) if was_open else chunks(storage, stored)

    monkeypatch.setattr(FolderStorage, "chunks", reading_on)
    rig.run(part)
    pass_time(rig, 901)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(200), list(range(200)))


def test_a_quiet_file_that_takes_a_key_and_goes_at_once_takes_no_lines_away(rig, log, monkeypatch):
    rig.finish(job := rig.submit("a", destination="local"))
    log.unlink()
    append(log, 3)
    os.utime(log, (time.time() - 30 * 86_400,) * 2)
    begin = FileTracing.begin
    monkeypatch.setattr(
        FileTracing, "begin", lambda tracing: (log.exists() and rotate(log.parent, "gz")) or begin(tracing)
    )
    rig.act("refresh", job)
    rig.finish(job)
    assert numbers(rig.logs(job)) == [0, 1, 2, 3]


@pytest.mark.parametrize("name", ["app.log", "app.log.7"])
def test_a_scan_that_loses_no_live_log_does_not_fail(tmp_path, monkeypatch, capfd, name):
    """Before each listing, a log is compressed, or one that was rotated long ago is deleted."""
    logs, list_in_steps = [put(tmp_path, f"a/{n}/{name}", b"") for n in range(5)], Archive.list_in_steps
    for n, each in enumerate(logs):
        append(each, n)

    def listing_after_a_change(*args):
        if name == "app.log":
            rotate(logs.pop().parent, "gz")
        else:
            logs.pop().unlink()
        return list_in_steps(*args)

    monkeypatch.setattr(Archive, "list_in_steps", listing_after_a_change)
    with pytest.raises(SystemExit) as ended:
        hydration(["scan", str(tmp_path), "a", "--from", str(T0), "--to", str(T0 + HOUR), "--processes", "1"])
    printed = len(capfd.readouterr().out.splitlines())
    assert (ended.value.code, printed, len(logs)) == (0, 5 if name == "app.log" else 1, 1)


def test_a_retry_is_refused_though_another_file_has_the_lost_ones_inode(rig, log):
    append(oldest := put(rig.root, "a/web/app.log.1", b""), 3)
    job = rig.listed("a", destination="local")
    oldest.rename(reused := log.with_name("reused")).write_bytes(b"")
    rotate(log.parent, "rename app.log.1")
    append(reused.rename(log), 4)
    assert "a/web/app.log.1: replaced" in rig.finish(job)["errorMsg"]
    assert "the file that was a/web/app.log.1 is gone" in rig.call("retry", {"jobId": job}).text
