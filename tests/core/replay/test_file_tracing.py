"""Files that have several paths, or are rotated, while a job watches them."""

import gzip
import json
import os
import random
import time
from itertools import chain, islice
from types import SimpleNamespace

import pytest

from hydration_core.replay import finder_run
from hydration_core.storage.base import in_pages
from hydration_core.storage.folder import copying, reading
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.storage.folder.reading import FolderStorage
from tests.support.client import complete, outcome
from tests.support.numbered import HOUR, T0, key_of, line, numbered, numbers, put
from tests.support.rotation import append, rotate, rotation_steps


@pytest.fixture(params=[1, 1000], ids=["apart", "together"])
def folder(rig, monkeypatch, request):
    """A listing records its files one by one, or all at once."""
    monkeypatch.setattr(finder_run, "_OBJECTS_PER_WRITE", request.param)
    (rig.root / "a").mkdir()
    return rig.root / "a"


def started(rig, **body):
    rig.finish(job := rig.submit("a", **{"destination": "local"} | body))
    return job


def assert_refresh_holds(rig, job, count):
    rig.act("refresh", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(count), list(range(count)))


@pytest.mark.parametrize(
    ("how", "is_busy"),
    [(how, is_busy) for how in ("rename app.log.1", "copytruncate", "gz") for is_busy in (False, True)]
    + [
        ("rename 0-old", True),
        ("bz2", False),
        ("xz", False),
        ("zst", True),
        ("copytruncate old/app.log", True),
        ("copytruncate old/2024/app.1.log", False),
    ],
)
def test_a_rotated_file_is_held_once(rig, folder, how, is_busy):
    append(folder / "app.log", 0, 1, 2)
    job = started(rig)
    if is_busy:
        append(folder / "app.log", 3)
    rotate(folder, how)
    if is_busy:
        append(folder / "app.log", 4)
    assert_refresh_holds(rig, job, 5 if is_busy else 3)


def test_rotations_in_a_row_with_delayed_compression(rig, folder):
    append(folder / "app.log", 0)
    job = started(rig)
    for n in range(1, 5):
        for old in range(n - 1, 1, -1):
            (folder / f"app.log.{old}.gz").rename(folder / f"app.log.{old + 1}.gz")
        if n > 1:
            (folder / "app.log.2.gz").write_bytes(gzip.compress((folder / "app.log.1").read_bytes()))
        (folder / "app.log").replace(folder / "app.log.1")
        append(folder / "app.log", n)
        assert_refresh_holds(rig, job, n + 1)


@pytest.mark.parametrize("seed", range(int(os.environ.get("PROPERTY_SEEDS", 8))))
def test_listings_in_the_middle_of_rotations_leave_each_line_once(rig, monkeypatch, seed):
    rng, folder, copies, delays = random.Random(seed), rig.root / "a/web", seed % 2, seed // 2 % 2
    monkeypatch.setattr(finder_run, "_OBJECTS_PER_WRITE", rng.choice([1, 1000]))
    # Each rotation stalls for longer than a listing waits.
    monkeypatch.setattr(copying, "SYNC_SECONDS", 0)
    monkeypatch.setattr(copying, "STALLED_SECONDS", 0)
    old = rng.choice(["app.log.{0}", "app.log-2024070{1}", "../old/app.{0}.log", "old/app-2024070{1}.log"])
    now, share, job, count = int(time.time() * 1000), rng.choice([0.2, 0.5]), None, 0
    is_settling = seed // 4 % 2

    def look():
        nonlocal job
        if job is None:
            job = rig.listed(
                "a", startTsMs=T0, endTsMs=now if is_settling else T0 + HOUR, destination="local"
            )
        elif is_settling:
            rig.pass_time(21)
        else:
            rig.act("refresh" if rig.finish(job)["jobStatus"] == "DONE" else "retry", job)
            rig.finish(job)

    put(folder, "app.log", b"")
    for number in range(1, 4):
        append(folder / "app.log", *range(count, count := count + rng.choice([1, 6])))
        for _ in chain([None], rotation_steps(folder, number, copies, delays, old)):
            if rng.random() < share:
                look()
                rig.work()
    look()
    if is_settling:
        rig.pass_time(901)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(count), list(range(count)))


