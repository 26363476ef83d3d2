"""A job's listing, and the hours that it leads to."""

import os
from collections import Counter
from importlib.resources import files
from types import SimpleNamespace

import pytest

from hydration_core.jobs import store
from hydration_core.jobs.model import FINDER_HOUR, PartId
from hydration_core.replay import finder_run
from hydration_core.replay.copy_tracing import CopyTracing
from tests.support.client import complete, hydrate_body, outcome
from tests.support.numbered import (
    HOUR,
    T0,
    key_of,
    line,
    numbers,
    packed,
    put,
    write_numbered,
)


def test_an_empty_hour_needs_no_task_and_a_coarser_object_covers_it(rig):
    write_numbered(rig.root, "a")
    put(rig.root, "a/20240705/day.gz", packed([line(T0 + 40 * HOUR, "x")]))
    job, tasks = rig.submit("a", 8760), 0
    while part := rig.next_part():
        tasks += bool(rig.run(part))
    done = rig.progress(job)
    assert (tasks, done["jobStatus"], done["completedHours"], done["emptyHours"]) == (3, "DONE", 8760, 8735)
    assert Counter(hour["state"] for hour in rig.act("job-hours", job)["hours"]) == {
        "empty": 8735,
        "done": 25,
    }


def test_a_name_that_is_far_from_the_range_covers_it_and_is_no_part_of_its_span(rig):
    put(rig.root, "a/export-20240715.json.gz", packed([line(T0, "x")]))
    estimate = rig.ok("estimate", hydrate_body("a", 3))
    assert ([hour["objects"] for hour in estimate["hours"]], estimate["keyEndTsMs"]) == ([1, 0, 0], None)
    assert rig.finish(rig.submit("a", 3))["emptyHours"] == 0


def test_a_gap_shows_although_the_object_before_it_is_read(rig):
    put(rig.root, key_of("a", -5), packed([line(T0 - 5 * HOUR, "before")]))
    put(rig.root, key_of("b", -5), packed([line(T0 - 5 * HOUR, "before"), line(T0 + HOUR, "lasts")]))
    ended = [rig.finish(rig.submit(name, 3)) for name in "ab"]
    assert [(each["lateObjects"], each["emptyHours"]) for each in ended] == [(1, 3), (1, 1)]


def test_a_job_that_was_paused_reads_what_has_arrived_and_repeats_nothing(rig, receiver):
    write_numbered(rig.root, "a", hours=2)
    rig.act("pause", job := rig.started("a", 2))
    put(rig.root, key_of("a", 0, 1), packed([line(T0, "new", n=20)]))
    with (rig.root / key_of("a", 0)).open("ab") as grown:
        grown.write(packed([line(T0, "appended", n=21)]))
    rig.act("resume", job)
    assert outcome(rig.finish(job)) == complete(21) and numbers(receiver.lines) == list(range(21))


def test_a_job_reads_a_file_with_two_paths_once(rig, receiver):
    written = write_numbered(rig.root, "a")
    for key in ("a/hard", key_of("a", 7)):
        (rig.root / key).parent.mkdir(exist_ok=True)
        os.link(rig.root / key_of("a", 0), rig.root / key)
    assert outcome(rig.finish(rig.submit("a"))) == complete(10) and numbers(receiver.lines) == written


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_folder_that_is_not_mounted_is_an_outage(rig, is_listed):
    write_numbered(rig.root, "a", hours=3)
    job = (rig.started if is_listed else rig.submit)("a", 3)
    (rig.root / "a").rename(rig.folder / "unmounted")
    rig.work()
    assert "has no folder a/" in rig.progress(job)["waitingFor"]
    (rig.folder / "unmounted").rename(rig.root / "a")
    assert outcome(rig.finish(job)) == complete(30)


