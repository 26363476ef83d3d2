"""Which archives a token reaches. Its globs name archives, but reading one reads all that lies in its folder."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from api.places import Place, links_in, place_of
from hydration_core.db.tokens import Account
from hydration_core.destinations.settings import FilesSettings
from hydration_core.jobs import search
from hydration_core.service import Service

_JOB_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Reach:
    """For one request. It asks no bucket anything, so a job can be stopped while its storage is down."""

    def __init__(self, service: Service, account: Account) -> None:
        self._db, self._settings = service.db, service.settings
        self._globs = ["*"] if account.archives is None else account.archives
        self._obstacles: dict[str, str | None] = {}

    @property
    def is_whole(self) -> bool:
        return "*" in self._globs

    def allows(self, archive: str) -> bool:
        """Says nothing of whether the archive exists."""
        return self.is_whole or (self._is_named(archive) and not self.obstacle_in(archive))

    def obstacle_in(self, archive: str) -> str | None:
        """What hides an archive that the globs name. It is another team's, so it is not for the token to know."""
        if not self._is_named(archive):
            return None
        if archive not in self._obstacles:
            # Stands while the question is open, since a job's output can lead back to this archive.
            self._obstacles[archive] = "its own output"
            self._obstacles[archive] = next(self._foreign_contents(archive), None)
        return self._obstacles[archive]

    def _is_named(self, archive: str) -> bool:
        is_one_folder = archive not in ("", ".", "..") and not re.search("[/\0]", archive)
        return (is_one_folder or archive in self._settings.archives) and any(
            fnmatchcase(archive, glob) for glob in self._globs
        )

    def _foreign_contents(self, archive: str) -> Iterator[str]:
        """What lies in the archive's folder, and is not the token's to read."""
        if self._storage is None and archive not in self._settings.archives:
            # It has no folder now, though it may still have jobs.
            return
        place = self._place_of(archive)
        for name, other in self._shared_places.items():
            if place.holds(other):
                yield name
        for name, other in self._archives_placed_elsewhere.items():
            if place.holds(other) and not self._is_named(name):
                yield f"archive {name}"
        if (folder := self._folder_archive_at(place)) and not self._is_named(folder):
            yield f"archive {folder}"
        # A files destination names each job's folder by its id.
        for job_id in filter(_JOB_ID.fullmatch, place.parts):
            origin = search.archive_of(self._db, job_id)
            if origin is not None and not self.allows(origin):
                yield f"the output of job {job_id}"

    def _folder_archive_at(self, place: Place) -> str | None:
        """The archive that has this folder just because it lies directly under the storage."""
        if self._storage is None or not self._storage.holds(place):
            return None
        below = place.parts[len(self._storage.parts) :]
        return below[0] if len(below) == 1 and below[0] not in self._settings.archives else None

    @cached_property
    def _storage(self) -> Place | None:
        return place_of(self._settings.storage) if self._settings.storage else None

    @cached_property
    def _shared_places(self) -> dict[str, Place]:
        """The folders that hold something of every team's."""
        places = {
            f"destination {name}": place_of(destination.storage())
            for name, destination in self._settings.destinations.items()
            if isinstance(destination, FilesSettings)
        }
        if self._settings.index:
            places["the index"] = place_of(self._settings.index)
        return places | ({"the storage": self._storage} if self._storage else {})

    @cached_property
    def _archives_placed_elsewhere(self) -> dict[str, Place]:
        """By the configuration, or by a link."""
        links = links_in(self._settings.storage) if self._settings.storage else []
        return {name: self._place_of(name) for name in (*self._settings.archives, *links)}

    def _place_of(self, archive: str) -> Place:
        source = self._settings.source_of(archive)
        return place_of(source.storage, source.prefix)
