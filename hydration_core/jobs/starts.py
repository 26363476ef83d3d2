"""What checks and whole reads have shown of objects' starts. All jobs share it, so each is paid for once."""

from hydration_core.db.database import Database
from hydration_core.finding.late import Start
from hydration_core.finding.layouts import FLUENTD_LASTING_FILE
from hydration_core.jobs.leases import Lease
from hydration_core.jobs.objects import IN_PART
from hydration_core.scan.ends import FIRST_BYTES
from hydration_core.scan.reading import reading_of
from hydration_core.storage.base import StoredObject

_ID = "md5(%(reading)s || length(etag) || ' ' || etag || key)::uuid"
_COLUMNS = ", ".join(Start._fields)
# In the order of their ids, so that two jobs which insert the same ones cannot deadlock.
_INSERT = f"""INSERT INTO object_starts SELECT {_ID} AS id, {_COLUMNS} FROM ({{}}) AS shown
    ORDER BY id ON CONFLICT DO NOTHING"""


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


def remember_checks(db: Database, lease: Lease, checked: list[tuple[StoredObject, Start]]) -> None:
    shown = f"""SELECT * FROM unnest(
            %(keys)s::text[], %(etags)s::text[],
            %(first)s::bigint[], %(undated)s::boolean[], %(last)s::bigint[], %(open_until)s::bigint[]
        ) AS checked (key, etag, {_COLUMNS}) WHERE etag <> ''"""
    db.rows(
        _INSERT.format(shown),
        reading=reading_of(lease.job.spec.source),
        keys=[stored.key for stored, _ in checked],
        etags=[stored.etag for stored, _ in checked],
        first=[start.first_ms for _, start in checked],
        last=[start.last_ms for _, start in checked],
        undated=[start.has_undated for _, start in checked],
        open_until=[start.open_until_ms for _, start in checked],
    )


def remember_reads(db: Database, lease: Lease) -> None:
    """Of a part that has finished. It keeps just what a check shows, so no job depends on those before it.

    A read does not show until when Fluentd's larger objects were open, so those are left to a check.
    """
    shown = f"""SELECT key, etag, first_ms, false AS has_undated,
            CASE WHEN size <= {FIRST_BYTES} THEN last_ms END AS last_ms, NULL::bigint AS open_until_ms
        FROM objects WHERE {IN_PART} AND state = 'read' AND first_ms IS NOT NULL AND root IS NOT NULL AND etag <> ''
            AND (size <= {FIRST_BYTES} OR key !~ %(fluentds)s)"""
    db.rows(
        _INSERT.format(shown),
        reading=reading_of(lease.job.spec.source),
        fluentds=FLUENTD_LASTING_FILE.pattern,
        **lease.values,
    )