@pytest.mark.parametrize("turns", [0, 1])
def test_an_empty_mount_point_is_an_outage_at_any_page_of_the_listing(rig, monkeypatch, turns):
    monkeypatch.setattr(finder_run, "SLOW_SECONDS", 0)
    monkeypatch.setattr(finder_run, "TURN_PER_START", 0)
    monkeypatch.setattr(finder_run.finder, "holds_up_reads", lambda *_: True)
    write_numbered(rig.root, "a", objects=1010, lines=1)
    finder = PartId(job := rig.submit("a"), FINDER_HOUR, 0)
    for _ in range(turns):
        rig.run(finder)
    (rig.root / "a").rename(rig.folder / "unmounted")
    (rig.root / "a").mkdir()
    rig.run(finder)
    assert "has nothing in its folder a/" in rig.progress(job)["waitingFor"]
    (rig.folder / "unmounted").replace(rig.root / "a")
    assert outcome(rig.finish(job)) == complete(1010)


@pytest.fixture
def half_listed(rig, receiver, monkeypatch):
    """A job that has just delivered its first lines, and the numbers of all."""
    monkeypatch.setattr("hydration_core.storage.folder.reading.PAGE_SIZE", 20)
    monkeypatch.setattr(finder_run, "SLOW_SECONDS", 0)
    monkeypatch.setattr(finder_run, "TURN_PER_START", 0)
    monkeypatch.setattr(finder_run.finder, "holds_up_reads", lambda *_: True)
    written = write_numbered(rig.root, "a", hours=2, objects=530, lines=1)
    job = rig.submit("a", 2)
    while not receiver.lines:
        rig.run(rig.next_part())
    return job, written


def test_lines_flow_before_the_listing_ends(rig, receiver, half_listed):
    job, written = half_listed
    assert rig.progress(job)["listedHours"] == 0
    assert outcome(rig.finish(job)) == complete(len(written)) and numbers(receiver.lines) == written


def test_a_listing_that_a_migration_starts_again_repeats_no_line(rig, receiver, half_listed):
    job, written = half_listed
    assert rig.db.rows("UPDATE hydration_jobs SET listing = 'another shape' WHERE listing <> '' RETURNING id")
    rig.db.rows(files("hydration_core.db").joinpath("migrations/0016_listing_state.sql").read_text())
    assert outcome(rig.finish(job)) == complete(len(written)) and numbers(receiver.lines) == written


def test_a_listing_that_is_slow_to_find_its_place_takes_few_turns(rig, monkeypatch):
    """By a clock on which that takes 10 s, and a page 1 s. Each turn's first page has 1,000 keys."""
    clock, turns, advance = SimpleNamespace(now=0), [], finder_run.listing.advance

    def beginning(tracing):
        turns.append(clock.now)
        clock.now += 10

    def advancing(*args):
        clock.now += 1
        return advance(*args)

    monkeypatch.setattr(finder_run, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(CopyTracing, "begin", beginning)
    monkeypatch.setattr(finder_run.FileTracing, "list_again_after_rotation", lambda _: None)
    monkeypatch.setattr(finder_run.listing, "advance", advancing)
    monkeypatch.setattr(finder_run.finder, "holds_up_reads", lambda *_: True)
    monkeypatch.setattr("hydration_core.storage.folder.reading.PAGE_SIZE", 1)
    write_numbered(rig.root, "a", objects=1049, lines=1)
    assert (outcome(rig.finish(rig.submit("a"))), turns) == (complete(1049), [0, 30])


def test_the_finder_gives_up_its_worker_only_while_no_other_reads_for_the_job(rig):
    write_numbered(rig.root, "a", hours=2)
    job = store.get(rig.db, rig.listed("a", 2))
    rig.db.rows("UPDATE parts SET offered_at = now() - interval '1 s' WHERE hour >= 0")
    assert finder_run.finder.holds_up_reads(rig.db, job)
    rig.db.rows("UPDATE parts SET state = 'running', offered_at = NULL, lease_until = now() WHERE hour = 0")
    assert not finder_run.finder.holds_up_reads(rig.db, job)


def test_a_listing_that_kills_its_process_fails_the_job(rig):
    write_numbered(rig.root, "a")
    job = rig.submit("a")
    rig.db.rows("UPDATE parts SET deaths = 5 WHERE hour = %(hour)s", hour=FINDER_HOUR)
    assert "while it listed" in rig.finish(job)["errorMsg"]
    assert "while it listed" in rig.act("job-hours", job)["hours"][0]["errorMsg"]
    rig.act("retry", job)
    assert outcome(rig.finish(job)) == complete(10)
