"""A live log that is synced to the bucket again between a job's listing and its read."""

import hashlib
import json

import pytest

from hydration_core.replay import grown_objects
from tests.support.client import complete, outcome
from tests.support.numbered import T0, line, numbers

KEY = "a/app.log"


def text(*ns, length=10):
    return "".join(json.dumps(line(T0, "x" * length, n=n)) + "\n" for n in ns).encode()


@pytest.fixture
def job(rig, s3):
    s3.put(KEY, text(1, 2))
    return rig.listed("a", destination="local")


def test_one_that_has_grown_is_read_as_it_is_now(rig, s3, job):
    s3.put(KEY, text(1, 2, 3))
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(3), [1, 2, 3])


def test_so_it_is_in_a_refresh(rig, s3, job):
    rig.finish(job)
    s3.put(KEY, text(1, 2, 3))
    rig.act("refresh", job)
    rig.run(rig.next_part())
    s3.put(KEY, text(1, 2, 3, 4))
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(4), [1, 2, 3, 4])


def test_also_if_it_grows_again_during_the_comparison(rig, s3, job, monkeypatch):
    digests, versions = grown_objects._digests, [text(1, 2, 3, 4)]

    def after_a_sync(*given):
        if versions:
            s3.put(KEY, versions.pop())
        return digests(*given)

    monkeypatch.setattr(grown_objects, "_digests", after_a_sync)
    s3.put(KEY, text(1, 2, 3))
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(4), [1, 2, 3, 4])


def test_an_outage_during_the_comparison_is_waited_for(rig, s3, job, monkeypatch):
    digests = grown_objects._digests

    def in_an_outage(*given):
        s3.down = True
        try:
            return digests(*given)
        finally:
            s3.down = False

    s3.put(KEY, text(1, 2, 3))
    with monkeypatch.context() as once:
        once.setattr(grown_objects, "_digests", in_an_outage)
        rig.work()
    assert outcome(rig.finish(job)) == complete(3)


def test_one_that_has_given_lines_is_not_sent_again_unasked(rig, s3, job):
    rig.db.rows("UPDATE objects SET filtered_lines = 1, cursor = 1")
    s3.put(KEY, text(1, 2, 3))
    assert f"{KEY}: replaced after it was listed" in rig.finish(job)["errorMsg"]


@pytest.mark.parametrize("held", [(3,), (3, 4, 5), (1, 3, 2)], ids=["shorter", "longer", "the same start"])
def test_one_that_was_begun_anew_fails_by_name(rig, s3, job, held):
    s3.put(KEY, text(*held))
    failed = rig.finish(job)
    assert (failed["jobStatus"], failed["deliveredLines"]) == ("FAILED", 0)
    assert f"{KEY}: replaced after it was listed" in failed["errorMsg"]


@pytest.mark.parametrize(("part_mib", "status"), [(5, "DONE"), (8, "DONE"), (6, "FAILED")])
def test_a_multipart_upload_is_known_by_the_usual_sizes_of_its_parts(rig, s3, part_mib, status):
    s3.put(KEY, data := text(*range(90), length=100_000))
    size = part_mib << 20
    digests = [hashlib.md5(data[start : start + size]).digest() for start in range(0, len(data), size)]
    whole = hashlib.md5(b"".join(digests)).hexdigest()
    s3.objects[KEY].etag = f'"{whole}-{len(digests)}"'
    job = rig.listed("a", destination="local")
    s3.put(KEY, data + text(90))
    ended = rig.finish(job)
    assert (ended["jobStatus"], ended["totalLines"]) == (status, 91 * (status == "DONE"))
