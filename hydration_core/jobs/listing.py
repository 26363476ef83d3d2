"""Recording a listing, step by step. Each write is safe to repeat."""

import msgspec

from hydration_core.db.database import Database
from hydration_core.finding.found import Found
from hydration_core.finding.listing import Progress
from hydration_core.jobs import (
    checks,
    ending,
    finder,
    hours,
    leases,
    moves,
    objects,
    offers,
    relisting,
    skips,
    store,
)
from hydration_core.jobs.leases import Lease
from hydration_core.jobs.model import Job, Offer
from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder import rotation

_END = """
    UPDATE hydration_jobs SET listing = NULL, listing_waits = false, listed_at = now(), evidence = evidence + 1,
        mends = CASE WHEN needs_another_pass THEN mends END
    WHERE id = %(job)s"""
_BEGIN_ANOTHER_PASS = """
    UPDATE hydration_jobs SET needs_another_pass = false, further_passes = further_passes + 1,
        mends = CASE WHEN mends IN ('changed', 'moved') THEN 'moved' ELSE 'failed' END
    WHERE id = %(job)s AND needs_another_pass AND listing IS NULL"""
_MENDING = "SELECT mends, rereads_grown_files FROM hydration_jobs WHERE id = %(job)s AND mends IS NOT NULL"
_GO_ON = "UPDATE hydration_jobs SET listing = %(text)s, listing_waits = %(waits)s WHERE id = %(job)s"


def begin(db: Database, lease: Lease, is_closing: bool) -> Progress:
    """Starts a listing, unless one is under way."""
    with db.transaction():
        leases.require_held(db, lease)
        db.rows(_BEGIN_ANOTHER_PASS, job=lease.job.id)
        text = db.value(
            """UPDATE hydration_jobs SET listing = coalesce(listing, %(fresh)s),
                mends = coalesce(mends, CASE WHEN %(is_closing)s THEN nullif(closing, 'new') END),
                listings_for_failed = listings_for_failed + coalesce(%(is_closing)s AND closing = 'failed', false)::int,
                further_passes = CASE WHEN %(is_closing)s AND closing <> 'changed' AND listings_for_failed = 0
                    THEN 0 ELSE further_passes END,
                closing = CASE WHEN NOT %(is_closing)s THEN closing END
            WHERE id = %(job)s RETURNING listing""",
            job=lease.job.id,
            fresh=msgspec.json.encode(Progress()).decode(),
            is_closing=is_closing,
        )
    return msgspec.json.decode(text, type=Progress)


def record(db: Database, lease: Lease, found: list[Found]) -> None:
    """One that is neither to be read nor to be checked matters only if the job has an earlier version of it."""
    job = lease.job
    with db.transaction():
        leases.require_held(db, lease)
        known = objects.known(db, job, [each.stored.key for each in found])
        new = [each for each in found if each.stored.key not in known and (each.why or each.period)]
        wanted = [each for each in new if not each.skip]
        objects.add(db, job, [each for each in wanted if each.why])
        skips.note(db, job, [each for each in new if each.skip])
        checks.note_candidates(db, job, wanted)
        if not (mending := db.row(_MENDING, job=job.id)):
            return
        old = [(each.stored, known[each.stored.key]) for each in found if each.stored.key in known]
        old = [(stored, row) for stored, row in old if relisting.is_to_mend(mending["mends"], row)]
        objects.mend(db, job, old, with_grown_files=mending["rereads_grown_files"])
        if mending["mends"] == "changed":
            for file in moves.replaced(db, job, [each.stored.key for each in found]):
                objects.empty(db, job, file)