def rotate_while_listed(monkeypatch, steps):
    """The rotation has begun, and takes a step whenever a listing waits for it."""
    next(steps)
    monkeypatch.setattr(copying, "SYNC_SECONDS", 60)
    clock = SimpleNamespace(time=time.time, monotonic=time.monotonic, sleep=lambda seconds: next(steps, None))
    monkeypatch.setattr(copying, "time", clock)


@pytest.mark.parametrize(
    ("old", "steps_done"),
    [
        ("app.log.{0}", 0),
        ("app-2024070{1}.log", 1),
        ("../old/app.{0}.log", 1),
        ("app.log.{0}", 3),
        ("app.log.{0}", 4),
    ],
)
def test_a_last_listing_waits_for_a_rotation_and_repeats_no_line(rig, receiver, monkeypatch, old, steps_done):
    append(log := put(rig.root, "a/web/app.log", b""), *range(6))
    steps = rotation_steps(log.parent, 1, copies=True, delays=False, old=old)
    list(islice(steps, steps_done))
    rotate_while_listed(monkeypatch, steps)
    job = rig.listed("a", destination="otlp")
    list(steps)
    assert (outcome(rig.finish(job)), numbers(receiver.lines)) == (complete(6), list(range(6)))


@pytest.mark.parametrize(("old", "steps_done"), [("app.log.{0}", 1), ("../old/app.{0}.log", 0)])
def test_a_rotation_that_spans_two_pages_gets_one_more_listing(rig, monkeypatch, old, steps_done):
    monkeypatch.setattr(reading, "in_pages", lambda entries, _, __, *rest: in_pages(entries, 1, 1, *rest))
    append(log := put(rig.root, "a/web/app.log", b""), *range(6))
    steps = rotation_steps(log.parent, 1, copies=True, delays=True, old=old)
    list(islice(steps, steps_done))
    rotate_while_listed(monkeypatch, steps)
    job = started(rig)
    assert (outcome(rig.progress(job)), numbers(rig.logs(job))) == (complete(6), list(range(6)))


def test_a_copy_that_stalls_is_waited_for_by_name(rig, receiver, monkeypatch):
    monkeypatch.setattr(copying, "SYNC_SECONDS", 0)
    append(log := put(rig.root, "a/app.log", b""), *range(6))
    next(steps := rotation_steps(log.parent, 1, copies=True, delays=True, old="app.log.{0}"))
    job = rig.submit("a", destination="otlp")
    rig.work()
    assert "a/app.log.1 is an unfinished copy of a/app.log" in rig.progress(job)["waitingFor"]
    list(steps)
    assert (outcome(rig.finish(job)), numbers(receiver.lines)) == (complete(6), list(range(6)))


def test_two_live_logs_with_one_long_header_are_not_waited_for(tmp_path, monkeypatch):
    for name, rest in [("app.log", b"one\ntwo\n"), ("app-2.log", b"three\n")]:
        put(tmp_path, f"a/{name}", b"banner\n" * 200 + rest)
    monkeypatch.setattr(copying, "tick", lambda: pytest.fail("it waits"))
    (page,) = ArchiveFolder(str(tmp_path), "a/", follow_links=False).pages("a/", shallow=False)
    assert len(page.objects) == 2


def test_the_end_of_settling_waits_for_a_rotation(rig, monkeypatch):
    append(log := put(rig.root, "a/app.log", b""), *range(6))
    job = rig.listed("a", startTsMs=T0, endTsMs=int(time.time() * 1000), destination="local")
    rig.work()
    steps = rotation_steps(log.parent, 1, copies=True, delays=True, old="app.log.{0}")
    rotate_while_listed(monkeypatch, steps)
    rig.pass_time(901)
    assert (outcome(rig.progress(job)), numbers(rig.logs(job))) == (complete(6), list(range(6)))


