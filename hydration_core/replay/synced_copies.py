"""Takes back the lines of a bucket's object once another has brought them again, as after a synced rotation.

A name only suggests that. The original must be gone or begun anew, and a delivered copy must start with its bytes.
"""

import re
from functools import partial

from hydration_core.background import Stream, call_in_background
from hydration_core.finding.found import Found
from hydration_core.jobs import listing, moves, objects
from hydration_core.jobs.moves import KnownFile
from hydration_core.packing.layers import look_inside
from hydration_core.packing.range_file import RangeFile
from hydration_core.replay.lease_renewer import LeaseRenewer
from hydration_core.scan.fetch import Fetch
from hydration_core.storage.base import Storage, StoredObject, object_at
from hydration_core.storage.folder import growth, rotation
from hydration_core.storage.folder.series import series_of
from hydration_core.storage_errors import UnreadableError

_EXTENSION = re.compile(r"(?<=[^/])\.[A-Za-z]+\Z")


class SyncedCopies:
    """For one page of a listing."""

    def __init__(self, storage: Storage, renewer: LeaseRenewer) -> None:
        self._storage, self._in_postgres = storage, renewer.retry_while_postgres_is_down
        # The keys of what may be copies.
        self._unread: list[str] = []

    def drop_originals(self, listed: list[Found]) -> None:
        """Call it once the listed objects are recorded."""
        at_key = {each.stored.key: each.stored for each in listed}
        packed_as: dict[str, list[StoredObject]] = {}
        for each in at_key.values():
            for key in rotation.keys_before_packing(each.key):
                packed_as.setdefault(key, []).append(each)
        # Mending one file of a numbered series would only pass its repeats on to the next.
        live = [key for key in at_key if not (rotation.is_packed(key) or series_of(key))]
        for original in self._in_postgres(moves.delivered_plain, [*live, *packed_as.keys() - at_key.keys()]):
            if present := at_key.get(key := original.stored.key):
                self._drop_if_rotated(original, present)
            else:
                self._drop_if_packed(original, packed_as[key])
        if self._unread:
            self._in_postgres(listing.look_again_after_reads, self._unread)

    def _drop_if_packed(self, original: KnownFile, named_as_copies: list[StoredObject]) -> None:
        key, copies = original.stored.key, self._delivered_among(named_as_copies, original)
        is_gone = copies and not call_in_background(partial(object_at, self._storage, key))
        if is_gone and any(self._starts_with(each, original) for each in copies):
            self._in_postgres(listing.read_anew, StoredObject(key, objects.NO_BYTES, 0))

    def _drop_if_rotated(self, original: KnownFile, present: StoredObject) -> None:
        if present.etag == original.stored.etag or self._starts_with(present, original):
            return
        copies = self._delivered_among(self._later_namesakes(original.stored), original)
        if any(self._starts_with(each, original) for each in copies):
            self._in_postgres(listing.read_anew, present)

    def _later_namesakes(self, original: StoredObject) -> list[StoredObject]:
        """Such as app.log.1 and app-2024-07-03.log.gz, for app.log."""
        stem = _EXTENSION.sub("", original.key)
        rotated = re.compile(rf"{re.escape(original.key)}[-._0-9]|{re.escape(stem)}[-._][0-9]")
        pages = self._storage.pages(stem, shallow=True)
        return [
            each
            for page in Stream(pages, depth=1)
            for each in page.objects
            if rotated.match(each.key) or original.key in rotation.keys_before_packing(each.key)
            if (each.modified_ms or 0) >= (original.modified_ms or 0)
        ]

    def _delivered_among(self, others: list[StoredObject], original: KnownFile) -> list[StoredObject]:
        """With no fewer matches, since lines that state no year may have got another in a copy."""
        assert original.matches
        lines = {each: self._in_postgres(objects.lines_from, each) for each in others}
        self._unread += [each.key for each, count in lines.items() if count is None]
        return [each for each, count in lines.items() if (count or 0) >= original.matches]

    def _starts_with(self, holder: StoredObject, original: KnownFile) -> bool:
        """As it is, or unpacked. False if it cannot be fetched."""
        assert original.unpacked
        fetch, holds = Fetch(self._storage, holder), partial(growth.held_by, versions=[original.unpacked])
        if rotation.SUFFIX.search(holder.key):
            file = RangeFile(fetch.read, holder.size)
            return any(look_inside(file, holder.key, lambda layer: holds(layer.read)))
        try:
            return bool(holds(lambda length, start: fetch.read(start, start + length)))
        except UnreadableError:
            return False
