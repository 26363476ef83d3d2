"""Takes back the lines of a bucket's object once a compressed one has brought them again, as after a synced rotation.

A name only suggests that. The original must be gone, and the job must have read a copy that starts with its bytes.
"""

from functools import partial
from typing import BinaryIO, cast

from hydration_core.background import call_in_background
from hydration_core.finding.found import Found
from hydration_core.formats.byte_stream import StorageError
from hydration_core.formats.containers.range_file import RangeFile
from hydration_core.jobs import listing, moves, objects
from hydration_core.replay.lease_renewer import LeaseRenewer
from hydration_core.scan.fetch import Fetch
from hydration_core.storage.base import Storage, StoredObject, object_at
from hydration_core.storage.folder import growth, packed


def drop_originals_of(listed: list[Found], storage: Storage, renewer: LeaseRenewer) -> None:
    """Call it once the listed objects are recorded."""
    in_postgres, keys = renewer.retry_while_postgres_is_down, {each.stored.key for each in listed}
    copies: dict[str, list[StoredObject]] = {}
    for each in listed:
        for key in set(packed.keys_before_packing(each.stored.key)) - keys:
            copies.setdefault(key, []).append(each.stored)
    has_unread_copy = False
    for original in in_postgres(moves.delivered_plain, list(copies)) if copies else []:
        assert original.unpacked and original.matches
        for copy in copies[original.stored.key]:
            if (delivered := in_postgres(objects.lines_from, copy)) is None:
                has_unread_copy = True
            # Lines that state no year may have got another in the copy.
            elif (
                delivered >= original.matches
                and not call_in_background(partial(object_at, storage, original.stored.key))
                and _starts_with(storage, copy, original.unpacked)
            ):
                in_postgres(listing.take_back, original.stored.key)
                break
    if has_unread_copy:
        in_postgres(listing.look_again_after_reads)


def _starts_with(storage: Storage, copy: StoredObject, original: StoredObject) -> bool:
    file = RangeFile(Fetch(storage, copy).read, copy.size)
    file.expect([(0, copy.size)])
    try:
        return any(packed.look_inside(cast(BinaryIO, file), lambda read: growth.held_by(read, [original])))
    except StorageError:
        return False
