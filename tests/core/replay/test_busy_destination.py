"""A destination that answers 429 in the middle of a large object."""

import json
import random
import time
from functools import partial
from itertools import count

import pytest

from hydration_core.destinations.sender import Sender
from hydration_core.replay import batcher
from hydration_core.replay.consumers import sending
from tests.support.client import complete, outcome
from tests.support.numbered import T0, key_of, line
from tests.support.s3 import S3Server

LINES = 100
TEXT = random.Random(1).randbytes(40_000).hex()
LARGE = "".join(json.dumps(line(T0, TEXT, n=n)) + "\n" for n in range(LINES)).encode()


@pytest.fixture
def s3(rig, monkeypatch):
    with S3Server() as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        rig.configure(storage=server.storage_url)
        server.put(key_of("a", 0), LARGE)
        yield server


def answer_429(receiver, when, seconds):
    """`when` takes the request's number, from 1. Two that arrive together each get their own."""
    answer, numbers = receiver.answer, count(1)
    busy = 429, {"Retry-After": str(seconds)}, b""
    receiver.answer = lambda request: busy if when(next(numbers)) else answer(request)


def test_the_object_is_fetched_once(rig, s3, receiver, monkeypatch):
    # Each wait is then longer than a small part would sit out.
    monkeypatch.setattr(sending, "Sender", partial(Sender, patience=0))
    # On a busy machine, a batch would otherwise go before it is full, which makes one more.
    monkeypatch.setattr(batcher, "_LINGER_SECONDS", 3600)
    answer_429(receiver, lambda number: number in (2, 4), seconds=0)
    assert outcome(rig.finish(rig.submit("a"))) == complete(LINES)
    assert (len(s3.seen("get")), len(receiver.lines), len(receiver.requests)) == (1, LINES, 6)


@pytest.mark.parametrize(("first", "seconds"), [(1, 60), (2, 100)], ids=["from the start", "for long"])
def test_an_outage_still_frees_the_worker(rig, s3, receiver, first, seconds):
    answer_429(receiver, lambda number: number >= first, seconds)
    job = rig.listed("a")
    assert rig.run(rig.next_part()).startswith("destination down")
    assert "429" in rig.progress(job)["waitingFor"]


@pytest.mark.parametrize("stop", ["pause", "cancel", "shutdown"])
def test_a_stop_ends_the_wait(rig, s3, receiver, stop):
    answer_429(receiver, lambda number: number == 2, seconds=80)
    job, stopped = rig.listed("a"), []

    def deadline():
        if len(receiver.requests) >= 2 and not stopped:
            stopped.append(stop == "shutdown" or rig.act(stop, job))
        return time.monotonic() + 7 if stopped and stop == "shutdown" else None

    assert rig.run(rig.next_part(), deadline).startswith("stopped")
    assert len(receiver.lines) < LINES
