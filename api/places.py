"""Where archives and exports lie, in a form that shows whether one folder holds another."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from api.folder_looks import FolderLooks, Seen, Target
from hydration_core.db.known_folders import Owner
from hydration_core.destinations.settings import FilesSettings
from hydration_core.errors import UnavailableError
from hydration_core.settings import Settings
from hydration_core.source import Source
from hydration_core.storage_settings import Kind, StorageSettings

STORAGE = Owner(False, "the storage")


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
        self._looks = looks
        self._configured = {
            owner: each for owner, each in _configured(settings).items() if each[0].kind == kind
        }
        self._archive_names = settings.archives.keys()
        self._targets: dict[Owner, Seen[Target]] = {}
        self.has_listed_links = False
        # Of the archives that the configuration or a link places, and of what holds something of every team's.
        self.places: dict[Owner, Place] = {}
        if kind == "folder":
            self._look_at_folders()
        else:
            self.places = {owner: bucket_place(*each) for owner, each in self._configured.items()}

    @property
    def storage(self) -> Place | None:
        return self.places.get(STORAGE)

    def place_of(self, archive: str) -> Place:
        if place := self.places.get(Owner(True, archive)):
            return place
        assert self.storage
        return self.storage._replace(parts=(*self.storage.parts, archive))

    def path_of(self, owner: Owner) -> str | None:
        """None if it is not in a folder."""
        if owner in self._configured:
            return _path_of(*self._configured[owner])
        is_in_storage = (
            owner.is_archive and owner.name not in self._archive_names and STORAGE in self._configured
        )
        return _path_of(self._configured[STORAGE][0], owner.name) if is_in_storage else None

    def targets_with(self, more: Iterable[Owner]) -> dict[Owner, Seen[Target]]:
        """Where the paths lead that it has looked at, and those of these owners."""
        paths = {owner: self.path_of(owner) for owner in more if owner not in self._targets}
        waits = {owner: self._looks.targets.start(path) for owner, path in paths.items() if path}
        self._targets |= {owner: wait() for owner, wait in waits.items()}
        return self._targets

    def _look_at_folders(self) -> None:
        path = self.path_of(STORAGE)
        wait_for_links = self._looks.links.start(path) if path else None
        self.places = {
            owner: _seen_place(seen) for owner, seen in self.targets_with(self._configured).items()
        }
        if not wait_for_links:
            return
        links, is_hung = wait_for_links()
        self.has_listed_links = links is not None
        if is_hung:
            self.places[STORAGE] = self.places[STORAGE]._replace(is_hung=True)
        stated = {
            Owner(True, name): to for name, to in (links or {}).items() if name not in self._archive_names
        }
        targets = self.targets_with(stated)
        for owner, to in stated.items():
            # A link that cannot be listed now may lead somewhere else than it did.
            is_unsure = is_hung or targets[owner].is_hung
            last_stated = folder_place(os.path.abspath(to))._replace(is_hung=True)
            self.places[owner] = last_stated if is_unsure else _seen_place(targets[owner])


def folder_place(path: str) -> Place:
    return Place("folder", "", _parts(path))


def bucket_place(storage: StorageSettings, prefix: str = "") -> Place:
    return Place(storage.kind, _one_spelling(storage.server), _parts(f"{storage.location}/{prefix}"))


def place_of_job(source: Source, looks: FolderLooks) -> Place:
    """Of a source as a job stores it, without keys."""
    storage = StorageSettings.at(source.storage_url)
    if storage.kind == "folder":
        return _seen_place(looks.targets.start(_path_of(storage, source.prefix))())
    return bucket_place(storage, source.prefix)._replace(server=_one_spelling(source.server or ""))


def require_answer(source: Source, looks: FolderLooks) -> Seen[Target] | None:
    """Comes before a request's own thread touches the archive's folder, which would hold it for good."""
    if source.storage.kind != "folder":
        return None
    seen = looks.targets.start(_path_of(source.storage, source.prefix))()
    if seen.is_hung:
        raise HungFolderError(source.name)
    return seen


def _seen_place(seen: Seen[Target]) -> Place:
    return folder_place(seen.value.real_path)._replace(is_hung=seen.is_hung, is_file=seen.value.is_file)


def _one_spelling(server: str) -> str:
    """All of AWS's endpoints share their buckets' names, and so do Google's."""
    server = re.sub(r"\.?(:80|:443)?(?=/|$)", "", server.lower(), count=1)
    cloud = re.search(r"\.(amazonaws|googleapis)\.com$", server)
    return cloud[0] if cloud else server


def _configured(settings: Settings) -> dict[Owner, tuple[StorageSettings, str]]:
    """Each with its storage, and its prefix in that."""
    shared: dict[Owner, StorageSettings | None] = {
        Owner(False, f"destination {name}"): destination.storage()
        for name, destination in settings.destinations.items()
        if isinstance(destination, FilesSettings)
    }
    shared |= {Owner(False, "the index"): settings.index, STORAGE: settings.storage}
    sources = map(settings.source_of, settings.archives)
    archives = {Owner(True, each.name): (each.storage, each.prefix) for each in sources}
    return {owner: (storage, "") for owner, storage in shared.items() if storage} | archives


def _path_of(storage: StorageSettings, prefix: str = "") -> str:
    return os.path.expanduser(f"{storage.location}/{prefix}").rstrip("/") or "/"


def _parts(path: str) -> tuple[str, ...]:
    return tuple(part for part in path.split("/") if part)
