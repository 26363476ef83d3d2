"""Ranges that end now, `refresh`, and objects that change."""

import json
import time

import pytest

from hydration_core.destinations.postgres.destination import Postgres
from hydration_core.jobs import leases
from tests.support.client import complete, hydrate_body, outcome
from tests.support.filing import key_at
from tests.support.numbered import (
    HOUR,
    T0,
    exported,
    key_of,
    label,
    line,
    numbers,
    packed,
    put,
    write_numbered,
)
from workers import reconciler

AN_HOUR = {"retentionDurationValue": 1, "retentionDurationUnit": "hours"}


@pytest.fixture
def now():
    return int(time.time() * 1000)


def append(rig, key, ms, *ns):
    (path := rig.root / key).parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(line(ms, "x", n=n)) + "\n" for n in ns)


def test_a_job_waits_for_late_uploads_with_no_worker_and_no_place_under_the_cap(rig, receiver, now):
    rig.configure("max_concurrent_jobs = 1")
    append(rig, key_at("a/web-1/%Y%m%d/%H/x", now), now - 9, 0)
    job = rig.submit("a", startTsMs=now - HOUR, endTsMs=now)
    rig.refused("hydrate", hydrate_body("a"), 429)
    rig.work()
    rig.reconcile()
    waiting = rig.progress(job)
    assert (waiting["jobStatus"], waiting["completeUntilMs"], rig.next_part()) == ("HYDRATING", now, None)
    assert waiting["waitingFor"] == key_at("late uploads, until %Y-%m-%dT%H:%M:%SZ", now + 900_000)
    assert "hydration_parts_delayed 0" in rig.request("GET", "/metrics").text
    rig.act("cancel", rig.submit("a"))
    append(rig, key_at("a/web-2/%Y%m%d/%H/x", now), now - 8, 1)
    rig.pass_time(30)
    assert (rig.status(job), numbers(receiver.lines)) == ("HYDRATING", [0, 1])
    append(rig, key_at("a/web-3/%Y%m%d/%H/x", now + 5 * HOUR), now - 7, 2)
    rig.pass_time(900)
    done = rig.progress(job)
    assert (outcome(done), done["waitingFor"], numbers(receiver.lines)) == (complete(3), None, [0, 1, 2])


def test_a_live_file_is_read_again_once_when_settling_ends(rig, receiver, now):
    append(rig, "a/app.log", now - 9, 0, 1)
    job = rig.listed("a", startTsMs=now - HOUR, endTsMs=now)
    for n in (2, 3):
        append(rig, "a/app.log", now - 9, n)
        rig.pass_time(30)
    assert numbers(receiver.lines) == [0, 1]
    rig.pass_time(900)
    done = rig.progress(job)
    assert (outcome(done), done["repeatedLines"], numbers(receiver.lines)) == (
        complete(4),
        2,
        [0, 0, 1, 1, 2, 3],
    )


def test_an_object_that_failed_as_replaced_is_mended_when_settling_ends(rig, now, monkeypatch):
    # None of its lines was sent, so there are none to remove.
    monkeypatch.setattr(Postgres, "remove", None)
    put(rig.root, "a/x", packed([line(now - 9, "old", n=0)]))
    job = rig.listed("a", startTsMs=now - HOUR, endTsMs=now, destination="local")
    put(rig.root, "a/x", packed([line(now - 9, "the new version", n=1)]))
    rig.work()
    assert rig.progress(job)["failedObjects"] == 1
    rig.pass_time(901)
    done = rig.progress(job)
    assert (outcome(done), done["failedObjects"], numbers(rig.logs(job))) == (complete(1), 0, [1])


def test_a_range_of_the_last_day_is_listed_again_at_the_end(rig, receiver, now):
    append(rig, "a/x", now - 2 * HOUR, 0)
    job = rig.listed("a", startTsMs=now - 2 * HOUR, endTsMs=now - HOUR)
    append(rig, "a/y", now - 2 * HOUR, 1)
    assert outcome(rig.finish(job)) == complete(2)


def test_an_end_in_the_future_means_all_so_far_and_refresh_moves_it_on(rig, receiver, now):
    append(rig, "a/x", now - 9, 0)
    first = rig.finish(job := rig.submit("a", startTsMs=now - HOUR, endTsMs=now + 72 * HOUR, settleSeconds=0))
    assert (outcome(first), first["completeUntilMs"]) == (complete(1), first["createdAtMs"])
    append(rig, "a/y", now, 1)
    assert rig.act("refresh", job) == {
        "jobId": job,
        "jobStatus": "HYDRATING",
        "recordsUpdated": 1,
        "message": "Successfully refreshed the job",
    }
    done = rig.finish(job)
    assert (outcome(done), numbers(receiver.lines)) == (complete(2), [0, 1])
    assert first["endedAtMs"] <= done["completeUntilMs"] <= done["endedAtMs"]
    assert rig.refused("hydrate", hydrate_body("a", settleSeconds=-1)).startswith("settleSeconds: ")


def change_the_second_of_three_objects(rig):
    """Its new version has lines 100 to 104, an undated line after them, and one that is out of range."""
    new = [*(line(T0, "new", {"parity": "odd"}, n=n) for n in range(100, 105)), {"parity": "odd", "n": 105}]
    put(rig.root, key_of("a", 0, 1), packed([*new, line(T0 - 1, "early"), {"parity": "odd"}]))
    return [1, 3, 5, 7, 9, 21, 23, 25, 27, 29, *range(100, 106)]


