"""A container in Azure Blob Storage."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from azure.storage.blob import ContainerClient

from hydration_core.storage.base import Fingerprints, StoredObject
from hydration_core.storage.cloud.azure_append import (
    PIECE_BYTES,
    AppendBlob,
    Version,
    checked_range,
    listing_mark,
    start_of_last_bytes,
)
from hydration_core.storage.cloud.azure_client import READER_ROLE, call_azure
from hydration_core.storage.cloud.azure_listing import Listings, LiveBlob
from hydration_core.storage.cloud.base import CHUNK_BYTES, CloudStorage, Entries, retried
from hydration_core.storage.cloud.http import Subject
from hydration_core.storage.folder import growth
from hydration_core.storage.patience import with_retries
from hydration_core.storage_errors import UnreadableError
from hydration_core.storage_settings import StorageSettings


class AzureStorage(CloudStorage):
    def __init__(self, settings: StorageSettings) -> None:
        super().__init__(settings)
        self._listings = Listings(settings, self.url)
        self._reported: Fingerprints | None = None

    def report_fingerprints(self, into: Fingerprints) -> None:
        self._reported = into

    def _entries(self, prefix: str, shallow: bool, after: str, first: int) -> Entries:
        for entry in self._listings.entries(prefix, shallow, after, first):
            if isinstance(entry, LiveBlob) and entry.key > after:
                entry = yield from retried(partial(self._with_last_bytes, entry), None)
            yield entry

    def chunks(self, stored: StoredObject) -> Iterator[bytes]:
        if stored.fingerprint is None:
            return super().chunks(stored)
        blob = AppendBlob(stored, partial(self._download, stored.key), self._subject(stored.key))
        return blob.chunks(partial(self._report, stored))

    def _report(self, stored: StoredObject, fingerprint: int) -> None:
        if self._reported is not None:
            self._reported[stored.key, stored.etag] = fingerprint

    def _fetch(self, stored: StoredObject, start: int, end: int) -> Generator[bytes, None, None]:
        download, subject = partial(self._download, stored.key), self._subject(stored.key)
        end = min(end, start + PIECE_BYTES)
        if stored.fingerprint is None:
            _, piece = checked_range(download, stored, subject, start, end)
        else:
            piece = AppendBlob(stored, download, subject).look(start, end)
        for at in range(0, len(piece), CHUNK_BYTES):
            yield piece[at : at + CHUNK_BYTES]

    def _with_last_bytes(self, listed: LiveBlob) -> StoredObject:
        """The version that is there now, which may be later than the listing's."""
        size = listed.size
        # Its read will say what is wrong with it.
        with suppress(UnreadableError):
            while True:
                start = start_of_last_bytes(size)
                present, data = self._download(listed.key, start, start + PIECE_BYTES)
                if present.size < size:
                    break
                if present.size <= start + PIECE_BYTES:
                    last_bytes = data[-growth.SAMPLE_BYTES :]
                    return StoredObject(
                        listed.key,
                        present.etag,
                        present.size,
                        modified_ms=present.modified_ms,
                        fingerprint=listing_mark(present.created, last_bytes) if present.created else None,
                    )
                size = present.size
        return StoredObject(listed.key, listed.etag, listed.size, modified_ms=listed.modified_ms)

    def _subject(self, key: str) -> Subject:
        return Subject(self.url, key, READER_ROLE)

    def _download(self, key: str, start: int, end: int) -> tuple[Version, bytes]:
        """One request, for whichever version is there."""

        def request(client: ContainerClient) -> tuple[Version, bytes]:
            blob = client.get_blob_client(self._root + key)
            download = blob.download_blob(start, end - start, decompress=False)
            return Version.of(download.properties), download.readall()

        return call_azure(self._settings, self._subject(key), request)

    def restore(self, stored: StoredObject, tier: str, days: int) -> None:
        """It asks for nothing: Azure has no passing copy, and a change of tier would be a write that lasts."""

        def request(client: ContainerClient) -> Any:
            return client.get_blob_client(self._root + stored.key).get_blob_properties()

        subject = self._subject(stored.key)
        present = with_retries(partial(call_azure, self._settings, subject, request))
        if present.blob_tier == "Archive" and not present.archive_status:
            raise UnreadableError(
                f"{stored.key}: in Azure's archive tier, which a job does not change: rehydrate it, and retry"
            )
