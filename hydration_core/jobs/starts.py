"""What checks and whole reads have shown of objects' starts. All jobs share it, so each is paid for once."""

from hydration_core.db.database import Database
from hydration_core.finding.late import Start
from hydration_core.jobs.leases import Lease
from hydration_core.jobs.objects import IN_PART
from hydration_core.scan.closing import is_end_in_doubt
from hydration_core.scan.ends import FIRST_BYTES
from hydration_core.scan.reading import reading_of
from hydration_core.storage.base import StoredObject

_ID = "md5(%(reading)s || length(etag) || ' ' || etag || key)::uuid"
_COLUMNS = ", ".join(Start._fields)
# In the order of their ids, so that two jobs which insert the same ones cannot deadlock.
_INSERT = f"""INSERT INTO object_starts SELECT {_ID} AS id, {_COLUMNS} FROM unnest(
        %(keys)s::text[], %(etags)s::text[],
        %(first)s::bigint[], %(undated)s::boolean[], %(last)s::bigint[], %(open_until)s::bigint[]
    ) AS shown (key, etag, {_COLUMNS})
    WHERE etag <> '' ORDER BY id ON CONFLICT DO NOTHING"""


def remembered(db: Database, lease: Lease, objects: list[StoredObject]) -> dict[str, Start]:
    """By key."""
    rows = db.rows(
        f"""SELECT key, {_COLUMNS}
        FROM unnest(%(keys)s::text[], %(etags)s::text[]) AS listed (key, etag),
            LATERAL (SELECT * FROM object_starts WHERE id = {_ID} LIMIT 1) AS shown""",
        reading=reading_of(lease.job.spec.source),
        keys=[each.key for each in objects],
        etags=[each.etag for each in objects],
    )
    return {row["key"]: Start(*(row[name] for name in Start._fields)) for row in rows}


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
    )


def remember_reads(db: Database, lease: Lease) -> None:
    """Of a part that has finished. It keeps just what a check shows, so no job depends on those before it.

    A read does not note until when an object was open, so one whose end is in doubt is left to a check.
    """
    rows = db.rows(
        f"""SELECT key, etag, size, modified_ms, first_ms, last_ms FROM objects
        WHERE {IN_PART} AND state = 'read' AND first_ms IS NOT NULL AND root IS NOT NULL""",
        **lease.values,
    )
    shown = []
    for row in rows:
        stored = StoredObject(row["key"], row["etag"], row["size"], modified_ms=row["modified_ms"])
        if not is_end_in_doubt(stored, row["first_ms"]):
            last_ms = row["last_ms"] if stored.size <= FIRST_BYTES else None
            shown.append((stored, Start(row["first_ms"], last_ms=last_ms)))
    remember(db, lease, shown)
