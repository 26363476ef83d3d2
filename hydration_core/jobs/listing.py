"""Recording what an hour holds, and cutting it into parts. Each write is safe to repeat."""

from datetime import timedelta

import msgspec

from hydration_core.db.database import Database
from hydration_core.finding.survey import Plan
from hydration_core.formats import READER_VERSION
from hydration_core.jobs import ending, leases, offers, store
from hydration_core.jobs.leases import PART, Lease
from hydration_core.jobs.model import Bookmark, ListedObject, Offer
from hydration_core.record import EPOCH
from hydration_core.storage.base import StoredObject

# What fetching an object costs, whatever its size, counted in stored bytes.
_REQUEST_WEIGHT = 32 << 10
_PARTS_PER_HOUR = 32
_LIGHTEST_PART, _HEAVIEST_PART = 128 << 10, 32 << 20

_HOUR = "job_id = %(job)s AND hour = %(hour)s"
_CUT = f"""
    WITH weighed AS (
        SELECT number, size, sum(size + %(request)s) OVER (ORDER BY number) - size - %(request)s AS before
        FROM objects WHERE {_HOUR}
    ), cut AS (
        SELECT row_number() OVER (ORDER BY min(number)) - 1 AS part, int4range(min(number), max(number) + 1) AS objects
        FROM weighed GROUP BY floor(before / %(weight)s)
    ), further AS (
        INSERT INTO parts (job_id, hour, part, objects) SELECT %(job)s, %(hour)s, part, objects FROM cut WHERE part > 0
    )
    UPDATE parts SET objects = coalesce((SELECT objects FROM cut WHERE part = 0), int4range(0, 0)), empty = %(empty)s,
        deaths = 0, setbacks = 0, stuck_since = NULL, waiting_for = NULL, waiting_for_words = NULL
    WHERE {PART};
    UPDATE hydration_jobs SET listed_hours = listed_hours + 1, empty_hours = empty_hours + %(empty)s::integer,
        total_objects = total_objects + %(count)s, total_bytes = total_bytes + %(size)s, updated_at = now()
    WHERE id = %(job)s"""


def plan_of(db: Database, lease: Lease) -> Plan | None:
    text = db.value("SELECT plan FROM hydration_jobs WHERE id = %(job)s", job=lease.job.id)
    return None if text is None else msgspec.json.decode(text, type=Plan)


def save_plan(db: Database, lease: Lease, plan: Plan) -> list[Offer]:
    with db.transaction():
        leases.require_held(db, lease)
        text = msgspec.json.encode(plan).decode()
        db.rows(
            "UPDATE hydration_jobs SET plan = %(plan)s WHERE id = %(job)s AND plan IS NULL",
            job=lease.job.id,
            plan=text,
        )
        return offers.top_up(db, lease.job.id)


def clear(db: Database, lease: Lease) -> None:
    """Drops what an interrupted listing left."""
    with db.transaction():
        leases.require_held(db, lease)
        db.rows(f"DELETE FROM objects WHERE {_HOUR}", **lease.values)


def add(db: Database, lease: Lease, first_number: int, objects: list[StoredObject]) -> None:
    with db.transaction():
        leases.require_held(db, lease)
        db.rows(
            """INSERT INTO objects (job_id, hour, number, reader_version,
                key, etag, size, period_start_ms, period_end_ms, modified_ms)
            SELECT %(job)s, %(hour)s, %(first)s + ordinality - 1, %(reader_version)s,
                key, etag, size, period_start_ms, period_end_ms, modified_ms
            FROM json_populate_recordset(NULL::objects, %(objects)s) WITH ORDINALITY
            ON CONFLICT DO NOTHING""",
            **lease.values,
            first=first_number,
            reader_version=READER_VERSION,
            objects=msgspec.json.encode(objects).decode(),
        )


def finish(db: Database, lease: Lease, count: int, size: int, *, empty: bool) -> tuple[bool, list[Offer]]:
    """Cuts the hour's `count` objects of `size` bytes into parts. False if the job is not to go on."""
    # A job of many hours keeps the workers busy as it is, so its parts can be larger.
    lightest = _LIGHTEST_PART * min(lease.job.total_hours, 64)
    weight = min(max((size + count * _REQUEST_WEIGHT) // _PARTS_PER_HOUR, lightest), _HEAVIEST_PART)
    with db.transaction():
        leases.require_held(db, lease)
        if db.value(f"SELECT objects IS NULL FROM parts WHERE {PART}", **lease.values):
            db.rows(
                _CUT,
                **lease.values,
                request=_REQUEST_WEIGHT,
                weight=weight,
                count=count,
                size=size,
                empty=empty,
            )
        if not ending.settle(db, store.get(db, lease.job.id)):
            return False, []
        return True, offers.top_up(db, lease.job.id)


def unread(db: Database, lease: Lease) -> list[ListedObject]:
    """The part's objects that are still to be read, with those that wait for a restore last."""
    return _objects_of_part(db, lease, "state IN ('pending', 'restoring')")


def started(db: Database, lease: Lease) -> list[ListedObject]:
    """The part's objects that have added to its counts of lines."""
    return _objects_of_part(db, lease, "(cursor > 0 OR ahead <> '[]')")


def _objects_of_part(db: Database, lease: Lease, condition: str) -> list[ListedObject]:
    rows = db.rows(
        f"""SELECT * FROM objects WHERE {_HOUR} AND {condition}
            AND number >= (SELECT lower(objects) FROM parts WHERE {PART})
            AND number < (SELECT upper(objects) FROM parts WHERE {PART})
        ORDER BY state = 'restoring', number""",
        **lease.values,
    )
    for row in rows:
        # Schema 1 did not store it. The reader needs a latest time, to choose a year that a record leaves out.
        if row["modified_ms"] is None:
            row["modified_ms"] = (lease.job.created_at - EPOCH) // timedelta(milliseconds=1)
    return [ListedObject(msgspec.convert(row, StoredObject), msgspec.convert(row, Bookmark)) for row in rows]
