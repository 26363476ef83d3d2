"""Remembers links. One on a volume that is not mounted cannot be seen, and its folder is still its team's."""

import os
from collections.abc import Iterable
from functools import cached_property

from api.links import Links, Step, resolve
from hydration_core.db import known_links
from hydration_core.db.database import Database
from hydration_core.db.known_links import KnownLink


class LinkMemory:
    """For one request. What it learns goes to Postgres at once."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def learn(self, steps: Iterable[Step]) -> None:
        """A link is gone only if the very folder that held it lacks it. A mount point in its place is another."""
        for path, link, parent_inode in steps:
            if link is not None:
                self._keep(path, KnownLink(link, parent_inode))
            elif path in self._known and self._known[path].parent_inode == parent_inode:
                self._forget(path)

    def learn_listing(self, storage: str, links: Links) -> None:
        paths = {name: os.path.join(links.folder, name) for name in self._names_directly_in(links.folder)}
        known = {name: self._known[path] for name, path in paths.items()}
        earlier_targets = {each.target for each in known.values() if each.parent_inode != links.inode}
        # Another folder with a link like the old ones is no mount point.
        is_made_anew = not earlier_targets.isdisjoint(links.by_name.values())
        for name in known.keys() - links.by_name.keys():
            if is_made_anew or known[name].parent_inode == links.inode:
                self._forget(paths[name])
        for name, target in links.by_name.items():
            self._keep(os.path.join(links.folder, name), KnownLink(target, links.inode))
        if not self.has_listed(storage):
            known_links.note_listed(self._db, storage)

    def has_listed(self, storage: str) -> bool:
        return known_links.was_listed(self._db, storage)

    def resolve(self, path: str) -> str:
        """Where it would lead if all were mounted."""
        return resolve(path, lambda here: self._known[here].target if here in self._known else None)

    def links_in(self, folder: str) -> set[str]:
        return self._names_directly_in(self.resolve(folder))

    @cached_property
    def _known(self) -> dict[str, KnownLink]:
        return known_links.by_path(self._db)

    def _names_directly_in(self, real_folder: str) -> set[str]:
        return {name for folder, name in map(os.path.split, self._known) if folder == real_folder}

    def _keep(self, path: str, link: KnownLink) -> None:
        if self._known.get(path) != link:
            known_links.keep(self._db, path, link)
            self._known[path] = link

    def _forget(self, path: str) -> None:
        known_links.forget(self._db, path)
        del self._known[path]
