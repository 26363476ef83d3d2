"""Which archives there are."""

import time
from collections.abc import Iterable

from hydration_core.background import Waiter
from hydration_core.errors import UnavailableError
from hydration_core.storage import open_storage
from hydration_core.storage_settings import StorageSettings
from hydration_core.ticks import on_tick

_PATIENCE_SECONDS = 6


def archive_names(storage_url: str, configured: Iterable[str]) -> list[str]:
    storage = open_storage(StorageSettings.at(storage_url))
    names = set(configured)
    deadline = time.monotonic() + _PATIENCE_SECONDS

    def give_up_if_silent() -> None:
        if time.monotonic() > deadline:
            raise UnavailableError(f"storage {storage.url}: no answer within {_PATIENCE_SECONDS} s")

    with on_tick(give_up_if_silent):
        for page in Waiter(at_once=1).chain([storage.pages("", shallow=True)]):
            names.update(folder[:-1] for folder in page.folders)
            if page.folders or page.objects:
                deadline = time.monotonic() + _PATIENCE_SECONDS
    return sorted(names - {"", ".", ".."})
