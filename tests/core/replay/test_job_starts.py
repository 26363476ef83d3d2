"""What a job remembers of a whole read hides no line from a later one."""

import bz2
from datetime import UTC, datetime

import pytest

from tests.support.archives import iso
from tests.support.filing import DAY, key_at
from tests.support.fluentd import fluentd_archive, fluentd_object
from tests.support.numbered import (
    HOUR,
    LONG_TEXT,
    T0,
    key_of,
    line,
    packed,
)
from tests.support.paces import WRITERS, as_json, as_parquet, evenly, events, timeless_gzip
from tests.support.packing import zipped


def put_at(s3, key, data, modified_ms):
    s3.put(key, data)
    s3.objects[key].modified = datetime.fromtimestamp((T0 + modified_ms) / 1000, UTC)


def test_a_job_finds_a_long_timekey_in_a_copy_whatever_earlier_jobs_read_or_checked(rig, s3):
    week = -4 * DAY - 10 * HOUR
    objects = fluentd_archive(DAY, 7 * DAY, week, folders="%Y/%m/%d/")
    s3.put_all(objects, "a/")
    read_whole = rig.finish(rig.submit("a", startTsMs=T0 + week, endTsMs=T0 + week + HOUR))
    assert read_whole["deliveredLines"] == 2
    gets = []
    for _ in range(2):
        s3.requests.clear()
        done = rig.finish(job := rig.submit("a"))
        assert (done["jobStatus"], done["deliveredLines"]) == ("DONE", 2)
        gets.append(len(s3.seen("get")) - done["totalObjects"])
    assert gets[0] > 0 and gets[1] == 0
    reasons = {each["key"]: each["reason"] for each in rig.act("job-objects", job)["objects"]}
    assert reasons["a/2024/06/29/20240629_1.gz"] == "it starts before the range, and may last into it"
    assert reasons["a/2024/06/29/20240629_0.gz"].startswith("its key is days before the range")


def test_a_job_finds_a_long_multipart_upload_that_an_earlier_job_read_whole(rig, s3):
    """Two nodes share a tag. The busy one's objects are closed at once, so their read spares their check."""

    def upload(node, times, etag_suffix=""):
        key = key_at(f"a/app/%Y/%m/%d/%H/%M/%S-{node}", T0 + times[0])
        s3.put(key, fluentd_object(times, 0, "json"))
        s3.objects[key].modified = datetime.fromtimestamp((T0 + times[0]) / 1000 + 600, UTC)
        s3.objects[key].etag = s3.objects[key].etag[:-1] + etag_suffix + '"'
        return key

    quiet = upload("quiet", [-8 * HOUR, 1], "-2")
    busy = [upload("busy", [hour * HOUR]) for hour in range(-8, 1)]
    earlier = rig.submit("a", startTsMs=T0 - 8 * HOUR, endTsMs=T0 - 7 * HOUR - 1)
    assert rig.finish(earlier)["deliveredLines"] == 2
    assert rig.finish(rig.submit("a"))["deliveredLines"] == 2
    fetched = [each.key for each in s3.seen("get")]
    # Two reads, and a check of both its ends. Each of the others was read or checked once.
    assert [fetched.count(key) for key in (quiet, busy[0], busy[4])] == [4, 1, 1]


@pytest.mark.parametrize(("hour", "opened_ms"), [(6, T0), (-9, T0 - 9 * HOUR)], ids=["filed late", "long"])
def test_a_cold_object_is_restored_where_an_earlier_read_showed_that_it_is_needed(rig, s3, hour, opened_ms):
    for each in range(-30, 7):
        s3.put(key_of("a", each), packed([line(T0 + each * HOUR + 1, LONG_TEXT)]))
    s3.put(needed := key_of("a", hour, 1), packed([line(opened_ms, LONG_TEXT), line(T0, "wanted")]))
    rig.finish(rig.submit("a", startTsMs=T0 - 30 * HOUR, endTsMs=T0 + 7 * HOUR))
    for key in (needed, key_of("a", -20), key_of("a", 5)):
        s3.objects[key].storage_class = "GLACIER"
    job = rig.submit("a", restoreColdObjects=True)
    rig.work()
    assert list(s3.restoring()) == [needed]
    s3.finish_restores()
    done = rig.finish(job)
    assert (done["jobStatus"], done["uncheckedObjects"]) == ("DONE", 0)
    assert done["deliveredLines"] == 2 + (opened_ms == T0)


