"""`countBy` and `job-counts`."""

import random
import threading
from datetime import UTC, datetime, timedelta

import pytest

from hydration_core.destinations.base import Limits
from hydration_core.destinations.otlp import destination as otlp
from hydration_core.jobs import counts, leases
from hydration_core.replay.lease_renewer import LeaseRenewer
from hydration_core.replay.window import Window
from hydration_core.scan import count_by
from tests.support.client import hydrate_body
from tests.support.numbered import (
    BY_MINUTE_AND_PARITY,
    HOUR,
    T0,
    counts_of,
    key_of,
    line,
    packed,
    put,
    write_numbered,
)
from workers.reconciler import enforce_retention

MODES = {"dry run": {"isDryRun": True}, "local": {"destination": "local"}, "otlp": {}}
AN_HOUR = {"retentionDurationValue": 1, "retentionDurationUnit": "hours"}


def counted(rig, archive="a", hours=1, count_by=BY_MINUTE_AND_PARITY, **more):
    return rig.finish(rig.submit(archive, hours, countBy=count_by, **more))["jobId"]


def stored_rows(rig):
    return rig.db.value("SELECT (SELECT count(*) FROM counts) + (SELECT count(*) FROM count_shares)")


def test_rows_hold_each_fields_first_text_and_come_in_order(rig):
    values = ["a\0b", 503, 503.0, 1.50, True, [None, {"x": 1}, ["in a list", "second"]], {"x": 1}, None, []]
    lines = [line(T0 + 1, "m", v=value) for value in values] + [line(T0 + 1, "m", {"v": "label"}, v="facet")]
    put(rig.root, key_of("a", 0), packed([*lines, line(T0, "before the range", v=503)]))
    job = counted(rig, count_by={"fields": ["v"]}, startTsMs=T0 + 1, isDryRun=True)
    assert rig.act("job-counts", job)["rows"] == [
        {"startTsMs": T0 + 1, "values": {"v": text}, "lines": lines}
        for text, lines in [
            (None, 3),
            ("503", 2),
            *((text, 1) for text in ["1.5", "a\0b", "in a list", "label", "true"]),
        ]
    ]
    assert rig.progress(job)["countBy"] == {"interval": None, "fields": ["v"]}


def test_intervals_start_at_multiples_of_their_length_and_fields_are_named_as_in_a_query(rig):
    put(
        rig.root, key_of("a", 0), packed([line(T0 + n * 60_000, "m", http={"status": 200}) for n in range(9)])
    )
    job = counted(rig, count_by={"interval": "11m", "fields": ["http.status", "message"]}, isDryRun=True)
    assert rig.counts(job) == {(-9 * 60_000, "200", "m"): 2, (2 * 60_000, "200", "m"): 7}
    assert rig.counts(counted(rig, count_by={}, isDryRun=True)) == {(0,): 9}


def test_neither_tags_nor_restamping_change_the_rows(rig, receiver):
    rig.configure(
        rest=f'[destinations.young]\ntype = "otlp"\nurl = "{receiver.url}"\nmax_age = "7d"\nrestamp = true'
    )
    written = write_numbered(rig.root, "a")
    job = counted(rig, destination="young", addTags={"parity": "tagged"})
    assert rig.progress(job)["timeShiftMs"] and rig.counts(job) == counts_of(written)


def test_a_bad_count_by_is_named(rig):
    write_numbered(rig.root, "a")
    for given, named in [
        ({"interval": "0s"}, "countBy.interval"),
        ({"interval": "1.5m"}, "countBy.interval"),
        ({"interval": 60}, "countBy.interval"),
        ({"fields": list("abcd")}, "countBy.fields"),
        ({"fields": ["a", "a"]}, "countBy.fields"),
        ({"fields": [""]}, "countBy.fields"),
        ({"fields": ["a" * 257]}, "countBy.fields"),
        ({"fields": "a"}, "countBy.fields"),
        ({"field": ["a"]}, "countBy.field"),
        ("a", "countBy"),
    ]:
        assert rig.refused("hydrate", hydrate_body("a", countBy=given)).startswith(f"{named}: ")
    assert "without countBy" in rig.refused("job-counts", {"jobId": rig.submit("a")})


