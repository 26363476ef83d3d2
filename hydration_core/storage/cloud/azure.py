"""A container in Azure Blob Storage."""

import zlib
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, Self

from azure.storage.blob import BlobType, ContainerClient

from hydration_core.storage.base import StoredObject
from hydration_core.storage.cloud.azure_client import READER_ROLE, call_azure
from hydration_core.storage.cloud.azure_listing import Listings, LiveBlob
from hydration_core.storage.cloud.base import CHUNK_BYTES, CloudStorage, Entries, milliseconds, retried
from hydration_core.storage.cloud.http import Subject
from hydration_core.storage.errors import UnreadableError
from hydration_core.storage.folder import growth
from hydration_core.storage.patience import with_retries
from hydration_core.storage_settings import StorageSettings

# The library holds a whole answer in memory, so a blob is fetched in pieces.
PIECE_BYTES = 2 * 2**20


class _Version(NamedTuple):
    etag: str
    size: int
    modified_ms: int
    # None for any blob but an append blob.
    created_ms: int | None

    @classmethod
    def of(cls, blob: Any) -> Self:
        size = int(blob.content_range.rpartition("/")[2])
        created_ms = milliseconds(blob.creation_time) if blob.blob_type == BlobType.APPENDBLOB else None
        return cls(blob.etag.strip('"'), size, milliseconds(blob.last_modified), created_ms)

    def fingerprint(self, last_bytes: bytes) -> int | None:
        """What appending leaves as it is. The creation time is not enough: Azure may keep it on an overwrite."""
        return None if self.created_ms is None else zlib.crc32(b"%d %b" % (self.created_ms, last_bytes))


def _start_of_last_bytes(size: int) -> int:
    return max(0, size - growth.SAMPLE_BYTES)


class AzureStorage(CloudStorage):
    def __init__(self, settings: StorageSettings) -> None:
        super().__init__(settings)
        self._listings = Listings(settings, self.url)

    def _entries(self, prefix: str, shallow: bool, after: str, first: int) -> Entries:
        for entry in self._listings.entries(prefix, shallow, after, first):
            if isinstance(entry, LiveBlob) and entry.key > after:
                entry = yield from retried(partial(self._with_fingerprint, entry))
            yield entry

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
        present, data = self._download(stored.key, start, end)
        # The version is checked here, since If-Match would refuse an append blob that has only grown.
        if present.etag != stored.etag and not (present.size > stored.size and self._still_holds(stored)):
            raise subject.changed()
        if present.size < stored.size or len(data) != min(end, present.size) - start:
            raise subject.other_bytes()
        return data

    def _still_holds(self, stored: StoredObject) -> bool:
        """Ask it after a read, so that the answer covers what was read."""
        if stored.fingerprint is None:
            return False
        present, last_bytes = self._download(stored.key, _start_of_last_bytes(stored.size), stored.size)
        return present.fingerprint(last_bytes) == stored.fingerprint

    def _with_fingerprint(self, listed: LiveBlob) -> StoredObject:
        """The version that is there now, which may be later than the listing's."""
        size = listed.size
        # Its read will say what is wrong with it.
        with suppress(UnreadableError):
            while True:
                start = _start_of_last_bytes(size)
                present, data = self._download(listed.key, start, start + PIECE_BYTES)
                if present.size < size:
                    break
                if present.size <= start + PIECE_BYTES:
                    return StoredObject(
                        listed.key,
                        present.etag,
                        present.size,
                        modified_ms=present.modified_ms,
                        fingerprint=present.fingerprint(data[-growth.SAMPLE_BYTES :]),
                    )
                size = present.size
        return StoredObject(listed.key, listed.etag, listed.size, modified_ms=listed.modified_ms)

    def _download(self, key: str, start: int, end: int) -> tuple[_Version, bytes]:
        """One request, for whichever version is there."""

        def request(client: ContainerClient) -> tuple[_Version, bytes]:
            blob = client.get_blob_client(self._root + key)
            download = blob.download_blob(start, end - start, decompress=False)
            return _Version.of(download.properties), download.readall()

        return call_azure(self._settings, Subject(self.url, key, READER_ROLE), request)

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
