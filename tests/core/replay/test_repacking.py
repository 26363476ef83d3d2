"""Compressed files that are decompressed, or compressed anew, while a job watches them."""

import gzip
import json
import os
import time
from types import SimpleNamespace

import pytest

from hydration_core.jobs import listing
from hydration_core.jobs.moves import KnownFile
from hydration_core.packing.layers import look_inside
from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder import changes, copying
from tests.support.client import complete, outcome
from tests.support.numbered import T0, line, numbers, put
from tests.support.packing import tar
from tests.support.rotation import PACK, settling

# More than the chunks in which it is read and decompressed.
LINES = 700
TEXT = "".join(json.dumps(line(T0, f"{n**99}" * 4, n=n)) + "\n" for n in range(LINES)).encode()
NO_YEAR = "".join(f"Jul  3 10:00:{n:02} web sshd[7]: session {n} opened\n" for n in range(20)).encode()
NEXT_DAY = T0 / 1000 + 86_400


def write(rig, name, text, modified=None):
    path = put(rig.root, f"a/{name}", PACK.get(name.rpartition(".")[2], bytes)(text))
    os.utime(path, modified and (modified, modified))
    return path


def read_whole(rig, name, data, destination="local"):
    path = put(rig.root, f"a/{name}", data)
    put(rig.root, "a/_SUCCESS", b"")
    rig.finish(job := rig.submit("a", destination=destination))
    return path, job


def refreshed(rig, job):
    rig.act("refresh", job)
    return outcome(rig.finish(job)), numbers(rig.logs(job))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("app.log.1.gz", "app.log.1"),
        ("app.log.1.xz", "case/evidence.txt"),
        ("app.log.1.gz", "app.log.1.zst"),
        ("app.log.1.bz2", "app.log.1.gz"),
        ("app.log.1.gz", "app.log.1.gz"),
        ("app.log.1.gz", "app.zip"),
        ("app.log.1.lz4", "app.log.1"),
        ("20240703/10/part-0.json.gz", "20240703/10/part-0.json"),
    ],
)
def test_a_file_in_another_compression_is_held_once(rig, before, after):
    pack = PACK[before.rpartition(".")[2]]
    # Two members, of which the last alone says nothing of the whole.
    path, job = read_whole(rig, before, pack(TEXT[:-100]) + pack(TEXT[-100:]))
    path.unlink()
    put(rig.root, f"a/{after}", PACK.get(after.rpartition(".")[2], bytes)(TEXT))
    assert refreshed(rig, job) == (complete(LINES), list(range(LINES)))


def test_so_is_one_that_goes_back_and_forth(rig):
    packed, job = read_whole(rig, "app.log.gz", gzip.compress(TEXT))
    for name, data in ("app.log", TEXT), ("app.log.gz", gzip.compress(TEXT, 1)), ("app.log", TEXT):
        packed.unlink()
        packed = put(rig.root, f"a/{name}", data)
        assert refreshed(rig, job) == (complete(LINES), list(range(LINES)))


def test_so_is_one_whose_original_goes_later(rig, monkeypatch):
    monkeypatch.setattr(copying, "SYNC_SECONDS", 0)
    packed, job = read_whole(rig, "app.log.gz", gzip.compress(TEXT))
    put(rig.root, "a/app.log", TEXT)
    assert refreshed(rig, job)[0] == complete(2 * LINES)
    packed.unlink()
    assert refreshed(rig, job) == (complete(LINES), list(range(LINES)))


def test_a_file_with_only_its_start_takes_none_of_its_lines_away(rig):
    packed, job = read_whole(rig, "app.log.gz", gzip.compress(TEXT))
    packed.unlink()
    put(rig.root, "a/app.log", b"".join(TEXT.splitlines(keepends=True)[:-1]))
    assert sorted(set(refreshed(rig, job)[1])) == list(range(LINES))


def test_lines_that_cannot_be_removed_are_counted_as_repeated(rig, receiver):
    packed, job = read_whole(rig, "app.log.gz", gzip.compress(TEXT), "otlp")
    packed.unlink()
    put(rig.root, "a/app.log", TEXT)
    rig.act("refresh", job)
    ended = rig.finish(job)
    assert (outcome(ended), ended["repeatedLines"], len(receiver.lines)) == (
        complete(LINES),
        LINES,
        2 * LINES,
    )


