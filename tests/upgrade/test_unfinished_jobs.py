"""Jobs that the first release left inside an object finish with every source line, and exact counters."""

import time
from collections import Counter
from contextlib import closing

import pytest

from hydration_core.db.database import Database
from hydration_core.destinations.postgres.destination import Postgres
from hydration_core.jobs import leases
from tests.support.client import complete, outcome
from tests.upgrade.release_1 import LINES, source_lines, stored_json

EVERY_LINE = list(range(LINES))
LONG_OBJECT = "text/20240703/10/1.log.gz"


def assert_holds_each_line_once(rig, job):
    ended, messages = rig.finish(job), rig.messages(job)
    assert source_lines(messages) == EVERY_LINE
    assert outcome(ended) == complete(len(messages))
    assert ended["bytesRead"] == ended["bytesTotal"]
    return ended


@pytest.mark.parametrize(
    "destination", ["local", "export", pytest.param("search", marks=pytest.mark.backends)]
)
def test_no_line_is_lost_or_repeated_where_lines_can_be_removed(upgraded, destination, request):
    for name in ("paused json", "paused text", "killed json", "killed text"):
        if destination == "search":
            upgraded.load_index(upgraded.jobs[f"{name} to search"], request.getfixturevalue("opensearch"))
        assert 0 < len(upgraded.messages(upgraded.jobs[f"{name} to {destination}"])) < LINES
        assert_holds_each_line_once(upgraded, upgraded.wake(f"{name} to {destination}"))


def test_a_failed_job_is_retried_and_undated_lines_stay_exact(upgraded):
    upgraded.act("retry", job := upgraded.wake("over maxLines"), maxLines=LINES)
    assert_holds_each_line_once(upgraded, job)
    ended = assert_holds_each_line_once(upgraded, upgraded.wake("paused undated to local"))
    assert ended["undatedLines"] == LINES // 5


def test_plain_json_lines_keep_their_cursor_and_their_ids_in_otlp(upgraded):
    assert_holds_each_line_once(upgraded, upgraded.wake("paused json to otlp"))
    job = upgraded.wake("killed json to otlp")
    assert outcome(upgraded.finish(job)) == complete(LINES)
    before, since = upgraded.otlp_lines(job)
    assert len(before) + len(since) > LINES
    assert source_lines({line["id"]: line["message"] for line in before + since}.values()) == EVERY_LINE


def test_text_starts_its_object_again_in_otlp_under_new_ids(upgraded):
    for name in ("paused text", "killed text", "paused noisy"):
        ended = upgraded.finish(job := upgraded.wake(f"{name} to otlp"))
        before, since = upgraded.otlp_lines(job)
        wanted = [n for n in EVERY_LINE if "noisy" not in name or n % 30 < 27]
        assert source_lines(line["message"] for line in since) == [n for n in wanted if n >= 30]
        assert not {line["id"] for line in before} & {line["id"] for line in since}
        # The finished first object counts as the release sent it, or as a recount finds it: 9 entries, or 27 lines.
        assert ended["deliveredLines"] - len(since) in ((9, 27) if "noisy" in name else (30,))
        assert (ended["jobStatus"], ended["filteredLines"]) == ("DONE", ended["deliveredLines"])


def test_a_dry_run_ends_with_the_counts_of_a_new_one(upgraded):
    ended = upgraded.finish(upgraded.wake("paused dry run"))
    assert ended["jobSummary"] == upgraded.finish(upgraded.submit("text", 2, isDryRun=True))["jobSummary"]
    assert ended["jobStatus"] == "DONE" and ended["filteredLines"] > 0


@pytest.mark.parametrize("destination", ["local", "export"])
def test_the_counters_are_exact_when_the_cursors_cannot_tell_them(upgraded, destination):
    """As under a filter: one of the finished object's records is made to look passed over."""
    job = upgraded.wake(f"paused text to {destination}")
    upgraded.db.rows(
        """UPDATE objects SET cursor = cursor + 1 WHERE job_id = %(job)s AND state = 'read' AND number = 0""",
        job=job,
    )
    upgraded.s3.delete("text/20240703/10/0.log.gz")
    ended, messages = upgraded.finish(job), upgraded.messages(job)
    assert source_lines(messages) == EVERY_LINE
    assert outcome(ended) == complete(len(messages))


