"""Files that rotation moves to another day's folder, where lines with no time would get another."""

import json

import pytest

from tests.support.client import complete, outcome
from tests.support.numbered import T0, line, numbers, put
from tests.support.rotation import append, move


@pytest.fixture
def log(rig):
    append(put(rig.root, "a/2024/07/03/other.log", b""), 0)
    return rig.root / "a/2024/07/03/app.log"


@pytest.mark.parametrize("how", ["copy", "compress"])
@pytest.mark.parametrize("day", ["04", "09"])
@pytest.mark.parametrize("head", [b"", b"starting\n" * 200], ids=["bare", "banner"])
def test_one_that_goes_there_before_its_read_is_followed(rig, log, how, day, head):
    log.write_bytes(head + json.dumps(line(T0, "x" * 5000, n=1)).encode() + b"\n")
    job = rig.listed("a", destination="local", query="n >= 0")
    append(log, 2)
    move(log, log.parent.with_name(day), how)
    assert (rig.finish(job)["jobStatus"], numbers(rig.logs(job))) == ("DONE", [0, 1, 2])


def test_the_copy_is_held_once_where_the_range_has_both_days(rig, log):
    append(log, 1, 2)
    job = rig.listed("a", hours=48, destination="local")
    move(log, log.parent.with_name("04"), "compress")
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(3), [0, 1, 2])


@pytest.mark.parametrize("how", ["copy", "compress"])
@pytest.mark.parametrize("more", [[], [1]])
def test_one_that_states_no_time_is_not_taken_for_the_start_of_another_days(rig, log, how, more):
    log.write_bytes(b"starting\n" * 200)
    job = rig.listed("a", hours=48, destination="local")
    append(log, *more)
    move(log, log.parent.with_name("04"), how)
    assert "a/2024/07/03/app.log: deleted after it was listed" in rig.finish(job)["errorMsg"]
