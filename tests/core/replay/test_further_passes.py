"""Files that are moved during one pass of a folder's listing after another."""

import time
from itertools import count

import pytest

from hydration_core.jobs import listing
from hydration_core.replay import finder_run
from hydration_core.storage.folder import copying
from hydration_core.storage.folder.changes import MOST_PASSES, has_changed
from hydration_core.storage.folder.reading import FolderStorage
from tests.support.client import complete, outcome
from tests.support.numbered import HOUR, T0, numbers, put
from tests.support.rotation import (
    MOVES,
    append,
    during_passes,
    move,
    move_behind_passes,
    rotate,
    settling,
    stages,
    stir,
)

pytestmark = pytest.mark.usefixtures("large_folders")

ALL_BUT_THE_LAST = range(1, MOST_PASSES)


@pytest.fixture
def last(rig):
    return stages(rig.root)


@pytest.fixture
def reads_after_each_page(rig, monkeypatch, pages_of_one):
    advance = listing.advance

    def advancing(db, lease, progress, _):
        is_wanted, offers = advance(db, lease, progress, True)
        if not progress.stretches:
            return is_wanted, offers
        rig.dispatcher.publish(offers)
        rig.work()
        return is_wanted, []

    monkeypatch.setattr(listing, "advance", advancing)


def submit(rig, is_recent):
    """A recent range gets a closing listing for new files."""
    end_ms = int(time.time() * 1000) - HOUR if is_recent else T0 + HOUR
    return rig.submit("a", startTsMs=T0, endTsMs=end_ms, destination="local")


@pytest.mark.parametrize("how", MOVES)
@pytest.mark.parametrize("passes", [(1, 2), ALL_BUT_THE_LAST])
def test_a_first_listing_finds_a_file_that_is_moved_behind_it(rig, last, monkeypatch, how, passes):
    moves_left = move_behind_passes(monkeypatch, last, how, passes)
    job = rig.submit("a", destination="local")
    assert (outcome(rig.finish(job)), numbers(rig.logs(job)), moves_left) == (complete(2), [0, 1], [])


@pytest.mark.parametrize("how", MOVES)
def test_so_does_each_refresh(rig, last, monkeypatch, how):
    rig.finish(job := rig.submit("a", destination="local"))
    for n in (0, 2):
        with monkeypatch.context() as patch:
            moves_left = move_behind_passes(patch, last, how, ALL_BUT_THE_LAST, n=n)
            rig.act("refresh", job)
            assert (outcome(rig.finish(job)), moves_left) == (complete(n + 2), [])
    assert numbers(rig.logs(job)) == [0, 1, 2, 3]


def test_and_the_listing_that_ends_settling(rig, last, monkeypatch):
    job = settling(rig)
    rig.work()
    moves_left = move_behind_passes(monkeypatch, last, "rename", ALL_BUT_THE_LAST)
    rig.pass_time(901)
    assert (outcome(rig.progress(job)), moves_left) == (complete(2), [])


@pytest.mark.parametrize("has_failed_read", [False, True])
def test_and_a_closing_listing_after_a_busy_first_one(rig, last, monkeypatch, has_failed_read):
    append(log := put(rig.root, "a/1/other.log", b""), 2)

    def busy(number, stage):
        if stage == 0 and number <= MOST_PASSES:
            stir(last)
        if (number, stage) == (MOST_PASSES, 5) and has_failed_read:
            move(log, last.parent / "2", "rename")
        if (number, stage) == (MOST_PASSES + 1, 0):
            append(arrived := put(last, "app.log", b""), 0, 1)
            move(arrived, last.parent / "0", "rename")

    during_passes(monkeypatch, busy)
    assert outcome(rig.finish(submit(rig, is_recent=True))) == complete(3)


def test_though_each_page_is_another_workers_turn(rig, last, monkeypatch, pages_of_one):
    def end_turn(_):
        raise finder_run.StopError

    monkeypatch.setattr(finder_run.FinderRun, "_end_a_long_turn", end_turn)
    moves_left = move_behind_passes(monkeypatch, last, "rename", ALL_BUT_THE_LAST)
    assert (outcome(rig.finish(rig.submit("a"))), moves_left) == (complete(2), [])


