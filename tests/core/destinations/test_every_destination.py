"""The rules that all destinations share. A new one gets a rig, and its name in the lists below."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from hydration_core.destinations.base import EditableDestination, Span
from hydration_core.destinations.errors import BusyError, RefusedError
from hydration_core.destinations.registry import open_destination
from hydration_core.destinations.settings import promise
from tests.core.destinations import rigs
from tests.core.destinations.lines import HOUR, T0, Job, awkward, counts, line, numbered


def on(*names):
    real = {"opensearch", "bucket"}
    cases = [pytest.param(name, marks=[pytest.mark.backends] * (name in real)) for name in names]
    return pytest.mark.parametrize("rig", cases, indirect=True)


every = on("postgres", "otlp", "loki", "folder", "opensearch", "bucket")
ours_to_purge = on("postgres", "folder", "opensearch", "bucket")
over_http = on("otlp", "loki", "opensearch", "bucket")
log_servers = on("otlp", "loki", "opensearch")


def leaves(value):
    """The values of a line's fields as text, wherever they are."""
    if isinstance(value, dict) and value:
        return sorted(leaf for item in value.values() for leaf in leaves(item))
    if isinstance(value, str) and value.startswith('{"'):
        return leaves(json.loads(value))
    return [value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))]


def without_nul(value):
    if isinstance(value, dict):
        return {without_nul(key): without_nul(item) for key, item in value.items()}
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value


def messages(rig, job):
    return sorted(found[1] for found in rig.read(job.id))


def all_of(records):
    return sorted(record.message for record in records)


@every
def test_awkward_lines_arrive_whole(rig):
    job = Job(rig.settings)
    sent = job.tag(awkward())
    assert counts(job.deliver(sent)) == (len(sent), 0, 0)
    for record, found in zip(sent, sorted(rig.read(job.id), key=lambda found: found[0]), strict=True):
        expected = (record.time_ns, record.message, record.labels, record.facets)
        if isinstance(rig, rigs.Postgres):
            expected = tuple(map(without_nul, expected))
        if isinstance(rig, rigs.Loki):
            assert found[:2] == expected[:2]
            assert leaves({i: f for i, f in enumerate(found[2:]) if f}) == leaves(
                {i: f for i, f in enumerate(expected[2:]) if f}
            )
        else:
            assert json.dumps(found, sort_keys=True) == json.dumps(expected, sort_keys=True)


@every
def test_identical_lines_stay_apart_within_an_object_and_across_objects(rig):
    job = Job(rig.settings)
    job.deliver(job.tag([line("twin"), line("twin")], key="a"))
    job.deliver(job.tag([line("twin")], key="b"))
    assert messages(rig, job) == ["twin"] * 3


@every
def test_hours_may_come_in_any_order(rig):
    job = Job(rig.settings)
    times = [T0 + 30 * HOUR, T0, T0 + HOUR - 1, T0 + HOUR, T0 - 400 * HOUR]
    assert counts(job.replay([line(ns=ns) for ns in times])) == (5, 0, 0)
    assert sorted(found[0] for found in rig.read(job.id)) == sorted(times)


@every
def test_a_resent_batch_counts_as_delivered_and_repeats_only_where_promised(rig):
    job = Job(rig.settings)
    batch = job.tag(numbered(50))
    assert counts(job.deliver(batch)) == counts(job.deliver(batch)) == (50, 0, 0)
    if isinstance(rig, rigs.Otlp):
        assert promise(rig.settings).delivery == "at least once"
        assert messages(rig, job) == all_of(batch * 2)
    else:
        assert messages(rig, job) == all_of(batch)


@on("postgres", "opensearch")
def test_a_resent_batch_may_be_cut_elsewhere(rig):
    job = Job(rig.settings)
    records = job.tag(awkward())
    job.deliver(records[3:8])
    assert counts(job.deliver(records)) == (len(records), 0, 0)
    assert [without_nul(m) for m in messages(rig, job)] == [without_nul(m) for m in all_of(records)]


@every
def test_workers_can_race_to_prepare_and_send(rig):
    job = Job(rig.settings)
    records = job.tag(numbered(600))
    with ThreadPoolExecutor(6) as threads:
        outcomes = list(threads.map(job.deliver, [records[n : n + 100] for n in range(0, 600, 100)]))
    assert [counts(outcome) for outcome in outcomes] == [(100, 0, 0)] * 6
    assert messages(rig, job) == all_of(records)


@every
def test_a_full_batch_goes_through_and_a_crash_can_repeat_at_most_20000_lines(rig):
    job = Job(rig.settings)
    limits = job.destination.limits
    assert limits.lines * (limits.in_flight + 1) <= 20_000
    assert counts(job.replay(numbered(limits.lines))) == (limits.lines, 0, 0)
    assert len(rig.read(job.id)) == limits.lines


@log_servers
def test_a_partial_refusal_is_counted_with_its_reason_and_never_resent(rig):
    job, records = Job(rig.settings), numbered(10)
    rig.spoil(records[4])
    outcome = job.replay(records)
    assert (*counts(outcome), outcome.retries, outcome.error) == (9, 1, 0, 0, None)
    assert any(
        words in outcome.reason.backend_words for words in ("not wanted", "max entry size", "mapper_parsing")
    )
    assert messages(rig, job) == all_of(records[:4] + records[5:])
    if isinstance(rig, rigs.OpenSearch):
        assert outcome.culprits == [records[4]]


