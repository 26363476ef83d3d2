"""Leases, on real Postgres."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from hydration_core.errors import Reason
from hydration_core.finding.found import Found, Why
from hydration_core.finding.late import Start
from hydration_core.finding.listing import Progress
from hydration_core.jobs import checks, leases, listing, objects, offers, weighing
from hydration_core.jobs.leases import Checkpoint, LeaseLostError
from hydration_core.jobs.model import FINDER_HOUR, Bookmark, Counters, PartId
from hydration_core.jobs.release import Release, ReleaseReason, give_back
from hydration_core.storage.base import StoredObject
from tests.support.numbered import T0, write_numbered

POINT = Checkpoint(
    Counters(total_lines=7, filtered_lines=5, delivered_lines=5), [Bookmark(number=0, cursor=7)]
)


@pytest.fixture
def part(rig):
    write_numbered(rig.root, "a")
    return PartId(rig.listed("a"), 0, 0)


@pytest.fixture
def finder(rig):
    write_numbered(rig.root, "a")
    return PartId(rig.submit("a"), FINDER_HOUR, 0)


def claim(rig, part):
    return leases.claim(rig.db, part, 60)[0]


def run_out(rig):
    rig.db.rows("UPDATE parts SET lease_until = now() - interval '1 second' WHERE state = 'running'")
    return leases.expire(rig.db, rig.db.now())


def list_objects(rig, lease, sizes):
    found = [Found(StoredObject(f"a/{n}", "e", size), Why.NO_DATE) for n, size in enumerate(sizes)]
    listing.record(rig.db, lease, found)
    listing.advance(rig.db, lease, Progress([]), False)


def everything(rig):
    return [
        rig.db.rows(f"SELECT * FROM {table}")
        for table in ("hydration_jobs", "parts", "hours", "objects", "candidates")
    ]


def test_of_many_claims_at_once_one_wins(rig, part):
    with ThreadPoolExecutor(8) as pool:
        assert sum(lease is not None for lease in pool.map(lambda _: claim(rig, part), range(8))) == 1


def test_a_checkpoint_written_twice_counts_once(rig, part):
    lease = claim(rig, part)
    assert leases.checkpoint(rig.db, lease, POINT) and leases.checkpoint(rig.db, lease, POINT)
    assert rig.progress(part.job)["deliveredLines"] == 5


@pytest.mark.parametrize("taken_over", [False, True])
def test_a_worker_that_lost_its_lease_changes_nothing(rig, part, taken_over):
    stale = claim(rig, part)
    assert run_out(rig) == [part]
    if taken_over:
        assert claim(rig, part).deaths == 1
    before = everything(rig)
    for write in [
        lambda: leases.checkpoint(rig.db, stale, POINT),
        lambda: give_back(rig.db, stale, POINT, Release(ReleaseReason.REFUSED, Reason("no")), 60),
        lambda: listing.begin(rig.db, stale, True),
        lambda: list_objects(rig, stale, [1, 2]),
        lambda: listing.advance(rig.db, stale, Progress([]), False),
        lambda: checks.record(rig.db, stale, [(Found(StoredObject("a/1", "e", 1), None), Start(T0))], {}),
        lambda: weighing.finish(rig.db, stale, 9),
    ]:
        with pytest.raises(LeaseLostError):
            write()
    assert everything(rig) == before


def test_a_live_lease_is_left_alone(rig, part):
    claim(rig, part)
    assert leases.expire(rig.db, rig.db.now()) == []


def test_progress_resets_the_count_of_deaths_and_a_clean_stop_adds_none(rig, part):
    claim(rig, part)
    run_out(rig)
    give_back(rig.db, claim(rig, part), Checkpoint(Counters(), []), Release(), 60)
    lease = claim(rig, part)
    assert lease.deaths == 1
    give_back(rig.db, lease, POINT, Release(), 60)
    lease = claim(rig, part)
    assert (lease.deaths, lease.counters, objects.unread(rig.db, lease)[0][1]) == (
        0,
        POINT.counters,
        POINT.bookmarks[0],
    )


@pytest.mark.parametrize(
    ("sizes", "parts"),
    [([900] * 3, 1), ([1 << 20] * 8, 8), ([1 << 20] * 640, 32), ([8 << 20] * 400, 101), ([1 << 30, 5, 5], 2)],
)
def test_an_hour_is_cut_into_parts_that_hold_each_object_once(rig, finder, sizes, parts):
    lease = claim(rig, finder)
    for _ in range(2):
        list_objects(rig, lease, sizes)
    ranges = [row["objects"] for row in rig.db.rows("SELECT objects FROM parts WHERE hour = 0 ORDER BY part")]
    assert [number for each in ranges for number in range(each.lower, each.upper)] == list(range(len(sizes)))
    assert len(ranges) == parts


def test_a_long_job_keeps_only_a_few_messages_waiting_and_a_new_job_goes_first(rig):
    write_numbered(rig.root, "a", hours=12, lines=1)
    long = rig.submit("a", 720)
    assert len(rig.dispatcher.queued()) == 1
    for hour in range(FINDER_HOUR, 5):
        part = rig.next_part()
        assert part == (long, hour, 0)
        rig.run(part)
        assert len(rig.dispatcher.queued()) == offers.ON_OFFER
    short = rig.submit("a", 1)
    for hour in (FINDER_HOUR, 0):
        rig.run(part := rig.next_part())
        assert part == (short, hour, 0)


def test_jobs_take_turns(rig):
    write_numbered(rig.root, "a", hours=40, lines=1)
    jobs = [rig.submit("a", 100), rig.submit("a", 100)]
    turns = []
    for _ in range(40):
        rig.run(part := rig.next_part())
        turns.append(part.job)
    assert abs(turns.count(jobs[0]) - turns.count(jobs[1])) <= offers.ON_OFFER


def test_an_object_keeps_the_time_it_was_written_or_else_takes_its_jobs(rig, finder):
    lease, stored = (
        claim(rig, finder),
        [StoredObject("a/0", "e", 1, modified_ms=5), StoredObject("a/1", "e", 1)],
    )
    listing.record(rig.db, lease, [Found(each, Why.NO_DATE) for each in stored])
    listing.advance(rig.db, lease, Progress([]), False)
    times = [each.modified_ms for each, _ in objects.unread(rig.db, claim(rig, finder._replace(hour=0)))]
    assert times == [5, rig.progress(finder.job)["createdAtMs"]]
