"""A job's rows of counts: adding to them, taking an object's lines back, reading them and deleting them.

Whoever changes them holds the job's lock.
"""

import hashlib
from collections import Counter
from datetime import datetime

import msgspec

from hydration_core.db.database import Database
from hydration_core.errors import InvalidError
from hydration_core.jobs import count_shares
from hydration_core.jobs.count_shares import Share
from hydration_core.jobs.model import Job, PartId
from hydration_core.scan.count_by import MOST_ROWS, RowKey, Values, in_order, stored_values

# A row that the statement has inserted, and not updated, has no xmax.
_ADD = """
    WITH changed AS (
        INSERT INTO counts SELECT %(job)s, * FROM json_to_recordset(%(rows)s)
            AS new (values_id bigint, start_ms bigint, field_values text, lines bigint)
        ON CONFLICT (job_id, values_id, start_ms) DO UPDATE SET lines = counts.lines + excluded.lines
        RETURNING xmax = 0 AS is_new, octet_length(field_values) AS bytes
    )
    UPDATE hydration_jobs SET (count_rows, count_bytes) = (
        SELECT count_rows + count(*), count_bytes + coalesce(sum(bytes), 0) FROM changed WHERE is_new)
    WHERE id = %(job)s"""

_DROP_EMPTY_ROWS = """
    WITH dropped AS (
        DELETE FROM counts WHERE job_id = %(job)s AND lines = 0 RETURNING octet_length(field_values) AS bytes
    )
    UPDATE hydration_jobs SET (count_rows, count_bytes) = (
        SELECT count_rows - count(*), count_bytes - coalesce(sum(bytes), 0) FROM dropped)
    WHERE id = %(job)s"""

CLEAR = """
    DELETE FROM counts WHERE job_id = %(job)s;
    DELETE FROM count_shares WHERE job_id = %(job)s;
    UPDATE hydration_jobs SET count_rows = 0, count_bytes = 0 WHERE id = %(job)s;"""

_IS_EXPIRED = "count_rows > 0 AND expires_at <= coalesce(%(now)s::timestamptz, now())"


class Addition:
    """The lines that some of a part's objects add. Making it is the slow step, which needs no lock."""

    def __init__(self, part: PartId, by_object: dict[int, Counter[RowKey]]) -> None:
        texts = {
            values: stored_values(values)
            for values in {key[1] for each in by_object.values() for key in each}
        }
        ids = {values: _values_id(part.job, text) for values, text in texts.items()}
        self._part, self._shares, total = part, dict[int, Share](), Share()
        for number, counted in by_object.items():
            share = Share({(ids[values], start_ms): lines for (start_ms, values), lines in counted.items()})
            self._shares[number] = share
            total.update(share)
        self._rows = _as_json(total, {ids[values]: text.decode() for values, text in texts.items()})

    def write(self, db: Database) -> None:
        job_id = self._part.job
        # A worker that was still stopping must not bring purged counts back.
        if not db.value("SELECT counts_purged_at FROM hydration_jobs WHERE id = %(job)s", job=job_id):
            db.rows(_ADD, job=job_id, rows=self._rows)
            count_shares.add(db, self._part, self._shares)


def take_back(db: Database, part: PartId, numbers: tuple[int, ...]) -> None:
    """Takes all that these objects have added out of the rows."""
    if removed := count_shares.remove(db, part, numbers):
        negated = Share({key: -lines for key, lines in removed.items()})
        db.rows(f"{_ADD}; {_DROP_EMPTY_ROWS}", job=part.job, rows=_as_json(negated, {}))


def rows(db: Database, job: Job) -> list[dict[str, object]]:
    """Only a job that has passed the limit has more than are returned."""
    if (count_by := job.spec.count_by) is None:
        raise InvalidError(f"jobId: job {job.id} was submitted without countBy")
    found = db.rows(
        "SELECT start_ms, field_values, lines FROM counts WHERE job_id = %(job)s LIMIT %(most)s",
        job=job.id,
        most=MOST_ROWS,
    )
    decode = msgspec.json.Decoder(Values).decode
    counted = [((row["start_ms"], decode(row["field_values"])), row["lines"]) for row in found]
    return [count_by.row(*each) for each in sorted(counted, key=in_order)]


def purge(db: Database, job_id: str) -> None:
    db.rows(
        f"""{CLEAR} UPDATE hydration_jobs SET counts_purged_at = coalesce(counts_purged_at, now()), updated_at = now()
        WHERE id = %(job)s""",
        job=job_id,
    )


def expire(db: Database, now: datetime | None = None) -> None:
    """Purges the counts whose time has run out. `now` stands in for Postgres's clock."""
    expired = f"SELECT id FROM hydration_jobs WHERE {_IS_EXPIRED}"
    for row in db.rows(expired, now=now):
        with db.transaction():
            # A retry may have stopped the clock since.
            if db.rows(f"{expired} AND id = %(job)s FOR NO KEY UPDATE", job=row["id"], now=now):
                purge(db, row["id"])


def _values_id(job_id: str, text: bytes) -> int:
    """Whoever writes the logs cannot know the job's id, and so cannot choose values whose hashes collide."""
    return int.from_bytes(hashlib.blake2b(text, digest_size=8, key=job_id.encode()).digest(), signed=True)


def _as_json(share: Share, texts: dict[int, str]) -> str:
    """For `_ADD`. A row that exists needs no text."""
    return msgspec.json.encode(
        [
            {
                "values_id": values_id,
                "start_ms": start_ms,
                "field_values": texts.get(values_id, ""),
                "lines": lines,
            }
            for (values_id, start_ms), lines in share.items()
        ]
    ).decode()