@pytest.mark.parametrize("trouble", ["deleted", "cold"])
def test_lines_that_cannot_be_read_again_stay_until_a_retry_can_redo_them(upgraded, trouble):
    job, data = upgraded.wake("paused text to local"), upgraded.s3.objects[LONG_OBJECT].data
    held = source_lines(upgraded.messages(job))
    upgraded.s3.delete(LONG_OBJECT) if trouble == "deleted" else upgraded.s3.put(LONG_OBJECT, data, "GLACIER")
    ended, messages = upgraded.finish(job), upgraded.messages(job)
    assert LONG_OBJECT in ended["errorMsg"] and ended["deliveredLines"] == len(messages)
    assert source_lines(messages) == held + EVERY_LINE[-60:]
    upgraded.s3.put(LONG_OBJECT, data)
    upgraded.act("retry", job)
    assert_holds_each_line_once(upgraded, job)


@pytest.mark.parametrize("name", ["killed text to local", "paused undated to local", "paused text to export"])
def test_the_redo_survives_a_death_before_and_after_each_of_its_checkpoints(upgraded, name, monkeypatch):
    deaths, checkpoint = Counter(), leases.checkpoint

    def die_once_at(place):
        deaths[place] += 1
        if deaths[place] == 1:
            raise SystemExit

    def dying(db, lease, point):
        step = [(each.number, each.reader_version) for each in point.bookmarks if each.cursor == 0]
        if step:
            die_once_at(("before", *sorted(step)))
        go_on = checkpoint(db, lease, point)
        if step:
            die_once_at(("after", *sorted(step)))
        return go_on

    monkeypatch.setattr(leases, "checkpoint", dying)
    job = upgraded.wake(name)
    while upgraded.work_until_killed():
        pass
    assert len(deaths) >= 4
    assert_holds_each_line_once(upgraded, job)


def test_a_slow_removal_keeps_the_lease_and_one_that_comes_late_takes_no_new_line(upgraded, monkeypatch):
    remove, late = Postgres.remove, []

    def lease():
        return upgraded.db.value("SELECT lease_until FROM parts WHERE job_id = %(job)s AND hour = 0", job=job)

    def until_renewed(destination, origins):
        first, deadline = lease(), time.monotonic() + 30
        while lease() == first:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        late.append(remove(destination, origins))
        yield from remove(destination, origins)

    monkeypatch.setattr(Postgres, "remove", until_renewed)
    upgraded.finish(job := upgraded.wake("paused text to local"))
    (removal,) = late
    list(removal)
    assert_holds_each_line_once(upgraded, job)


@pytest.mark.parametrize("destination", ["local", "otlp"])
def test_a_refresh_takes_back_what_the_release_counted_of_an_object(upgraded, destination):
    job = upgraded.wake(f"paused json to {destination}")
    upgraded.finish(job)
    key = upgraded.act("job-objects", job)["objects"][0]["key"]
    data = upgraded.s3.objects[key].data
    upgraded.s3.put(key, data * 2)
    upgraded.act("refresh", job)
    done = upgraded.finish(job)
    assert (outcome(done), done["repeatedLines"]) == (complete(LINES + 30), 30 * (destination == "otlp"))
    assert len(upgraded.messages(job)) == LINES + 30 + done["repeatedLines"]


@pytest.fixture(params=[0, 1])
def lost_leases(released_database, request):
    """As if the release had found all of a job's objects in Glacier, on three claims."""
    with closing(Database(released_database)) as db:
        db.rows(
            """UPDATE public.parts SET epoch = 3, cold_objects = upper(objects)
            WHERE job_id = %(job)s AND objects IS NOT NULL;
            UPDATE public.objects SET state = 'restoring', cursor = 0, ahead = '[]', read_bytes = 0
            WHERE job_id = %(job)s;
            UPDATE public.jobs SET expired_leases = %(lost)s,
                cold_objects = (SELECT sum(cold_objects) FROM public.parts WHERE job_id = %(job)s)
            WHERE id = %(job)s""",
            job=stored_json("answers")["paused text to local"]["jobId"],
            lost=request.param,
        )
    return request.param


def test_a_cold_object_needs_no_removal_unless_a_lease_was_lost(lost_leases, upgraded, monkeypatch):
    removals, remove = [], Postgres.remove
    monkeypatch.setattr(Postgres, "remove", lambda *each: removals.append(each) or remove(*each))
    ended = upgraded.finish(upgraded.wake("paused text to local"))
    assert (ended["jobStatus"], len(removals)) == ("DONE", lost_leases)
