"""Why a job lists its archive again. Every listing takes new objects, and follows files that have moved.

`mends` names the present listing, and `closing` one that is owed after the reads, by which objects it has read again:

    new      none. Only in `closing`
    failed   those that have failed because they moved, or for which any later version will do: their listing
             knew too little, or a retry asks for it. Also for a further pass of any other listing
    moved    those that have changed and moved. Only in `mends`, for a further pass of a listing for the changed
    changed  all that have changed

One that mends also takes back the lines of a file that has left, if the job has its copy.
"""

import json

from hydration_core.db.database import Database, Row
from hydration_core.finding.found import Why
from hydration_core.jobs import finder, leases, objects, store
from hydration_core.jobs.leases import Lease
from hydration_core.storage.folder.changes import MOST_PASSES, LastChanges, has_changed, latest_of

# Each may add files that are gone again before their read.
_MOST_LISTINGS_FOR_FAILED = 5
_FOR_FAILED = f"""
    UPDATE hydration_jobs SET closing = 'failed'
    WHERE id = %(job)s AND closing IS DISTINCT FROM 'changed' AND listings_for_failed < {_MOST_LISTINGS_FOR_FAILED}"""
_LAST_CHANGES = "SELECT last_changes FROM hydration_jobs WHERE id = %(job)s"
_ANOTHER_PASS = f"""
    UPDATE hydration_jobs SET needs_another_pass = true WHERE id = %(job)s
        AND (listed_at IS NULL OR mends = 'changed' OR (%(has_changed)s AND further_passes < {MOST_PASSES - 1}))
        AND CASE WHEN mends IN ('changed', 'moved') THEN closing IS DISTINCT FROM 'changed'
            ELSE coalesce(closing, 'new') = 'new' END;
    UPDATE hydration_jobs SET last_changes = %(last_changes)s WHERE id = %(job)s"""


def is_to_mend(mends: str, row: Row) -> bool:
    """Takes a row from `objects.known`. Whether the listing looks for a change in that object."""
    was_ever_moved = row["first_key"] is not None and not row["is_damaged"]
    if mends == "failed":
        return row["state"] == "failed" and (was_ever_moved or row["is_to_list_again"])
    return mends == "changed" or (was_ever_moved and (row["has_moved"] or row["state"] == "failed"))


def ask_for_changed(db: Database, lease: Lease) -> None:
    with db.transaction():
        leases.require_held(db, lease)
        db.rows(
            "UPDATE hydration_jobs SET closing = 'changed', rereads_grown_files = true WHERE id = %(job)s",
            job=lease.job.id,
        )


def ask_for_another_pass(db: Database, lease: Lease, last_changes: LastChanges) -> None:
    """A first listing needs a second, as does one for the changed. Any pass needs another if a folder has changed.

    None does if a closing listing will do the same.
    """
    with db.transaction():
        leases.require_held(db, lease)
        seen = db.value(_LAST_CHANGES, job=lease.job.id)
        db.rows(
            _ANOTHER_PASS,
            job=lease.job.id,
            has_changed=has_changed(last_changes, since=seen),
            last_changes=json.dumps(latest_of(last_changes, seen)),
        )


def ask_for_changed_before_check(db: Database, lease: Lease) -> None:
    """The job has seen nothing of those objects, so any later version will do."""
    db.rows(
        "UPDATE objects SET is_to_list_again = true WHERE job_id = %(job)s AND why = %(why)s AND state = 'pending'",
        job=lease.job.id,
        why=Why.CHANGED.name,
    )
    ask_for_failed(db, lease, None)


def ask_for_failed(db: Database, lease: Lease, to_list_again: int | None) -> None:
    """For a listing after the reads. With the number of one of the part's objects, any later version of it will do."""
    with db.transaction():
        leases.require_held(db, lease)
        if to_list_again is not None:
            objects.mark_to_list_again(db, lease, to_list_again)
        db.rows(_FOR_FAILED, job=lease.job.id)
        # It may have finished.
        finder.reopen(db, store.get(db, lease.job.id))
