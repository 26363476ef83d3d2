"""A live log that is synced to a bucket may be uploaded again between its listing and its read.

The new version will do if it starts with the listed one. Only its ETag is known, which S3 makes with MD5.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import closing, suppress

from hydration_core.errors import UnavailableError
from hydration_core.finding.found import Found
from hydration_core.jobs import listing, objects, relisting
from hydration_core.packing.byte_stream import ByteStream, EarlyEndError
from hydration_core.replay.lease_renewer import LeaseRenewer
from hydration_core.scan.fetch import Fetch
from hydration_core.storage.base import Storage, StoredObject
from hydration_core.storage.folder import rotation
from hydration_core.storage_errors import ChangedError

_MD5_ETAG = re.compile(r"[0-9a-f]{32}(?:-(?P<parts>[0-9]+))?")
# An ETag does not state it. These are the defaults of AWS's tools, rclone, s3cmd and MinIO's client.
_PART_MIB = (8, 5, 15, 16)


def may_have_grown(stored: StoredObject) -> bool:
    return not rotation.is_packed(stored.key) and bool(_MD5_ETAG.fullmatch(stored.etag))


def read_grown_anew(listed: list[Found], storage: Storage, renewer: LeaseRenewer) -> None:
    """Call it once the listed objects are recorded."""
    in_postgres = renewer.retry_while_postgres_is_down
    at_key = {each.stored.key: each.stored for each in listed if may_have_grown(each.stored)}
    for failed in in_postgres(objects.failed_with_no_line, list(at_key)) if at_key else []:
        present = at_key[failed.key]
        try:
            if present.size > failed.size and failed.etag in _etags_of_start(storage, present, failed):
                in_postgres(listing.read_anew, present)
        except ChangedError:
            in_postgres(relisting.ask_for_failed, None)


def _etags_of_start(storage: Storage, present: StoredObject, earlier: StoredObject) -> Iterator[str]:
    """Those that so many of its bytes would have got, if they had been uploaded in as many parts."""
    if not (match := _MD5_ETAG.fullmatch(earlier.etag)):
        return
    if not match["parts"]:
        yield b"".join(_digests(storage, present, [earlier.size])).hex()
        return
    for part_bytes in (mib << 20 for mib in _PART_MIB):
        sizes = [min(part_bytes, earlier.size - start) for start in range(0, earlier.size, part_bytes)]
        if len(sizes) == int(match["parts"]):
            joined = b"".join(_digests(storage, present, sizes))
            yield f"{hashlib.md5(joined, usedforsecurity=False).hexdigest()}-{len(sizes)}"


def _digests(storage: Storage, stored: StoredObject, sizes: list[int]) -> list[bytes]:
    """Of its first parts, as far as it can be fetched."""
    digests = []
    with closing(Fetch(storage, stored)) as fetch, suppress(EarlyEndError):
        stream = ByteStream(fetch.chunks())
        for size in sizes:
            digest = hashlib.md5(usedforsecurity=False)
            for chunk in stream.exactly(size, "shorter than it was listed"):
                digest.update(chunk)
            digests.append(digest.digest())
    if isinstance(fetch.errors.stopped, UnavailableError | ChangedError):
        raise fetch.errors.stopped
    return digests
