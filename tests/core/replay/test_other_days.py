"""Files that rotation moves to another day's folder, where lines with no time would get another."""

import gzip
import json

import pytest

from hydration_core.storage.folder import copying
from tests.support.client import complete, outcome
from tests.support.indexed import build
from tests.support.numbered import HOUR, T0, line, numbers, packed, put, written_at
from tests.support.paces import as_parquet, evenly, events
from tests.support.rotation import append, move


@pytest.fixture
def log(rig):
    append(put(rig.root, "a/2024/07/03/other.log", b""), 0)
    return rig.root / "a/2024/07/03/app.log"


@pytest.mark.parametrize("how", ["copy", "compress"])
@pytest.mark.parametrize("day", ["04", "09"])
@pytest.mark.parametrize("head", [b"", b"starting\n"], ids=["bare", "banner"])
def test_one_that_goes_there_before_its_read_is_followed(rig, log, how, day, head):
    log.write_bytes(head + json.dumps(line(T0, "x" * 5000, n=1)).encode() + b"\n")
    job = rig.listed("a", destination="local", query="n >= 0")
    append(log, 2)
    move(log, log.parent.with_name(day), how)
    assert (rig.finish(job)["jobStatus"], numbers(rig.logs(job))) == ("DONE", [0, 1, 2])


def test_the_copy_is_held_once_where_the_range_has_both_days(rig, log):
    append(log, 1, 2)
    job = rig.listed("a", hours=48, destination="local")
    move(log, log.parent.with_name("04"), "compress")
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(3), [0, 1, 2])


@pytest.mark.parametrize("how", ["copy", "compress"])
@pytest.mark.parametrize("more", [[], [1]])
def test_one_that_states_no_time_is_not_taken_for_the_start_of_another_days(rig, log, how, more):
    log.write_bytes(b"starting\n" * 200)
    job = rig.listed("a", hours=48, destination="local")
    append(log, *more)
    move(log, log.parent.with_name("04"), how)
    assert "a/2024/07/03/app.log: deleted after it was listed" in rig.finish(job)["errorMsg"]


BY_THEIR_KEY = {
    "long banner": ("", b"starting\n" * 20 + b"2024-07-03 10:00:01 ready\n", 21),
    "times of day": ('time_format = "%H:%M:%S"', b"10:00:01 backup started\n10:00:02 backup done\n", 2),
    "no time": ("", b"check passed\n" * 20, 20),
}


def whole_days(rig, days):
    return rig.listed(
        "a", startTsMs=T0 - 10 * HOUR, endTsMs=T0 + (24 * days - 10) * HOUR, destination="local"
    )


def times_held(rig, job):
    return sorted(each["timestamp"][:10] for each in rig.logs(job))


@pytest.mark.parametrize("was_read", [False, True])
@pytest.mark.parametrize("kind", BY_THEIR_KEY)
def test_one_that_keeps_its_time_of_modification_is_followed_and_keeps_its_day(rig, kind, was_read):
    setting, text, count = BY_THEIR_KEY[kind]
    rig.configure(rest=f'[archives.a]\npath = "a"\n{setting}\n')
    log = written_at(put(rig.root, "a/2024/07/03/app.log", text), T0)
    put(rig.root, "a/2024/07/03/empty.log", b"")
    job = whole_days(rig, 3)
    for day, how in (("04", "compress"), ("05", "copy")):
        if was_read:
            rig.finish(job)
        log = written_at(move(log, log.parent.with_name(day), how), T0)
        if was_read:
            rig.act("refresh", job)
    assert (rig.finish(job)["jobStatus"], times_held(rig, job)) == ("DONE", ["2024-07-03"] * count)


@pytest.mark.parametrize(
    ("first_ms", "twin_ms", "is_new", "name"),
    [
        pytest.param(T0, T0 + 1, True, "app.log.gz", id="its own time"),
        pytest.param(T0 + 14 * HOUR, T0 + 14 * HOUR, True, "app.log.gz", id="copied together"),
        pytest.param(1000, 1000, True, "app.log.gz", id="a tool's fixed time"),
        pytest.param(T0, T0, False, "app.log.gz", id="read beside it"),
        pytest.param(T0, T0, True, "app.log", id="plain, so it may grow"),
    ],
)
def test_a_time_that_shows_no_move_leaves_the_lines_of_both_days(
    rig, monkeypatch, first_ms, twin_ms, is_new, name
):
    monkeypatch.setattr(copying, "SYNC_SECONDS", 0.1)
    text = b"check passed\n"
    first = written_at(put(rig.root, "a/2024/07/03/app.log", text), first_ms)
    folder = "elsewhere" if is_new else "a/2024/07/04"
    twin = written_at(
        put(rig.root, f"{folder}/{name}", gzip.compress(text) if name.endswith("gz") else text), twin_ms
    )
    rig.finish(job := whole_days(rig, 2))
    if is_new:
        twin.parent.rename(first.parent.with_name("04"))
    first.unlink()
    rig.act("refresh", job)
    assert (rig.finish(job)["jobStatus"], times_held(rig, job)) == ("DONE", ["2024-07-03", "2024-07-04"])


@pytest.mark.parametrize("how", ["rename", "compress"])
@pytest.mark.parametrize(
    "text", [b"2024-07-03 10:00:01 ready\n", b"check passed\n"], ids=["dated", "undated"]
)
def test_a_retry_is_refused_while_the_file_is_where_the_job_does_not_look(rig, log, text, how):
    log.write_bytes(text)
    written_at(log, T0)
    job = whole_days(rig, 1)
    (rig.root / "a/2023/01").mkdir(parents=True)
    far_off = written_at(move(log, rig.root / "a/2023/01/05", how), T0)
    assert rig.finish(job)["jobStatus"] == "FAILED"
    assert "a/2024/07/03/app.log is gone: put it back" in rig.refused("retry", {"jobId": job})
    move(far_off, log.parent.with_name("04"), "rename")
    rig.act("retry", job)
    assert outcome(rig.finish(job)) == complete(2)


