"""Writing to a bucket, and deleting from it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from hydration_core.storage.base import check_folder
from hydration_core.storage.s3.client import Timeouts, call_s3, content_md5
from hydration_core.storage.s3.failures import S3_ERRORS, answered, failure_of, write_error
from hydration_core.storage.s3.reading import S3Storage
from hydration_core.storage_settings import StorageSettings

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

T = TypeVar("T")

_MOST_KEYS_IN_A_DELETE = 1000


class WritableS3Storage(S3Storage):
    def __init__(self, settings: StorageSettings, timeout_seconds: float) -> None:
        super().__init__(settings)
        self._timeouts = Timeouts(timeout_seconds, timeout_seconds, timeout_seconds)

    def exists(self) -> bool:
        return True

    def make_folder(self, folder: str) -> None:
        """A prefix needs no making."""

    def write(self, folder: str, name: str, data: bytes, content_type: str) -> None:
        key = self._root + folder + name
        # A bucket with Object Lock takes no object without a checksum.
        md5 = content_md5(data)
        answer = self._call(
            lambda s3: s3.put_object(
                Bucket=self._bucket, Key=key, Body=data, ContentType=content_type, ContentMD5=md5
            )
        )
        if "ETag" not in answer:
            raise write_error(answered(200, "no ETag, so the endpoint is not S3"), self.url, self._bucket)

    def delete(self, keys: Sequence[str]) -> None:
        self._delete([self._root + key for key in keys])

    def delete_folder(self, folder: str) -> None:
        check_folder(folder)
        request: dict[str, Any] = {"Bucket": self._bucket, "Prefix": self._root + folder}
        while True:
            page = self._call(lambda s3: s3.list_objects_v2(**request))
            self._delete([entry["Key"] for entry in page.get("Contents", [])])
            if not page.get("IsTruncated"):
                return
            request["ContinuationToken"] = page["NextContinuationToken"]

    def _delete(self, whole_keys: list[str]) -> None:
        for start in range(0, len(whole_keys), _MOST_KEYS_IN_A_DELETE):
            self._delete_at_once(whole_keys[start : start + _MOST_KEYS_IN_A_DELETE])

    def _delete_at_once(self, whole_keys: list[str]) -> None:
        doomed: Any = {"Objects": [{"Key": key} for key in whole_keys], "Quiet": True}
        answer = self._call(lambda s3: s3.delete_objects(Bucket=self._bucket, Delete=doomed))
        # A key's failure comes inside a 200.
        if kept := answer.get("Errors"):
            raise write_error(answered(200, kept[0]["Code"]), self.url, self._bucket, kept[0]["Key"])

    def _call(self, request: Callable[["S3Client"], T]) -> T:
        try:
            return call_s3(self._settings, request, self._timeouts)
        except S3_ERRORS as error:
            raise write_error(failure_of(error, self._bucket), self.url, self._bucket) from None
