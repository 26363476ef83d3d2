"""Takes back the lines of a bucket's object once a compressed one has brought them again, as after a synced rotation.

A name only suggests that. The original must be gone, and the job must have read a copy that starts with its bytes.
"""

from collections import deque
from contextlib import closing, suppress
from functools import partial

from hydration_core.background import call_in_background
from hydration_core.errors import UnavailableError
from hydration_core.finding.found import Found
from hydration_core.formats import compression
from hydration_core.formats.byte_stream import ByteStream, EarlyEndError
from hydration_core.jobs import listing, moves, objects
from hydration_core.replay.lease_renewer import LeaseRenewer
from hydration_core.scan.fetch import Fetch
from hydration_core.storage.base import Storage, StoredObject, object_at
from hydration_core.storage.folder import growth, rotation


def drop_originals_of(listed: list[Found], storage: Storage, renewer: LeaseRenewer) -> None:
    """Call it once the listed objects are recorded."""
    in_postgres, keys = renewer.retry_while_postgres_is_down, {each.stored.key for each in listed}
    packed = [each.stored for each in listed if rotation.is_packed(each.stored.key)]
    copies = {key: each for each in packed if (key := each.key.rpartition(".")[0]) not in keys}
    has_unread_copy = False
    for original in in_postgres(moves.delivered_plain, list(copies)) if copies else []:
        copy = copies[original.stored.key]
        assert original.unpacked and original.matches
        if (delivered := in_postgres(objects.lines_from, copy)) is None:
            has_unread_copy = True
        # Lines that state no year may have got another in the copy.
        elif (
            delivered >= original.matches
            and not call_in_background(partial(object_at, storage, original.stored.key))
            and _starts_with(storage, copy, original.unpacked)
        ):
            in_postgres(listing.take_back, original.stored.key)
    if has_unread_copy:
        in_postgres(listing.look_again_after_reads)


def _starts_with(storage: Storage, copy: StoredObject, original: StoredObject) -> bool:
    assert original.fingerprint is not None
    sampler, (length, mark) = growth.Sampler(), growth.start_of(original.size, original.fingerprint)
    with closing(Fetch(storage, copy)) as fetch, suppress(EarlyEndError):
        text = ByteStream(compression.without_layer(ByteStream(fetch.chunks()), copy.key) or iter(()))
        if growth.start_mark(text.peek(length)) == mark:
            deque(sampler.watch(text.exactly(original.size, "shorter than its original")), maxlen=0)
    if isinstance(fetch.errors.stopped, UnavailableError):
        raise fetch.errors.stopped
    return (sampler.size, sampler.fingerprint) == (original.size, original.fingerprint)