def test_a_rename_repeats_nothing_where_lines_cannot_be_removed(rig, receiver):
    put(rig.root, "a/app.log", b"")
    append(rig.root / "a/app.log", 0, 1)
    job = started(rig, destination="otlp")
    rotate(rig.root / "a", "rename app.log.1")
    append(rig.root / "a/app.log", 2)
    rig.act("refresh", job)
    assert (rig.finish(job)["repeatedLines"], numbers(receiver.lines)) == (0, [0, 1, 2])


def test_a_file_that_is_renamed_before_it_is_read_is_mended_when_settling_ends(rig):
    now = int(time.time() * 1000)
    put(rig.root, "a/app.log", json.dumps(line(now - 9, "x", n=0)).encode())
    job = rig.listed("a", startTsMs=now - HOUR, endTsMs=now, destination="local")
    rotate(rig.root / "a", "rename app.log.1")
    rig.work()
    assert rig.progress(job)["failedObjects"] == 1
    rig.pass_time(901)
    assert (outcome(rig.progress(job)), numbers(rig.logs(job))) == (complete(1), [0])


def test_a_file_that_the_first_release_read_by_a_link_is_held_once(rig):
    put(rig.root, "a/20240601/x", json.dumps(line(T0, "x", n=0)).encode())
    (rig.root / "a/current").symlink_to("20240601/x")
    job = rig.listed("a", destination="local")
    rig.db.rows("UPDATE objects SET key = 'a/current', inode = NULL, fingerprint = NULL")
    rig.finish(job)
    assert_refresh_holds(rig, job, 1)
    with (rig.root / "a/current").open("a") as file:
        file.write("\n" + json.dumps(line(T0, "x", n=1)))
    assert_refresh_holds(rig, job, 2)


@pytest.mark.parametrize("how", ["rename ../away", "copytruncate ../away"])
@pytest.mark.parametrize(
    ("name", "age_days"),
    [("app.log", 0), ("app.log", 30), ("20240703/15/app.log", 0)],
    ids=["live", "quiet", "late"],
)
def test_a_file_that_is_rotated_out_of_the_archive_keeps_its_lines(rig, how, name, age_days):
    log = put(rig.root, f"a/{name}", b"")
    append(log, 0, 1)
    os.utime(log, (time.time() - age_days * 86_400,) * 2)
    job = started(rig)
    rotate(log.parent, how.replace("..", str(rig.folder)))
    append(log, 2, 3, 4)
    assert_refresh_holds(rig, job, 5)
    log.write_bytes(b"")
    assert_refresh_holds(rig, job, 5)
    append(log, 5)
    assert_refresh_holds(rig, job, 6)


def test_a_file_that_is_rotated_away_while_the_job_settles_keeps_its_lines(rig):
    now = int(time.time() * 1000)
    put(rig.root, "a/app.log", json.dumps(line(now - 9, "x", n=0)).encode())
    job = rig.listed("a", startTsMs=now - HOUR, endTsMs=now, destination="local")
    rig.work()
    put(rig.root, "a/app.log", json.dumps(line(now - 8, "x", n=1)).encode())
    rig.pass_time(901)
    assert (outcome(rig.progress(job)), numbers(rig.logs(job))) == (complete(2), [0, 1])


def test_a_file_that_is_rotated_away_in_mid_read_fails_the_job_and_keeps_its_lines(rig, monkeypatch):
    now, chunks = int(time.time() * 1000), FolderStorage.chunks
    text = "".join(json.dumps(line(now - 9, "x" * 400, n=n)) + "\n" for n in range(1000))
    log = put(rig.root, "a/app.log", text.encode())

    def rotating(storage, stored):
        for chunk in chunks(storage, stored):
            yield chunk
            if stored.size == len(text):
                log.write_text(json.dumps(line(now - 8, "x", n=1000)))

    monkeypatch.setattr(FolderStorage, "chunks", rotating)
    job = rig.listed("a", startTsMs=now - HOUR, endTsMs=now, destination="local")
    rig.work()
    delivered = numbers(rig.logs(job))
    rig.pass_time(901)
    assert "a/app.log: replaced" in rig.progress(job)["errorMsg"]
    assert delivered and numbers(rig.logs(job)) == [*delivered, 1000]


