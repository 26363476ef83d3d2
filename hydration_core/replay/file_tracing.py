"""Tells which of a folder's listed files a job already has under another key, and which have taken the key of one.

An inode only suggests it, since it is used again and differs between devices. The folder decides.
"""

from functools import partial

from msgspec.structs import replace

from hydration_core.finding.found import Found
from hydration_core.jobs import listing, moves, relisting
from hydration_core.jobs.moves import KnownFile
from hydration_core.replay.lease_renewer import LeaseRenewer
from hydration_core.replay.left_files import LeftFiles
from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder import rotation
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.storage.folder.series import series_of
from hydration_core.ticks import ticking


class FileTracing:
    def __init__(self, folder: ArchiveFolder, renewer: LeaseRenewer) -> None:
        self._folder = folder
        self._in_postgres = renewer.retry_while_postgres_is_down
        self._left = LeftFiles(folder)
        self._copied: list[tuple[KnownFile, StoredObject]] = []

    def begin(self) -> None:
        """Looks for the job's files that have left their keys since an earlier listing."""
        self._left, last = LeftFiles(self._folder), None
        while files := self._in_postgres(moves.listed_before, last):
            for last in ticking(files):
                self._left.add_if_left(last)

    def trace(self, listed: list[Found]) -> list[Found]:
        """Records what has moved or left. Returns `listed`, less the further paths to a file."""
        at_key = self._in_postgres(moves.with_keys, [each.stored.key for each in listed])
        own = {key: file for key, files in at_key.items() for file in files if not file.is_displaced}
        listed = [self._with_fingerprint(each, own.get(each.stored.key)) for each in ticking(listed)]
        strangers = [
            each.stored for each in listed if not self._continues(own.get(each.stored.key), each.stored)
        ]
        if taken := [each for each in strangers if self._is_rotated_in(own.get(each.key), each)]:
            self._in_postgres(
                moves.record_departures, {own[each.key]: self._is_no_log(each) for each in taken}
            )
        further_paths = self._follow_moves([each for each in strangers if each.size])
        listed = self._one_for_each_file(
            [each for each in listed if each.stored.key not in further_paths], own
        )
        if any(each.size for each in strangers):
            self._add_newly_left()
        copied = [
            (file, each.stored)
            for each in ticking(listed)
            for file in self._left.copies.take_held_by(
                each.stored, partial(self._may_be_copy, each.stored, own)
            )
        ]
        # A listing that mends nothing may have moved them to their copies.
        moved = {key for key, file in own.items() if file.stored.first_key} - {each.key for each in strangers}
        as_old = self._with_old_times(
            copied + [(own[each.stored.key], each.stored) for each in listed if each.stored.key in moved]
        )
        self._copied = [(file, as_old.get(stored, stored)) for file, stored in copied]
        if self._copied:
            self._in_postgres(moves.record_copies, self._copied)
        return [
            replace(each, stored=as_old[each.stored]) if each.stored in as_old else each for each in listed
        ]

    def drop_originals(self) -> None:
        """Call it once the traced files are recorded. The job may have read a copy while its original was there."""
        if self._copied:
            self._in_postgres(listing.drop_originals, self._copied)

    def list_again_after_rotation(self) -> None:
        # Where an original and its copy lay on different pages, the first was recorded before the second showed.
        if self._folder.has_listed_a_rotation:
            self._in_postgres(relisting.ask_for_changed)
        elif self._folder.may_have_missed_a_rotation:
            self._in_postgres(relisting.ask_for_another_pass, self._folder.last_changes)
        self._folder.has_listed_a_rotation = self._folder.may_have_missed_a_rotation = False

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

    def _with_fingerprint(self, found: Found, known: KnownFile | None) -> Found:
        """A listing gives one only to live files. A job needs it for all, since a quiet log is rotated too."""
        if found.stored.fingerprint is not None or (known and known.stored.etag == found.stored.etag):
            return found
        return replace(found, stored=self._folder.with_fingerprint(found.stored))

    def _continues(self, known: KnownFile | None, stored: StoredObject) -> bool:
        """It is the file that the job has, though it may have grown."""
        if known is None:
            return False
        if known.stored.fingerprint is None:
            return stored.size >= known.stored.size
        is_unchanged = (known.stored.etag, known.stored.inode) == (stored.etag, stored.inode)
        return is_unchanged or self._folder.holds(stored.key, known.stored)

    def _is_rotated_in(self, known: KnownFile | None, stranger: StoredObject) -> bool:
        """It is a new log under the name of one that the job has. Of a file that is forbidden, nothing is known."""
        if known is None or not rotation.may_reuse_name(known.stored):
            return False
        return stranger.fingerprint is not None or not stranger.size or not self._folder.has(stranger.key)

    def _is_no_log(self, stored: StoredObject) -> bool:
        """Compressed, and in no series: rotation moves no file away from such a key."""
        is_packed = rotation.is_packed(stored.key) or any(self._folder.starts(stored)[1:])
        return is_packed and not series_of(stored.key)

    def _follow_moves(self, strangers: list[StoredObject]) -> set[str]:
        """Returns the keys that are further paths to a file which the job has."""
        moved, further_paths = dict[KnownFile, StoredObject](), set[str]()
        for stored, suspects in zip(strangers, self._suspects(strangers), strict=True):
            keys_now = [moved[file].key for file in suspects if file in moved]
            keys_now += [file.stored.key for file in suspects if _shares_inode(file, stored)]
            if others := [key for key in keys_now if self._folder.is_same_file(key, stored.key)]:
                further_paths.update({stored.key} - set(others))
            elif file := next(
                (each for each in suspects if each not in moved and self._has_moved(each, stored)), None
            ):
                moved[file] = stored
        if moved:
            self._in_postgres(moves.record, list(moved.items()))
        return further_paths

    def _suspects(self, strangers: list[StoredObject]) -> list[list[KnownFile]]:
        """For each, the job's files that it may be: by its inode, or by the link that led to it."""
        at_key = self._in_postgres(moves.with_keys, [each.link_key for each in strangers if each.link_key])
        at_inode = self._in_postgres(moves.with_inodes, [each.inode for each in strangers if each.inode])
        return [
            at_inode.get(each.inode or "", []) + at_key.get(each.link_key or "", []) for each in strangers
        ]

    def _has_moved(self, file: KnownFile, stored: StoredObject) -> bool:
        if file.stored.key == stored.link_key:
            return self._continues(file, stored)
        has_left = not self._folder.holds(file.stored.key, file.stored)
        return has_left and bool(self._folder.listed_holds(stored, [file.stored]))

    def _one_for_each_file(self, listed: list[Found], own: dict[str, KnownFile]) -> list[Found]:
        """Of the paths that call for a file, the one that the job has, or else the first. All checks stay."""
        wanted = [each for each in listed if each.why or each.stored.key in own]
        at_inode: dict[str | None, list[StoredObject]] = {}
        kept: dict[str, Found] = {}
        for each in sorted(wanted, key=lambda each: each.stored.key not in own):
            others = at_inode.setdefault(each.stored.inode, []) if each.stored.inode else []
            if not any(self._folder.is_same_file(other.key, each.stored.key) for other in others):
                others.append(each.stored)
                kept.setdefault(each.stored.key, each)
        wanted_keys = {each.stored.key for each in wanted}
        return [
            each for each in listed if kept.get(each.stored.key) is each or each.stored.key not in wanted_keys
        ]


def _shares_inode(file: KnownFile, stored: StoredObject) -> bool:
    return not file.is_displaced and file.stored.inode == stored.inode and file.stored.key != stored.key
