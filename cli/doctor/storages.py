"""The checks of `[storage]`, of each archive that has a url of its own, and of `[index]`."""

import uuid
from collections.abc import Iterator
from itertools import islice

from cli.client.output import count
from cli.doctor.checks import CheckFailedError
from hydration_core.catalog import folder_names
from hydration_core.errors import InvalidError
from hydration_core.settings import Settings
from hydration_core.storage import open_storage, open_writable_storage
from hydration_core.storage.base import Page, Storage, StoredObject
from hydration_core.storage_errors import ColdError
from hydration_core.storage_settings import Kind, StorageSettings

INDEX_FIX = "check index.url, and that the service may list, read, write and delete there"

_MOST_LISTINGS = 30
_WRITE_SECONDS = 10
_ONE_FOLDER_UP = "set the url to the folder above the archives"
_ALSO_CHECK: dict[Kind, str] = {
    "folder": "and that this user can read it",
    "s3": "the endpoint and the region, and that the credentials allow s3:ListBucket and s3:GetObject",
    "gs": "and that the credentials allow storage.objects.list and storage.objects.get",
    "az": "the account, and that the credentials have the role Storage Blob Data Reader",
}


def main_storage(settings: Settings) -> str:
    if settings.storage is None:
        try:
            settings.require_storage()
        except InvalidError as error:
            cause, _, advice = str(error).partition(": ")
            raise CheckFailedError(cause, advice) from None
        return "there is no [storage], and each archive has its own url"
    store, elsewhere = open_storage(settings.storage), settings.archive_storages.keys()
    names = sorted((folder_names(settings.storage) | settings.archives.keys()) - elsewhere)
    if not names:
        raise CheckFailedError(f"{store.url} holds no archive", _ONE_FOLDER_UP)
    prefixes = {name: settings.source_of(name).prefix for name in names}
    for name in sorted(settings.archives.keys() - elsewhere):
        page = _first_page(store, prefixes[name])
        if not (page.objects or page.folders):
            raise CheckFailedError(
                f"archive {name} has nothing under {prefixes[name]}", f"correct archives.{name}.path"
            )
    seen = f"{count(len(names), 'archive')} in {store.url}"
    if not (outcome := _try_reading(store, list(prefixes.values()))):
        raise CheckFailedError(f"{seen}, but it found no object", _ONE_FOLDER_UP)
    return f"{seen}; {outcome}"


def own_storage(settings: Settings, archive: str) -> str:
    source, url = settings.source_of(archive), settings.archive_storages[archive].url
    if not (outcome := _try_reading(open_storage(source.storage), [source.prefix])):
        raise CheckFailedError(f"it found no object in {url}", f"correct archives.{archive}.url")
    return f"listed {url}; {outcome}"


def index_storage(settings: Settings) -> str:
    store, folder = open_writable_storage(settings.require_index(), _WRITE_SECONDS), f"doctor-{uuid.uuid4()}/"
    store.make_folder(folder)
    store.write(folder, "test", b"test", "text/plain")
    try:
        if not any(_can_read(store, stored) for stored in _first_page(store, folder).objects):
            raise InvalidError(f"{store.url} does not list what was written to it")
    finally:
        store.delete_folder(folder)
    return f"wrote, read and deleted a file in {store.url}"


def fix(table: str, storage: StorageSettings | None) -> str:
    return f"check {table}.url, {_ALSO_CHECK[storage.kind if storage else 'folder']}"


def _try_reading(store: Storage, prefixes: list[str]) -> str | None:
    """None if it finds no object."""
    outcome = None
    pages = (page for prefix in prefixes for page in _newest_first(store, prefix))
    for page in islice(pages, _MOST_LISTINGS):
        if objects := [each for each in page.objects if each.size]:
            if _can_read(store, newest := objects[-1]):
                return f"read the start of {newest.key}"
            outcome = "reading is untested, since the objects that it tried are in cold storage"
    return outcome


def _newest_first(store: Storage, prefix: str) -> Iterator[Page]:
    """The oldest objects are the likeliest to be in cold storage."""
    yield (page := _first_page(store, prefix))
    for folder in reversed(page.folders):
        yield from _newest_first(store, folder)


def _first_page(store: Storage, prefix: str) -> Page:
    return next((page for page in store.pages(prefix, shallow=True) if page.objects or page.folders), Page())


def _can_read(store: Storage, stored: StoredObject) -> bool:
    try:
        return any(store.chunks(stored))
    except ColdError:
        return False
