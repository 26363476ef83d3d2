"""A job's checks of the objects near its range."""

import random

import pytest

from hydration_core.finding.archive import Archive
from hydration_core.finding.late import Start
from hydration_core.jobs import checks, listing, weighing
from hydration_core.jobs.model import PartId
from hydration_core.replay import finder_run
from hydration_core.scan import starts
from tests.support.client import complete, hydrate_body, outcome
from tests.support.filing import DAY, a_range, filed
from tests.support.fluentd import fluentd_archive, fluentd_object
from tests.support.numbered import (
    HOUR,
    T0,
    key_of,
    label,
    line,
    numbered,
    numbers,
    packed,
    put,
    written_at,
)

COUNTS = ("totalObjects", "checkedObjects", "uncheckedObjects", "lateObjects")


@pytest.fixture
def backlog(s3):
    """One line of the range is filed six hours late, among hours of other lines."""
    for hour in (-5, -1, 0, 3, 9):
        s3.put(key_of("a", hour), packed([line(T0 + hour * HOUR, "on time", n=hour)]))
    s3.put(key_of("a", 6), packed([line(T0 + 5, "late", n=1)]))
    return s3


@pytest.mark.parametrize("seed", range(100, 104))
def test_a_job_delivers_each_misfiled_line_once(rig, receiver, seed):
    rng = random.Random(seed)
    (objects, times), (start, end) = filed(rng, writers=6), a_range(rng)
    for key, data in objects.items():
        put(rig.root, f"a/{key}", data)
    filters = [label("odd", "eq", "1")] * (seed % 2)
    done = rig.finish(rig.submit("a", startTsMs=start, endTsMs=end, filters=filters))
    expected = [n for n, ms in enumerate(times) if start <= ms < end and (n % 2 or not filters)]
    assert (done["jobStatus"], numbers(receiver.lines)) == ("DONE", expected)


def test_checks_follow_the_reads_account_for_every_object_and_are_paid_for_once(rig, backlog, receiver):
    backlog.put(key_of("a", 12), b"cold", "GLACIER")
    estimate = rig.ok("estimate", hydrate_body("a"))
    assert (estimate["objects"], estimate["objectsToCheck"], backlog.seen("get")) == (2, 5, [])
    job = rig.started("a", 1)
    assert numbers(receiver.lines) == [0] and len(backlog.seen("get")) == 2
    done = rig.finish(job)
    assert (outcome(done), [done[key] for key in COUNTS]) == (complete(4, 2), [4, 4, 1, 2])
    first = rig.act("job-objects", job, count=4)
    objects = first["objects"] + rig.act("job-objects", job, cursor=first["cursor"])["objects"]
    assert [(each["key"], each["outcome"], each["reason"]) for each in objects] == [
        (key_of("a", -1), "read", "its key is within the margin of the range"),
        (key_of("a", 0), "read", "its key is within the margin of the range"),
        (key_of("a", 3), "read", "it follows a gap in its root's keys, and may hold a backlog"),
        (key_of("a", 6), "read", "it starts within the margin of the range"),
        (key_of("a", -5), "skipped", "it starts before the range, and others start later"),
        (key_of("a", 9), "skipped", "it starts after the range"),
        (key_of("a", 12), "skipped", "it could not be checked"),
    ]
    assert rig.act("job-objects", job, outcome="skipped")["objects"] == objects[4:]

    # The next job's checks are of objects that this one has checked or read whole.
    backlog.requests.clear()
    later = rig.finish(rig.submit("a", startTsMs=T0 + 3 * HOUR, endTsMs=T0 + 4 * HOUR))
    assert later["checkedObjects"] == 5 and len(backlog.seen("get")) == later["totalObjects"]
    backlog.put(key_of("a", 9), packed([line(T0 + 9, "replaced", n=2)]))
    assert rig.finish(rig.submit("a"))["deliveredLines"] == 3


def test_checks_cost_nothing_against_max_scan_bytes_but_a_late_object_does(rig, backlog):
    by_key = rig.ok("estimate", hydrate_body("a"))["bytes"]
    failed = rig.finish(job := rig.submit("a", maxScanBytes=by_key))
    assert "maxScanBytes" in failed["errorMsg"] and failed["bytesRead"] == by_key
    late = sum(len(backlog.objects[key_of("a", hour)].data) for hour in (3, 6))
    rig.act("retry", job, maxScanBytes=by_key + late)
    assert outcome(rig.finish(job)) == complete(4, 2)


def test_a_cold_object_in_the_hosts_zone_is_restored_and_does_not_hold_up_the_checks(rig, backlog, receiver):
    backlog.put("a/2024070319_0.gz", packed([line(T0, "from Tokyo", n=2)]), "GLACIER")
    backlog.put(key_of("a", 0, 1), packed([line(T0, "cold", n=3)]), "GLACIER")
    rig.configure("max_concurrent_jobs = 1", storage=backlog.storage_url)
    job = rig.submit("a", restoreColdObjects=True)
    rig.work()
    assert numbers(receiver.lines) == [0, 1] and len(backlog.restoring()) == 2
    rig.act("cancel", rig.submit("a"))
    backlog.finish_restores()
    assert rig.finish(job)["jobStatus"] == "DONE" and numbers(receiver.lines) == [0, 1, 2, 3]


