"""A bucket in S3, or in anything that speaks its protocol."""

import os
import random
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import boto3
import botocore.session
import urllib3
from botocore import exceptions
from botocore.config import Config
from botocore.parsers import ResponseParserError
from botocore.utils import parse_timestamp

from hydration_core.errors import HydrationError, InvalidError, UnavailableError
from hydration_core.storage.base import PAGE_SIZE, Page, StoredObject
from hydration_core.storage.errors import ColdError, UnreadableError

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

STALL_SECONDS = 8.0
RETRY_WAITS = (0.1, 0.3, 0.8, 1.6)
_CHUNK_BYTES = 128 * 1024
_COLD_CLASSES = ("GLACIER", "DEEP_ARCHIVE")
_PASSING_CODES = ("RequestTimeout", "SlowDown", "OperationAborted", "ExpiredToken", "TokenRefreshRequired")
_CREDENTIAL_CODES = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "RequestTimeTooSkewed")
_NETWORK_ERRORS = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.CredentialRetrievalError,
    ResponseParserError,
    urllib3.exceptions.HTTPError,
)
_ERRORS = (exceptions.BotoCoreError, exceptions.ClientError, *_NETWORK_ERRORS)


class S3Storage:
    remote = True

    def __init__(self, location: str) -> None:
        self.url = f"s3://{location}"
        self._bucket, _, prefix = location.partition("/")
        self._root = prefix.rstrip("/") + "/" if prefix.strip("/") else ""

    def pages(self, prefix: str, *, shallow: bool, after: str = "", first: int = PAGE_SIZE) -> Iterator[Page]:
        request: dict[str, Any] = {"Bucket": self._bucket, "Prefix": self._root + prefix, "MaxKeys": first}
        if shallow:
            request["Delimiter"] = "/"
        if after:
            request["StartAfter"] = self._root + after
        retries = _Retries()
        while True:
            try:
                answer = _client().list_objects_v2(**request, OptionalObjectAttributes=["RestoreStatus"])
            except _ERRORS as error:
                retries.wait(self._explain(error))
                yield Page(more=True)
                continue
            if "IsTruncated" not in answer:
                raise InvalidError(f"storage {self.url}: the endpoint does not answer as S3 does")
            folders = [each["Prefix"][len(self._root) :] for each in answer.get("CommonPrefixes", [])]
            yield Page(list(map(self._describe, answer.get("Contents", []))), folders, answer["IsTruncated"])
            if not answer["IsTruncated"]:
                return
            request.update(ContinuationToken=answer["NextContinuationToken"], MaxKeys=PAGE_SIZE)
            retries = _Retries()

    def _describe(self, entry: Any) -> StoredObject:
        restored = "RestoreExpiryDate" in entry.get("RestoreStatus", {})
        cold = entry.get("StorageClass") in _COLD_CLASSES and not restored
        key = entry["Key"][len(self._root) :]
        return StoredObject(key, entry.get("ETag", "").strip('"'), entry["Size"], cold=cold)

    def chunks(self, stored: StoredObject) -> Iterator[bytes]:
        request: dict[str, Any] = {"Bucket": self._bucket, "Key": self._root + stored.key}
        if stored.etag:
            request["IfMatch"] = f'"{stored.etag}"'
        offset, retries = 0, _Retries()
        while True:
            try:
                answer = _client().get_object(**request)
                with closing(answer["Body"]) as body:
                    # Not every server honours If-Match and Range.
                    same_tag = answer.get("ETag", stored.etag).strip('"') == stored.etag
                    left = stored.size - offset
                    if not same_tag or answer.get("ContentLength", left) != left:
                        raise UnreadableError(f"{stored.key}: replaced after it was listed")
                    while chunk := body.read(_CHUNK_BYTES):
                        offset += len(chunk)
                        yield chunk
                        retries = _Retries()
                return
            except _ERRORS as error:
                if offset == stored.size:
                    return
                retries.wait(self._explain(error, stored.key))
                yield b""
                if offset:
                    request["Range"] = f"bytes={offset}-"

    def restore(self, stored: StoredObject, tier: str, days: int) -> None:
        retries = _Retries()
        while True:
            try:
                return self._restore(self._root + stored.key, tier, days)
            except _ERRORS as error:
                if _code(error) in ("RestoreAlreadyInProgress", "ObjectAlreadyInActiveTierError"):
                    return None
                retries.wait(self._explain(error, stored.key, "s3:RestoreObject"))

    def _restore(self, key: str, tier: str, days: int) -> None:
        head = _client().head_object(Bucket=self._bucket, Key=key)
        # Only Intelligent-Tiering has an ArchiveStatus. It moves the object back for good, so takes no days.
        place = head.get("ArchiveStatus") or head.get("StorageClass", "")
        if "Restore" in head or not (place in _COLD_CLASSES or "ArchiveStatus" in head):
            return
        if tier == "Expedited" and place.startswith("DEEP_ARCHIVE"):
            tier = "Standard"  # the fastest that there is
        request: Any = {"GlacierJobParameters": {"Tier": tier}}
        if "ArchiveStatus" not in head:
            request["Days"] = days
        _client().restore_object(Bucket=self._bucket, Key=key, RestoreRequest=request)

    def _explain(self, error: Exception, key: str = "", action: str = "s3:GetObject") -> HydrationError:
        """Gives codes and never a server's own words, which can quote a credential."""
        where = f"storage {self.url}" + (f", reading {key}" if key else "")
        if isinstance(error, _NETWORK_ERRORS):
            return UnavailableError(f"{where}: unreachable or not answering ({type(error).__name__})")
        if isinstance(error, exceptions.ParamValidationError):
            return InvalidError(f"{where}: {self._bucket!r} is not a valid bucket name")
        if not isinstance(error, exceptions.ClientError):
            return InvalidError(
                f"{where}: check the AWS credentials and region: {' '.join(str(error).split())}"
            )
        code, status = _code(error), error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        if status >= 500 or status in (408, 429) or code in _PASSING_CODES:
            return UnavailableError(f"{where}: it answered {status} {code}")
        if code == "NoSuchBucket":
            return InvalidError(f"{where}: the bucket {self._bucket} does not exist")
        if code in _CREDENTIAL_CODES:
            return InvalidError(f"{where}: the AWS credentials were refused ({code})")
        if not key:
            hint = ": check the credentials, and that they allow s3:ListBucket" if status == 403 else ""
            return InvalidError(f"{where}: listing was refused with {status} {code}{hint}")
        if code == "InvalidObjectState":
            return ColdError(f"{key}: in cold storage (Glacier), and must be restored before it can be read")
        causes = {
            403: f"access denied: it needs {action}, and kms:Decrypt if a KMS key encrypts it",
            404: "deleted after it was listed",
            412: "replaced after it was listed",
            416: "replaced after it was listed",
        }
        return UnreadableError(f"{key}: {causes.get(status, f'the storage answered {status} {code}')}")


