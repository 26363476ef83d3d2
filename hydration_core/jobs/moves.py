"""Following a job's files as they are renamed, copied, compressed or decompressed under another key."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from hydration_core.db.database import Database, Row
from hydration_core.jobs import leases
from hydration_core.jobs.leases import Lease
from hydration_core.jobs.model import Job
from hydration_core.storage.base import StoredObject


class KnownFile(NamedTuple):
    """One of a job's objects."""

    hour: int
    number: int
    # The version that the job reads, under the key at which it was last seen.
    stored: StoredObject
    # Another file has that key now.
    is_displaced: bool
    # If it was read whole, and is a compressed file or a bucket's plain object: the same, as its text is known.
    unpacked: StoredObject | None = None
    # How many of its lines matched, if it was read whole.
    matches: int | None = None
    # Its read has shown that it states its own times.
    is_dated: bool = False

    @property
    def text_size(self) -> int:
        return (self.unpacked or self.stored).size


_COLUMNS = """hour, number, is_displaced, key, etag, size, modified_ms, period_start_ms, period_end_ms,
    inode, fingerprint, first_key, unpacked_size, unpacked_fingerprint,
    CASE WHEN state = 'read' THEN filtered_lines END AS matches,
    first_ms IS NOT NULL OR coalesce(filtered_lines, 0) > undated_lines AS is_dated"""
# The ORDER BY keeps the planner to one look-up in the index for each name.
_WITH = f"""
    SELECT known.* FROM unnest(%(names)s::text[]) AS wanted (name), LATERAL (
        SELECT {_COLUMNS} FROM objects
        WHERE key_id(job_id, {{0}}) = key_id(%(job)s, wanted.name) AND {{0}} IS NOT NULL AND {{1}}
        ORDER BY hour, number
    ) AS known"""

_IS_LISTED = "(SELECT listed_hours = total_hours FROM hydration_jobs WHERE id = %(job)s)"

# One that gave no record, such as a lone header, is the start of too many others.
_LISTED_BEFORE = f"""
    SELECT {_COLUMNS} FROM objects
    WHERE job_id = %(job)s AND (hour, number) > (%(hour)s, %(number)s) AND (state <> 'read' OR cursor > 0)
        AND {_IS_LISTED}
    ORDER BY hour, number LIMIT 1000"""

_MOVE = """
    UPDATE objects SET is_displaced = true, is_overwritten = is_overwritten AND NOT %(is_other_key)s
    WHERE key_id(job_id, key) = key_id(%(job)s, %(key)s);
    UPDATE objects SET first_key = coalesce(first_key, key), key = %(key)s, inode = %(inode)s,
        has_moved = true, is_displaced = false, is_overwritten = false
    WHERE job_id = %(job)s AND hour = %(hour)s AND number = %(number)s"""

# Its own content was at fault, so a new file under its key may be its repair.
_IS_FAULTY = "(is_damaged OR coalesce(rejected_lines, 0) > 0)"

_DEPART = f"""
    UPDATE objects SET is_displaced = true, is_overwritten = state <> 'read',
        is_to_list_again = is_to_list_again OR %(is_rewritten)s
    WHERE job_id = %(job)s AND hour = %(hour)s AND number = %(number)s AND NOT {_IS_FAULTY}"""

# Its fault showed only after its key was taken. Or it has given nothing, and any later version will do.
_IS_REPLACED = f"is_overwritten AND ({_IS_FAULTY} OR (state = 'failed' AND cursor = 0 AND is_to_list_again))"

# Failed, and the file that has its key now will not be taken for a new version of it.
HAS_LEFT_UNREAD = (
    f"state = 'failed' AND is_displaced AND NOT (is_overwritten AND ({_IS_FAULTY} OR cursor = 0))"
)


def with_keys(db: Database, lease: Lease, keys: Iterable[str]) -> dict[str, list[KnownFile]]:
    return files_with(db, lease.job, "key", keys)


