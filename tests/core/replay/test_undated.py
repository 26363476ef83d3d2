"""A job's two counts of undated lines."""

from itertools import count

import pytest

from tests.support.numbered import T0, key_of, packed, put

GROUPS = 3000


@pytest.fixture
def timeless(rig):
    """Each group has one undated record out of range and two in range. A filter on `keep` drops one of the two."""
    kept, dropped = {"msg": "timeless", "keep": True}, {"msg": "timeless"}
    group = [{"ts": T0 - 1, "keep": True}, kept, {"ts": T0, "keep": True}, kept, dropped]
    put(rig.root, key_of("a", 0), packed(group * GROUPS))


def counts(job):
    return job["jobStatus"], job["filteredLines"], job["undatedLines"], job["undatedLinesOutside"]


@pytest.mark.parametrize("dry", [False, True])
def test_only_lines_that_pass_the_filters_are_counted(rig, receiver, timeless, dry):
    done = rig.finish(
        rig.submit("a", isDryRun=dry, filters=[{"field": "keep", "operation": "eq", "value": "true"}])
    )
    assert counts(done) == ("DONE", 2 * GROUPS, GROUPS, GROUPS)
    assert sum("hydration_undated" in each["facets"] for each in receiver.lines) == (0 if dry else GROUPS)


@pytest.mark.parametrize("dry", [False, True])
def test_a_pause_inside_an_object_counts_no_line_twice(rig, timeless, monkeypatch, dry):
    monkeypatch.setattr("hydration_core.replay.lease_renewer._CHECKPOINT_SECONDS", 0)
    job, pauses = rig.listed("a", isDryRun=dry), count()

    def pause_once_some_are_counted():
        if rig.progress(job)["undatedLinesOutside"] and next(pauses) == 0:
            rig.act("pause", job)

    rig.run(rig.next_part(), deadline=pause_once_some_are_counted)
    status, _, undated, outside = counts(rig.progress(job))
    assert status == "PAUSED" and 0 < undated < 2 * GROUPS and 0 < outside < GROUPS
    rig.act("resume", job)
    assert counts(rig.finish(job)) == ("DONE", 3 * GROUPS, 2 * GROUPS, GROUPS)
