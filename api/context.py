"""What a view works with."""

from dataclasses import dataclass
from functools import cached_property

from api.archive_names import ArchiveNames
from api.folder_looks import FolderLooks
from api.link_memory import LinkMemory
from api.places import path_of, require_answer
from api.reach import Reach
from hydration_core.db.tokens import Account
from hydration_core.destinations.settings import DestinationSettings
from hydration_core.errors import InvalidError
from hydration_core.service import Service
from hydration_core.source import Source
from workers.dispatch import Dispatcher


class MissingArchiveError(InvalidError):
    def __init__(self, name: str) -> None:
        super().__init__(f"Archive name={name[:1024]} doesn't exist in the list of archives")


@dataclass(frozen=True)
class Context:
    service: Service
    dispatcher: Dispatcher
    # All of them, whatever the token.
    archive_names: ArchiveNames
    folder_looks: FolderLooks
    account: Account

    @cached_property
    def reach(self) -> Reach:
        return Reach(self.service, self.account, self.folder_looks, self._link_memory)

    @cached_property
    def _link_memory(self) -> LinkMemory:
        return LinkMemory(self.service.db)

    @property
    def destinations(self) -> dict[str, DestinationSettings]:
        """Those that the token may use, by name."""
        allowed, every = self.account.destinations, self.service.settings.destinations
        return {name: every[name] for name in sorted(every) if allowed is None or name in allowed}

    def remember_links(self) -> None:
        """Those in `[storage]`. For a token with no limits, nothing else looks at them."""
        if (storage := self.service.settings.storage) and storage.kind == "folder":
            links, _ = self.folder_looks.links.start(path_of(storage))()
            if links:
                self._link_memory.learn_listing(path_of(storage), links)

    def source_named(self, name: str) -> Source:
        if name not in self.archive_names:
            raise MissingArchiveError(name)
        source = self.service.settings.source_of(name)
        self._link_memory.learn(require_answer(source, self.folder_looks))
        return source
