"""Where archives and exports lie, in a form that shows whether one folder holds another."""

import os
import re
from typing import NamedTuple

from api.folder_looks import FolderLooks, Seen, Target
from hydration_core.destinations.settings import FilesSettings
from hydration_core.errors import UnavailableError
from hydration_core.settings import Settings
from hydration_core.source import Source
from hydration_core.storage_settings import Kind, StorageSettings


class HungFolderError(UnavailableError):
    def __init__(self, archive: str, why: str = "is slow to answer: check its mount") -> None:
        super().__init__(f"the storage of archive {archive[:1024]} {why}")


class Place(NamedTuple):
    kind: Kind
    # Empty if it is left to the environment, which may name any.
    server: str
    # The bucket, if any, and the folders down to it. Links are resolved.
    parts: tuple[str, ...]
    # Its mount does not answer, so this is where it was last seen.
    is_hung: bool = False
    # A link to a file is no archive.
    is_file: bool = False

    def holds(self, other: "Place") -> bool:
        """True for the same folder too."""
        is_elsewhere = self.kind != other.kind or len({self.server, other.server} - {""}) > 1
        return not is_elsewhere and other.parts[: len(self.parts)] == self.parts


class Survey:
    """The places of one kind, for one request. No other kind can hold them, so a bucket waits for no mount."""

    def __init__(self, settings: Settings, kind: Kind, looks: FolderLooks) -> None:
        self._kind, self._looks = kind, looks
        storage = settings.storage if settings.storage and settings.storage.kind == kind else None
        wait_for_links = looks.links.start(_path_of(storage)) if storage and kind == "folder" else None
        # The folders that hold something of every team's.
        self.shared = self._find({name: (each, "") for name, each in _shared_storages(settings).items()})
        self.storage = self.shared.get("the storage")
        links, is_hung = wait_for_links() if wait_for_links else ({}, False)
        # If so, any folder may hold an archive that one of them leads to.
        self.has_unknown_links = links is None
        if self.storage and is_hung:
            self.storage = self.storage._replace(is_hung=True)
        sources = {name: settings.source_of(name) for name in settings.archives}
        # The archives that the configuration places, or a link.
        self.elsewhere = self._find({name: (each.storage, each.prefix) for name, each in sources.items()})
        waits = {
            name: looks.targets.start(path) for name, path in (links or {}).items() if name not in sources
        }
        for name, wait in waits.items():
            place = _folder_place(wait())
            # A link that cannot be listed now may lead somewhere else than it did.
            self.elsewhere[name] = place._replace(is_hung=place.is_hung or is_hung)

    def place_of(self, archive: str) -> Place:
        if archive in self.elsewhere:
            return self.elsewhere[archive]
        assert self.storage
        return self.storage._replace(parts=(*self.storage.parts, archive))

    def _find(self, wanted: dict[str, tuple[StorageSettings, str]]) -> dict[str, Place]:
        wanted = {name: each for name, each in wanted.items() if each[0].kind == self._kind}
        if self._kind != "folder":
            return {name: bucket_place(*each) for name, each in wanted.items()}
        waits = {name: self._looks.targets.start(_path_of(*each)) for name, each in wanted.items()}
        return {name: _folder_place(wait()) for name, wait in waits.items()}


def bucket_place(storage: StorageSettings, prefix: str = "") -> Place:
    return Place(storage.kind, _one_spelling(storage.server), _parts(f"{storage.location}/{prefix}"))


def place_of_job(source: Source, looks: FolderLooks) -> Place:
    """Of a source as a job stores it, without keys."""
    storage = StorageSettings.at(source.storage_url)
    if storage.kind == "folder":
        return _folder_place(looks.targets.start(_path_of(storage, source.prefix))())
    return bucket_place(storage, source.prefix)._replace(server=_one_spelling(source.server or ""))


def require_answer(source: Source, looks: FolderLooks) -> None:
    """Comes before a request's own thread touches the archive's folder, which would hold it for good."""
    if (
        source.storage.kind == "folder"
        and looks.targets.start(_path_of(source.storage, source.prefix))().is_hung
    ):
        raise HungFolderError(source.name)


def _folder_place(seen: Seen[Target]) -> Place:
    return Place("folder", "", _parts(seen.value.path), seen.is_hung, seen.value.is_file)


def _one_spelling(server: str) -> str:
    """All of AWS's endpoints share their buckets' names, and so do Google's."""
    server = re.sub(r"\.?(:80|:443)?(?=/|$)", "", server.lower(), count=1)
    cloud = re.search(r"\.(amazonaws|googleapis)\.com$", server)
    return cloud[0] if cloud else server


def _shared_storages(settings: Settings) -> dict[str, StorageSettings]:
    storages: dict[str, StorageSettings | None] = {
        f"destination {name}": destination.storage()
        for name, destination in settings.destinations.items()
        if isinstance(destination, FilesSettings)
    }
    storages |= {"the index": settings.index, "the storage": settings.storage}
    return {name: storage for name, storage in storages.items() if storage}


def _path_of(storage: StorageSettings, prefix: str = "") -> str:
    return os.path.expanduser(f"{storage.location}/{prefix}").rstrip("/") or "/"


def _parts(path: str) -> tuple[str, ...]:
    return tuple(part for part in path.split("/") if part)
