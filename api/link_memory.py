"""Remembers where links lead. One on an unmounted volume cannot be seen, and its folder is still its team's."""

import os

from api.folder_looks import Seen, Target
from api.places import STORAGE, Place, Survey, folder_place
from hydration_core.db import known_folders
from hydration_core.db.database import Database
from hydration_core.db.known_folders import KnownFolder, Owner


def recall(db: Database, survey: Survey) -> dict[Owner, Place]:
    """Brings the memory up to date with a survey of folders. It has the storage, once that has been listed."""
    known = {
        owner: each for owner, each in known_folders.every(db).items() if each.path == survey.path_of(owner)
    }
    for owner, seen in survey.targets_with(known).items():
        if owner == STORAGE and not survey.has_listed_links:
            continue
        if now := _worth_keeping(owner, seen):
            if now != known.get(owner):
                known_folders.keep(db, owner, now)
            known[owner] = now
        elif owner in known and _is_gone(known[owner], seen):
            known_folders.forget(db, owner)
            del known[owner]
    return {owner: folder_place(each.folder) for owner, each in known.items()}


def note_use(db: Database, archive: str, seen: Seen[Target]) -> None:
    """A token with no limits makes no survey."""
    if now := _worth_keeping(owner := Owner(True, archive), seen):
        known_folders.keep(db, owner, now)


def _worth_keeping(owner: Owner, seen: Seen[Target]) -> KnownFolder | None:
    target = seen.value
    has_link = target.real_path != os.path.abspath(target.path)
    if seen.is_hung or not target.is_folder or not (has_link or owner == STORAGE):
        return None
    return KnownFolder(target.path, target.real_path, target.parent_inode)


def _is_gone(known: KnownFolder, seen: Seen[Target]) -> bool:
    """The very folder that held the link is there, and no longer has it. A mount point in its place is another."""
    target = seen.value
    has_no_link = target.is_file or not target.is_link
    return not seen.is_hung and target.parent_inode == known.parent_inode and has_no_link
