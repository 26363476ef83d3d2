"""A container in Azure Blob Storage."""

from collections.abc import Generator, Iterator
from functools import partial
from typing import Any

from azure.storage.blob import ContainerClient

from hydration_core.storage.base import StoredObject
from hydration_core.storage.cloud.azure_client import READER_ROLE, call_azure
from hydration_core.storage.cloud.azure_listing import Listings, fingerprint_of
from hydration_core.storage.cloud.base import CHUNK_BYTES, CloudStorage, Entries
from hydration_core.storage.cloud.http import Subject
from hydration_core.storage.errors import UnreadableError
from hydration_core.storage.folder import growth
from hydration_core.storage.patience import with_retries
from hydration_core.storage_settings import StorageSettings

# The library holds a whole answer in memory, so a blob is fetched in pieces.
PIECE_BYTES = 2 * 2**20


class AzureStorage(CloudStorage):
    def __init__(self, settings: StorageSettings) -> None:
        super().__init__(settings)
        self._listings = Listings(settings, self.url)

    def _entries(self, prefix: str, shallow: bool, after: str, first: int) -> Entries:
        return self._listings.entries(prefix, shallow, after, first)

    def chunks(self, stored: StoredObject) -> Iterator[bytes]:
        """An append blob that has grown is read to the end of the last line that was listed."""

        def read(length: int, start: int) -> bytes:
            return with_retries(partial(self._piece, stored, start, start + length))

        left = stored.size
        for chunk in super().chunks(stored):
            left -= len(chunk)
            may_end_in_a_line = chunk and not left and not chunk.endswith(b"\n")
            if may_end_in_a_line and stored.fingerprint is not None:
                chunk += growth.rest_of_line_by(read, stored.size)
            yield chunk

    def _fetch(self, stored: StoredObject, start: int, end: int) -> Generator[bytes, None, None]:
        piece = self._piece(stored, start, min(end, start + PIECE_BYTES))
        for at in range(0, len(piece), CHUNK_BYTES):
            yield piece[at : at + CHUNK_BYTES]

    def _piece(self, stored: StoredObject, start: int, end: int) -> bytes:
        """As in a slice, `end` may lie past the blob's end."""
        subject = Subject(self.url, stored.key, READER_ROLE)

        def request(client: ContainerClient) -> tuple[Any, bytes]:
            blob = client.get_blob_client(self._root + stored.key)
            download = blob.download_blob(start, end - start, decompress=False)
            return download.properties, download.readall()

        present, data = call_azure(self._settings, subject, request)
        size = int(present.content_range.rpartition("/")[2])
        # The version is checked here, since If-Match would refuse an append blob that has only grown.
        has_grown = size > stored.size and stored.fingerprint is not None
        if present.etag.strip('"') != stored.etag and not (
            has_grown and fingerprint_of(present) == stored.fingerprint
        ):
            raise subject.changed()
        if size < stored.size or len(data) != min(end, size) - start:
            raise subject.other_bytes()
        return data

    def restore(self, stored: StoredObject, tier: str, days: int) -> None:
        """It asks for nothing: Azure has no passing copy, and a change of tier would be a write that lasts."""

        def request(client: ContainerClient) -> Any:
            return client.get_blob_client(self._root + stored.key).get_blob_properties()

        subject = Subject(self.url, stored.key, READER_ROLE)
        present = with_retries(partial(call_azure, self._settings, subject, request))
        if present.blob_tier == "Archive" and not present.archive_status:
            raise UnreadableError(
                f"{stored.key}: in Azure's archive tier, which a job does not change: rehydrate it, and retry"
            )