def test_a_damaged_file_is_mended_by_one_that_starts_otherwise(rig):
    packed = gzip.compress("".join(json.dumps(line(T0, f"{n**9}", n=n)) + "\n" for n in range(900)).encode())
    put(rig.root, "a/app.log.gz", packed[: len(packed) // 2])
    job = started(rig)
    assert rig.progress(job)["jobStatus"] == "FAILED" and rig.logs(job)
    put(rig.root, "a/app.log.gz", gzip.compress(json.dumps(line(T0, "mended", n=7)).encode()))
    rig.act("retry", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(1), [7])


def test_a_deleted_file_keeps_its_lines(rig, folder):
    append(folder / "app.log", 0)
    job = started(rig)
    (folder / "app.log").unlink()
    append(folder / "app.log.1", 1)
    assert_refresh_holds(rig, job, 2)


def test_an_emptied_object_in_a_bucket_is_mended(rig, server):
    rig.configure(storage=server.storage_url)
    server.put_all(dict(numbered("a", objects=2)))
    job = started(rig)
    server.put(key_of("a", 0, 1), b"")
    assert_refresh_holds(rig, job, 10)


def test_a_copy_beside_its_original_is_another_file_until_that_is_gone(rig, folder, monkeypatch):
    monkeypatch.setattr(copying, "SYNC_SECONDS", 0.1)
    append(folder / "app.log", 0)
    job = started(rig)
    put(rig.root, "a/app.log.1", (folder / "app.log").read_bytes())
    rig.act("refresh", job)
    assert outcome(rig.finish(job)) == complete(2)
    (folder / "app.log").unlink()
    assert_refresh_holds(rig, job, 1)


@pytest.mark.parametrize("banner", [b"", b"starting\n"])
@pytest.mark.parametrize(("opened", "uploaded"), [("03", "04"), ("01", "08")])
def test_a_file_that_is_compressed_into_another_days_folder_is_held_once(rig, opened, uploaded, banner):
    texts = [(json.dumps(line(T0 + n, "x", n=n)) + "\n").encode() for n in range(5)]
    live = put(rig.root, f"a/2024/07/{opened}/app.log", banner + b"".join(texts[:3]))
    os.utime(live, (T0 / 1000 + 60,) * 2)
    job = started(rig, query='"x"')
    assert numbers(rig.logs(job)) == [0, 1, 2]
    put(rig.root, f"a/2024/07/{uploaded}/app.log.gz", gzip.compress(banner + b"".join(texts)))
    live.unlink()
    rig.act("refresh", job)
    assert (rig.finish(job)["jobStatus"], numbers(rig.logs(job))) == ("DONE", [0, 1, 2, 3, 4])


def test_a_deleted_file_keeps_its_lines_beside_equal_bytes_of_another_hour(rig):
    first, _ = (put(rig.root, f"a/20240703/{hour}/app.log", b"alive\n") for hour in (10, 11))
    put(rig.root, "a/20240703/10/empty.log", b"")
    job = started(rig, hours=2)
    first.unlink()
    rig.act("refresh", job)
    assert outcome(rig.finish(job)) == complete(2)


@pytest.mark.parametrize("name", ["0-link", "z-link"])
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_that_is_made_later_repeats_nothing_as_its_file_grows(rig, folder, link, name):
    append(folder / "app.log", 0)
    job = started(rig)
    link(folder / "app.log", folder / name)
    assert_refresh_holds(rig, job, 1)
    append(folder / "app.log", 1)
    assert_refresh_holds(rig, job, 2)


def test_a_longer_copy_is_a_new_version_and_is_known_by_its_new_inode(rig, folder):
    append(folder / "app.log", 0)
    job = started(rig)
    append(folder / "new", 0, 1)
    (folder / "new").replace(folder / "app.log")
    assert_refresh_holds(rig, job, 2)
    (folder / "app.log").rename(folder / "other")
    assert_refresh_holds(rig, job, 2)
