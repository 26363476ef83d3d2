"""Writing to a bucket, and deleting from it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from hydration_core.storage.base import check_folder
from hydration_core.storage.s3.client import s3_client
from hydration_core.storage.s3.failures import S3_ERRORS, answered, failure_of, write_error
from hydration_core.storage.s3.reading import S3Storage

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_MOST_KEYS_IN_A_DELETE = 1000


class WritableS3Storage(S3Storage):
    def __init__(self, location: str, timeout_seconds: float) -> None:
        super().__init__(location)
        self._timeout_seconds = timeout_seconds

    def make_folder(self, folder: str) -> None:
        """A prefix needs no making."""

    def write(self, folder: str, name: str, data: bytes, content_type: str) -> None:
        key = self._root + folder + name
        with self._writing() as client:
            answer = client.put_object(Bucket=self._bucket, Key=key, Body=data, ContentType=content_type)
        if "ETag" not in answer:
            raise write_error(answered(200, "no ETag, so the endpoint is not S3"), self.url, self._bucket)

    def delete(self, keys: Sequence[str]) -> None:
        self._delete([self._root + key for key in keys])

    def delete_folder(self, folder: str) -> None:
        check_folder(folder)
        with self._writing() as client:
            listing = client.get_paginator("list_objects_v2")
            for page in listing.paginate(Bucket=self._bucket, Prefix=self._root + folder):
                self._delete([entry["Key"] for entry in page.get("Contents", [])])

    def _delete(self, whole_keys: list[str]) -> None:
        for start in range(0, len(whole_keys), _MOST_KEYS_IN_A_DELETE):
            keys = whole_keys[start : start + _MOST_KEYS_IN_A_DELETE]
            with self._writing() as client:
                answer = client.delete_objects(
                    Bucket=self._bucket, Delete={"Objects": [{"Key": key} for key in keys], "Quiet": True}
                )
            # A key's failure comes inside a 200.
            if kept := answer.get("Errors"):
                raise write_error(answered(200, kept[0]["Code"]), self.url, self._bucket, kept[0]["Key"])

    @contextmanager
    def _writing(self) -> Iterator["S3Client"]:
        try:
            yield s3_client(self._timeout_seconds, self._timeout_seconds)
        except S3_ERRORS as error:
            raise write_error(failure_of(error, self._bucket), self.url, self._bucket) from None
