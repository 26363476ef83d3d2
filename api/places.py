"""Where archives and exports lie, in a form that shows whether one folder holds another."""

import os
import re
from typing import NamedTuple

from api.folder_looks import FolderLooks, Seen
from api.links import Step, Target
from hydration_core.errors import UnavailableError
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
    # Its mount does not answer, so its links are not resolved.
    is_hung: bool = False
    # A link to a file is no archive.
    is_file: bool = False
    # By a link that cannot be seen now.
    is_only_remembered: bool = False

    def holds(self, other: "Place") -> bool:
        """True for the same folder too."""
        is_elsewhere = self.kind != other.kind or len({self.server, other.server} - {""}) > 1
        return not is_elsewhere and other.parts[: len(self.parts)] == self.parts


def bucket_place(storage: StorageSettings, prefix: str = "") -> Place:
    return Place(storage.kind, _one_spelling(storage.server), _parts(f"{storage.location}/{prefix}"))


def place_of_job(source: Source, looks: FolderLooks) -> Place:
    """Of a source as a job stores it, without keys."""
    storage = StorageSettings.at(source.storage_url)
    if storage.kind == "folder":
        return seen_place(looks.targets.start(path_of(storage, source.prefix))())
    return bucket_place(storage, source.prefix)._replace(server=_one_spelling(source.server or ""))


def require_answer(source: Source, looks: FolderLooks) -> tuple[Step, ...]:
    """Comes before a request's own thread touches the archive's folder, which would hold it for good.

    Returns the steps that lead there.
    """
    if source.storage.kind != "folder":
        return ()
    seen = looks.targets.start(path_of(source.storage, source.prefix))()
    if seen.is_hung:
        raise HungFolderError(source.name)
    return seen.value.steps


def folder_place(real_path: str) -> Place:
    return Place("folder", "", _parts(real_path))


def seen_place(seen: Seen[Target]) -> Place:
    return folder_place(seen.value.path)._replace(is_hung=seen.is_hung, is_file=seen.value.is_file)


def _one_spelling(server: str) -> str:
    """All of AWS's endpoints share their buckets' names, and so do Google's."""
    server = re.sub(r"\.?(:80|:443)?(?=/|$)", "", server.lower(), count=1)
    cloud = re.search(r"\.(amazonaws|googleapis)\.com$", server)
    return cloud[0] if cloud else server


def path_of(storage: StorageSettings, prefix: str = "") -> str:
    return os.path.expanduser(f"{storage.location}/{prefix}").rstrip("/") or "/"


def _parts(path: str) -> tuple[str, ...]:
    return tuple(part for part in path.split("/") if part)
