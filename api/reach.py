"""Which archives a token reaches. Its globs name archives, but reading one reads all that lies in its folder."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from api.folder_looks import FolderLooks
from api.link_memory import LinkMemory
from api.places import HungFolderError, Place, folder_place, place_of_job
from api.survey import Survey
from hydration_core.db.tokens import Account
from hydration_core.jobs import store
from hydration_core.jobs.model import Job
from hydration_core.service import Service
from hydration_core.source import Source
from hydration_core.storage.folder.reading import name_of
from hydration_core.storage_settings import Kind

_JOB_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Reach:
    """For one request. It asks no bucket anything, so a job can be stopped while its bucket is down."""

    def __init__(self, service: Service, account: Account, looks: FolderLooks, memory: LinkMemory) -> None:
        self._db, self._settings, self._looks, self._memory = service.db, service.settings, looks, memory
        self._globs = ["*"] if account.archives is None else account.archives
        self._surveys: dict[Kind, Survey] = {}
        self._obstacles: dict[Place, str | None] = {}
        self._places_of_jobs: dict[Source, Place] = {}

    @property
    def is_whole(self) -> bool:
        return "*" in self._globs

    def allows(self, archive: str, job: Job | None = None) -> bool:
        """The archive, or a job of it. Says nothing of whether the archive exists.

        Raises HungFolderError if a mount leaves the answer open.
        """
        return self.is_whole or (self._is_named(archive) and not self.obstacle_in(archive, job))

    def lists(self, archive: str, job: Job | None = None) -> bool:
        """For an answer about many archives, which one hung folder must not hold up."""
        try:
            return self.allows(archive, job)
        except HungFolderError:
            return False

    def obstacle_in(self, archive: str, job: Job | None = None) -> str | None:
        """What hides an archive that the globs name. It is another team's, so it is not for the token to know."""
        if not self._is_named(archive):
            return None
        for place in self._places_of(archive, job):
            # First, so that while the storage hangs, a hidden name in it gets the same answer as an unknown one.
            self._require_known(archive, place)
            if place not in self._obstacles:
                # Stands while the question is open, since a job's output can lead back to this place.
                self._obstacles[place] = "its own output"
                self._obstacles[place] = next(self._foreign_contents(place), None)
            if self._obstacles[place]:
                return self._obstacles[place]
        return None

    def require_storage_mounted(self, archive: str) -> None:
        """Raises what `allows` would if the archive were a name in `[storage]`."""
        for place in self._survey(self._settings.storage.kind).storage if self._settings.storage else []:
            self._require_known(archive, place)

    def _require_known(self, archive: str, place: Place) -> None:
        if place.is_hung:
            raise HungFolderError(archive)
        if self._survey(place.kind).has_unknown_links:
            raise HungFolderError(archive, "stays closed until the folder of [storage] can be listed")

    def _is_named(self, archive: str) -> bool:
        is_one_folder = archive not in ("", ".", "..") and not re.search("[/\0]", archive)
        return (is_one_folder or archive in self._settings.archives) and any(
            fnmatchcase(archive, glob) for glob in self._globs
        )

    def _places_of(self, archive: str, job: Job | None) -> Iterator[Place]:
        """The archive's folder, if it still has one, and the job's, since the name or a link may have meant another."""
        now = None
        if self._settings.storage or archive in self._settings.archives:
            now = self._settings.source_of(archive)
            yield from self._survey(now.storage.kind).places_of(archive)
        # A job from a later release has no url here.
        if not job or not (then := job.spec.source).storage_url:
            return
        if job.spec.real_folder:
            yield folder_place(name_of(job.spec.real_folder))
        if not now or (now.storage_url, now.prefix, now.server) != (
            then.storage_url,
            then.prefix,
            then.server,
        ):
            if then not in self._places_of_jobs:
                self._places_of_jobs[then] = place_of_job(then, self._looks)
            yield self._places_of_jobs[then]

    def _foreign_contents(self, place: Place) -> Iterator[str]:
        """What lies in the folder, and is not the token's to read."""
        survey = self._survey(place.kind)
        others = survey.shared | {
            f"archive {name}": places for name, places in survey.elsewhere.items() if not self._is_named(name)
        }
        for name, places in others.items():
            for other in places:
                if place.holds(other) and not other.is_file:
                    yield f"{name}, by a link that cannot be seen now" if other.is_only_remembered else name
        for storage in survey.storage:
            if (folder := self._folder_archive_at(place, storage)) and not self._is_named(folder):
                yield f"archive {folder}"
        # A files destination names each job's folder by its id.
        for job_id in filter(_JOB_ID.fullmatch, place.parts):
            with suppress(store.UnknownJobError):
                origin = store.get(self._db, job_id)
                if not self.lists(origin.spec.source.name, origin):
                    yield f"the output of job {job_id}"

    def _folder_archive_at(self, place: Place, storage: Place) -> str | None:
        """The archive that has this folder just because it lies directly under the storage."""
        if not storage.holds(place):
            return None
        below = place.parts[len(storage.parts) :]
        return below[0] if len(below) == 1 and below[0] not in self._settings.archives else None

    def _survey(self, kind: Kind) -> Survey:
        if kind not in self._surveys:
            self._surveys[kind] = Survey(self._settings, kind, self._looks, self._memory)
        return self._surveys[kind]
