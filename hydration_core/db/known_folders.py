"""The folders to which links were last seen to lead."""

from os import fsdecode, fsencode
from typing import NamedTuple

from hydration_core.db.database import Database


class Owner(NamedTuple):
    # If not, it is the storage, the index or a destination.
    is_archive: bool
    name: str


class KnownFolder(NamedTuple):
    # As it is configured, or as it lies in the storage.
    path: str
    # With no link in it.
    folder: str
    parent_inode: int


def every(db: Database) -> dict[Owner, KnownFolder]:
    return {
        Owner(row["is_archive"], fsdecode(bytes(row["name"]))): KnownFolder(
            fsdecode(bytes(row["path"])), fsdecode(bytes(row["folder"])), int(row["parent_inode"])
        )
        for row in db.rows("SELECT * FROM known_folders")
    }


def keep(db: Database, owner: Owner, known: KnownFolder) -> None:
    db.rows(
        """INSERT INTO known_folders VALUES (%(is_archive)s, %(name)s, %(path)s, %(folder)s, %(inode)s)
        ON CONFLICT (is_archive, name) DO UPDATE
        SET path = excluded.path, folder = excluded.folder, parent_inode = excluded.parent_inode""",
        is_archive=owner.is_archive,
        name=fsencode(owner.name),
        path=fsencode(known.path),
        folder=fsencode(known.folder),
        inode=known.parent_inode,
    )


def forget(db: Database, owner: Owner) -> None:
    db.rows(
        "DELETE FROM known_folders WHERE is_archive = %(is_archive)s AND name = %(name)s",
        is_archive=owner.is_archive,
        name=fsencode(owner.name),
    )
