"""What an hour of a three-year job costs Postgres does not depend on its table statistics."""

import pytest

from hydration_core.jobs import leases
from hydration_core.jobs.leases import Checkpoint
from hydration_core.jobs.model import Bookmark, Counters
from tests.support.numbered import write_numbered

HOURS = 1200
ROWS_READ = """SELECT sum(pg_stat_get_xact_tuples_returned(oid))::bigint FROM pg_class
    WHERE relnamespace = 'public'::regnamespace"""


@pytest.fixture(scope="module")
def storage(tmp_path_factory):
    root = tmp_path_factory.mktemp("long")
    write_numbered(root, "long", hours=HOURS, lines=1)
    write_numbered(root, "short", hours=2, lines=1)
    return root


@pytest.mark.parametrize("analysed", ["never", "before the job", "after its listing"])
def test_an_hour_reads_few_rows(rig, storage, analysed):
    rig.configure(storage=storage)
    db = rig.db
    for table in ("parts", "objects", "hours"):
        db.rows(f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
    if analysed == "before the job":
        rig.finish(rig.submit("short", 2, isDryRun=True))
        db.rows("VACUUM ANALYZE")
    job = rig.submit("long", 3 * 8760, isDryRun=True)
    while not rig.progress(job)["listedHours"]:
        rig.run(rig.next_part())
    if analysed == "after its listing":
        db.rows("ANALYZE")
    # Half way through. After a resume the finder is parked, so each part's end also looks at that.
    db.rows(
        """UPDATE parts SET state = 'finished', offered_at = NULL, epoch = 1
        WHERE job_id = %(job)s AND hour BETWEEN 0 AND %(half)s""",
        job=job,
        half=HOURS // 2,
    )
    rig.act("pause", job), rig.act("resume", job)
    for _ in range(8):
        rig.run(rig.next_part())
    # Postgres keeps these figures apart only within a transaction.
    with db.transaction():
        before = db.value(ROWS_READ)
        outcomes = [rig.run(rig.next_part()) for _ in range(3)]
        rig.reconcile()
        read = db.value(ROWS_READ) - before
    assert outcomes == ["finished after 1 lines"] * 3 and 0 < read < HOURS // 2


def test_a_checkpoint_reads_no_other_objects_of_its_hour(rig, storage):
    rig.configure(storage=storage)
    job, db = rig.listed("short", isDryRun=True), rig.db
    db.rows(
        """INSERT INTO objects (job_id, hour, number, key, etag, size, reader_version, why)
        SELECT %(job)s, 0, n, n, '', 1, 1, 'KEY' FROM generate_series(100, 3000) AS n""",
        job=job,
    )
    lease, _ = leases.claim(db, rig.next_part(), 60)
    with db.transaction():
        before = db.value(ROWS_READ)
        leases.checkpoint(
            db, lease, Checkpoint(Counters(), [Bookmark(number=n, cursor=1) for n in range(100, 400)])
        )
        read = db.value(ROWS_READ) - before
    assert db.value("SELECT sum(cursor) FROM objects") == 300 and read < 1000
