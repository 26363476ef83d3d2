"""The archives' names, which every submit needs, without letting a stalled storage take all the threads."""

import threading
import time
from concurrent.futures import Future

from hydration_core.catalog import archive_names, folder_names
from hydration_core.errors import InvalidError, UnavailableError
from hydration_core.settings import Settings
from hydration_core.storage import open_storage
from hydration_core.storage_settings import StorageSettings

SHARED_SECONDS = 2.0


class ArchiveNames:
    """Callers at the same moment share one listing. Only the first waits for it past `SHARED_SECONDS`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # This loads each cloud's library, so that the first callers do not take that wait for a slow storage.
        for storage in filter(None, (settings.storage, *settings.archive_storages.values())):
            open_storage(storage)
        self._lock = threading.Lock()
        self._latest: tuple[Future[set[str]], float] | None = None

    def __call__(self) -> list[str]:
        return archive_names(self._settings, self._folders)

    def __contains__(self, name: str) -> bool:
        """Asks no storage about an archive that is configured."""
        storage = self._settings.storage
        return name in self._settings.archives or (storage is not None and name in self._folders(storage))

    def require_listing(self) -> None:
        """Raises what asking for a name that is not configured would."""
        if self._settings.storage:
            self._folders(self._settings.storage)

    def _folders(self, storage: StorageSettings) -> set[str]:
        with self._lock:
            if first := self._latest is None or self._latest[0].done():
                self._latest = Future(), time.monotonic()
            assert self._latest
            listing, started = self._latest
        if first:
            try:
                listing.set_result(folder_names(storage))
            except Exception as error:
                listing.set_exception(error)
        try:
            return listing.result(timeout=started + SHARED_SECONDS - time.monotonic())
        except TimeoutError:
            raise UnavailableError(f"the storage {storage.url} is slow to answer") from None
        except InvalidError as error:
            # A wrong bucket or credential is the service's fault, not the request's.
            raise UnavailableError(str(error)) from None
