"""The chance that an archive's folder, or a volume inside it, is not mounted."""

import os
from collections.abc import Sequence

from hydration_core.errors import UnavailableError
from hydration_core.storage.folder import mounts
from hydration_core.storage.folder.landmarks import (
    Landmark,
    inode_at,
    link_at,
    links_to_folders,
    real_path_of,
)
from hydration_core.storage.folder.reading import FolderStorage, key_of
from hydration_core.storage_errors import EmptyFolderError

_FOR_A_LOST_VOLUME = (
    "rename the folder, submit a new job and rename it back; "
    "or mount another volume with files there, and submit one"
)


class MountedFolder(FolderStorage):
    def __init__(
        self, path: str, prefix: str, follow_links: bool, landmarks: Sequence[Landmark] = ()
    ) -> None:
        """`landmarks` is what another machine has answered to `landmarks_here`."""
        super().__init__(path)
        self._prefix, self._follow_links, self._landmarks = prefix, follow_links, landmarks
        # By folder, the inode under which this machine has recognised each.
        self._recognised: dict[str, int] = {}
        self._not_mounted: tuple[str, ...] = ()

    @property
    def real_folder(self) -> str:
        return real_path_of(self._path(self._prefix))

    def landmarks_here(self, earlier: Sequence[Landmark]) -> list[Landmark]:
        """Of the archive's folder, and of the volumes inside it.

        Those of the `earlier` ones stay that have only a mount point in their place.
        """
        path, real = self._path(self._prefix), self._resolve(self._prefix)
        volumes = [each for each in earlier if each.folder != self._prefix]
        # It may be a mount point. But a link that is pointed elsewhere may lead to another team's folder.
        by_path = Landmark(self._prefix, 0, [], real_path=self.real_folder)
        if real.startswith(mounts.not_mounted()) or self._is_bare(self._prefix):
            return [by_path, *volumes]
        lost = list(filter(self._is_lost, volumes))
        below = [f"{self._prefix}{key_of(each)}/" for each in mounts.mounted_below(path)]
        top, *volumes = (Landmark.of(folder, self._path(folder)) for folder in (self._prefix, *below))
        for link in links_to_folders(path) if self._follow_links else []:
            if not self._resolve(folder := f"{self._prefix}{key_of(link)}/").startswith(real):
                volumes.append(Landmark.of(folder, self._path(folder), link_at(self._path(folder))))
        return [*lost, top if top.files else by_path, *volumes]

    def _is_lost(self, volume: Landmark) -> bool:
        """One that is merely emptied keeps its inode. A writer may have left files on its mount point."""
        path = self._path(volume.folder)
        if not volume.files or inode_at(path) in (0, volume.inode) or volume.is_at(path):
            return False
        return self._is_bare(volume.folder) or not (volume.link or mounts.is_mounted(path))

    def _require_present(self) -> None:
        if not os.path.isdir(self._root):
            raise UnavailableError(f"the storage folder {self.url} does not exist, or is not a folder")
        if not os.path.isdir(self._path(self._prefix)):
            raise UnavailableError(f"storage {self.url} has no folder {self._prefix}")
        if self._is_bare(self._prefix):
            raise EmptyFolderError(
                f"storage {self.url} has nothing in its folder {self._prefix or '/'}: is it mounted?"
            )
        self._not_mounted = mounts.not_mounted()
        self._require_mounted(self._prefix)
        for landmark in self._landmarks:
            self._require_recognised(landmark)

    def _require_mounted(self, folder: str) -> None:
        if self._not_mounted and self._resolve(folder).startswith(self._not_mounted):
            raise UnavailableError(f"storage {self.url}: nothing is mounted on its folder {folder or '/'}")

    def _require_files_if_unseen_link(self, folder: str) -> None:
        """A link that lies too deep for the submit to look at has no landmark, so only its files speak for it."""
        top, path = self._path(self._prefix), self._path(folder)
        if not (self._landmarks and self._follow_links and link_at(path) and self._is_bare(folder)):
            return
        is_inside = self._resolve(folder).startswith(self._resolve(self._prefix))
        if not is_inside and path[len(top) : -1] not in links_to_folders(top):
            raise UnavailableError(
                f"storage {self.url}: its link {folder} leads to an empty folder. Mount that. "
                "If it is to be empty, put an empty file in it"
            )

    def _require_recognised(self, landmark: Landmark) -> None:
        folder, path = landmark.folder, self._path(landmark.folder)
        inode = inode_at(path)
        if not (inode and inode == self._recognised.get(folder)) and not landmark.is_at(path):
            remedy = "submit a new job" if folder == self._prefix else _FOR_A_LOST_VOLUME
            raise UnavailableError(
                f"storage {self.url}: its folder {folder or '/'} is not the one that the service saw there. "
                f"Mount that. If it is gone for good, {remedy}"
            )
        self._recognised[folder] = inode

    def _is_bare(self, folder: str) -> bool:
        """Missing or empty, as what lies on a mount point is while nothing is mounted."""
        try:
            with os.scandir(self._path(folder)) as entries:
                return not any(entries)
        except OSError as error:
            return isinstance(error, FileNotFoundError)

    def _resolve(self, key: str) -> str:
        """Its path with no link in it, and a slash at the end."""
        return os.path.join(os.path.realpath(self._path(key)), "")