def test_an_earlier_read_does_not_rule_out_an_object_that_is_replaced_before_its_check(rig, s3):
    # Its read takes a sample, but does not show as much as a check would of when it closed.
    s3.put(key := key_of("a", 6), timeless_gzip(as_json(events(evenly(6 * HOUR, HOUR)))))
    rig.finish(rig.submit("a", startTsMs=T0 + 6 * HOUR, endTsMs=T0 + 7 * HOUR, isDryRun=True))
    s3.put(key_of("a", 0), packed([line(T0, "on time")]))
    job = rig.listed("a")
    s3.put(key, packed([line(T0, "late")]))
    assert rig.finish(job)["deliveredLines"] == 2


@pytest.mark.parametrize(("last_ms", "ending"), [(HOUR, ("FAILED", 0)), (-21 * HOUR, ("DONE", 1))])
def test_a_read_may_call_for_a_cold_object_of_fluentds_but_does_not_rule_it_out(rig, s3, last_ms, ending):
    for ms in range(T0 - 30 * HOUR, T0, HOUR):
        s3.put(key_at("a/%Y/%m/%d/%H/%Y%m%d%H_0.gz", ms), packed([line(ms, "hourly")]))
    s3.put(
        key := "a/2024/07/02/12/2024070212_1.gz", fluentd_object([-22 * HOUR + 1, 0, *[last_ms] * 3], HOUR)
    )
    rig.finish(rig.submit("a", startTsMs=T0 - 22 * HOUR, endTsMs=T0 - 21 * HOUR))
    s3.objects[key].storage_class = "GLACIER"
    ended = rig.finish(rig.submit("a"))
    assert (ended["jobStatus"], ended["uncheckedObjects"]) == ending


@pytest.mark.parametrize(
    ("last_ms", "header_ms"), [(-8 * HOUR, HOUR), (HOUR, -T0)], ids=["only a check", "only a read"]
)
def test_a_long_object_is_found_after_a_read_whichever_shows_its_end(rig, s3, last_ms, header_ms):
    s3.put_all({key_of("a", hour): packed([line(T0 + hour * HOUR, "x")]) for hour in range(-30, 0)})
    s3.put(key_of("a", -9, 1), fluentd_object([-9 * HOUR + 1, 0, *[last_ms] * 3], header_ms))
    rig.finish(rig.submit("a", startTsMs=T0 - 9 * HOUR, endTsMs=T0 - 8 * HOUR))
    assert [rig.finish(rig.submit("a"))["deliveredLines"] for _ in range(2)] == [1, 1]


def test_a_whole_read_corrects_an_earlier_checks_guess(rig, s3):
    s3.put_all({key_of("a", hour): packed([line(T0 + hour * HOUR, "x")]) for hour in range(-30, 0)})
    s3.put(key_of("a", -9, 1), fluentd_object([-9 * HOUR + 1, 0], -T0))
    assert rig.finish(rig.submit("a", startTsMs=T0 + HOUR, endTsMs=T0 + 2 * HOUR))["checkedObjects"] > 9
    rig.finish(rig.submit("a", startTsMs=T0 - 9 * HOUR, endTsMs=T0 - 8 * HOUR))
    assert rig.finish(rig.submit("a"))["deliveredLines"] == 1