def with_inodes(db: Database, lease: Lease, inodes: Iterable[str]) -> dict[str, list[KnownFile]]:
    return files_with(db, lease.job, "inode", inodes)


def listed_before(db: Database, lease: Lease, after: KnownFile | None) -> list[KnownFile]:
    """The next page of the job's files. None during its first listing."""
    hour, number = after[:2] if after else (-1, 0)
    return list(map(_file_of, db.rows(_LISTED_BEFORE, job=lease.job.id, hour=hour, number=number)))


def delivered_plain(db: Database, lease: Lease, keys: list[str]) -> list[KnownFile]:
    """A bucket's objects with these keys that were read whole, and had matches.

    None in the job's first listing, or while one for all changed objects is still to come.
    """
    sql = """SELECT listed_hours = total_hours AND closing IS DISTINCT FROM 'changed'
        FROM hydration_jobs WHERE id = %(job)s"""
    if not (keys and db.value(sql, job=lease.job.id)):
        return []
    condition = "state = 'read' AND filtered_lines > 0 AND unpacked_size > 0"
    return list(map(_file_of, db.rows(_WITH.format("key", condition), job=lease.job.id, names=keys)))


def record(db: Database, lease: Lease, moves: list[tuple[KnownFile, StoredObject]]) -> None:
    """Takes objects, each with the file in which its content is now. Safe to repeat."""
    with db.transaction():
        leases.require_held(db, lease)
        for old, new in moves:
            one = {"job": lease.job.id, "hour": old.hour, "number": old.number}
            db.rows(_MOVE, key=new.key, inode=new.inode, is_other_key=new.key != old.stored.key, **one)


def record_copies(db: Database, lease: Lease, copied: list[tuple[KnownFile, StoredObject]]) -> None:
    """Takes objects that have left, each with a copy. It moves there, unless the job has that file already."""
    for old, copy in copied:
        if is_as_it_was(db, lease.job, old) and not owner_of(db, lease.job, copy.key):
            record(db, lease, [(old, copy)])


def is_as_it_was(db: Database, job: Job, file: KnownFile) -> bool:
    """It has neither moved nor got a new version."""
    return file[:3] in (
        each[:3] for each in files_with(db, job, "key", [file.stored.key]).get(file.stored.key, [])
    )


def owner_of(db: Database, job: Job, key: str) -> KnownFile | None:
    return next(
        (each for each in files_with(db, job, "key", [key]).get(key, []) if not each.is_displaced), None
    )


def record_departures(db: Database, lease: Lease, files: dict[KnownFile, bool]) -> None:
    """Takes objects whose keys new files have taken. Their lines stay. Safe to repeat.

    With each comes whether it was rewritten, and not rotated: if it is unread, the new file will then do.
    """
    with db.transaction():
        leases.require_held(db, lease)
        for file, is_rewritten in files.items():
            db.rows(_DEPART, job=lease.job.id, hour=file.hour, number=file.number, is_rewritten=is_rewritten)


def replaced(db: Database, job: Job, keys: list[str]) -> list[KnownFile]:
    """The objects of which the file that has taken the key is a new version after all."""
    return list(map(_file_of, db.rows(_WITH.format("key", _IS_REPLACED), job=job.id, names=keys)))


def files_with(
    db: Database, job: Job, column: Literal["key", "inode"], names: Iterable[str]
) -> dict[str, list[KnownFile]]:
    known: dict[str, list[KnownFile]] = {}
    if wanted := list(set(names)):
        for row in db.rows(_WITH.format(column, "true"), job=job.id, names=wanted):
            known.setdefault(row[column], []).append(_file_of(row))
    return known


def _file_of(row: Row) -> KnownFile:
    stored, size = msgspec.convert(row, StoredObject), row["unpacked_size"]
    unpacked = replace(stored, size=size, fingerprint=row["unpacked_fingerprint"]) if size else None
    return KnownFile(
        row["hour"], row["number"], stored, row["is_displaced"], unpacked, row["matches"], row["is_dated"]
    )
