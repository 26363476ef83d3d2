"""Where objects are kept: a folder or a bucket."""

from hydration_core.errors import InvalidError
from hydration_core.storage.base import Storage
from hydration_core.storage.folder import FolderStorage


def open_storage(url: str) -> Storage:
    """Makes no request."""
    scheme, separator, rest = url.partition("://")
    if not separator:
        return FolderStorage(url)
    if scheme == "file":
        return FolderStorage(rest)
    if scheme.lower() != "s3" or "@" in rest.partition("/")[0]:
        raise InvalidError(
            "the storage url must be s3://BUCKET/PREFIX or a folder, with no credentials in it"
        )
    # boto3 takes longer to load than a small folder takes to scan.
    from hydration_core.storage.s3 import S3Storage

    return S3Storage(rest)
