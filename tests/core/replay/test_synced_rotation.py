"""A sync with --delete, after logrotate's delaycompress: a compressed object takes the place of a plain one."""

import gzip
import time
import zlib
from datetime import timedelta

import pytest

from hydration_core.replay.synced_copies import SyncedCopies
from tests.support.client import complete, outcome
from tests.support.numbered import HOUR, LONG_TEXT, T0, key_of, line, numbers, packed
from tests.support.packing import zipped
from tests.support.rotation import PACK
from workers import reconciler

KEY = "a/app.log-20240703"


def text(*ns):
    return gzip.decompress(packed([line(T0, LONG_TEXT, n=n) for n in ns]))


def compress(s3, key=KEY, data=None, suffix="gz"):
    s3.put(f"{key}.{suffix}", PACK[suffix](data or s3.objects[key].data))
    s3.delete(key)


@pytest.fixture
def job(rig, s3):
    s3.put("a/other.log", text(0))
    s3.put(KEY, text(1, 2))
    rig.finish(job := rig.submit("a", destination="local"))
    return job


def refreshed(rig, job):
    rig.act("refresh", job)
    done = rig.finish(job)
    assert (done["jobStatus"], done["deliveredLines"]) == ("DONE", len(rig.logs(job)))
    return numbers(rig.logs(job))


@pytest.mark.parametrize("suffix", ["gz", "zst", "lz4", "snappy", "zip", "tgz"])
@pytest.mark.parametrize("held", [(1, 2), (1, 2, 3)], ids=["as it was", "grown"])
def test_a_refresh_holds_each_line_once(rig, s3, job, suffix, held):
    compress(s3, data=text(*held), suffix=suffix)
    assert refreshed(rig, job) == [0, *held]
    s3.requests.clear()
    assert refreshed(rig, job) == [0, *held] and (len(s3.seen("list")), s3.seen("get")) == (1, [])


def test_so_it_does_for_zlib_under_the_name_of_gzip(rig, s3, job):
    s3.put(f"{KEY}.gz", zlib.compress(text(1, 2)))
    s3.delete(KEY)
    assert refreshed(rig, job) == [0, 1, 2]


def test_so_it_does_for_an_object_that_a_check_led_to(rig, s3):
    s3.put(key := key_of("a", 6).removesuffix(".gz"), text(1, 2))
    rig.finish(job := rig.submit("a", destination="local"))
    compress(s3, key)
    assert refreshed(rig, job) == [1, 2]


def test_so_does_the_closing_listing_of_a_paused_job(rig, s3):
    s3.put(key := key_of("a", 0).removesuffix(".gz"), text(1, 2))
    s3.put(key_of("a", 1), packed([line(T0, "x", n=0)]))
    job = rig.started("a", 2, destination="local")
    rig.act("pause", job)
    compress(s3, key, text(1, 2, 3))
    rig.act("resume", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(4), [0, 1, 2, 3])


def test_a_destination_that_cannot_remove_lines_counts_the_repeats(rig, s3, receiver):
    s3.put(KEY, text(1, 2))
    rig.finish(job := rig.submit("a"))
    compress(s3)
    rig.act("refresh", job)
    done = rig.finish(job)
    assert (outcome(done), done["repeatedLines"], numbers(receiver.lines)) == (complete(2), 2, [1, 1, 2, 2])


@pytest.mark.parametrize("held", [(3, 4), (1, 3), (1,)], ids=["other lines", "another end", "shorter"])
def test_a_name_alone_takes_no_line_back(rig, s3, job, held):
    compress(s3, data=text(*held))
    assert refreshed(rig, job) == sorted([0, 1, 2, *held])


def test_nor_does_a_copy_that_is_cut(rig, s3, job):
    compress(s3)
    s3.put(f"{KEY}.gz", s3.objects[f"{KEY}.gz"].data[:100])
    rig.act("refresh", job)
    assert (rig.finish(job)["jobStatus"], numbers(rig.logs(job))) == ("FAILED", [0, 1, 2])


