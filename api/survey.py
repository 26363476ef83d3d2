"""Where all archives, exports and the index lie, as one request sees it."""

from collections.abc import Iterable

from api.folder_looks import FolderLooks
from api.link_memory import LinkMemory
from api.places import Place, bucket_place, folder_place, path_of, seen_place
from hydration_core.destinations.settings import FilesSettings
from hydration_core.settings import Settings
from hydration_core.storage_settings import Kind, StorageSettings

# A storage, and a prefix in it.
Location = tuple[StorageSettings, str]


class Survey:
    """The places of one kind. No other kind can hold them, so a bucket waits for no mount.

    Each thing has its present place, and a second one if it lies elsewhere by the links that are remembered.
    """

    def __init__(self, settings: Settings, kind: Kind, looks: FolderLooks, memory: LinkMemory) -> None:
        self._kind, self._looks, self._memory = kind, looks, memory
        # By path, what the looks have shown.
        self._seen: dict[str, Place] = {}
        storage = settings.storage if settings.storage and settings.storage.kind == kind else None
        shared = {name: (each, "") for name, each in _shared_storages(settings).items() if each.kind == kind}
        sources = map(settings.source_of, settings.archives)
        archives = {each.name: (each.storage, each.prefix) for each in sources if each.storage.kind == kind}
        # If so, any folder may hold an archive that one of them leads to.
        self.has_unknown_links = False
        if kind == "folder":
            links = self._look_at_folders(storage, [*shared.values(), *archives.values()])
            archives |= {name: each for name, each in links.items() if name not in settings.archives}
        self.storage = self._places((storage, "")) if storage else []
        # The folders that hold something of every team's.
        self.shared = {name: self._places(each) for name, each in shared.items()}
        # The archives that the configuration places, or a link.
        self.elsewhere = {name: self._places(each) for name, each in archives.items()}

    def places_of(self, archive: str) -> list[Place]:
        if archive in self.elsewhere:
            return self.elsewhere[archive]
        assert self.storage
        return [each._replace(parts=(*each.parts, archive)) for each in self.storage]

    def _look_at_folders(
        self, storage: StorageSettings | None, configured: list[Location]
    ) -> dict[str, Location]:
        """Returns the links in the storage, by name, also those that are only remembered."""
        if storage is None:
            self._look_at(path_of(*each) for each in configured)
            return {}
        wait_for_links = self._looks.links.start(top := path_of(storage))
        self._look_at(path_of(*each) for each in configured)
        links, is_hung = wait_for_links()
        if is_hung:
            self._seen[top] = self._seen[top]._replace(is_hung=True)
        if links:
            self._memory.learn_listing(top, links)
            self._look_at(path_of(storage, name) for name in links.by_name)
        self.has_unknown_links = not (links or self._memory.has_listed(top))
        names = self._memory.links_in(top) | set(links.by_name if links else ())
        for name in names:
            unseen = self._seen[top]._replace(parts=(*self._seen[top].parts, name))
            self._seen.setdefault(path_of(storage, name), unseen)
        return {name: (storage, name) for name in names}

    def _look_at(self, paths: Iterable[str]) -> None:
        waits = {path: self._looks.targets.start(path) for path in paths}
        for path, wait in waits.items():
            seen = wait()
            self._memory.learn(seen.value.steps)
            self._seen[path] = seen_place(seen)

    def _places(self, location: Location) -> list[Place]:
        if self._kind != "folder":
            return [bucket_place(*location)]
        path = path_of(*location)
        present, remembered = self._seen[path], folder_place(self._memory.resolve(path))
        is_same = present.parts == remembered.parts
        return [present] if is_same else [present, remembered._replace(is_only_remembered=True)]


def _shared_storages(settings: Settings) -> dict[str, StorageSettings]:
    storages: dict[str, StorageSettings | None] = {
        f"destination {name}": destination.storage()
        for name, destination in settings.destinations.items()
        if isinstance(destination, FilesSettings)
    }
    storages |= {"the index": settings.index, "the storage": settings.storage}
    return {name: storage for name, storage in storages.items() if storage}