@pytest.mark.parametrize("was_read", [False, True])
@pytest.mark.parametrize("writer", ["zstd", "csv", "otlp", "parquet", "zip", "bzip2"])
def test_a_job_finds_an_object_with_its_newest_record_first(rig, s3, writer, was_read):
    put_at(s3, key_of("a", 9), WRITERS[writer](events(evenly(-HOUR, 10 * HOUR)[::-1])), 9 * HOUR)
    if was_read:
        rig.finish(rig.submit("a", startTsMs=T0 + 8 * HOUR, endTsMs=T0 + 9 * HOUR))
    for _ in range(2):
        job = rig.submit("a")
        assert rig.finish(job)["deliveredLines"] == 300
    (listed,) = rig.act("job-objects", job)["objects"]
    assert listed["reason"] == "it starts after the range, and its records may go back into it"


@pytest.mark.parametrize("writer", ["zstd", "gzip with no time"])
def test_a_read_shows_the_backlog_that_a_check_would_see_and_spares_that_check(rig, s3, writer):
    times = [*evenly(8 * HOUR, 1000, 5), *evenly(0, HOUR, 300), *evenly(8 * HOUR + 1000, HOUR // 2)]
    put_at(s3, key_of("a", 8), WRITERS[writer](events(times)), 9 * HOUR)
    rig.finish(rig.submit("a", startTsMs=T0 + 8 * HOUR, endTsMs=T0 + 9 * HOUR))
    assert rig.finish(rig.submit("a"))["deliveredLines"] == 300
    assert len(s3.seen("get")) == 2


@pytest.mark.parametrize(("writer", "ending"), [("zstd", ("FAILED", 0)), ("bzip2", ("DONE", 1))])
def test_a_read_that_took_no_sample_leaves_a_cold_object_unchecked(rig, s3, writer, ending):
    put_at(s3, key := key_of("a", 9), WRITERS[writer](events(evenly(-HOUR, 10 * HOUR)[::-1])), 9 * HOUR)
    rig.finish(rig.submit("a", startTsMs=T0 + 8 * HOUR, endTsMs=T0 + 9 * HOUR))
    s3.objects[key].storage_class = "GLACIER"
    ended = rig.finish(rig.submit("a"))
    assert (ended["jobStatus"], ended["uncheckedObjects"]) == ending


def lines_once_restored(rig, s3, key):
    s3.objects[key].storage_class = "GLACIER"
    job = rig.submit("a", restoreColdObjects=True)
    rig.work()
    s3.finish_restores()
    return rig.finish(job)["deliveredLines"]


UNSAMPLED = {
    "bzip2, by pod": lambda made: bz2.compress(as_json(made + events(evenly(-9 * HOUR + 1, HOUR, 4000)))),
    "zipped table": lambda made: zipped({"a.parquet": as_parquet(made)}),
    "gzipped table": lambda made: timeless_gzip(as_parquet(made)),
}


@pytest.mark.parametrize("writer", UNSAMPLED)
def test_a_cold_object_that_a_read_did_not_sample_is_still_its_roots_last(rig, s3, writer):
    data = UNSAMPLED[writer](events(evenly(-9 * HOUR, 10 * HOUR, 1000)))
    put_at(s3, key := key_of("a", -9), data, -9 * HOUR + 60_000)
    s3.objects[key].etag = s3.objects[key].etag[:-1] + '-2"'
    rig.finish(rig.submit("a", startTsMs=T0 - 9 * HOUR, endTsMs=T0 - 8 * HOUR))
    assert lines_once_restored(rig, s3, key) == 100


def test_so_is_one_of_fluentds_whose_last_lines_are_stragglers(rig, s3):
    put_at(
        s3,
        key := "a/2024/07/02/12/2024070212_0.gz",
        fluentd_object([-22 * HOUR + 1, 0, *[-21 * HOUR] * 3], HOUR),
        HOUR,
    )
    s3.put_all(
        {
            key_at("a/%Y/%m/%d/%H/%Y%m%d%H_0.gz", T0 + h * HOUR): packed([line(T0 + h * HOUR, "x")])
            for h in range(-45, -22)
        }
    )
    rig.finish(rig.submit("a", startTsMs=T0 - 22 * HOUR, endTsMs=T0 - 21 * HOUR))
    assert lines_once_restored(rig, s3, key) == 1


def test_a_read_of_a_small_zipped_table_calls_for_it_once_it_is_cold(rig, s3):
    put_at(s3, key := key_of("a", 6), UNSAMPLED["zipped table"](events(evenly(0, HOUR, 20))), 7 * HOUR)
    assert rig.finish(rig.submit("a", hours=7))["deliveredLines"] == 20
    assert lines_once_restored(rig, s3, key) == 20


def test_such_a_table_is_checked_once_after_its_read(rig, s3):
    put_at(s3, key_of("a", 6), UNSAMPLED["zipped table"](events(evenly(6 * HOUR, HOUR, 20))), 7 * HOUR)
    rig.finish(rig.submit("a", hours=7))
    gets = []
    for _ in range(2):
        s3.requests.clear()
        rig.finish(rig.submit("a"))
        gets.append(len(s3.seen("get")))
    assert gets == [1, 0]


def test_zipped_tables_that_are_read_whole_do_not_lead_back_through_the_horizon(rig, s3):
    for hour in range(-12, 2):
        made = [(iso(ms), text) for ms, text in events(evenly(hour * HOUR, HOUR - 60_000, 600))]
        put_at(s3, key_of("a", hour), UNSAMPLED["zipped table"](made), (hour + 1) * HOUR - 30_000)
    done = rig.finish(rig.submit("a"))
    assert (done["deliveredLines"], done["totalObjects"]) == (600, 3)


@pytest.mark.parametrize("was_read", [False, True])
def test_a_long_second_record_does_not_hide_that_the_newest_is_first(rig, s3, was_read):
    made = events(evenly(-HOUR, 10 * HOUR)[::-1])
    made[1] = (made[1][0], LONG_TEXT)
    put_at(s3, key_of("a", 9), timeless_gzip(as_json(made)), 9 * HOUR)
    if was_read:
        rig.finish(rig.submit("a", startTsMs=T0 + 8 * HOUR, endTsMs=T0 + 9 * HOUR))
    assert rig.finish(rig.submit("a"))["deliveredLines"] == 300


def test_a_small_zipped_table_keeps_its_end_once_it_is_read_and_checked(rig, s3):
    for hour in range(-20, 1):
        data = UNSAMPLED["zipped table"](events(evenly(hour * HOUR, HOUR // 2, 20)))
        put_at(s3, key_at("a/app-%Y-%m-%dT%H.zip", T0 + hour * HOUR), data, 300 * DAY)
    rig.finish(rig.submit("a", startTsMs=T0 - 20 * HOUR, endTsMs=T0))
    first, *later = [rig.finish(rig.submit("a"))["totalObjects"] for _ in range(3)]
    assert first <= 3 and later == [first, first]


@pytest.mark.parametrize(
    ("suffix", "writer"), [("", as_json), (".zst", WRITERS["zstd"])], ids=["plain", "fetched whole"]
)
def test_a_copy_of_logrotates_files_is_remembered_to_state_its_ends_also_after_their_reads(
    rig, s3, suffix, writer
):
    for ms in range(-25 * 7 * DAY - 3 * DAY, 0, 7 * DAY):
        data = writer(events(evenly(ms, 7 * DAY, 7 * 24), 160))
        s3.put(key_at(f"a/app.log-%Y%m%d{suffix}", T0 + ms + 7 * DAY), data)
    first = rig.finish(rig.submit("a", isDryRun=True))
    rig.finish(rig.submit("a", startTsMs=T0 - 180 * DAY, endTsMs=T0, isDryRun=True))
    last = rig.finish(rig.submit("a", isDryRun=True))
    assert [(each["filteredLines"], each["totalObjects"]) for each in (first, last)] == [(1, 2)] * 2
