"""Where objects are kept: a folder or a bucket.

S3's modules are imported on first use, since boto3 takes longer to load than a small folder takes to scan.
"""

from hydration_core.errors import InvalidError
from hydration_core.storage.base import Storage, WritableStorage
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.storage.folder.reading import FolderStorage


def open_storage(url: str) -> Storage:
    """Makes no request."""
    is_bucket, location = _parse(url)
    if not is_bucket:
        return FolderStorage(location)
    from hydration_core.storage.s3.reading import S3Storage

    return S3Storage(location)


def open_archive_storage(url: str, prefix: str, follow_links: bool) -> Storage:
    """For the keys of one archive. Makes no request."""
    is_bucket, location = _parse(url)
    return open_storage(url) if is_bucket else ArchiveFolder(location, prefix, follow_links)


def open_writable_storage(url: str, timeout_seconds: float) -> WritableStorage:
    """Makes no request. The timeout is for a bucket's writes and deletes."""
    is_bucket, location = _parse(url)
    if not is_bucket:
        from hydration_core.storage.folder.writing import WritableFolderStorage

        return WritableFolderStorage(location)
    from hydration_core.storage.s3.writing import WritableS3Storage

    return WritableS3Storage(location, timeout_seconds)


def _parse(url: str) -> tuple[bool, str]:
    """Whether it names a bucket, and what follows its scheme."""
    scheme, separator, rest = url.partition("://")
    if not separator:
        return False, url
    if scheme == "file":
        return False, rest
    if scheme.lower() != "s3" or "@" in rest.partition("/")[0]:
        raise InvalidError(
            "the storage url must be s3://BUCKET/PREFIX or a folder, with no credentials in it"
        )
    return True, rest
