"""What a submit notes of an archive in a folder."""

from msgspec.structs import replace

from hydration_core.db.database import Database
from hydration_core.errors import UnavailableError
from hydration_core.jobs import store
from hydration_core.jobs.model import Spec
from hydration_core.storage import patience
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.storage.folder.landmarks import Landmark
from hydration_core.storage_settings import StorageSettings


def with_folder_as_seen(db: Database, spec: Spec) -> Spec:
    source, storage = spec.source, StorageSettings.at(spec.source.storage_url)
    if storage.kind != "folder":
        return spec
    folder = ArchiveFolder(storage.location, source.prefix, source.settings.follow_links)
    earlier = _earlier(db, spec)

    def look() -> Spec:
        return replace(spec, landmarks=folder.landmarks_here(earlier), real_folder=folder.real_folder)

    try:
        # A volume inside the archive may hang.
        return patience.within(patience.STALL_SECONDS, look, TimeoutError)
    except TimeoutError:
        raise UnavailableError(
            f"a folder of archive {source.name} is slow to answer: check its mount"
        ) from None


def _earlier(db: Database, spec: Spec) -> list[Landmark]:
    """The archive's last job may know of a volume that this machine has lost."""
    now, last = spec.source, store.last_of_archive(db, spec.source.name)
    if last and (last.spec.source.storage_url, last.spec.source.prefix) == (now.storage_url, now.prefix):
        return last.spec.landmarks
    return []