@pytest.mark.parametrize("is_recent", [False, True])
@pytest.mark.parametrize("moved_in", [2, MOST_PASSES])
@pytest.mark.parametrize("is_packed", [False, True])
def test_a_file_that_is_read_and_then_moved_ahead_to_another_volume_is_held_once(
    rig, last, monkeypatch, reads_after_each_page, is_recent, moved_in, is_packed
):
    append(log := put(last, "app.log", b""), 0, 1)
    log = move(log, last.parent / "1", "compress" if is_packed else "rename")

    def busy(number, stage):
        if stage == 4:
            stir(last)
            if number == moved_in:
                move(log, last, "copy")

    during_passes(monkeypatch, busy)
    job = submit(rig, is_recent)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job)), log.exists()) == (complete(2), [0, 1], False)


@pytest.mark.parametrize("how", ["rename", "compress"])
@pytest.mark.parametrize("stage", [0, 4])
def test_so_is_one_whose_move_ends_just_after_its_half_made_copy_is_listed(
    rig, last, monkeypatch, reads_after_each_page, how, stage
):
    append(log := put(last, "app.log", b""), *range(10))
    log = move(log, last.parent / "2", how)
    rig.finish(job := rig.submit("a", destination="local"))
    data, key, describe = log.read_bytes(), f"a/{stage}/{log.name}", FolderStorage._describe
    put(rig.root, key, data[: len(data) // 2])

    def ending(storage, listed):
        stored = describe(storage, listed)
        if listed == key and log.exists():
            move(log, last.parent / str(stage), "copy")
        return stored

    monkeypatch.setattr(FolderStorage, "_describe", ending)
    rig.act("refresh", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(10), list(range(10)))


def test_a_refresh_reads_a_moved_file_that_keeps_growing_again_only_once(
    rig, last, receiver, monkeypatch, reads_after_each_page
):
    append(log := put(last, "app.log", b""), 0)
    rig.finish(job := rig.submit("a", destination="otlp"))
    log, written = move(log, last.parent / "1", "rename"), count(1)
    passes = during_passes(monkeypatch, lambda _, stage: stage or (stir(last), append(log, next(written))))
    rig.act("refresh", job)
    assert (rig.finish(job)["repeatedLines"], numbers(receiver.lines)) == (1, [0, 0, 1])
    assert len(passes) == MOST_PASSES


@pytest.mark.parametrize(("busy_passes", "expected"), [(0, 2), (2, 3), (100, MOST_PASSES)])
def test_a_folder_that_keeps_changing_holds_up_no_job(rig, last, monkeypatch, busy_passes, expected):
    passes = during_passes(monkeypatch, lambda number, _: number <= busy_passes and stir(last))
    assert (outcome(rig.finish(rig.submit("a"))), len(passes)) == (complete(0), expected)


@pytest.mark.parametrize(("how", "every"), [("rename", 1), ("copytruncate", 3)])
def test_nor_does_a_log_that_is_rotated_again_and_again(rig, last, monkeypatch, pages_of_one, how, every):
    monkeypatch.setattr(copying, "SYNC_SECONDS", 0)
    append(log := put(rig.root, "a/0/app.log", b""), 0)
    written = count(1)

    def busy(number, stage):
        assert number < 30
        if stage == 3:
            stir(last)
            if number % every == 1 % every:
                rotate(log.parent, f"{how} ../5/app.log-2024{(n := next(written)):04}")
                append(log, n)

    during_passes(monkeypatch, busy)
    job = rig.submit("a", destination="local")
    ended, held = rig.finish(job), numbers(rig.logs(job))
    assert (outcome(ended), held) == (complete(len(held)), list(range(len(held)))) and len(held) > 1


def test_a_volume_whose_clock_leads_hides_no_change_on_another():
    assert has_changed({"leading": 90, "lagging": 11}, since={"leading": 90, "lagging": 10})
    assert has_changed({"new": 1}, since={"leading": 90})
    assert not has_changed({"lagging": 10}, since={"leading": 90, "lagging": 10})
