"""Before 3.7, Loki keeps one of the entries that have the same stream, time and text."""

from collections import Counter
from itertools import product

import pytest

from hydration_core.destinations.loki.equal_lines import slot_of
from hydration_core.destinations.settings import LokiSettings
from hydration_core.record import Record, Seat, format_time
from hydration_core.scan.ranks import Ranks
from tests.core.destinations.lines import HOUR, T0, Job, line

SECOND = 10**9


@pytest.fixture
def older(loki):
    loki.version, loki.max_age_hours = "3.6.2", None
    return loki


def job_for(loki, **more):
    return Job(LokiSettings(url=loki.url, max_age="unlimited", **more))


def object_of(job, pod, times):
    """The same words at each of these times."""
    records, ranks = job.tag([line("ready", ns=ns) for ns in times], key=f"pod {pod}"), Ranks()
    for record in records:
        record.seat = Seat(T0 // HOUR, pod)
        ranks.give(record)
    return records


def send(job, records, at_once):
    for first in range(0, len(records), at_once):
        assert not job.deliver(records[first : first + at_once]).unsent


def lanes(entries):
    return Counter(entry["stream"].get("hydration_lane") for entry in entries)


def test_fifty_pods_that_log_the_same_words_each_second_get_a_slot_for_every_line_of_an_hour():
    ranks, slots = [Ranks() for _ in range(50)], set()
    for second, pod in product(range(3600), range(50)):
        record = Record(T0 + second * SECOND, "ready", {}, {}, seat=Seat(T0 // HOUR, pod))
        ranks[pod].give(record)
        slots.add(slot_of(record))
    assert (len(slots), {lane for lane, _ in slots}) == (180_000, {""})


def test_three_thousand_pods_lose_no_line_and_a_resend_adds_none(older):
    job = job_for(older)
    records = [record for pod in range(3000) for record in object_of(job, pod, [T0, T0])]
    send(job, records, 3000)
    send(job, records[::-1], 701)
    entries = older.of(job.id)
    assert [entry["metadata"]["hydration_id"] for entry in entries] == [record.id for record in records]
    assert sorted(lanes(entries).values()) == [1000, *[1250] * 4]


@pytest.mark.parametrize("version", ["3.6.2", "release-3.2.x-684e12f", "k245-8f1c3a2", None])
@pytest.mark.parametrize("fraction", [0, 123_456_000, 123_456_789])
def test_a_line_keeps_its_text_its_millisecond_and_its_order_and_has_its_exact_time(older, version, fraction):
    job, older.version, ns = job_for(older), version, T0 + fraction
    records = [record for pod in range(2) for record in object_of(job, pod, [ns, ns])]
    send(job, records, 1)
    assert [
        (entry["line"], entry["ns"] // 10**6, entry["metadata"], entry["stream"].keys())
        for entry in sorted(older.of(job.id), key=lambda entry: entry["ns"])
    ] == [
        (
            "ready",
            ns // 10**6,
            {"hydration_id": record.id, "hydration_time": format_time(ns)},
            {"hydration_job_id", "hydration_hour"},
        )
        for record in records
    ]


def test_from_3_7_on_times_and_streams_are_left_alone(older):
    job, older.version = job_for(older), "3.7.6"
    job.deliver(object_of(job, 9999, [T0 + 1] * 4))
    assert [(entry["ns"], len(entry["stream"])) for entry in older.of(job.id)] == [(T0 + 1, 2)] * 4


def test_no_two_seats_or_ranks_share_a_slot():
    hours, numbers = [*range(-6, 7), 10_000], [0, 1, 2, 6, 7, 62, 63, 624, 625, 626, 10**6]
    ranks = [rank for edge in (1, 100, 1100, 11_100, 261_100, 10**7) for rank in (edge - 1, edge, 4 * edge)]
    records = [
        Record(T0, "", {}, {}, rank=rank, seat=Seat(T0 // HOUR + hour, number, restarts))
        for hour, number, restarts, rank in product(hours, numbers, range(2), ranks)
    ]
    slots = set(map(slot_of, records))
    assert len(slots) == len(records)
    assert {ns // 10**6 for _, ns in slots} == {T0 // 10**6}


@pytest.mark.parametrize("number", [0, 7, 63, 625])
def test_an_objects_lines_in_a_millisecond_keep_their_order(number):
    seat, ranks = Seat(T0 // HOUR, number), [*range(12_000), 261_099]
    times = [slot_of(Record(T0, "", {}, {}, rank=rank, seat=seat))[1] for rank in ranks]
    assert times == sorted(set(times))


def test_ranks_tell_the_lines_of_a_millisecond_apart_in_any_order_of_times():
    ranks, records = Ranks(), [line(ns=T0 + ms * 10**6) for _ in range(2) for ms in range(70_000)]
    for record in records:
        ranks.give(record)
    assert len({(record.time_ns, record.rank) for record in records}) == len(records)
    assert max(record.rank for record in records) == 3


def test_a_field_cannot_put_its_line_in_another_lane(older):
    job = job_for(older, stream_labels=("hydration.lane",))
    (first,), (other,) = object_of(job, 0, [T0]), object_of(job, 2500, [T0])
    first.facets = {"hydration.lane": slot_of(other)[0]}
    job.deliver([first, other])
    assert len(older.of(job.id)) == 2
