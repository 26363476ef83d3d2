"""Tells which of a folder's listed files a job already has, under another key.

Inodes and names only suggest it, since an inode is used again and differs between devices. The folder decides.
"""

from hydration_core.finding.found import Found
from hydration_core.jobs import moves
from hydration_core.jobs.moves import KnownFile
from hydration_core.replay.lease_renewer import LeaseRenewer
from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.storage.folder.rotation import earlier_keys


class FileTracing:
    def __init__(self, folder: ArchiveFolder, renewer: LeaseRenewer) -> None:
        self._folder = folder
        self._in_postgres = renewer.retry_while_postgres_is_down

    def trace(self, listed: list[Found]) -> list[Found]:
        """Gives the objects that have moved their new keys. Returns `listed`, less the further paths to a file."""
        keys = [key for each in listed for key in (each.stored.key, each.stored.link_key) if key]
        at_key = self._in_postgres(moves.with_keys, keys)
        own = {key: file.stored for key, files in at_key.items() for file in files if not file.is_displaced}
        # Release 0.1.0 read a file under its link's key, and stored no inode.
        listed = [
            each for each in listed if not ((link := own.get(each.stored.link_key or "")) and not link.inode)
        ]
        strangers = [
            each.stored for each in listed if each.stored.size and not self._is_as_known(each.stored, own)
        ]
        further_paths = self._match_with_known(strangers)
        listed = [each for each in listed if each.stored.key not in further_paths]
        return self._one_for_each_file(listed, own)

    def _is_as_known(self, stored: StoredObject, own: dict[str, StoredObject]) -> bool:
        """It is the file that the job has under this key, though it may have grown."""
        if not (known := own.get(stored.key)):
            return False
        return known.file_id == stored.file_id or self._folder.holds(stored.key, known)

    def _match_with_known(self, strangers: list[StoredObject]) -> set[str]:
        """Records the moves. Returns the keys that are further paths to a file which has not moved."""
        # Only a file that was written lately can be known by its content.
        sources = {each.key: earlier_keys(each.key) for each in strangers if each.fingerprint is not None}
        at_key = self._in_postgres(moves.with_keys, [key for keys in sources.values() for key in keys])
        at_inode = self._in_postgres(moves.with_inodes, [each.inode for each in strangers if each.inode])
        moved, further_paths = dict[KnownFile, StoredObject](), set[str]()
        for stored in strangers:
            of_inode = at_inode.get(stored.inode or "", [])
            if any(self._is_other_path(file, stored) for file in of_inode):
                further_paths.add(stored.key)
                continue
            of_name = [file for key in sources.get(stored.key, []) for file in at_key.get(key, [])]
            for file in of_inode + of_name:
                if file in moved and self._is_one_file(moved[file], stored):
                    further_paths.update({stored.key} - {moved[file].key})
                    break
                if file not in moved and self._has_moved(file.stored, stored.key):
                    moved[file] = stored
                    break
        if moved:
            self._in_postgres(moves.record, list(moved.items()))
        return further_paths

    def _is_other_path(self, file: KnownFile, stored: StoredObject) -> bool:
        return (
            not file.is_displaced and file.stored.key != stored.key and self._is_one_file(file.stored, stored)
        )

    def _is_one_file(self, one: StoredObject, other: StoredObject) -> bool:
        return self._folder.is_same_file(one.key, other.key)

    def _has_moved(self, known: StoredObject, key: str) -> bool:
        holds = self._folder.holds
        return not holds(known.key, known) and holds(key, known)

    def _one_for_each_file(self, listed: list[Found], own: dict[str, StoredObject]) -> list[Found]:
        """Of the paths that call for a file, the one that the job has, or else the first. All checks stay."""
        wanted = [each for each in listed if each.why or each.stored.key in own]
        at_inode: dict[str | None, list[StoredObject]] = {}
        kept: dict[str, Found] = {}
        for each in sorted(wanted, key=lambda each: each.stored.key not in own):
            others = at_inode.setdefault(each.stored.inode, []) if each.stored.inode else []
            if not any(self._is_one_file(other, each.stored) for other in others):
                others.append(each.stored)
                kept.setdefault(each.stored.key, each)
        wanted_keys = {each.stored.key for each in wanted}
        return [
            each for each in listed if kept.get(each.stored.key) is each or each.stored.key not in wanted_keys
        ]