@pytest.mark.parametrize("mode", ["dry run", "otlp"])
def test_rows_add_up_after_every_death_although_commits_repeat(rig, monkeypatch, mode):
    chance, deaths = random.Random(1), 0

    def faulty(db, lease, point, once=leases.checkpoint):
        """Dies before a commit, or after one, or repeats it as if its answer was lost."""
        fate = chance.random() if point.bookmarks else 1
        if fate > 0.15:
            once(db, lease, point)
        if fate < 0.3:
            raise SystemExit
        return once(db, lease, point)

    monkeypatch.setattr(leases, "checkpoint", faulty)
    monkeypatch.setattr(LeaseRenewer, "checkpoint_is_due", lambda _: True)
    written = write_numbered(rig.root, "a", objects=3, lines=4500)
    job = rig.submit("a", 64, countBy=BY_MINUTE_AND_PARITY, **MODES[mode])
    while rig.work_until_killed():
        deaths += 1
        rig.db.rows("UPDATE parts SET deaths = 0")
        assert sum(rig.counts(job).values()) == rig.progress(job)["filteredLines"]
    assert deaths and rig.finish(job)["jobStatus"] == "DONE"
    assert rig.counts(job) == counts_of(written, 3, 4500)


def test_batches_that_are_acknowledged_out_of_turn_are_counted_once(rig, receiver, monkeypatch):
    """The first batch gets no answer until the worker has saved the later ones, and died."""
    has_died = threading.Event()

    def die_when_ahead(db, lease, point, store=leases.checkpoint):
        go_on = store(db, lease, point)
        if point.counters.filtered_lines == 90 and not has_died.is_set():
            has_died.set()
            raise SystemExit
        return go_on

    monkeypatch.setattr(otlp, "Limits", lambda **usual: Limits(**usual | {"lines": 10}))
    monkeypatch.setattr(Window, "size", property(lambda _: 4, lambda *_: None), raising=False)
    monkeypatch.setattr(leases, "checkpoint", die_when_ahead)
    monkeypatch.setattr(LeaseRenewer, "checkpoint_is_due", lambda _: True)
    receiver.hook = lambda lines: lines[0]["facets"]["n"] == 0 and has_died.wait(30)
    written = write_numbered(rig.root, "a", lines=100)
    job = rig.submit("a", countBy=BY_MINUTE_AND_PARITY)
    assert rig.work_until_killed()
    assert rig.db.value("SELECT cursor FROM objects") == 0
    assert rig.counts(job) == counts_of(written[10:], lines=100)
    rig.finish(job)
    assert rig.counts(job) == counts_of(written, lines=100)


@pytest.mark.parametrize("mode", MODES)
def test_a_replaced_objects_rows_are_taken_back_whichever_checkpoint_is_the_last(rig, monkeypatch, mode):
    written = write_numbered(rig.root, "a", objects=3)
    job = counted(rig, hours=64, **MODES[mode])
    kept, store = counts_of(written[:10] + written[20:], objects=3), leases.checkpoint

    def die_later(*arguments):
        go_on = store(*arguments) and store(*arguments)
        if not lives or not lives.pop():
            return go_on
        raise SystemExit

    monkeypatch.setattr(leases, "checkpoint", die_later)
    for version in range(1, 5):
        lives = [True] + [False] * (version - 1)
        new = [line(T0, "x", {"parity": "even"}), *[line(T0, "x", {"parity": f"v{version}"})] * version]
        put(rig.root, key_of("a", 0, 1), packed(new))
        rig.act("refresh", job)
        while rig.work_until_killed():
            assert sum(rig.counts(job).values()) == rig.progress(job)["filteredLines"]
        lives = []
        assert rig.finish(job)["jobStatus"] == "DONE"
        assert rig.counts(job) == {**kept, (0, "even"): 2, (0, f"v{version}"): version}
        sizes = "SELECT count(*) AS count_rows, sum(octet_length(field_values)) AS count_bytes FROM counts"
        assert rig.db.row("SELECT count_rows, count_bytes FROM hydration_jobs") == rig.db.row(sizes)


def test_a_dry_run_that_a_newer_reader_starts_over_counts_afresh(rig):
    written = write_numbered(rig.root, "a", hours=3)
    job = rig.started("a", isDryRun=True, countBy=BY_MINUTE_AND_PARITY)
    assert rig.counts(job) == counts_of(written[:10])
    rig.db.rows("UPDATE hydration_jobs SET reader_version = reader_version - 1")
    rig.finish(job)
    assert rig.counts(job) == counts_of(written)