@log_servers
def test_a_413_halves_the_batch_and_rejects_only_a_line_that_is_too_large_alone(rig):
    job, records = Job(rig.settings), numbered(200)
    records[77].message = "x" * 9000
    rig.front.max_bytes = 8000
    outcome = job.replay(records)
    assert counts(outcome) == (199, 1, 0)
    assert "413" in outcome.reason.text
    assert messages(rig, job) == all_of(records[:77] + records[78:])


@on("otlp", "loki")
def test_a_line_that_outgrew_max_age_while_its_job_waited_is_rejected_unsent(rig):
    job, now = Job(replace(rig.settings, max_age="2h")), time.time_ns()
    outcome = job.replay([line("old", ns=now - 3 * HOUR), line("young", ns=now - HOUR)])
    assert (counts(outcome), messages(rig, job)) == ((1, 1, 0), ["young"])
    assert "max_age" in outcome.reason.text
    assert (counts(job.replay([line(ns=now - 3 * HOUR)])), len(rig.front.requests)) == ((0, 1, 0), 1)


@over_http
def test_a_429_is_retried_once_retry_after_has_passed(rig):
    job = Job(rig.settings)
    rig.front.script = [(429, {"Retry-After": "1"})]
    started = time.monotonic()
    outcome = job.replay(numbered(5))
    assert time.monotonic() - started >= 1
    assert (*counts(outcome), outcome.retries) == (5, 0, 0, 1)
    assert messages(rig, job) == all_of(numbered(5))


@over_http
def test_a_long_retry_after_is_handed_back_at_once(rig):
    rig.front.status = (503, {"Retry-After": "600"})
    outcome = Job(rig.settings).replay(numbered(5))
    assert isinstance(outcome.error, BusyError)
    assert (counts(outcome), outcome.error.retry_after, len(rig.front.requests)) == ((0, 0, 5), 600, 1)


@over_http
def test_a_server_that_is_down_is_a_temporary_failure(rig):
    rig.front.close()
    outcome = Job(rig.settings).replay(numbered(5), patience=0)
    assert isinstance(outcome.error, BusyError)
    assert "destination backend is unreachable" in str(outcome.error)


@on("postgres", "otlp", "loki", "opensearch", "bucket")
def test_a_wrong_credential_is_final_and_is_not_shown(rig):
    job = Job(rig.wrong_login())
    outcome = job.replay(numbered(5))
    assert isinstance(outcome.error, RefusedError)
    assert (*counts(outcome), outcome.retries) == (0, 0, 5, 0)
    assert any(cause in str(outcome.error) for cause in ("401", "403", "authentication failed"))
    assert rigs.SECRET not in f"{outcome.error} {job.settings!r}"
    assert rig.read(job.id) == []


@over_http
def test_opening_does_no_io(rig):
    open_destination("backend", rig.settings, "any").close()
    assert rig.front.requests == []


@ours_to_purge
def test_purge_deletes_this_job_alone_and_can_be_repeated(rig):
    purged, other, never_ran = Job(rig.settings), Job(rig.settings), Job(rig.settings)
    never_ran.destination.purge()
    purged.replay(numbered(5))
    other.replay(numbered(5))
    purged.destination.purge()
    purged.destination.purge()
    assert promise(rig.settings).enforces_retention
    assert (len(rig.read(purged.id)), len(rig.read(other.id))) == (0, 5)


def held(job, *spans):
    return sum(map(Counter, job.destination.count(list(spans))), Counter())


@ours_to_purge
def test_one_objects_lines_can_be_counted_and_removed_and_no_others_go(rig, monkeypatch):
    monkeypatch.setattr("hydration_core.destinations.postgres.destination.PAGES_PER_STEP", 2)
    monkeypatch.setattr("hydration_core.destinations.opensearch.destination.IDS_PER_STEP", 200)
    job, other = Job(rig.settings), Job(rig.settings)
    records = job.tag(numbered(600, start=T0 + HOUR - 50), key="removed")
    origin = records[0].origin
    job.destination.prepare()
    list(job.destination.remove({origin}))
    for batch in (records[:100], records[100:400], records[400:], job.tag([line("kept")], key="kept")):
        job.deliver(batch)
    other.deliver(other.tag(numbered(5), key="removed"))
    kept = job.tag([line("kept")], key="kept")[0].origin
    assert held(job, Span(origin, 0, 100), Span(origin, 400, 9000), Span(kept, 0, 2**62)) == {
        origin: 300,
        kept: 1,
    }
    for _ in range(2):
        list(job.destination.remove({origin}))
    assert (messages(rig, job), len(rig.read(other.id))) == (["kept"], 5)
    assert held(job, Span(origin, 0, 9000)) == {}


@every
def test_lines_can_be_removed_wherever_delivery_is_exactly_once(rig):
    is_editable = isinstance(Job(rig.settings).destination, EditableDestination)
    assert is_editable == (promise(rig.settings).delivery == "exactly once")


@on("postgres", "folder", "opensearch")
def test_a_late_batch_does_not_undo_a_purge(rig):
    job = Job(rig.settings)
    records = job.tag(numbered(10))
    job.deliver(records[:5])
    job.destination.purge()
    with pytest.raises(RefusedError, match="purged"):
        raise job.destination.send(records[5:]).error
    assert rig.read(job.id) == []


@every
def test_retention_becomes_a_label_exactly_where_we_cannot_enforce_it(rig):
    job = Job(rig.settings, retention="2d")
    job.replay([line()])
    ((_, _, labels, _),) = rig.read(job.id)
    hint = {"hydration_retention": "2d"} if isinstance(rig, rigs.Otlp | rigs.Loki) else {}
    assert labels == {"hydration_job_id": job.id} | hint
    assert promise(rig.settings).enforces_retention == (not hint)
