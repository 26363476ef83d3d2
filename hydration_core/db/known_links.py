"""The links that the API has met on the way to a folder."""

from os import fsdecode, fsencode
from typing import NamedTuple

from hydration_core.db.database import Database


class KnownLink(NamedTuple):
    target: str
    parent_inode: int


def by_path(db: Database) -> dict[str, KnownLink]:
    return {
        fsdecode(bytes(row["path"])): KnownLink(fsdecode(bytes(row["target"])), int(row["parent_inode"]))
        for row in db.rows("SELECT * FROM known_links")
    }


def keep(db: Database, path: str, link: KnownLink) -> None:
    db.rows(
        """INSERT INTO known_links VALUES (%(path)s, %(target)s, %(inode)s)
        ON CONFLICT (path) DO UPDATE SET target = excluded.target, parent_inode = excluded.parent_inode""",
        path=fsencode(path),
        target=fsencode(link.target),
        inode=link.parent_inode,
    )


def forget(db: Database, path: str) -> None:
    db.rows("DELETE FROM known_links WHERE path = %(path)s", path=fsencode(path))


def note_listed(db: Database, storage: str) -> None:
    db.rows("INSERT INTO listed_storages VALUES (%(path)s) ON CONFLICT DO NOTHING", path=fsencode(storage))


def was_listed(db: Database, storage: str) -> bool:
    return bool(db.value("SELECT true FROM listed_storages WHERE path = %(path)s", path=fsencode(storage)))