def test_a_retry_goes_ahead_where_only_the_index_leads_to_the_file(indexed_rig, log):
    rig = indexed_rig
    append(log, 1, 2)
    job = whole_days(rig, 1)
    (rig.root / "a/2023/07").mkdir(parents=True)
    move(log, rig.root / "a/2023/07/04", "rename")
    assert rig.finish(job)["jobStatus"] == "FAILED"
    build(rig, "a", startTsMs=T0 - 365 * 24 * HOUR, endTsMs=T0 - 364 * 24 * HOUR)
    rig.act("retry", job)
    assert outcome(rig.finish(job)) == complete(3)


def test_a_days_own_output_under_a_followed_files_key_is_another_file(rig, log):
    log.write_bytes(b"day three\n")
    written_at(log, T0)
    job = whole_days(rig, 2)
    moved = written_at(move(log, log.parent.with_name("04"), "compress"), T0)
    rig.finish(job)
    moved.write_bytes(gzip.compress(b"day four\n"))
    rig.act("refresh", job)
    assert (rig.finish(job)["jobStatus"], times_held(rig, job)) == (
        "DONE",
        ["2024-07-03"] * 2 + ["2024-07-04"],
    )


REPORT = b"check passed\n" * 200 + b"2024-01-05 12:00:00 rules last updated\n"
DAILY_TWINS = {
    "times of day": ('time_format = "%H:%M:%S"', b"10:00:01 backup started\n10:00:02 backup done\n", 2),
    "one fixed date": ("", REPORT, 200),
}


@pytest.mark.parametrize(("days", "is_new"), [(1, False), (2, False), (2, True)])
@pytest.mark.parametrize("was_read", [False, True])
@pytest.mark.parametrize("twins", DAILY_TWINS)
def test_a_deleted_file_is_not_taken_for_the_next_days_equal_output(rig, twins, was_read, days, is_new):
    setting, text, count = DAILY_TWINS[twins]
    rig.configure(rest=f'[archives.a]\npath = "a"\n{setting}\n')
    first = put(rig.root, "a/2024/07/03/app.log", text)
    put(rig.root, "a/2024/07/03/empty.log", b"")
    if not is_new:
        put(rig.root, "a/2024/07/04/app.log", text)
    midnight_ms = T0 - 10 * HOUR
    job = rig.listed("a", startTsMs=midnight_ms, endTsMs=midnight_ms + days * 24 * HOUR, destination="local")
    if is_new:
        put(rig.root, "a/2024/07/04/app.log", text)
    if was_read:
        rig.finish(job)
        first.unlink()
        rig.act("refresh", job)
        done = rig.finish(job)
        assert (done["jobStatus"], done["deliveredLines"], len(rig.logs(job))) == (
            "DONE",
            count * days,
            count * days,
        )
    else:
        first.unlink()
        assert "a/2024/07/03/app.log: deleted after it was listed" in rig.finish(job)["errorMsg"]


def test_a_table_that_was_read_is_held_once_though_its_first_bytes_show_no_time(rig, log):
    log.write_bytes(as_parquet(events(evenly(0, HOUR, 3000), 100)))
    rig.finish(job := rig.submit("a", destination="local"))
    move(log, log.parent.with_name("04"), "copy")
    rig.act("refresh", job)
    assert outcome(rig.finish(job)) == complete(3001)


def test_lines_that_inherit_a_time_count_as_the_same_in_a_copy(rig, log, monkeypatch):
    monkeypatch.setattr(copying, "SYNC_SECONDS", 0.1)
    log.write_bytes(json.dumps(line(T0, "x")).encode() + b"\n" + b"a plain print\n" * 5)
    put(rig.root, "a/2024/07/04/app.log", log.read_bytes())
    rig.finish(job := rig.submit("a", destination="local", query='"print"'))
    assert len(rig.logs(job)) == 10
    log.unlink()
    rig.act("refresh", job)
    assert (rig.finish(job)["jobStatus"], len(rig.logs(job))) == ("DONE", 5)


def test_a_copy_that_was_read_beside_its_original_is_held_once_when_that_goes(rig, log, monkeypatch):
    monkeypatch.setattr(copying, "SYNC_SECONDS", 0.1)
    append(log, 1, 2)
    put(rig.root, "a/2024/07/04/app.log", log.read_bytes())
    job = rig.submit("a", destination="local")
    assert outcome(rig.finish(job)) == complete(5)
    log.unlink()
    rig.act("refresh", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(3), [0, 1, 2])


def test_a_copy_is_followed_though_only_the_first_key_tells_its_day_from_its_month(rig, log):
    log.write_bytes(b"03/07/2024 10:00:01 INFO ready\n")
    job = rig.listed("a", destination="local")
    move(log, log.parent.with_name("20"), "compress")
    assert outcome(rig.finish(job)) == complete(2)


def test_a_dated_file_that_was_followed_is_replaced_by_its_new_version(rig, log):
    append(log, 1, 2)
    job = whole_days(rig, 2)
    moved = move(log, log.parent.with_name("04"), "compress")
    rig.finish(job)
    moved.write_bytes(packed([line(T0, "corrected", n=3)]))
    rig.act("refresh", job)
    assert (rig.finish(job)["jobStatus"], numbers(rig.logs(job))) == ("DONE", [0, 3])
