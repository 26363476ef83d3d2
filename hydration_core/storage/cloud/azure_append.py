"""Reads an append blob that may grow meanwhile.

Nothing in Azure names one life of such a blob. An append changes the ETag just as an overwrite does, and an overwrite
is not promised a new creation time. So only the bytes can show that what is read now goes on from what was read before.

Its fingerprint is at first the listing's mark. Once it is read, the fingerprint covers every piece given out so far:
their number in its upper bits, so that it only rises, and their hash below.
"""

import hashlib
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple, Self

from azure.storage.blob import BlobType

from hydration_core.storage.base import StoredObject
from hydration_core.storage.cloud.base import CHUNK_BYTES, milliseconds, retried
from hydration_core.storage.cloud.http import Subject
from hydration_core.storage.folder import growth
from hydration_core.storage.patience import with_retries
from hydration_core.storage_errors import ListAgainError

# The library holds a whole answer in memory, so a blob is fetched in pieces. Stored fingerprints count these.
PIECE_BYTES = 2 * 2**20
_HASH_BITS = 40
# Parquet and zip. Their records are read by range, and they end in an index, so a longer one is another file.
_STARTS_THAT_CANNOT_GROW = (b"PAR1", b"PK\x03\x04")


class Version(NamedTuple):
    etag: str
    size: int
    modified_ms: int
    # None for any blob but an append blob.
    created: datetime | None

    @classmethod
    def of(cls, blob: Any) -> Self:
        size = int(blob.content_range.rpartition("/")[2])
        created = blob.creation_time if blob.blob_type == BlobType.APPENDBLOB else None
        return cls(blob.etag.strip('"'), size, milliseconds(blob.last_modified), created)


# One request for the bytes `[start:end]` of whichever version is there.
Download = Callable[[int, int], tuple[Version, bytes]]


def listing_mark(created: datetime, last_bytes: bytes = b"") -> int:
    """What a listing knows of the blob that appending leaves as it is."""
    return zlib.crc32(b"%d %b" % (milliseconds(created), last_bytes))


def start_of_last_bytes(size: int) -> int:
    return max(0, size - growth.SAMPLE_BYTES)


def checked_range(
    download: Download, stored: StoredObject, subject: Subject, start: int, end: int
) -> tuple[Version, bytes]:
    """Of the listed version, or of a longer append blob. If-Match would refuse the latter."""
    present, data = download(start, end)
    may_have_grown = stored.fingerprint is not None and present.created and present.size > stored.size
    if present.etag != stored.etag and not may_have_grown:
        raise subject.changed()
    if present.size < stored.size or len(data) != min(end, present.size) - start:
        raise subject.other_bytes()
    return present, data


class AppendBlob:
    def __init__(self, stored: StoredObject, download: Download, subject: Subject) -> None:
        assert stored.fingerprint is not None
        self._stored, self._subject, self._fingerprint = stored, subject, stored.fingerprint
        self._range = partial(checked_range, download, stored, subject)
        self._pieces = -(-stored.size // PIECE_BYTES)
        self._pieces_read_before = stored.fingerprint >> _HASH_BITS

    def chunks(self, report: Callable[[int], None]) -> Iterator[bytes]:
        """To the end of the last line that was listed. Each fingerprint is reported before the bytes that it covers."""
        given: list[bytes] = []
        # Each piece's digest, from when the blob was first seen to have changed.
        expected: list[bytes] = []
        fingerprint = _Fingerprint()
        for number in range(self._pieces):
            present, piece = yield from retried(partial(self._piece, number), b"")
            given.append(digest := _digest(present, piece))
            if present.etag != self._stored.etag and not expected:
                if number == 0 and self._has_only_creation_time(present):
                    raise ListAgainError(f"{self._stored.key}: appended to or replaced after it was listed")
                expected = given if self._pieces == 1 else (yield from self._digests())
                yield from retried(partial(self._require_same_life, given, expected), b"")
            if expected and digest != expected[number]:
                raise self._subject.changed()
            if expected and len(given) == self._pieces and not piece.endswith(b"\n"):
                piece += yield from self._rest_of_line(given)
            fingerprint.add(digest)
            if len(given) > self._pieces_read_before:
                report(fingerprint.value)
            for at in range(0, len(piece), CHUNK_BYTES):
                yield piece[at : at + CHUNK_BYTES]

    def look(self, start: int, end: int) -> bytes:
        """One attempt at a range. From a blob that has grown, it serves only to judge the blob, and gives no line."""
        present, data = self._range(start, end)
        if present.etag != self._stored.etag:
            if self._range(0, 4)[1] in _STARTS_THAT_CANNOT_GROW:
                raise self._subject.changed()
            if not self._pieces_read_before:
                self._require_listing_mark()
        return data

    def _has_only_creation_time(self, present: Version) -> bool:
        """Neither its listing nor an earlier read has seen any of its bytes."""
        assert present.created
        return self._fingerprint == listing_mark(present.created)

    def _piece(self, number: int) -> tuple[Version, bytes]:
        return self._range(number * PIECE_BYTES, min(self._stored.size, (number + 1) * PIECE_BYTES))

    def _digests(self) -> Generator[bytes, None, list[bytes]]:
        """Last piece first, so that what was given out is confirmed after all that is still to come."""
        digests = []
        for number in reversed(range(self._pieces)):
            digests.append(_digest(*(yield from retried(partial(self._piece, number), b""))))
            yield b""
        return digests[::-1]

    def _require_same_life(self, given: Sequence[bytes], present: Sequence[bytes]) -> None:
        if present[: len(given)] != given:
            raise self._subject.changed()
        if not self._pieces_read_before:
            self._require_listing_mark()
        elif _Fingerprint(present[: self._pieces_read_before]).value != self._fingerprint:
            raise self._subject.changed()

    def _require_listing_mark(self) -> None:
        present, last_bytes = self._range(start_of_last_bytes(self._stored.size), self._stored.size)
        assert present.created
        if self._fingerprint not in (
            listing_mark(present.created),
            listing_mark(present.created, last_bytes),
        ):
            raise self._subject.changed()

    def _rest_of_line(self, given: Sequence[bytes]) -> Generator[bytes, None, bytes]:
        def read(length: int, start: int) -> bytes:
            return with_retries(partial(self._range, start, start + length))[1]

        rest = growth.rest_of_line_by(read, self._stored.size)
        if rest.strip() and (yield from self._digests()) != given:
            raise self._subject.changed()
        return rest


class _Fingerprint:
    def __init__(self, digests: Sequence[bytes] = ()) -> None:
        self._count = len(digests)
        self._hash = hashlib.blake2b(b"".join(digests), digest_size=_HASH_BITS // 8)

    def add(self, digest: bytes) -> None:
        self._count += 1
        self._hash.update(digest)

    @property
    def value(self) -> int:
        return self._count << _HASH_BITS | int.from_bytes(self._hash.digest())


def _digest(version: Version, piece: bytes) -> bytes:
    assert version.created
    return b"%d %b" % (milliseconds(version.created), hashlib.sha256(piece).digest())
