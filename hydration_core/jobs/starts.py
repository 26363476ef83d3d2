"""What checks and whole reads have shown of objects' starts. All jobs share it, so each is paid for once."""

from typing import NamedTuple

from hydration_core.db.database import Database
from hydration_core.finding.late import Start, later
from hydration_core.finding.modified import open_until_by_listing
from hydration_core.jobs.leases import Lease
from hydration_core.jobs.objects import IN_PART
from hydration_core.scan.ends import FIRST_BYTES
from hydration_core.scan.reading import reading_of
from hydration_core.storage.base import StoredObject

_ID = "md5(%(reading)s || length(etag) || ' ' || etag || key)::uuid"
_COLUMNS = ", ".join(Start._fields)
# In the order of their ids, so that two jobs which insert the same ones cannot deadlock.
# Where a check and a whole read show different ends, the further ones stand.
_INSERT = f"""INSERT INTO object_starts AS old SELECT DISTINCT ON (id) {_ID} AS id, {_COLUMNS} FROM unnest(
        %(keys)s::text[], %(etags)s::text[],
        %(first)s::bigint[], %(undated)s::boolean[], %(last)s::bigint[], %(open_until)s::bigint[],
        %(earliest)s::bigint[], %(states_end)s::boolean[]
    ) AS shown (key, etag, {_COLUMNS})
    WHERE etag <> '' ORDER BY id
    ON CONFLICT (id) DO UPDATE SET last_ms = greatest(old.last_ms, excluded.last_ms),
        open_until_ms = greatest(old.open_until_ms, excluded.open_until_ms),
        earliest_ms = least(old.earliest_ms, excluded.earliest_ms),
        states_its_end = old.states_its_end OR excluded.states_its_end
    WHERE old IS DISTINCT FROM excluded"""


class Remembered(NamedTuple):
    """By key."""

    checked: dict[str, Start]
    # Read whole, but not yet checked. A check may show that one was open for longer than its last line says.
    only_read: dict[str, Start]


def remembered(db: Database, lease: Lease, objects: list[StoredObject]) -> Remembered:
    rows = db.rows(
        f"""SELECT key, size, {_COLUMNS}
        FROM unnest(%(keys)s::text[], %(etags)s::text[], %(sizes)s::bigint[]) AS listed (key, etag, size),
            LATERAL (SELECT * FROM object_starts WHERE id = {_ID} LIMIT 1) AS shown""",
        reading=reading_of(lease.job.spec.source),
        keys=[each.key for each in objects],
        etags=[each.etag for each in objects],
        sizes=[each.size for each in objects],
    )
    known = Remembered({}, {})
    for row in rows:
        start = Start(*(row[name] for name in Start._fields))
        is_large = row["size"] > FIRST_BYTES
        # What every check of a dated object gives, and a read only where it shows as much.
        mark_of_check = start.open_until_ms if is_large else start.earliest_ms
        if is_large:
            start = start._replace(last_ms=None, open_until_ms=later(start.last_ms, start.open_until_ms))
        is_checked = start.first_ms is None or mark_of_check is not None
        (known.checked if is_checked else known.only_read)[row["key"]] = start
    return known


def remember(db: Database, lease: Lease, shown: list[tuple[StoredObject, Start]]) -> None:
    db.rows(
        _INSERT,
        reading=reading_of(lease.job.spec.source),
        keys=[stored.key for stored, _ in shown],
        etags=[stored.etag for stored, _ in shown],
        first=[start.first_ms for _, start in shown],
        last=[start.last_ms for _, start in shown],
        undated=[start.has_undated for _, start in shown],
        open_until=[start.open_until_ms for _, start in shown],
        earliest=[start.earliest_ms for _, start in shown],
        states_end=[start.states_its_end for _, start in shown],
    )


def remember_reads(db: Database, lease: Lease) -> None:
    """Of a part that has finished. It keeps what a check would show, or else the last line's time for `only_read`."""
    rows = db.rows(
        f"""SELECT key, etag, size, modified_ms, first_ms, last_ms, earliest_ms FROM objects
        WHERE {IN_PART} AND state = 'read' AND first_ms IS NOT NULL AND root IS NOT NULL""",
        **lease.values,
    )
    shown = []
    for row in rows:
        stored = StoredObject(row["key"], row["etag"], row["size"], modified_ms=row["modified_ms"])
        start = Start(row["first_ms"], last_ms=row["last_ms"], earliest_ms=row["earliest_ms"])
        is_large, is_sampled = stored.size > FIRST_BYTES, start.earliest_ms is not None
        if is_large and is_sampled and (until_ms := open_until_by_listing(stored, row["first_ms"])):
            start = start._replace(last_ms=None, open_until_ms=until_ms)
        shown.append((stored, start))
    remember(db, lease, shown)
