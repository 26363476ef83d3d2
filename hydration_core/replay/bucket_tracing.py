"""Follows a job's object in a bucket to the compressed one that has taken its place, as when a rotation is synced."""

from hydration_core.db.database import Database
from hydration_core.finding.archive import Archive
from hydration_core.finding.found import Found
from hydration_core.jobs import moves, relisting
from hydration_core.jobs.model import Job
from hydration_core.replay.lease_renewer import LeaseRenewer
from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder import rotation
from hydration_core.ticks import ticking

_SUFFIXES = (".gz", ".zst", ".bz2", ".xz")


def follow_compressed(archive: Archive, renewer: LeaseRenewer, listed: list[Found]) -> None:
    """Call it before they are recorded. The job then reads each as its original's new version."""
    in_postgres, keys = renewer.retry_while_postgres_is_down, {each.stored.key for each in listed}
    packed = (each.stored for each in listed if each.stored.key.endswith(_SUFFIXES) and each.stored.size)
    by_original = {key: each for each in packed if (key := each.key.rpartition(".")[0]) not in keys}
    originals = in_postgres(moves.with_keys, list(by_original))
    owned = in_postgres(moves.with_keys, [by_original[key].key for key in originals])
    for key, files in ticking(originals.items()):
        copy = by_original[key]
        copied = [(each, copy) for each in files if not each.is_displaced and _may_replace(copy, each.stored)]
        if copied and copy.key not in owned and not archive.object_at(key):
            # The present listing may not look for changes.
            in_postgres(relisting.ask_for_changed)
            in_postgres(moves.record, copied)


def can_follow(db: Database, job: Job, archive: Archive, gone: StoredObject) -> bool:
    copies = filter(None, (archive.object_at(gone.key + suffix) for suffix in _SUFFIXES))
    return any(_may_replace(copy, gone) and not moves.owner_of(db, job, copy.key) for copy in copies)


def _may_replace(copy: StoredObject, original: StoredObject) -> bool:
    is_later = (copy.modified_ms or 0) >= (original.modified_ms or 0)
    return is_later and not rotation.is_much_later(copy, original)
