"""A sync with --delete, after logrotate's delaycompress: a compressed object takes the place of a plain one."""

import gzip
from datetime import timedelta

import pytest

from tests.support.client import complete, outcome
from tests.support.numbered import T0, key_of, line, numbers, packed

KEY = "a/app.log-20240703"


def lines(*ns):
    return packed([line(T0, "x", n=n) for n in ns])


@pytest.fixture
def plain(s3):
    s3.put("a/other.log", lines(0))
    s3.put(KEY, gzip.decompress(lines(1, 2)))
    return s3.objects[KEY]


def compress(s3, key=KEY, later=timedelta(days=1), ns=(1, 2)):
    s3.put(f"{key}.gz", lines(*ns))
    s3.objects[f"{key}.gz"].modified = s3.objects[key].modified + later
    s3.delete(key)


def refreshed(rig, job):
    rig.act("refresh", job)
    done = rig.finish(job)
    assert (done["jobStatus"], done["deliveredLines"]) == ("DONE", len(rig.logs(job)))
    return numbers(rig.logs(job))


@pytest.mark.usefixtures("plain")
def test_a_refresh_holds_each_line_once(rig, s3):
    rig.finish(job := rig.submit("a", destination="local"))
    compress(s3, ns=(1, 2, 3))
    assert refreshed(rig, job) == refreshed(rig, job) == [0, 1, 2, 3]
    assert [each["key"] for each in rig.act("job-objects", job)["objects"]] == [f"{KEY}.gz", "a/other.log"]


def test_so_it_does_for_an_object_that_a_check_led_to(rig, s3):
    s3.put(key := key_of("a", 6).removesuffix(".gz"), gzip.decompress(lines(1, 2)))
    rig.finish(job := rig.submit("a", destination="local"))
    compress(s3, key)
    assert refreshed(rig, job) == [1, 2]


@pytest.mark.usefixtures("plain")
def test_one_that_goes_before_its_read_fails_by_name_until_a_retry(rig, s3):
    job = rig.listed("a", destination="local")
    compress(s3)
    assert f"{KEY}: deleted after it was listed" in rig.finish(job)["errorMsg"]
    rig.act("retry", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(3), [0, 1, 2])


@pytest.mark.usefixtures("plain")
@pytest.mark.parametrize("later", [timedelta(hours=-1), timedelta(days=31)], ids=["older", "much later"])
def test_another_objects_lines_do_not_replace_its_own(rig, s3, later):
    rig.finish(job := rig.submit("a", destination="local"))
    compress(s3, later=later, ns=[3])
    assert refreshed(rig, job) == [0, 1, 2, 3]


@pytest.mark.usefixtures("plain")
def test_nor_do_those_of_one_that_the_job_has_read_beside_it(rig, s3):
    s3.put(f"{KEY}.gz", lines(3))
    rig.finish(job := rig.submit("a", destination="local"))
    s3.delete(KEY)
    assert refreshed(rig, job) == [0, 1, 2, 3]


def test_one_that_is_still_there_keeps_its_lines_though_the_listing_has_it_on_another_page(
    rig, s3, monkeypatch
):
    monkeypatch.setattr("hydration_core.replay.finder_run._OBJECTS_PER_WRITE", 1)
    s3.put(key := key_of("a", 0).removesuffix(".gz"), gzip.decompress(lines(1)))
    rig.finish(job := rig.submit("a", destination="local"))
    s3.put(f"{key}.gz", lines(2))
    assert refreshed(rig, job) == [1, 2]


@pytest.mark.usefixtures("plain")
def test_a_retry_is_refused_if_the_job_has_the_compressed_one_too(rig, s3):
    s3.put(f"{KEY}.gz", lines(1, 2))
    job = rig.listed("a", destination="local")
    s3.delete(KEY)
    assert rig.finish(job)["jobStatus"] == "FAILED"
    assert f"{KEY} is gone" in rig.refused("retry", {"jobId": job})


@pytest.mark.parametrize("was_read", [False, True])
def test_the_closing_listing_of_a_paused_job_follows_it_and_reads_what_is_new(rig, s3, was_read):
    s3.put(key := key_of("a", 0).removesuffix(".gz"), gzip.decompress(lines(1, 2)))
    s3.put(key_of("a", 1), lines(0))
    job = (rig.started if was_read else rig.listed)("a", 2, destination="local")
    rig.act("pause", job)
    compress(s3, key, ns=(1, 2, 3))
    rig.act("resume", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(4), [0, 1, 2, 3])
