"""Files that are rotated or overwritten between their listing and the end of their read."""

import gzip

import pytest

from hydration_core.jobs import listing
from hydration_core.storage.folder.reading import FolderStorage
from tests.support.client import complete, outcome
from tests.support.numbered import numbers, put
from tests.support.rotation import append, rotate, rotate_behind_listing, settling, two_logs

pytestmark = pytest.mark.usefixtures("large_folders")


@pytest.fixture
def log(rig):
    return two_logs(rig.root)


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


def test_files_that_keep_going_before_their_read_end_the_job(rig, log, monkeypatch):
    chunks, reads = FolderStorage.chunks, []

    def renaming(storage, stored):
        if stored.key.startswith("a/web/"):
            reads.append((rig.root / stored.key).rename(log.with_name(f"x{len(reads)}")))
        return chunks(storage, stored)

    monkeypatch.setattr(FolderStorage, "chunks", renaming)
    assert "deleted after it was listed" in rig.finish(rig.submit("a"))["errorMsg"] and len(reads) == 6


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
    rig.pass_time(901)
    assert "a/web/app.log: replaced" in rig.finish(job)["errorMsg"]


def test_one_that_drops_off_the_end_of_its_series_unread_is_needed_for_a_retry(rig, log):
    append(oldest := put(rig.root, "a/web/app.log.1", b""), 3)
    job = settling(rig)
    oldest.rename(rig.folder / "away")
    rotate(log.parent, "rename app.log.1")
    append(log, 4)
    rig.work()
    rig.pass_time(901)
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
    rig.pass_time(21)

    def reading_on(storage, stored):
        was_open = stored.size == len(first_version)
        return (each for each in [first_version]) if was_open else chunks(storage, stored)

    monkeypatch.setattr(FolderStorage, "chunks", reading_on)
    rig.run(part)
    rig.pass_time(901)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(200), list(range(200)))


def test_a_retry_is_refused_though_another_file_has_the_lost_ones_inode(rig, log):
    append(oldest := put(rig.root, "a/web/app.log.1", b""), 3)
    job = rig.listed("a", destination="local")
    oldest.rename(reused := log.with_name("reused")).write_bytes(b"")
    rotate(log.parent, "rename app.log.1")
    append(reused.rename(log), 4)
    assert "a/web/app.log.1: replaced" in rig.finish(job)["errorMsg"]
    assert "the file that was a/web/app.log.1 is gone" in rig.call("retry", {"jobId": job}).text