def drop_originals(db: Database, lease: Lease, copied: list[tuple[moves.KnownFile, StoredObject]]) -> None:
    """Takes objects that have left, each with a copy. Where the job has both, only the copy's lines stay."""
    job = lease.job
    with db.transaction():
        leases.require_held(db, lease)
        if not (mending := db.row(_MENDING, job=job.id)):
            return
        for original, copy in copied:
            owner = moves.owner_of(db, job, copy.key)
            # It has simply moved there, and `record` has decided on it.
            if mending["mends"] == "failed" and owner and owner[:2] == original[:2]:
                continue
            if row := objects.known(db, job, [copy.key]).get(copy.key):
                objects.mend(db, job, [(copy, row)], with_grown_files=True)
            owner = moves.owner_of(db, job, copy.key)
            if owner and _covers(owner, original, copy, copied) and moves.is_as_it_was(db, job, original):
                _drop_for(db, lease, original, owner)


def look_again_after_reads(db: Database, lease: Lease, keys: list[str]) -> None:
    """For those objects' sake. If the present listing may be such a second look, only for one that is new to it."""
    mending = db.row(_MENDING, job=lease.job.id)
    is_second = mending and mending["mends"] == "failed"
    if not is_second or any(row["state"] == "pending" for row in objects.known(db, lease.job, keys).values()):
        relisting.ask_for_failed(db, lease, None)


def read_anew(db: Database, lease: Lease, version: StoredObject) -> None:
    """Whatever the present listing mends. The object keeps its key, even for a version with no bytes."""
    with db.transaction():
        leases.require_held(db, lease)
        row = objects.known(db, lease.job, [version.key])[version.key]
        objects.mend(db, lease.job, [(version, row)], with_grown_files=True)


def advance(db: Database, lease: Lease, progress: Progress, is_slow: bool) -> tuple[bool, list[Offer]]:
    """Call it once a step's objects are recorded. False if the job is not to go on.

    Hours start while the listing goes on: when they fill a part, or when it `is_slow` and workers have nothing.
    """
    job = lease.job
    with db.transaction():
        leases.require_held(db, lease)
        finder.note_progress(db, job)
        if progress.stretches:
            text = msgspec.json.encode(progress).decode()
            db.rows(_GO_ON, job=job.id, text=text, waits=progress.only_checks_are_left)
        else:
            db.rows(_END, job=job.id)
            checks.count(db, job)
        if progress.only_checks_are_left:
            db.rows("UPDATE hydration_jobs SET listed_hours = total_hours WHERE id = %(job)s", job=job.id)
            hours.cut(db, job)
            hours.count_empty(db, job)
        else:
            hours.cut_full_parts(db, job)
            if is_slow and not _has_waiting_parts(db, job):
                hours.cut(db, job, offers.ON_OFFER)
            hours.count_completed(db, job.id)
        return offer_next(db, job)


def offer_next(db: Database, job: Job) -> tuple[bool, list[Offer]]:
    """New objects may take the job over its maxScanBytes, before any of them is read."""
    if not ending.settle(db, store.get(db, job.id)):
        return False, []
    return True, offers.top_up(db, job.id)


def _has_waiting_parts(db: Database, job: Job) -> bool:
    sql = "SELECT true FROM parts WHERE job_id = %(job)s AND state = 'waiting' AND NOT cold LIMIT 1"
    return bool(db.value(sql, job=job.id))


def _drop_for(db: Database, lease: Lease, original: moves.KnownFile, copy: moves.KnownFile) -> None:
    """The lines of a late copy may have got another year, which only its read shows."""
    is_late = rotation.is_much_later(copy.stored, original.stored)
    if not is_late or (copy.matches or 0) >= (original.matches or 0):
        objects.empty(db, lease.job, original)
    elif copy.matches is None:
        relisting.ask_for_failed(db, lease, None)


def _covers(
    owner: moves.KnownFile,
    original: moves.KnownFile,
    copy: StoredObject,
    copied: list[tuple[moves.KnownFile, StoredObject]],
) -> bool:
    """Another object has the copy's key, and its version is the copy, or a longer start of it than the original."""
    if owner[:2] == original[:2]:
        return False
    if owner.stored.etag == copy.etag:
        return True
    is_start = any(each[:2] == owner[:2] and other == copy for each, other in copied)
    return is_start and owner.text_size >= original.text_size
