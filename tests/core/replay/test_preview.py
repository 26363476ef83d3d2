"""A preview that calls its lines the earliest is compared with a scan of the whole range."""

import os
import random

import pytest

from hydration_core.replay import preview as previews
from hydration_core.time_range import TimeRange
from tests.support.numbered import HOUR, T0, key_of, line, packed, put
from tests.support.reading import archive_at
from tests.support.searching import search_and_read

SPAN = TimeRange(T0, T0 + 6 * HOUR)


@pytest.fixture(autouse=True)
def ample_time(monkeypatch):
    monkeypatch.setattr(previews, "READING_SECONDS", 600)
    monkeypatch.setattr(previews, "LOOKING_BACK_SECONDS", 600)


def previewed(root, limit):
    found = previews.preview(archive_at(root).source, SPAN, [], {}, limit)
    return [record.time_ns for record in found.records], found.are_earliest


@pytest.mark.parametrize("seed", range(int(os.environ.get("PROPERTY_SEEDS", "15"))))
def test_the_earliest_lines_are_those_of_a_whole_scan(tmp_path, seed):
    rng = random.Random(seed)
    for hour in range(-3, 9):
        for writer in range(rng.randint(1, 2)):
            on_time = sorted(T0 + hour * HOUR + rng.randrange(HOUR) for _ in range(4))
            # After the first line, so that a check of the object's start gives no hint of it.
            late = [T0 + rng.randrange(HOUR)] if rng.random() < 0.3 else []
            times = on_time[:2] + late + on_time[2:]
            put(tmp_path, key_of(f"a/w{writer}", hour), packed(line(ms, "x") for ms in times))
    records, _ = search_and_read(archive_at(tmp_path), SPAN)
    scanned = sorted(record.time_ns for record in records)
    limit = rng.randint(1, 6)
    assert previewed(tmp_path, limit) == (scanned[:limit], True)


def test_lines_are_a_sample_unless_the_whole_range_was_read(tmp_path, monkeypatch):
    first = put(tmp_path, key_of("a", 0), packed(line(T0 + n, "x") for n in (1, 2, 3)))
    put(tmp_path, key_of("a", 4), packed([line(T0 + 4 * HOUR, "x")]))
    assert previewed(tmp_path, 2)[1]
    monkeypatch.setattr(previews, "PREVIEW_STORED_BYTES", first.stat().st_size)
    assert not previewed(tmp_path, 2)[1]


@pytest.mark.parametrize("limit", [2, 20])
def test_lines_are_a_sample_if_a_neighbour_could_not_be_checked(tmp_path, limit):
    put(tmp_path, key_of("a", 0), packed(line(T0 + n, "x") for n in (1, 2, 3)))
    put(tmp_path, key_of("a", 12), packed([line(T0, "filed late")])[:12])
    assert not previewed(tmp_path, limit)[1]
