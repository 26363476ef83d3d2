"""Tells which of a folder's listed files a job already has under another key, and which have taken the key of one.

An inode only suggests it, since it is used again and differs between devices. The folder decides.
"""

from msgspec.structs import replace

from hydration_core.finding.found import Found
from hydration_core.jobs import moves, relisting
from hydration_core.jobs.moves import KnownFile
from hydration_core.replay.copy_tracing import CopyTracing
from hydration_core.replay.lease_renewer import LeaseRenewer
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder import rotation
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.storage.folder.series import series_of
from hydration_core.ticks import ticking
from hydration_core.time_range import TimeRange


class FileTracing:
    def __init__(
        self, folder: ArchiveFolder, settings: ArchiveSettings, span: TimeRange, renewer: LeaseRenewer
    ) -> None:
        self._folder = folder
        self._in_postgres = renewer.retry_while_postgres_is_down
        self.copies = CopyTracing(folder, settings, span, renewer)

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
        return self.copies.follow(listed, own, strangers)

    def list_again_after_rotation(self) -> None:
        # Where an original and its copy lay on different pages, the first was recorded before the second showed.
        if self._folder.has_listed_a_rotation:
            self._in_postgres(relisting.ask_for_changed)
        elif self._folder.may_have_missed_a_rotation:
            self._in_postgres(relisting.ask_for_another_pass, self._folder.last_changes)
        self._folder.has_listed_a_rotation = self._folder.may_have_missed_a_rotation = False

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
        if known is None:
            return False
        # A file that came here from another day's key has that day's lines, which no new version of this one has.
        is_of_other_period = not known.is_dated and known.stored.period_start_ms != stranger.period_start_ms
        if not (rotation.may_reuse_name(known.stored) or (known.stored.first_key and is_of_other_period)):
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
