"""A file that is moved behind one pass of a folder's listing after another."""

import pytest

from hydration_core.jobs import listing
from hydration_core.replay import finder_run
from hydration_core.storage.base import in_pages
from hydration_core.storage.folder import reading
from hydration_core.storage.folder.changes import MOST_PASSES, has_changed
from hydration_core.storage.folder.reading import FolderStorage
from tests.api.test_recent import pass_time
from tests.support.client import complete, outcome
from tests.support.numbered import numbers, put
from tests.support.rotation import MOVES, append, move_behind_listings, next_tick, settling, stages

pytestmark = pytest.mark.usefixtures("large_folders")


@pytest.fixture
def last(rig):
    return stages(rig.root)


@pytest.mark.parametrize("how", MOVES)
@pytest.mark.parametrize("times", range(2, MOST_PASSES))
def test_a_first_listing_finds_it(rig, last, monkeypatch, how, times):
    moves_left = move_behind_listings(monkeypatch, last, how, times)
    job = rig.submit("a", destination="local")
    assert (outcome(rig.finish(job)), numbers(rig.logs(job)), moves_left) == (complete(2), [0, 1], [])


@pytest.mark.parametrize("how", MOVES)
def test_so_does_each_refresh(rig, last, monkeypatch, how):
    rig.finish(job := rig.submit("a", destination="local"))
    for n in (0, 2):
        with monkeypatch.context() as patch:
            moves_left = move_behind_listings(patch, last, how, MOST_PASSES - 1, n)
            rig.act("refresh", job)
            assert (outcome(rig.finish(job)), moves_left) == (complete(n + 2), [])
    assert numbers(rig.logs(job)) == [0, 1, 2, 3]


def test_and_the_listing_that_ends_settling(rig, last, monkeypatch):
    job = settling(rig)
    rig.work()
    moves_left = move_behind_listings(monkeypatch, last, "rename", MOST_PASSES - 1)
    pass_time(rig, 901)
    assert (outcome(rig.progress(job)), moves_left) == (complete(2), [])


def test_though_each_page_is_another_workers_turn(rig, last, monkeypatch):
    monkeypatch.setattr(reading, "in_pages", lambda entries, _, __, *rest: in_pages(entries, 2, 2, *rest))

    def end_turn(_):
        raise finder_run.StopError

    monkeypatch.setattr(finder_run.FinderRun, "_end_a_long_turn", end_turn)
    moves_left = move_behind_listings(monkeypatch, last, "rename", MOST_PASSES - 1)
    assert (outcome(rig.finish(rig.submit("a"))), moves_left) == (complete(2), [])


@pytest.mark.parametrize(("busy_passes", "passes"), [(0, 2), (2, 3), (100, MOST_PASSES)])
def test_a_folder_that_keeps_gaining_files_holds_up_no_job(rig, last, monkeypatch, busy_passes, passes):
    describe, begin, begun, written = FolderStorage._describe, listing.begin, [], []

    def writing(storage, key):
        if key == "a/0/.keep" and len(written) < min(len(begun), busy_passes):
            next_tick()
            append(put(last, f"{len(written)}.log", b""), len(written))
            written.append(key)
        return describe(storage, key)

    monkeypatch.setattr(FolderStorage, "_describe", writing)
    monkeypatch.setattr(listing, "begin", lambda *args: begun.append(args) or begin(*args))
    assert (outcome(rig.finish(rig.submit("a"))), len(begun)) == (complete(len(written)), passes)


def test_a_volume_whose_clock_leads_hides_no_change_on_another():
    assert has_changed({"leading": 90, "lagging": 11}, since={"leading": 90, "lagging": 10})
    assert has_changed({"new": 1}, since={"leading": 90})
    assert not has_changed({"lagging": 10}, since={"leading": 90, "lagging": 10})
