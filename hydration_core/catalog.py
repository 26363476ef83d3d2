"""Which archives there are: the configured ones, and the folders directly under `[storage]`."""

import logging
import time
from collections.abc import Callable

from hydration_core.background import Waiter
from hydration_core.errors import HydrationError, UnavailableError
from hydration_core.settings import Settings
from hydration_core.storage import open_storage
from hydration_core.storage_settings import StorageSettings
from hydration_core.ticks import on_tick

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 6


def folder_names(settings: StorageSettings) -> set[str]:
    storage, names = open_storage(settings), set[str]()
    deadline = time.monotonic() + _PATIENCE_SECONDS

    def give_up_if_silent() -> None:
        if time.monotonic() > deadline:
            raise UnavailableError(f"storage {storage.url}: no answer within {_PATIENCE_SECONDS} s")

    with on_tick(give_up_if_silent):
        for page in Waiter(at_once=1).chain([storage.pages("", shallow=True)]):
            names.update(folder[:-1] for folder in page.folders)
            if page.folders or page.objects:
                deadline = time.monotonic() + _PATIENCE_SECONDS
    return names - {"", ".", ".."}


def archive_names(
    settings: Settings, list_folders: Callable[[StorageSettings], set[str]] = folder_names
) -> list[str]:
    """If `[storage]` fails while some archives lie elsewhere, the configured ones alone."""
    names = set(settings.archives)
    try:
        if settings.storage:
            names |= list_folders(settings.storage)
    except HydrationError as error:
        if not settings.archive_storages:
            raise
        log.warning("only the configured archives are listed: %s", error)
    return sorted(names)