def counters(job):
    summary = json.loads(job["jobSummary"])
    return {name: value for name, value in summary.items() if name != "repeatedLines"}


@pytest.mark.parametrize(
    "destination", ["local", "export", "otlp", "dry run", pytest.param("search", marks=pytest.mark.backends)]
)
def test_refresh_leaves_the_present_version_and_the_counters_of_a_new_job(
    rig, receiver, destination, request
):
    search = request.getfixturevalue("opensearch") if destination == "search" else None
    rig.configure(
        rest=f'[destinations.export]\ntype = "files"\nurl = "{rig.folder}/export"\n'
        + (f'[destinations.search]\ntype = "opensearch"\nurl = "{search.url}"' if search else "")
    )
    write_numbered(rig.root, "a", objects=3)
    body = {"isDryRun": True} if destination == "dry run" else {"destination": destination}
    body["filters"] = [label("parity", "eq", "odd")]
    rig.finish(job := rig.submit("a", **body))
    expected = change_the_second_of_three_objects(rig)
    rig.act("refresh", job)
    done = rig.finish(job)
    assert counters(done) == counters(rig.finish(rig.submit("a", **body)))
    assert done["repeatedLines"] == (5 if destination == "otlp" else 0)
    held = {
        "local": lambda: numbers(rig.logs(job)),
        "export": lambda: numbers(exported(rig.folder / "export" / job)),
        "search": lambda: sorted(each["facets"]["n"] for each in search.documents(job)),
        "otlp": lambda: [n for n in numbers(receiver.of(job)) if not 10 <= n < 20],
        "dry run": lambda: expected,
    }
    assert held[destination]() == expected

    write_numbered(rig.root, "a", objects=3)
    rig.act("refresh", job)
    assert counters(rig.finish(job)) == counters(rig.finish(rig.submit("a", **body)))


def test_mending_survives_a_death_around_each_checkpoint_and_sweeps_once_more(rig, monkeypatch):
    write_numbered(rig.root, "a", objects=3)
    send, sent, deaths, checkpoint = Postgres.send, [], set(), leases.checkpoint
    monkeypatch.setattr(Postgres, "send", lambda *batch: sent.append(batch) or send(*batch))
    rig.finish(job := rig.submit("a", destination="local", filters=[label("parity", "eq", "odd")]))
    old_batches, expected = list(sent), change_the_second_of_three_objects(rig)

    def die_once_at(*place):
        if place not in deaths:
            deaths.add(place)
            raise SystemExit

    def dying(db, lease, point):
        steps = [each.restarts for each in point.bookmarks if each.cursor == 0]
        for step in steps:
            die_once_at("before", step)
        go_on = checkpoint(db, lease, point)
        for step in steps:
            die_once_at("after", step)
        return go_on

    monkeypatch.setattr(leases, "checkpoint", dying)
    rig.act("refresh", job)
    while rig.work_until_killed():
        pass
    assert len(deaths) == 4 and outcome(rig.finish(job)) == complete(28, 16)
    assert numbers(rig.logs(job)) == expected

    # As a worker that was frozen all this time would.
    for batch in old_batches:
        send(*batch)
    reconciler.sweep_old_versions(rig.service)
    assert len(rig.logs(job)) == len(expected) + 5
    rig.db.rows("UPDATE sweeps SET due_at = now()")
    reconciler.sweep_old_versions(rig.service)
    assert numbers(rig.logs(job)) == expected and not rig.db.rows("SELECT FROM sweeps")


def test_refresh_needs_a_done_job_with_its_lines_and_room_and_restarts_retention(rig):
    rig.configure("max_concurrent_jobs = 1")
    write_numbered(rig.root, "a")
    purged, expired, kept = (rig.finish(rig.submit("a", destination="local", **AN_HOUR)) for _ in range(3))
    rig.act("purge", purged["jobId"])
    rig.db.rows("UPDATE hydration_jobs SET expires_at = now() WHERE id = %(job)s", job=expired["jobId"])
    assert "purged" in rig.refused("refresh", {"jobId": purged["jobId"]})
    assert "expired" in rig.refused("refresh", {"jobId": expired["jobId"]})
    other, job = rig.submit("a"), kept["jobId"]
    assert rig.refused("refresh", {"jobId": other}) == f"Can't refresh job={other}, currentStatus=INIT"
    rig.refused("refresh", {"jobId": job}, 429)
    rig.act("cancel", other)
    rig.act("refresh", job)
    assert rig.progress(job)["expiresAtMs"] is None and "HYDRATING" in rig.refused("purge", {"jobId": job})
    assert rig.finish(job)["expiresAtMs"] > kept["expiresAtMs"] and len(rig.logs(job)) == 10


def test_a_refresh_that_would_pass_max_scan_bytes_fails_before_it_reads(rig):
    write_numbered(rig.root, "a")
    stored = (rig.root / key_of("a", 0)).stat().st_size
    rig.finish(job := rig.submit("a", maxScanBytes=stored, destination="local"))
    write_numbered(rig.root, "a", lines=50)
    rig.act("refresh", job)
    assert "maxScanBytes" in rig.finish(job)["errorMsg"] and len(rig.logs(job)) == 10
    rig.act("retry", job, maxScanBytes=10 * stored)
    assert outcome(rig.finish(job)) == complete(50) and numbers(rig.logs(job)) == list(range(50))