@pytest.mark.parametrize("name", ["app.log", "app.log.bz2", "app.log.zip", "app.log.tgz"])
def test_a_listing_waits_until_the_original_is_gone(rig, receiver, monkeypatch, name):
    packed = put(rig.root, "a/app.log.gz", gzip.compress(TEXT))
    data = PACK.get(name.rpartition(".")[2], bytes)(TEXT)
    copy = put(rig.root, f"a/{name}", data[: len(data) // 2])

    def finish(seconds):
        copy.write_bytes(data)
        packed.unlink(missing_ok=True)

    monkeypatch.setattr(copying, "SYNC_SECONDS", 60)
    monkeypatch.setattr(
        copying, "time", SimpleNamespace(time=time.time, monotonic=time.monotonic, sleep=finish)
    )
    monkeypatch.setattr(
        "hydration_core.storage.folder.archive.ArchiveFolder.seconds_unchanged",
        lambda _, key: 3600 if key.endswith(".gz") else 0,
    )
    job = rig.submit("a", destination="otlp")
    assert (outcome(rig.finish(job)), numbers(receiver.lines)) == (complete(LINES), list(range(LINES)))


@pytest.mark.parametrize(
    ("original", "copy", "final"),
    [
        ("app.2024-07-03.0.log1234567890123.tmp", "app.2024-07-03.0.log.gz", "app.2024-07-03.0.log.gz"),
        ("app.log.2024-07-031234567890123.tmp", "app.log.2024-07-03.gz", "app.log.2024-07-03.gz"),
        ("logs.tar", "logs.tar.gz", "logs.tar.gz"),
        ("0.log.20240703-102030", "0.log.20240703-102030.tmp", "0.log.20240703-102030.gz"),
    ],
    ids=["Logback", "Logback with the date last", "a tar", "the kubelet"],
)
def test_so_it_does_where_their_names_differ_by_more_than_a_codec(
    rig, receiver, monkeypatch, original, copy, final
):
    data = gzip.compress(plain := tar({"app.log": TEXT}) if original.endswith(".tar") else TEXT)
    parts = [put(rig.root, f"a/{original}", plain), put(rig.root, f"a/{copy}", data[: len(data) // 2])]

    def finish(seconds):
        while parts:
            parts.pop().unlink()
        put(rig.root, f"a/{final}", data)

    monkeypatch.setattr(copying, "SYNC_SECONDS", 60)
    monkeypatch.setattr(
        copying, "time", SimpleNamespace(time=time.time, monotonic=time.monotonic, sleep=finish)
    )
    job = rig.submit("a", destination="otlp")
    assert (outcome(rig.finish(job)), numbers(receiver.lines)) == (complete(LINES), list(range(LINES)))


def test_a_file_is_decompressed_once_for_all_that_have_left_and_share_its_start(rig, monkeypatch):
    start = b"".join(TEXT.splitlines(keepends=True)[:9])
    paths = [
        put(rig.root, f"a/{name}.gz", gzip.compress(start + json.dumps(line(T0, name * 9)).encode()))
        for name in ("b", "cc", "ddd", "eeee", "z")
    ]
    rig.finish(job := rig.submit("a", destination="local"))
    for each in paths[:-1]:
        each.unlink()
    opened = []
    monkeypatch.setattr(
        "hydration_core.storage.folder.archive.look_inside",
        lambda *args: opened.append(args) or look_inside(*args),
    )
    rig.act("refresh", job)
    # The other time is for its start alone.
    assert (outcome(rig.finish(job)), len(opened)) == (complete(50), 2)


def test_a_part_of_its_text_does_not_cover_a_file_that_is_smaller_when_compressed():
    copy = StoredObject("a/app.log", "whole", 900)
    packed = KnownFile(0, 0, StoredObject("a/app.log.gz", "packed", 100), False, unpacked=copy)
    part = KnownFile(0, 1, StoredObject("a/part", "part", 500), False)
    assert not listing._covers(part, packed, copy, [(packed, copy), (part, copy)])


@pytest.mark.parametrize("is_beside", [False, True])
@pytest.mark.parametrize(
    ("before", "after"), [("syslog.gz", "syslog"), ("syslog.gz", "syslog.xz"), ("syslog", "syslog.gz")]
)
def test_lines_with_no_year_keep_theirs_in_a_late_copy(rig, monkeypatch, before, after, is_beside):
    monkeypatch.setattr(copying, "SYNC_SECONDS", 0)
    original = write(rig, before, NO_YEAR, NEXT_DAY)
    rig.finish(job := rig.submit("a", destination="local"))
    write(rig, after, NO_YEAR)
    for step in [lambda: None] * is_beside + [original.unlink, lambda: None]:
        step()
        rig.act("refresh", job)
        assert (rig.finish(job)["jobStatus"], len(rig.logs(job))) == ("DONE", 20)


def test_also_where_a_listing_that_mends_nothing_finds_the_copy(rig):
    original = write(rig, "syslog", NO_YEAR, NEXT_DAY)
    rig.finish(job := rig.submit("a", destination="local"))
    write(rig, "syslog.gz", NO_YEAR)
    original.unlink()
    for closing in ("new", "changed"):
        rig.act("refresh", job)
        rig.db.rows(
            "UPDATE hydration_jobs SET mends = nullif(%(closing)s, 'new'), closing = NULL", closing=closing
        )
        assert (rig.finish(job)["jobStatus"], len(rig.logs(job))) == ("DONE", 20)


def test_a_time_that_is_corrected_counts(rig):
    write(rig, "syslog", NO_YEAR, NEXT_DAY - 365 * 86_400)
    job = rig.submit("a", destination="local")
    assert rig.finish(job)["deliveredLines"] == 0
    write(rig, "syslog", NO_YEAR, NEXT_DAY)
    rig.act("refresh", job)
    assert rig.finish(job)["deliveredLines"] == 20


def test_a_late_copy_with_more_lines_has_its_own_time(rig):
    original = write(rig, "syslog", NO_YEAR.replace(b"Jul  3", b"May  3"), NEXT_DAY - 60 * 86_400)
    job = rig.submit("a", destination="local")
    assert rig.finish(job)["deliveredLines"] == 0
    write(rig, "syslog.1.gz", original.read_bytes() + NO_YEAR, NEXT_DAY)
    original.unlink()
    rig.act("refresh", job)
    assert (rig.finish(job)["totalLines"], len(rig.logs(job))) == (40, 20)


def test_a_late_copy_whose_lines_state_their_year_is_not_sent_again(rig, receiver, monkeypatch):
    monkeypatch.setattr(copying, "SYNC_SECONDS", 0)
    original = write(rig, "app.log.gz", TEXT, NEXT_DAY)
    rig.finish(job := rig.submit("a", destination="otlp"))
    write(rig, "app.log", TEXT)
    for step in (lambda: None, original.unlink):
        step()
        rig.act("refresh", job)
        ended = rig.finish(job)
    assert (outcome(ended), len(receiver.lines)) == (complete(LINES), 2 * LINES)


def test_a_late_copy_is_held_once_if_its_original_goes_before_it_is_read(rig, monkeypatch):
    monkeypatch.setattr(changes, "MOST_ENTRIES_COMPARED", 0)
    original = write(rig, "app.log.gz", TEXT, NEXT_DAY)
    rig.finish(job := rig.submit("a", destination="local"))
    write(rig, "kept/evidence", TEXT)
    advance = listing.advance
    monkeypatch.setattr(listing, "advance", lambda *args: original.unlink(missing_ok=True) or advance(*args))
    assert refreshed(rig, job) == (complete(LINES), list(range(LINES)))


def test_a_deleted_file_keeps_its_lines_beside_a_longer_one_that_starts_alike(rig):
    first, second = TEXT.splitlines(keepends=True)[:2]
    put(rig.root, "a/web/cron.log.1.gz", gzip.compress(first + second))
    deleted, job = read_whole(rig, "cron.log.1.gz", gzip.compress(first))
    deleted.unlink()
    assert refreshed(rig, job) == (complete(3), [0, 0, 1])
    put(rig.root, "a/z/cron.log.1", first)
    assert refreshed(rig, job) == (complete(3), [0, 0, 1])


@pytest.mark.parametrize(("name", "is_seen_empty"), [("export", False), ("export-2024-07-03", True)])
def test_an_export_that_is_rewritten_again_and_again_is_held_once(rig, name, is_seen_empty):
    lines = TEXT.splitlines(keepends=True)
    export = put(rig.root, f"a/{name}.json.gz", gzip.compress(lines[9]))
    job = settling(rig)
    for data in [b""] * is_seen_empty + [gzip.compress(b"".join(lines[:count])) for count in (2, 3)]:
        export.write_bytes(data)
        rig.work()
        rig.pass_time(21)
    rig.pass_time(901)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(3), [0, 1, 2])
