"""Whole jobs into a Loki that keeps one of the entries with the same stream, time and text."""

import json
from collections import Counter

import pytest

from hydration_core.destinations.sender import Sender
from tests.support.client import complete, outcome
from tests.support.loki import Loki
from tests.support.numbered import T0, key_of, label, put


@pytest.fixture
def older(rig):
    with Loki() as loki:
        loki.version, loki.max_age_hours = "3.6.2", None
        rig.configure(rest=f'[destinations.loki]\ntype = "loki"\nurl = "{loki.url}"\nmax_age = "unlimited"')
        yield loki


def lines_of(pod, count):
    """Times go back and forth among three seconds, and every fourth line is a debug line."""
    return "".join(
        json.dumps(
            {"ts": T0 // 1000 + n % 3, "msg": "ready", "level": "info" if n % 4 else "debug", "pod": pod}
        )
        + "\n"
        for n in range(count)
    ).encode()


def test_a_job_that_goes_on_inside_an_object_after_a_crash_neither_loses_nor_repeats(rig, older, monkeypatch):
    for hour, index, count in [(0, 0, 12_000), (0, 1, 400), (1, 0, 400)]:
        put(rig.root, key_of("a", hour, index), lines_of(f"{hour}.{index}", count))
    deliver = Sender.deliver

    def die_after_the_second_batch(sender, records, stop):
        first = records[0].position
        delivered = deliver(sender, records, stop) if first < 8000 else None
        if first > 4000:
            raise SystemExit
        return delivered

    job = rig.submit("a", 2, destination="loki", filters=[label("level", "eq", "info")])
    with monkeypatch.context() as first_run:
        first_run.setattr(Sender, "deliver", die_after_the_second_batch)
        first_run.setattr("hydration_core.replay.lease_renewer._CHECKPOINT_SECONDS", 0)
        first_run.setattr("hydration_core.replay.batcher._LINGER_SECONDS", 999)
        assert rig.work_until_killed()
    assert 0 < rig.db.value("SELECT max(cursor) FROM objects") < 8000
    assert outcome(rig.finish(job)) == complete(12_800, 9600)
    entries = older.of(job)
    assert len({entry["metadata"]["hydration_id"] for entry in entries}) == len(entries) == 9600


def test_the_new_version_of_an_object_is_not_taken_for_a_repeat_of_the_old(rig, older):
    put(rig.root, key_of("a", 0), lines_of("old", 3))
    rig.finish(job := rig.submit("a", destination="loki"))
    put(rig.root, key_of("a", 0), lines_of("newer", 3))
    rig.act("refresh", job)
    assert rig.finish(job)["jobStatus"] == "DONE"
    assert Counter(entry["metadata"]["pod"] for entry in older.of(job)) == {"old": 3, "newer": 3}
