"""A new consumer needs no change to a part's run, and its state commits with the cursor."""

from collections import Counter

from hydration_core.jobs import leases
from hydration_core.replay import part_run
from hydration_core.replay.consumers.counting import Counting
from hydration_core.replay.lease_renewer import LeaseRenewer
from tests.support.numbered import write_numbered

ADD = "UPDATE parities SET lines = lines + %(lines)s WHERE parity = %(parity)s"


def test_a_made_up_consumer_counts_exactly_although_its_checkpoints_fail_or_repeat(rig, monkeypatch):
    failures = [False, False, True, True, False, True, True]

    class ByParity(Counting):
        needs_records = True

        def __init__(self, context):
            super().__init__(context)
            self.unsaved = Counter()

        def take(self, stored, bookmark, block):
            super().take(stored, bookmark, block)
            self.unsaved.update(record.labels["parity"] for record in block.records)

        def unsaved_state(self):
            return self.write if self.unsaved else None

        def write(self, db):
            for parity, lines in self.unsaved.items():
                db.rows(ADD, parity=parity, lines=lines)
            if failures and failures.pop(0):
                raise SystemExit

        def saved(self):
            self.unsaved.clear()

    def twice(db, lease, point, once=leases.checkpoint):
        """As after a commit whose answer was lost."""
        once(db, lease, point)
        return once(db, lease, point)

    monkeypatch.setattr(leases, "checkpoint", twice)
    monkeypatch.setattr(part_run, "open_consumer", ByParity)
    monkeypatch.setattr(LeaseRenewer, "checkpoint_is_due", lambda _: True)
    rig.db.rows("CREATE TABLE parities AS SELECT unnest(ARRAY['even', 'odd']) AS parity, 0 AS lines")
    write_numbered(rig.root, "a", objects=6, lines=100)
    job = rig.submit("a", 64, isDryRun=True)
    while failures:
        rig.work_until_killed()
        assert rig.db.value("SELECT sum(lines) FROM parities") == rig.progress(job)["totalLines"]
    assert rig.finish(job)["filteredLines"] == 600
    assert [row["lines"] for row in rig.db.rows("SELECT lines FROM parities")] == [300, 300]


def test_state_that_is_made_after_the_last_change_of_the_counters_is_stored(rig, monkeypatch):
    class Closing(Counting):
        is_unsaved = False

        def __init__(self, context):
            super().__init__(context)
            self.checkpoint = context.checkpoint

        def drain(self):
            self.checkpoint()
            self.is_unsaved = True
            self.checkpoint()
            self.is_unsaved = True

        def unsaved_state(self):
            return (lambda db: db.rows("INSERT INTO closings DEFAULT VALUES")) if self.is_unsaved else None

        def saved(self):
            self.is_unsaved = False

    monkeypatch.setattr(part_run, "open_consumer", Closing)
    rig.db.rows("CREATE TABLE closings ()")
    write_numbered(rig.root, "a")
    rig.finish(rig.submit("a", isDryRun=True))
    assert rig.db.value("SELECT count(*) FROM closings") == 2
