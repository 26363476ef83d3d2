"""The objects that a job reads: adding them, once each, and noting that one has changed."""

import hashlib
from datetime import timedelta

import msgspec

from hydration_core.db.database import Database, Row
from hydration_core.finding.found import Found, Why
from hydration_core.formats import READER_VERSION
from hydration_core.jobs import hours, moves
from hydration_core.jobs.leases import HELD, PART, Lease, LeaseLostError
from hydration_core.jobs.model import NO_READER, Bookmark, Job, ListedObject
from hydration_core.record import EPOCH
from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder import rotation

# The ETag of a version that stands for an object whose lines are to be taken back.
NO_BYTES = "empty"

_VERSION = "etag, size, modified_ms, fingerprint, inode"
_COLUMNS = f"hour, number, why, root, key, period_start_ms, period_end_ms, {_VERSION}"
_BY_KEY = (Why.KEY, Why.NO_DATE, Why.FEW_NAMES, Why.VAGUE_KEY)
_IS_LATE = f"why NOT IN {tuple(why.name for why in _BY_KEY)} AND NOT is_displaced"

# After a second claim, the first may have sent lines unsaved.
_WAS_NEVER_OPENED = """objects.cursor = 0 AND objects.ahead = '[]' AND objects.read_bytes = 0 AND (
    SELECT epoch = 1 FROM parts
    WHERE parts.job_id = %(job)s AND parts.hour = objects.hour AND parts.objects @> objects.number)"""

# The cursor and the counters stay those of the old version, until the part's worker takes them back.
_REPLACE = f"""
    WITH changed AS (
        UPDATE objects SET replaced_etag = coalesce(objects.replaced_etag, objects.etag), state = 'pending',
            reader_version = CASE WHEN {_WAS_NEVER_OPENED} THEN {NO_READER} ELSE objects.reader_version END,
            error = NULL, is_damaged = false, is_to_list_again = false, has_moved = false,
            is_overwritten = false, unpacked_size = NULL, unpacked_fingerprint = NULL,
            ({_VERSION}) = (new.etag, new.size, new.modified_ms, new.fingerprint, new.inode)
        FROM json_populate_recordset(NULL::objects, %(objects)s) AS new
        WHERE {{}}
        RETURNING objects.hour, objects.number
    )
    UPDATE parts SET state = 'waiting', not_before = now() WHERE ctid = ANY(ARRAY(
        SELECT (
            SELECT ctid FROM parts
            WHERE job_id = %(job)s AND hour = changed.hour AND objects @> changed.number AND state = 'finished'
        ) FROM changed));
    UPDATE hydration_jobs SET total_bytes = total_bytes + %(growth)s, updated_at = now() WHERE id = %(job)s"""
_AT_NEW_KEY = "key_id(objects.job_id, objects.key) = key_id(%(job)s, new.key) AND NOT objects.is_displaced"
_ONE = "objects.job_id = %(job)s AND objects.hour = %(hour)s AND objects.number = %(number)s"