def _code(error: Exception) -> str:
    return (
        error.response.get("Error", {}).get("Code", "") if isinstance(error, exceptions.ClientError) else ""
    )


class _Retries:
    """A few quick tries. Waiting out a long outage is the caller's choice."""

    def __init__(self) -> None:
        self._waits = iter(RETRY_WAITS)
        self._deadline = time.monotonic() + 1.5 * STALL_SECONDS + sum(RETRY_WAITS)

    def wait(self, error: HydrationError) -> None:
        seconds = next(self._waits, None)
        if not isinstance(error, UnavailableError) or seconds is None or time.monotonic() > self._deadline:
            raise error from None
        time.sleep(seconds * random.uniform(0.5, 1))


_making_client = threading.Lock()


def _after_fork() -> None:
    global _making_client
    _making_client = threading.Lock()
    _client_for.cache_clear()


os.register_at_fork(after_in_child=_after_fork)


def _client() -> "S3Client":
    with _making_client:
        return _client_for(os.environ.get("AWS_ENDPOINT_URL"), STALL_SECONDS)


@lru_cache(maxsize=1)
def _client_for(endpoint: str | None, stall_seconds: float) -> "S3Client":
    """boto3 finds the endpoint by itself: it is here only to tell clients apart."""
    session = botocore.session.get_session()
    session.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=_timestamp)
    config = Config(
        connect_timeout=3,
        read_timeout=stall_seconds,
        retries={"total_max_attempts": 1},
        max_pool_connections=64,
        response_checksum_validation="when_required",
    )
    try:
        return boto3.Session(botocore_session=session).client("s3", config=config)
    except ValueError:
        raise InvalidError(
            "AWS_ENDPOINT_URL is not a valid address, such as https://s3.example.com"
        ) from None


def _timestamp(value: Any) -> datetime:
    """botocore's own parser takes most of the time of a long listing."""
    try:
        return datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return parse_timestamp(value)