def test_a_wholly_cold_archive_of_nightly_uploads_is_restored(rig, server, receiver):
    for day in range(1, 9):
        server.put(f"a/2024/07/{day:02}/web1.gz", packed([line(T0 + (day - 4) * DAY, "x", n=day)]), "GLACIER")
    rig.configure(storage=server.storage_url)
    foreseen = rig.ok("estimate", hydrate_body("a"))["coldObjects"]
    job = rig.submit("a", restoreColdObjects=True)
    rig.work()
    assert foreseen == len(server.restoring()) == 4
    server.finish_restores()
    assert rig.finish(job)["jobStatus"] == "DONE" and numbers(receiver.lines) == [4]


def test_a_file_that_is_replaced_before_its_check_fails_by_name(rig, receiver):
    put(rig.root, key_of("a", 0), packed([line(T0, "on time", n=0)]))
    put(rig.root, key_of("a", 6), packed([line(T0, "late", n=1)]))
    job = rig.listed("a")
    put(rig.root, key_of("a", 6), packed([line(T0, "late", n=1), line(T0, "later", n=2)]))
    failed = rig.finish(job)
    assert failed["jobStatus"] == "FAILED" and f"{key_of('a', 6)}: replaced" in failed["errorMsg"]
    assert numbers(receiver.lines) == [0] and rig.finish(rig.submit("a"))["deliveredLines"] == 3


@pytest.mark.parametrize("key", [key_of("a", 6), "a/2024/07/25/new-host.gz"])
def test_an_object_that_is_uploaded_again_before_its_check_is_read_as_it_then_is(rig, s3, receiver, key):
    s3.put(key_of("a", 0), packed([line(T0, "on time", n=0)]))
    s3.put(key, packed([line(T0, "late", n=1)]))
    job = rig.listed("a")
    s3.put(key, packed([line(T0, "late", n=1), line(T0, "later", n=2)]))
    assert (outcome(rig.finish(job)), numbers(receiver.lines)) == (complete(3), [0, 1, 2])


@pytest.mark.parametrize("in_a_bucket", [False, True])
def test_a_refresh_mends_an_upload_that_is_no_longer_its_logs_next(rig, server, in_a_bucket):
    if in_a_bucket:
        rig.configure(storage=server.storage_url)
    store = server.put if in_a_bucket else lambda key, data: put(rig.root, key, data)
    week = packed([line(T0 - DAY, "x", n=0), line(T0, "x", n=1)])
    store("a/2024/07/08/web1.gz", week)
    rig.finish(job := rig.submit("a", destination="local"))
    assert numbers(rig.logs(job)) == [1]
    store("a/2024/07/06/web1.gz", week)
    store("a/2024/07/08/web1.gz", packed([line(T0 + 3 * DAY, "x", n=2)]))
    server.requests.clear()
    rig.act("refresh", job)
    assert (rig.finish(job)["jobStatus"], numbers(rig.logs(job))) == ("DONE", [1])
    assert len(server.seen("list")) == in_a_bucket


def test_a_refresh_mends_such_an_upload_behind_a_leap(rig, server):
    rig.configure(storage=server.storage_url)
    key, week = "a/date=2024-07-12/0a1b2c3d.gz", packed([line(T0 - DAY, "x", n=0), line(T0, "x", n=1)])
    later = packed([line(T0 + 3 * DAY, "x", n=2)])
    server.put(key, week)
    rig.finish(job := rig.submit("a", destination="local"))
    assert numbers(rig.logs(job)) == [1]
    server.put(key, later)
    server.put("a/date=2024-07-06/0a1b2c3d.gz", week)
    for number in range(1200):
        server.put(f"a/date=2024-07-08/{number:08}.gz", later)
    rig.act("refresh", job)
    assert (rig.finish(job)["jobStatus"], numbers(rig.logs(job))) == ("DONE", [1])


def test_a_refresh_holds_only_the_far_off_late_keys_and_mends_near_ones_too(rig, monkeypatch):
    late = packed([line(T0, "x", n=1)])
    near = [put(rig.root, key_of("a", 6, n), late) for n in range(1001)]
    put(rig.root, "a/2024/07/08/web1.gz", packed([line(T0, "x", n=2)]))
    rig.finish(job := rig.submit("a", destination="local"))
    held, list_in_steps = [], Archive.list_in_steps

    def listing(archive, span, progress, late):
        held.append(late.far_off)
        return list_in_steps(archive, span, progress, late)

    monkeypatch.setattr(Archive, "list_in_steps", listing)
    # Its time of modification now rules it out.
    near[-1].write_bytes(packed([line(T0 - 3 * DAY, "an older file")]))
    written_at(near[-1], T0 - 3 * DAY)
    rig.act("refresh", job)
    assert outcome(rig.finish(job)) == complete(1002, 1001)
    assert set(map(tuple, held)) == {("a/2024/07/08/web1.gz",)}


