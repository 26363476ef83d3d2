"""Listing and reading a bucket, and restoring its cold objects."""

from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from hydration_core.errors import HydrationError, InvalidError
from hydration_core.record import EPOCH
from hydration_core.storage import patience
from hydration_core.storage.base import PAGE_SIZE, Page, StoredObject
from hydration_core.storage.s3 import minio
from hydration_core.storage.s3.client import Timeouts, accepts_gzip, call_s3
from hydration_core.storage.s3.credentials import load_descriptions
from hydration_core.storage.s3.failures import S3_ERRORS, Cause, failure_of, read_error
from hydration_core.storage_errors import ChangedError, UnreadableError
from hydration_core.storage_settings import StorageSettings

if TYPE_CHECKING:
    from botocore.response import StreamingBody
    from mypy_boto3_s3 import S3Client
    from mypy_boto3_s3.type_defs import GetObjectOutputTypeDef

T = TypeVar("T")

_CHUNK_BYTES = 128 * 1024
_COLD_CLASSES = ("GLACIER", "DEEP_ARCHIVE")
_OTHER_BYTES = "the storage sent more or fewer bytes than it listed: it may unpack objects as it serves them"
_MILLISECOND = timedelta(milliseconds=1)


class S3Storage:
    remote = True

    def __init__(self, settings: StorageSettings) -> None:
        self._settings, self.url = settings, f"s3://{settings.location}"
        self._bucket, self._root = settings.bucket, settings.root
        load_descriptions()

    def pages(self, prefix: str, *, shallow: bool, after: str = "", first: int = PAGE_SIZE) -> Iterator[Page]:
        request: dict[str, Any] = {"Bucket": self._bucket, "Prefix": self._root + prefix, "MaxKeys": first}
        request["OptionalObjectAttributes"] = ["RestoreStatus"]
        if shallow:
            request["Delimiter"] = "/"
        if after:
            request["StartAfter"] = self._root + after
        retries = patience.Retries()
        while True:
            try:
                answer = self._ask(lambda s3: s3.list_objects_v2(**request))
            except S3_ERRORS as error:
                retries.wait(self._explain(error, "", "s3:ListBucket"))
                yield Page(more=True)
                continue
            if "IsTruncated" not in answer:
                raise InvalidError(f"storage {self.url}: the endpoint does not answer as S3 does")
            folders = [each["Prefix"][len(self._root) :] for each in answer.get("CommonPrefixes", [])]
            page = Page(list(map(self._describe, answer.get("Contents", []))), folders, answer["IsTruncated"])
            is_leap = bool(after) and "ContinuationToken" not in request
            is_in_doubt = is_leap and minio.has_answered(answer["ResponseMetadata"]["HTTPHeaders"])
            if is_in_doubt and not page.more and minio.may_end_early(prefix, after):
                yield from self._with_the_rest(page, prefix, shallow, after)
                return
            yield page
            if not page.more:
                return
            if is_in_doubt and page.objects and not shallow:
                after = page.objects[-1].key
                request.update(StartAfter=self._root + after, MaxKeys=PAGE_SIZE)
            else:
                request.update(ContinuationToken=answer["NextContinuationToken"], MaxKeys=PAGE_SIZE)
            retries = patience.Retries()

    def _with_the_rest(self, page: Page, prefix: str, shallow: bool, after: str) -> Iterator[Page]:
        yield Page(page.objects, page.folders, more=True)
        last = max([after, *page.folders, *(each.key for each in page.objects)])
        for inner, start in minio.safe_listings(prefix, last, shallow):
            for each in self.pages(inner, shallow=shallow, after=start):
                yield Page(each.objects, each.folders, more=True)
        yield Page()

    def _describe(self, entry: Any) -> StoredObject:
        restored = "RestoreExpiryDate" in entry.get("RestoreStatus", {})
        cold = entry.get("StorageClass") in _COLD_CLASSES and not restored
        key = entry["Key"][len(self._root) :]
        etag = entry.get("ETag", "").strip('"')
        modified = entry.get("LastModified")
        modified_ms = (modified - EPOCH) // _MILLISECOND if modified and modified.tzinfo else None
        return StoredObject(key, etag, entry["Size"], cold=cold, modified_ms=modified_ms)

    def chunks(self, stored: StoredObject) -> Iterator[bytes]:
        return self._stream(stored, 0, stored.size)

    def read(self, stored: StoredObject, start: int, end: int) -> bytes:
        return b"".join(self._stream(stored, start, min(end, stored.size)))

    def _stream(self, stored: StoredObject, start: int, end: int) -> Iterator[bytes]:
        """boto3 does not retry a body that fails while it streams, so this asks again for what is left."""
        offset, retries = start, patience.Retries()
        while offset < end:
            try:
                with closing(self._get(stored, offset, end)) as body:
                    while chunk := body.read(_CHUNK_BYTES):
                        offset += len(chunk)
                        if offset > end:
                            break
                        yield chunk
                        retries = patience.Retries()
                # An answer without a Content-Length shows only now that it is not the stored bytes.
                if offset != end:
                    raise UnreadableError(f"{stored.key}: {_OTHER_BYTES}")
                return
            except S3_ERRORS as error:
                if offset == end:
                    return
                retries.wait(self._explain(error, stored.key, "s3:GetObject"))
                yield b""

    def _get(self, stored: StoredObject, start: int, end: int) -> "StreamingBody":
        request: dict[str, Any] = {"Bucket": self._bucket, "Key": self._root + stored.key}
        if stored.etag:
            request["IfMatch"] = f'"{stored.etag}"'
        is_part = (start, end) != (0, stored.size)
        if is_part:
            request["Range"] = f"bytes={start}-{end - 1 if end < stored.size else ''}"
        answer = self._get_object(request, gzip=True)
        if answer.get("ContentEncoding") == "gzip" and answer.get("ContentLength") != end - start:
            # This server took the offer as leave to compress the object itself.
            answer["Body"].close()
            answer = self._get_object(request, gzip=False)
        # Not every server honours If-Match and Range.
        same_etag = answer.get("ETag", stored.etag).removeprefix("W/").strip('"') == stored.etag
        same_length = answer.get("ContentLength", end - start) == end - start
        span = f"bytes {start}-{end - 1}/"
        status = answer["ResponseMetadata"]["HTTPStatusCode"]
        is_that_part = status == 206 and answer.get("ContentRange", "").startswith(span)
        if same_etag and is_part and not is_that_part:
            error = UnreadableError(
                f"{stored.key}: the storage does not honour requests for a range of bytes"
            )
        elif not same_etag or not (same_length or stored.etag):
            error = ChangedError(f"{stored.key}: replaced after it was listed")
        elif not same_length:
            error = UnreadableError(f"{stored.key}: {_OTHER_BYTES}")
        else:
            return answer["Body"]
        answer["Body"].close()
        raise error

    def restore(self, stored: StoredObject, tier: str, days: int) -> None:
        retries = patience.Retries()
        while True:
            try:
                return self._restore(self._root + stored.key, tier, days)
            except S3_ERRORS as error:
                if failure_of(error, self._bucket).cause is Cause.RESTORE_NOT_NEEDED:
                    return None
                retries.wait(self._explain(error, stored.key, "s3:RestoreObject"))

    def _restore(self, key: str, tier: str, days: int) -> None:
        head = self._ask(lambda s3: s3.head_object(Bucket=self._bucket, Key=key))
        # Only Intelligent-Tiering has an ArchiveStatus. It moves the object back for good, so takes no days.
        place = head.get("ArchiveStatus") or head.get("StorageClass", "")
        if "Restore" in head or not (place in _COLD_CLASSES or "ArchiveStatus" in head):
            return
        if tier == "Expedited" and place.startswith("DEEP_ARCHIVE"):
            tier = "Standard"  # the fastest that there is
        request: Any = {"GlacierJobParameters": {"Tier": tier}}
        if "ArchiveStatus" not in head:
            request["Days"] = days
        self._ask(lambda s3: s3.restore_object(Bucket=self._bucket, Key=key, RestoreRequest=request))

    def _explain(self, error: Exception, key: str, permission: str) -> HydrationError:
        return read_error(failure_of(error, self._bucket), self.url, self._bucket, key, permission)

    def _ask(self, request: Callable[["S3Client"], T]) -> T:
        timeouts = Timeouts(patience.CONNECT_SECONDS, patience.STALL_SECONDS, patience.ANSWER_SECONDS)
        return call_s3(self._settings, request, timeouts)

    def _get_object(self, request: dict[str, Any], *, gzip: bool) -> "GetObjectOutputTypeDef":
        def get(s3: "S3Client") -> "GetObjectOutputTypeDef":
            accepts_gzip.set(gzip)
            return s3.get_object(**request)

        return self._ask(get)