def test_an_object_stores_a_few_bytes_for_each_row_that_it_adds_to(rig):
    chance = random.Random(1)
    for hour in range(2):
        times = [T0 + hour * HOUR + chance.randrange(HOUR) for _ in range(3000)]
        lines = [line(ms, "x", service=f"{chance.randrange(20)}-{'long' * 50}") for ms in times]
        put(rig.root, key_of("a", hour), packed(lines))
    job = counted(rig, hours=9, count_by={"interval": "1m", "fields": ["service"]}, isDryRun=True)
    assert rig.db.value("SELECT sum(octet_length(share)) FROM count_shares") < 3 * len(rig.counts(job))


def test_a_job_may_have_100_000_rows_and_no_more(rig):
    put(rig.root, "a/x.log", b"".join(b'{"ts":%d}\n' % (T0 + n * 1000) for n in range(100_000)))
    job = counted(rig, hours=64, count_by={"interval": "1s"}, isDryRun=True)
    assert rig.status(job) == "DONE"
    put(rig.root, "a/y.log", b'{"ts":%d}\n' % (T0 + 63 * HOUR))
    rig.act("refresh", job)
    assert rig.finish(job)["errorMsg"].startswith("countBy gives more than 100,000 rows")
    assert "countBy" in rig.refused("retry", {"jobId": job})


def test_long_values_stop_a_job_before_the_end_of_its_object(rig):
    put(rig.root, key_of("a", 0), packed(line(T0, f"{n}" + "x" * 2**20) for n in range(80)))
    failed = rig.progress(counted(rig, count_by={"fields": ["message"]}, isDryRun=True))
    assert failed["errorMsg"].startswith("countBy gives more than 32 MiB")
    assert count_by.MOST_VALUE_BYTES >> 20 <= failed["filteredLines"] < 80


@pytest.mark.parametrize("mode", MODES)
def test_purge_and_expiry_delete_the_counts_wherever_the_lines_are(rig, mode):
    written = write_numbered(rig.root, "a")
    purged, expiring, kept = (counted(rig, **MODES[mode], **more) for more in ({}, AN_HOUR, {}))
    before = stored_rows(rig)
    answers = [rig.act("purge", purged) for _ in range(2)]
    assert [answer["recordsUpdated"] for answer in answers] == [1, 0]
    assert ("lines cannot be deleted" in answers[0]["message"]) == (mode == "otlp")
    assert bool(rig.progress(purged)["purgedAtMs"]) == (mode == "local")
    enforce_retention(rig.service, datetime.now(UTC) + timedelta(minutes=59))
    assert rig.counts(expiring) == counts_of(written)
    enforce_retention(rig.service, datetime.now(UTC) + timedelta(minutes=61))
    for job in (purged, expiring):
        assert rig.counts(job) == {} and rig.progress(job)["countsPurgedAtMs"]
        assert "purged" in rig.refused("refresh", {"jobId": job})
    assert (rig.counts(kept), stored_rows(rig)) == (counts_of(written), before / 3)


def test_counts_are_purged_although_the_destination_is_gone(rig):
    rig.configure(rest=f'[destinations.export]\ntype = "files"\nurl = "{rig.folder / "export"}"')
    write_numbered(rig.root, "a")
    job = counted(rig, destination="export")
    rig.configure()
    assert "no longer configured" in rig.refused("purge", {"jobId": job})
    assert stored_rows(rig) == 0


def test_a_worker_that_is_still_stopping_brings_no_purged_counts_back(rig, monkeypatch):
    def purge_first(self, *arguments, make=counts.Addition.__init__):
        if rig.status(job) == "HYDRATING":
            rig.act("cancel", job)
            rig.act("purge", job)
        make(self, *arguments)

    monkeypatch.setattr(counts.Addition, "__init__", purge_first)
    write_numbered(rig.root, "a")
    job = rig.submit("a", isDryRun=True, countBy=BY_MINUTE_AND_PARITY)
    assert (rig.finish(job)["filteredLines"], stored_rows(rig)) == (10, 0)
