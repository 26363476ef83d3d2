"""The index in `make chaos`: builds that meet faults, and jobs that look for a few lines meanwhile and afterwards."""

import random
import threading

from tests.support.client import ENDED, hydrate_body
from tests.support.numbered import numbered
from tests.support.waiting import wait_for

# Hours, objects in an hour, lines in an object. It spans two days.
SHAPE = (16, 2, 200)
_OBJECTS, _NEEDLES = SHAPE[0] * SHAPE[1], 3


def start_builds(run, count):
    """Of one new archive, all at once."""
    archive = f"indexed-{len(run.s3.objects)}"
    run.s3.put_all(dict(numbered(archive, *SHAPE)))
    body = hydrate_body(archive, SHAPE[0])
    run.building[archive] = [run.cluster.ok("build-index", body)["jobId"] for _ in range(count)]
    _seek(run, archive)


def stall_a_write(run):
    """Returns what lets the write through, once a builder is in it."""
    released = threading.Event()
    run.index_s3.fail("stall", on="put", until=released)
    start_builds(run, 1)
    wait_for(lambda: not run.index_s3.faults_left(), "a write to the index", 300)
    return released


def damage_a_file(run):
    """Of an archive whose builds have been audited."""
    if not (run.indexed or run.building):
        start_builds(run, 1)
    wait_for(lambda: (run.keep_busy(), run.indexed)[1], "an ended index job", 300)
    archive = run.indexed.pop()
    key = run.chance.choice([key for key in sorted(run.index_s3.objects) if key.startswith(f"{archive}-")])
    data = bytearray(run.index_s3.objects[key].data)
    data[run.chance.randrange(len(data))] ^= 1 << run.chance.randrange(8)
    run.index_s3.put(key, bytes(data))
    _seek(run, archive)


def audit_ended_builds(run):
    for archive, jobs in list(run.building.items()):
        seen = [run.cluster.progress(job) for job in jobs]
        if all(each["jobStatus"] in ENDED for each in seen):
            del run.building[archive]
            for each in seen:
                accounted = each["jobStatus"], each["totalObjects"] + each["skippedObjects"]
                run.require(accounted == ("DONE", _OBJECTS), each["jobId"], f"built {each['jobSummary']}")
            left = run.cluster.ok("estimate", hydrate_body(archive, SHAPE[0], query='"absent"'))["objects"]
            run.require(left == 0, jobs[0], f"left {left} objects out of the index")
            run.tally.update({"index jobs DONE": len(jobs)})
            run.indexed.append(archive)
            _seek(run, archive)


def _seek(run, archive):
    run.submit(archive, SHAPE, only=set(random.Random(archive).sample(range(_OBJECTS * SHAPE[2]), _NEEDLES)))
