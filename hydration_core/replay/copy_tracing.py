"""Tells which of a folder's listed files are copies of files that a job has, and that have left their keys."""

from functools import partial

from msgspec.structs import replace

from hydration_core.finding.found import Found
from hydration_core.jobs import listing, moves
from hydration_core.jobs.moves import KnownFile
from hydration_core.replay.lease_renewer import LeaseRenewer
from hydration_core.replay.left_files import LeftFiles
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder import rotation
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.ticks import ticking
from hydration_core.time_range import TimeRange


class CopyTracing:
    def __init__(
        self, folder: ArchiveFolder, settings: ArchiveSettings, span: TimeRange, renewer: LeaseRenewer
    ) -> None:
        self._folder, self._settings, self._span = folder, settings, span
        self._in_postgres = renewer.retry_while_postgres_is_down
        self._left = LeftFiles(folder, settings, span)
        self._copied: list[tuple[KnownFile, StoredObject]] = []

    def begin(self) -> None:
        """Looks for the job's files that have left their keys since an earlier listing."""
        self._left, last = LeftFiles(self._folder, self._settings, self._span), None
        while files := self._in_postgres(moves.listed_before, last):
            for last in ticking(files):
                self._left.add_if_left(last)

    def follow(
        self, listed: list[Found], own: dict[str, KnownFile], strangers: list[StoredObject]
    ) -> list[Found]:
        """Takes the job's files at those keys, and the listed ones that continue none of them.

        Returns `listed`, with each copy as it is to be read.
        """
        if any(each.size for each in strangers):
            self._add_newly_left()
        copied = [
            (file, each.stored)
            for each in ticking(listed)
            for file in self._left.copies.take_held_by(
                each.stored, partial(self._may_be_copy, each.stored, own), is_new=each.stored.key not in own
            )
        ]
        whole = {stored: self._finished(stored) for _, stored in copied}
        copied, listed = [(file, whole[stored]) for file, stored in copied], _swapped(listed, whole)
        # A listing that mends nothing may have moved them to their copies.
        moved = {key for key, file in own.items() if file.stored.first_key} - {each.key for each in strangers}
        as_old = self._with_old_times(
            copied + [(own[each.stored.key], each.stored) for each in listed if each.stored.key in moved]
        )
        self._copied = [(file, as_old.get(stored, stored)) for file, stored in copied]
        if self._copied:
            self._in_postgres(moves.record_copies, self._copied)
        return _swapped(listed, as_old)

    def drop_originals(self) -> None:
        """Call it once the traced files are recorded. The job may have read a copy while its original was there."""
        if self._copied:
            self._in_postgres(listing.drop_originals, self._copied)

    def _finished(self, copy: StoredObject) -> StoredObject:
        """It may have been listed half made. It is whole now, since its original has gone."""
        now = self._folder.as_it_is(copy.key)
        if now.inode != copy.inode or now.size <= copy.size:
            return copy
        return self._folder.with_fingerprint(
            replace(copy, etag=now.etag, size=now.size, modified_ms=now.modified_ms)
        )

    def _may_be_copy(self, holder: StoredObject, own: dict[str, KnownFile], file: KnownFile) -> bool:
        """A compressed file does not grow. So a longer one that the job has beside it merely starts alike."""
        owner = own.get(holder.key)
        return not (file.unpacked and owner and owner[:2] != file[:2]) or self._is_all_of(file, holder)

    def _with_old_times(
        self, holding: list[tuple[KnownFile, StoredObject]]
    ) -> dict[StoredObject, StoredObject]:
        """A late copy with nothing new keeps its original's time, so that its lines keep theirs."""
        return {
            stored: replace(stored, modified_ms=file.stored.modified_ms)
            for file, stored in holding
            if stored.etag != file.stored.etag
            and rotation.is_much_later(stored, file.stored)
            and self._is_all_of(file, stored)
        }

    def _is_all_of(self, file: KnownFile, holder: StoredObject) -> bool:
        return holder.size == file.stored.size or self._folder.ends_at(holder, file.text_size)

    def _add_newly_left(self) -> None:
        """A rotation may have passed since `begin`. This listing may also have given its file a new version."""
        for file in self._as_they_are_now(self._left.take_newly_left()):
            self._left.add_if_left(file)

    def _as_they_are_now(self, files: list[KnownFile]) -> list[KnownFile]:
        """Less those that have moved."""
        at_key = self._in_postgres(moves.with_keys, [each.stored.key for each in files])
        places = {each[:2] for each in files}
        return [each for found in at_key.values() for each in found if each[:2] in places]


def _swapped(listed: list[Found], versions: dict[StoredObject, StoredObject]) -> list[Found]:
    return [
        replace(each, stored=versions[each.stored]) if each.stored in versions else each for each in listed
    ]
