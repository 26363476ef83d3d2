"""Whole rotations at any point of a job: between its steps, and between any two looks at a file."""

import os
import random
from collections import Counter

import pytest

from hydration_core.replay.copy_tracing import CopyTracing
from hydration_core.storage.base import in_pages
from hydration_core.storage.folder import changes, copying, reading
from hydration_core.storage.folder.reading import FolderStorage
from tests.support.client import ENDED, complete, outcome
from tests.support.numbered import numbers, put
from tests.support.rotation import append, rotation_steps


class Logs:
    """A folder for each service. Their lines are numbered in the order of writing."""

    def __init__(self, top, *, copies, delays, old):
        self.top, self.count = top, 0
        self._copies, self._delays, self._old, self._rotations = copies, delays, old, Counter()

    def write(self, service):
        log = self.top / service / "app.log"
        append(log if log.exists() else put(self.top, f"{service}/app.log", b""), self.count, self.count + 1)
        self.count += 2

    def rotate(self, service):
        self.write(service)
        self._rotations[service] += 1
        old = self._old.replace("SERVICE", service)
        list(rotation_steps(self.top / service, self._rotations[service], self._copies, self._delays, old))


def rotate_after_a_listing(monkeypatch, logs):
    """Once, before the listed files are compared with the job's."""
    begin, services = CopyTracing.begin, ["web"]

    def rotating(tracing):
        while services:
            logs.rotate(services.pop())
        begin(tracing)

    monkeypatch.setattr(CopyTracing, "begin", rotating)


def test_a_file_that_takes_the_name_of_a_listed_one_is_not_taken_for_its_copy(rig, monkeypatch):
    logs = Logs(rig.root / "a", copies=False, delays=True, old="../old/app.log.{0}")
    logs.rotate("web")
    logs.write("web")
    rig.finish(job := rig.submit("a", destination="local"))
    rotate_after_a_listing(monkeypatch, logs)
    rig.act("refresh", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job)), logs.count) == (complete(4), [0, 1, 2, 3], 6)


def test_a_file_that_has_grown_and_goes_just_after_its_listing_is_held_once(rig, monkeypatch):
    monkeypatch.setattr(changes, "MOST_ENTRIES_COMPARED", 0)
    logs = Logs(rig.root / "a", copies=True, delays=True, old="../0-old/app.log.{0}")
    logs.write("web")
    logs.rotate("web")
    logs.write("web")
    rig.finish(job := rig.submit("a", destination="local"))
    logs.write("web")
    rotate_after_a_listing(monkeypatch, logs)
    rig.act("refresh", job)
    ended, held = rig.finish(job), numbers(rig.logs(job))
    assert (outcome(ended), held[:8]) == (complete(len(set(held))), list(range(8)))


def test_a_new_file_is_found_under_the_key_of_one_that_was_listed_twice(rig):
    for name in ("app.log", "kept"):
        append(put(rig.root, f"a/{name}", b""), 0, 1)
    job = rig.listed("a", destination="local")
    append(put(rig.root, "a/app.log", b""), 2, 3)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(4), [0, 1, 2, 3])


@pytest.mark.parametrize("seed", range(int(os.environ.get("PROPERTY_SEEDS", 8))))
def test_a_job_that_is_done_holds_each_earlier_line_once(rig, monkeypatch, seed):
    play(rig, monkeypatch, seed)


@pytest.mark.parametrize("seed", range(int(os.environ.get("PROPERTY_SEEDS", 16))))
def test_so_it_does_in_folders_too_large_to_be_scanned_again(rig, monkeypatch, seed):
    monkeypatch.setattr(changes, "MOST_ENTRIES_COMPARED", 0)
    if seed // 4 % 2:
        monkeypatch.setattr(reading, "in_pages", lambda entries, _, __, *rest: in_pages(entries, 2, 2, *rest))
        monkeypatch.setattr(copying, "SYNC_SECONDS", 0)
    play(rig, monkeypatch, seed)


def play(rig, monkeypatch, seed):
    rng, services, rotations_left = random.Random(seed), ["api", "web"], 0
    old = rng.choice(["app.log.{0}", "../0-old/SERVICE.log.{0}", "../z-old/SERVICE.log-2024070{1}"])
    logs = Logs(rig.root / "a", copies=seed % 2, delays=seed // 2 % 2, old=old)
    for service in services:
        logs.rotate(service)
        logs.write(service)

    def may_rotate(chance):
        nonlocal rotations_left
        if rotations_left and rng.random() < chance:
            rotations_left -= 1
            logs.rotate(service := rng.choice(services))
            if rng.random() < 0.5:
                logs.write(service)

    describe = FolderStorage._describe
    monkeypatch.setattr(FolderStorage, "_describe", lambda *args: may_rotate(0.05) or describe(*args))
    job = rig.submit("a", destination="local")
    for _ in range(3):
        earlier, rotations_left = logs.count, 3
        while rig.status(job) not in ENDED:
            rig.run(part) if (part := rig.next_part()) else rig.skip_waits()
            may_rotate(0.1)
        rotations_left = 0
        if rig.status(job) == "FAILED":
            rig.act("retry", job)
        ended, held = rig.finish(job), numbers(rig.logs(job))
        assert (outcome(ended), held[:earlier]) == (complete(len(set(held))), list(range(earlier)))
        logs.write(rng.choice(services))
        rig.act("refresh", job)
