"""Where objects are kept: a folder or a bucket.

A cloud's modules are imported on first use, since its library takes longer to load than a small folder takes to scan.
"""

from collections.abc import Sequence

from hydration_core.storage.base import Storage, WritableStorage
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.storage.folder.landmarks import Landmark
from hydration_core.storage.folder.reading import FolderStorage
from hydration_core.storage_settings import StorageSettings, WritableStorageSettings


def open_storage(settings: StorageSettings) -> Storage:
    """Makes no request."""
    if settings.kind == "folder":
        return FolderStorage(settings.location)
    if settings.kind == "gs":
        from hydration_core.storage.cloud.google import GoogleStorage

        return GoogleStorage(settings)
    if settings.kind == "az":
        from hydration_core.storage.cloud.azure import AzureStorage

        return AzureStorage(settings)
    from hydration_core.storage.s3.reading import S3Storage

    return S3Storage(settings)


def open_archive_storage(
    settings: StorageSettings, prefix: str, follow_links: bool, landmarks: Sequence[Landmark] = ()
) -> Storage:
    """For the keys of one archive. Makes no request."""
    if settings.kind == "folder":
        return ArchiveFolder(settings.location, prefix, follow_links, landmarks)
    return open_storage(settings)


def open_writable_storage(settings: WritableStorageSettings, timeout_seconds: float) -> WritableStorage:
    """Makes no request. The timeout is for a bucket's writes and deletes."""
    if settings.kind == "folder":
        from hydration_core.storage.folder.writing import WritableFolderStorage

        return WritableFolderStorage(settings.location)
    from hydration_core.storage.s3.writing import WritableS3Storage

    return WritableS3Storage(settings, timeout_seconds)