def root_id(job: Job, root: str) -> int:
    digest = hashlib.blake2b(f"{job.id}{root}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def known(db: Database, job: Job, keys: list[str]) -> dict[str, Row]:
    """The job's objects with those keys."""
    rows = db.rows(
        f"""SELECT known.* FROM unnest(%(keys)s::text[]) AS listed (key), LATERAL (
            SELECT key, etag, size, state, first_key, has_moved, is_damaged, is_to_list_again, rejected_lines,
                filtered_lines, replaced_etag, {_IS_LATE} AS is_late
            FROM objects
            WHERE key_id(job_id, key) = key_id(%(job)s, listed.key) AND NOT is_displaced LIMIT 1
        ) AS known""",
        job=job.id,
        keys=keys,
    )
    return {row["key"]: row for row in rows}


def lines_from(db: Database, lease: Lease, version: StoredObject) -> int | None:
    """How many matches it gave. None unless the job has read just that version whole, and none was rejected."""
    row = known(db, lease.job, [version.key]).get(version.key)
    is_whole = row and (row["state"], row["etag"], row["rejected_lines"]) == ("read", version.etag, 0)
    return row["filtered_lines"] if row and is_whole else None


def failed_with_no_line(db: Database, lease: Lease, keys: list[str]) -> list[StoredObject]:
    """Of those with these keys, if the present listing looks for failed ones. Each is the version that failed."""
    if not db.value("SELECT mends = 'failed' FROM hydration_jobs WHERE id = %(job)s", job=lease.job.id):
        return []
    return [
        StoredObject(key, row["etag"], row["size"])
        for key, row in known(db, lease.job, keys).items()
        if row["state"] == "failed"
        # With `replaced_etag`, the lines are an earlier version's.
        if row["replaced_etag"] or not row["filtered_lines"]
    ]


def add(db: Database, job: Job, found: list[Found], first_ms_of: dict[str, int] | None = None) -> None:
    """Takes objects whose keys the job does not have. A checked one belongs to the hour in which it starts."""
    if not (found := _without_known_files(db, job, found)):
        return
    rows, by_hour = list[Row](), dict[int, tuple[int, int, int]]()
    for each in found:
        hour, covers_until = hours_of(job, each, (first_ms_of or {}).get(each.stored.key))
        count, size, until = by_hour.get(hour, (0, 0, -1))
        by_hour[hour] = count + 1, size + each.stored.size, max(until, covers_until)
        assert each.why
        root = root_id(job, each.root) if each.period else None
        rows.append(
            msgspec.structs.asdict(each.stored)
            | {"hour": hour, "number": count, "why": each.why.name, "root": root}
        )
    first_numbers = hours.reserve(db, job, by_hour)
    for row in rows:
        row["number"] += first_numbers[row["hour"]]
    db.rows(
        f"""INSERT INTO objects (job_id, reader_version, {_COLUMNS})
        SELECT %(job)s, %(version)s, {_COLUMNS} FROM json_populate_recordset(NULL::objects, %(objects)s);
        UPDATE hydration_jobs SET total_objects = total_objects + %(count)s, total_bytes = total_bytes + %(size)s,
            late_objects = late_objects + %(late)s, updated_at = now()
        WHERE id = %(job)s""",
        job=job.id,
        version=READER_VERSION,
        objects=msgspec.json.encode(rows).decode(),
        count=len(found),
        size=sum(each.stored.size for each in found),
        late=sum(each.why not in _BY_KEY for each in found),
    )


def hours_of(job: Job, found: Found, first_ms: int | None = None) -> tuple[int, int]:
    """The hour that reads it, and the last hour for which it may hold lines, or -1."""
    span, period = job.spec.span, found.period
    if found.indexed and found.why in (None, Why.INDEXED):
        period = found.indexed.period
        if period is None or not period.overlaps(span.period):
            return 0, -1
    if period is None or found.why in (Why.NO_DATE, Why.FEW_NAMES):
        return 0, span.hours - 1
    if first_ms is None:
        last_hour = span.hour_of(period.end_ms - 1) if period.overlaps(span.period) else -1
        return span.hour_of(period.start_ms), last_hour
    hour = span.hour_of(first_ms)
    return hour, hour if span.start_ms <= first_ms < span.end_ms else -1


def mend(db: Database, job: Job, listed: list[tuple[StoredObject, Row]], *, with_grown_files: bool) -> None:
    """Takes objects that the job has, each with its row. Those that have changed are read again."""
    # A worker may be reading one that is still pending. One that has moved may have failed for just that.
    ended = [
        (stored, row)
        for stored, row in listed
        if row["state"] in ("read", "failed", "cold")
        and (stored.etag != row["etag"] or (row["first_key"] and row["state"] == "failed"))
        and (with_grown_files or not _has_only_grown(stored, row))
    ]
    if ended:
        db.rows(
            _REPLACE.format(_AT_NEW_KEY),
            job=job.id,
            objects=msgspec.json.encode([stored for stored, _ in ended]).decode(),
            growth=sum(stored.size - row["size"] for stored, row in ended),
        )
        hours.count_completed(db, job.id)


def late_to_mend(db: Database, lease: Lease, after: Row | None) -> list[Row]:
    """The next page of the objects that checks have called for, if the present listing looks for changes."""
    return db.rows(
        f"""SELECT hour, number, key FROM objects
        WHERE job_id = %(job)s AND (hour, number) > (%(hour)s, %(number)s) AND {_IS_LATE}
            AND (SELECT mends IS NOT NULL FROM hydration_jobs WHERE id = %(job)s)
        ORDER BY hour, number LIMIT 1000""",
        job=lease.job.id,
        hour=after["hour"] if after else -1,
        number=after["number"] if after else 0,
    )


def late_etags(db: Database, lease: Lease, keys: list[str]) -> dict[str, str]:
    """By key, of those that are the keys of objects which checks have called for."""
    return {key: row["etag"] for key, row in known(db, lease.job, keys).items() if row["is_late"]}


def mark_to_list_again(db: Database, lease: Lease, number: int) -> None:
    db.rows(f"UPDATE objects SET is_to_list_again = true WHERE {_ONE}", number=number, **lease.values)


def empty(db: Database, job: Job, file: moves.KnownFile) -> None:
    """Gives it a version with no bytes, so that its lines are taken back, and frees its key."""
    one = {"job": job.id, "hour": file.hour, "number": file.number}
    # A worker may be reading one that is still pending.
    displace = (
        f"UPDATE objects SET is_displaced = true WHERE {_ONE} AND state IN ('read', 'failed') RETURNING 1"
    )
    if db.rows(displace, **one):
        nothing = msgspec.json.encode([StoredObject(file.stored.key, NO_BYTES, 0)]).decode()
        db.rows(_REPLACE.format(_ONE), objects=nothing, growth=-file.stored.size, **one)
        hours.count_completed(db, job.id)


def keep_fingerprint(db: Database, lease: Lease, number: int, fingerprint: int) -> None:
    """For one of the part's objects, as its storage has learnt it by reading."""
    if not db.rows(
        f"""UPDATE objects SET fingerprint = greatest(fingerprint, %(fingerprint)s)
        WHERE {_ONE} AND EXISTS (SELECT FROM parts WHERE {HELD}) RETURNING 1""",
        number=number,
        fingerprint=fingerprint,
        **lease.values,
    ):
        raise LeaseLostError


def unread(db: Database, lease: Lease) -> list[ListedObject]:
    """The part's objects that are still to be read, with those that wait for a restore last."""
    return _of_part(db, lease, "state IN ('pending', 'restoring')")


def started(db: Database, lease: Lease) -> list[ListedObject]:
    """The part's objects that have added to its counts of lines."""
    return _of_part(db, lease, "(cursor > 0 OR ahead <> '[]')")


def unreadable(db: Database, lease: Lease) -> list[ListedObject]:
    """The part's objects that count as failed or cold."""
    return _of_part(db, lease, "state IN ('failed', 'cold', 'restoring')")


def sample(db: Database, job: Job, count: int) -> list[StoredObject]:
    """Some of the objects that have given records, chosen by a hash of the key."""
    rows = db.rows(
        "SELECT * FROM objects WHERE job_id = %(job)s AND cursor > 0 ORDER BY md5(key) LIMIT %(count)s",
        job=job.id,
        count=count,
    )
    return [from_row(row, job).stored for row in rows]


IN_PART = f"""job_id = %(job)s AND hour = %(hour)s
    AND number >= (SELECT lower(objects) FROM parts WHERE {PART})
    AND number < (SELECT upper(objects) FROM parts WHERE {PART})"""


def _of_part(db: Database, lease: Lease, condition: str) -> list[ListedObject]:
    rows = db.rows(
        f"SELECT * FROM objects WHERE {IN_PART} AND {condition} ORDER BY state = 'restoring', number",
        **lease.values,
    )
    return [from_row(row, lease.job) for row in rows]


def first_of_job(db: Database, job: Job, condition: str, count: int) -> list[ListedObject]:
    rows = db.rows(
        f"SELECT * FROM objects WHERE job_id = %(job)s AND {condition} ORDER BY hour, number LIMIT %(count)s",
        job=job.id,
        count=count,
    )
    return [from_row(row, job) for row in rows]


def from_row(row: Row, job: Job) -> ListedObject:
    # Schema 1 did not store it. The reader needs a latest time, to choose a year that a record leaves out.
    if row["modified_ms"] is None:
        row["modified_ms"] = (job.created_at - EPOCH) // timedelta(milliseconds=1)
    if not (row["cursor"] or row["ahead"]):
        row["filtered_lines"] = 0
    return ListedObject(msgspec.convert(row, StoredObject), msgspec.convert(row, Bookmark))


def _has_only_grown(stored: StoredObject, row: Row) -> bool:
    """It is a log file that was delivered whole, as listed. Another file under its name would have displaced it."""
    is_log_file = stored.inode is not None and rotation.may_reuse_name(stored)
    return is_log_file and stored.size > row["size"] and row["state"] == "read" and row["rejected_lines"] == 0


def _without_known_files(db: Database, job: Job, found: list[Found]) -> list[Found]:
    """A checked file may have been added by another of its paths since it was listed."""
    known = moves.files_with(db, job, "inode", (each.stored.inode for each in found if each.stored.inode))
    seen, kept = {file.stored.file_id for files in known.values() for file in files}, []
    for each in found:
        if each.stored.file_id is None or each.stored.file_id not in seen:
            kept.append(each)
            seen.add(each.stored.file_id)
    return kept