def test_nor_one_whose_lines_get_another_year(rig, s3):
    s3.put(key := "a/syslog", b"Jul  3 10:00:05 web app[7]: paid\n")
    s3.objects[key].modified = s3.objects[key].modified.replace(year=2024, month=7, day=4)
    rig.finish(job := rig.submit("a", destination="local"))
    later = s3.objects[key].modified + timedelta(days=400)
    compress(s3, key)
    s3.objects[f"{key}.gz"].modified = later
    rig.act("refresh", job)
    assert rig.finish(job)["jobStatus"] == "DONE" and len(rig.logs(job)) == 1


def test_one_that_is_still_there_keeps_its_lines_until_it_goes(rig, s3, job, monkeypatch):
    monkeypatch.setattr("hydration_core.replay.finder_run._OBJECTS_PER_WRITE", 1)
    s3.put(f"{KEY}.gz", gzip.compress(text(1, 2)))
    assert refreshed(rig, job) == [0, 1, 1, 2, 2]
    s3.delete(KEY)
    assert refreshed(rig, job) == [0, 1, 2]


def test_an_outage_during_the_comparison_is_waited_for(rig, s3, job, monkeypatch):
    starts_with = SyncedCopies._starts_with

    def in_an_outage(*given):
        s3.down = True
        return starts_with(*given)

    compress(s3)
    with monkeypatch.context() as once:
        once.setattr(SyncedCopies, "_starts_with", in_an_outage)
        rig.act("refresh", job)
        rig.work()
    assert "s3://logs" in rig.progress(job)["waitingFor"]
    s3.down = False
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(3), [0, 1, 2])


def test_a_long_original_is_compared_to_its_end(rig, s3):
    s3.put(KEY, text(*range(80)))
    rig.finish(job := rig.submit("a", destination="local"))
    assert len(s3.objects[KEY].data) > 2 * 2**20
    compress(s3, data=text(*range(81)))
    assert refreshed(rig, job) == list(range(81))


def test_an_original_that_comes_back_outlasts_the_sweep_of_its_old_lines(rig, s3, job):
    compress(s3)
    refreshed(rig, job)
    s3.put(KEY, text(1, 2))
    s3.put(f"{KEY}.gz", gzip.compress(text(7)))
    refreshed(rig, job)
    rig.db.rows("UPDATE sweeps SET due_at = now()")
    reconciler.sweep_old_versions(rig.service)
    assert numbers(rig.logs(job)) == [0, 1, 2, 7]


def test_a_version_of_the_copy_that_the_job_has_not_read_takes_nothing_back(rig, s3):
    s3.put(key := key_of("a", 0).removesuffix(".gz"), text(1, 2))
    s3.put(f"{key}.gz", gzip.compress(text(7, 8)))
    s3.put(key_of("a", 1), packed([line(T0, "x", n=0)]))
    job = rig.started("a", 2, destination="local")
    rig.act("pause", job)
    compress(s3, key)
    s3.requests.clear()
    rig.act("resume", job)
    assert (rig.finish(job)["jobStatus"], numbers(rig.logs(job))) == ("DONE", [0, 1, 2, 7, 8])
    assert len(s3.seen("list")) == 2


def test_nor_does_a_copy_whose_lines_were_rejected(rig, s3, receiver):
    s3.put(KEY, text(1, 2))
    rig.finish(job := rig.submit("a"))
    compress(s3)
    receiver.rejects = lambda _: True
    rig.act("refresh", job)
    failed = rig.finish(job)
    assert (failed["jobStatus"], failed["deliveredLines"], failed["repeatedLines"]) == ("FAILED", 2, 0)


def test_nor_one_that_has_gone_cold(rig, s3, job):
    s3.put(f"{KEY}.gz", gzip.compress(text(1, 2)))
    refreshed(rig, job)
    s3.objects[f"{KEY}.gz"].storage_class = "GLACIER"
    s3.delete(KEY)
    assert refreshed(rig, job) == [0, 1, 1, 2, 2]


def test_nor_a_zip_of_another_file(rig, s3, job):
    s3.put(f"{KEY}.zip", zipped({"app.log": text(3, 4)}))
    s3.delete(KEY)
    assert refreshed(rig, job) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("name", "form"), [("other.zip", "zip"), ("other.log.tar.gz", "tgz")])
def test_a_containers_name_need_not_only_add_a_suffix(rig, s3, job, name, form):
    s3.put(f"a/{name}", PACK[form](text(0)))
    s3.put("a/other.log.gz", gzip.compress(text(5)))
    s3.delete("a/other.log")
    assert refreshed(rig, job) == [0, 1, 2, 5]