def test_an_object_that_is_deleted_before_its_check_fails_by_name(rig, backlog):
    job = rig.listed("a")
    backlog.delete(key_of("a", 6))
    failed = rig.finish(job)
    assert failed["jobStatus"] == "FAILED" and key_of("a", 6) in failed["errorMsg"]


@pytest.fixture
def long_plain_object(rig, s3):
    """In a copy, and behind a daily writer's. Only its last lines call for its read."""
    s3.put_all(fluentd_archive(DAY, 7 * DAY, -4 * DAY - 10 * HOUR, suffix="json", days=22), "a/")
    return "a/20240629_1.json"


def test_an_object_that_is_replaced_between_the_requests_of_its_check_is_read_as_it_then_is(
    rig, s3, long_plain_object, monkeypatch
):
    last_times = starts.last_times

    def replaced_first(stored, *rest):
        if stored.key == long_plain_object:
            s3.put(stored.key, fluentd_object([-4 * DAY, 0, 1], 0, "json"))
        return last_times(stored, *rest)

    monkeypatch.setattr(starts, "last_times", replaced_first)
    done = rig.finish(rig.submit("a"))
    assert (done["jobStatus"], done["deliveredLines"]) == ("DONE", 3)


def test_a_refresh_finds_a_long_object_that_came_since_and_repeats_no_line(
    rig, s3, long_plain_object, receiver
):
    data = s3.objects[long_plain_object].data
    s3.put(long_plain_object, b"")
    job = rig.submit("a")
    assert rig.finish(job)["deliveredLines"] == 1
    s3.put(long_plain_object, data)
    for _ in range(2):
        rig.act("refresh", job)
        done = rig.finish(job)
        assert (done["jobStatus"], done["deliveredLines"], len(receiver.lines)) == ("DONE", 2, 2)


def test_an_outage_in_a_check_holds_the_job_up(rig, backlog):
    job = rig.started("a", 1)
    backlog.down = True
    rig.work()
    waiting = rig.progress(job)
    assert "s3://logs" in waiting["waitingFor"] and waiting["uncheckedObjects"] == 0
    backlog.down = False
    assert outcome(rig.finish(job)) == complete(4, 2)


def test_a_dense_horizon_is_listed_after_the_reads(rig, s3, receiver, monkeypatch):
    monkeypatch.setattr(
        finder_run.starts, "remembered", lambda _, __, asked: ({each.key: Start(None) for each in asked}, {})
    )
    s3.put_all({key_of("a", -20, n): b"x" for n in range(1100)} | {key_of("a", -9, 0): b"x"})
    s3.put_all(dict(numbered("a")))
    job = rig.listed("a")
    assert (rig.progress(job)["listedHours"], rig.db.value("SELECT count(*) FROM candidates")) == (1, 1000)
    assert rig.next_part() == (job, 0, 0) and rig.next_part() is None
    rig.run(PartId(job, 0, 0))
    assert len(receiver.lines) == 10
    rig.run(rig.next_part())
    assert rig.progress(job)["checkedObjects"] == 1101


def test_a_death_before_or_after_any_write_of_the_finder_loses_and_repeats_nothing(rig, backlog, monkeypatch):
    backlog.put_all(dict(numbered("a/more", objects=3)))
    backlog.put(
        "a/lasting/20240703/02/x", packed([line(T0 - 8 * HOUR, "opened", n=-8), line(T0, "lasts", n=2)])
    )
    deaths = set()

    def dying(write):
        def die_once_at(*place):
            if (write, *place) not in deaths:
                deaths.add((write, *place))
                rig.db.rows("UPDATE parts SET deaths = 0, offered_at = NULL")
                raise SystemExit

        def wrapper(*arguments):
            die_once_at("before")
            result = write(*arguments)
            die_once_at("after")
            return result

        return wrapper

    writes = {
        listing: ("begin", "record", "advance"),
        checks: ("record", "read_last_before"),
        weighing: ("finish",),
    }
    for module, names in writes.items():
        for name in names:
            monkeypatch.setattr(module, name, dying(getattr(module, name)))
    job = rig.submit("a", destination="local")
    while rig.work_until_killed():
        pass
    done = rig.finish(job)
    assert len(deaths) == 12 and (outcome(done), [done[key] for key in COUNTS]) == (
        complete(36, 33),
        [8, 5, 0, 3],
    )
    assert numbers(rig.logs(job)) == sorted([0, 1, 2, *range(30)])


def test_an_object_that_kills_its_check_is_passed_over_by_name(rig, backlog, monkeypatch):
    check_all = finder_run.check_all

    def deadly(archive, objects):
        if any(each.key == key_of("a", 3) for each in objects):
            raise SystemExit
        return check_all(archive, objects)

    monkeypatch.setattr(finder_run, "check_all", deadly)
    job = rig.submit("a")
    while rig.work_until_killed():
        pass
    done = rig.finish(job)
    assert (outcome(done), done["uncheckedObjects"]) == (complete(3, 2), 1)
    assert [each["key"] for each in rig.act("job-objects", job)["objects"] if each["errorMsg"]] == [
        key_of("a", 3)
    ]