def test_an_original_that_an_earlier_release_read_keeps_its_lines(rig, s3, job):
    rig.db.rows("UPDATE objects SET unpacked_size = NULL, unpacked_fingerprint = NULL")
    compress(s3)
    assert refreshed(rig, job) == [0, 1, 1, 2, 2]


def paused_after_the_live_log(rig, s3, destination="local"):
    s3.put("a/app.log", text(1, 2))
    s3.put(key_of("a", 1), packed([line(T0, "x", n=0)]))
    rig.act("pause", job := rig.started("a", 2, destination=destination))
    s3.requests.clear()
    return job


@pytest.mark.parametrize(
    "name",
    [
        "app.log.1",
        "app.log.old",
        "app.log20240703",
        "app-2024-07-03T10-20-30.123.log.gz",
        "app.2024-07-03.0.log.zip",
    ],
)
def test_a_live_log_that_is_rotated_during_a_pause_is_held_once(rig, s3, name):
    job = paused_after_the_live_log(rig, s3)
    s3.put(f"a/{name}", PACK.get(name.rpartition(".")[2], bytes)(text(1, 2, 3)))
    s3.put("a/app.log", text(4, 5, 6))
    rig.act("resume", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(7), list(range(7)))


def test_it_keeps_its_lines_if_no_copy_has_them(rig, s3):
    job = paused_after_the_live_log(rig, s3)
    s3.put("a/app.log.1", text(7, 8, 9))
    s3.put("a/app.log", text(4))
    rig.act("resume", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(6), [0, 1, 2, 7, 8, 9])


def test_one_that_has_only_grown_is_not_sent_again(rig, s3, receiver):
    job = paused_after_the_live_log(rig, s3, "otlp")
    s3.put("a/app.log", text(1, 2, 3))
    rig.act("resume", job)
    assert (outcome(rig.finish(job)), numbers(receiver.lines)) == (complete(3), [0, 1, 2])
    assert len(s3.seen("list")) == 1


@pytest.mark.parametrize("name", ["app-errors.log", "app2.log"])
def test_another_log_with_the_same_lines_is_no_copy(rig, s3, name):
    job = paused_after_the_live_log(rig, s3)
    s3.put(f"a/{name}", text(1, 2))
    s3.put("a/app.log", text(4))
    rig.act("resume", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(5), [0, 1, 1, 2, 2])


def test_one_sync_may_rotate_a_log_and_grow_another_that_is_unread(rig, s3):
    s3.put(unread := key_of("a", 1).removesuffix(".gz"), text(5))
    job = paused_after_the_live_log(rig, s3)
    s3.put("a/app.log.1", text(1, 2, 3))
    s3.put("a/app.log", text(4))
    s3.put(unread, text(5, 6))
    rig.act("resume", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(7), list(range(7)))


def test_a_ring_that_turns_during_a_pause_is_held_as_it_was_read(rig, s3):
    s3.put("a/app.log.1", text(3))
    s3.put("a/app.log.2", text(4))
    job = paused_after_the_live_log(rig, s3)
    for key, data in {"app.log.2": text(3), "app.log.1": text(1, 2), "app.log": text(5)}.items():
        s3.put(f"a/{key}", data)
    rig.act("resume", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(5), [0, 1, 2, 3, 4])
    assert not [each for each in s3.seen("get") if "app.log." in each.key]


def test_a_job_that_waits_for_late_uploads_compares_nothing_before_that_ends(rig, s3):
    now = int(time.time() * 1000)

    def sync(key, *ns):
        s3.put(key, gzip.decompress(packed([line(now - 9, "x", n=n) for n in ns])))

    sync("a/app.log", 0)
    job = rig.submit("a", startTsMs=now - HOUR, endTsMs=now, destination="local")
    rig.work()
    sync("a/app.log.1", 0, 1)
    sync("a/app.log", 2)
    s3.requests.clear()
    rig.pass_time(30)
    assert [each.key for each in s3.seen("get")] == ["a/app.log.1"]
    rig.pass_time(900)
    assert (outcome(rig.progress(job)), numbers(rig.logs(job))) == (complete(3), [0, 1, 2])
