"""Which archives there are."""

import threading

import pytest

from hydration_core.catalog import archive_names, folder_names
from hydration_core.errors import UnavailableError
from hydration_core.settings import Settings
from hydration_core.source import ArchiveSettings
from hydration_core.storage_settings import StorageSettings
from tests.support.archives import write
from tests.support.reading import archive_at, listed


def test_archives_are_the_folders_and_the_configured_ones(server, tmp_path):
    objects = {"b/x": b"x", "a/y/z": b"x", "file": b"x"}
    server.put_all(objects, "top/"), write(tmp_path, objects)
    for url in (tmp_path, f"{server.storage_url}/top/"):
        assert archive_names(
            Settings(storage=StorageSettings(str(url)), archives={"edge": ArchiveSettings()})
        ) == ["a", "b", "edge"]


def test_listing_archives_gives_up_on_storage_that_hangs(server, monkeypatch):
    monkeypatch.setattr("hydration_core.catalog._PATIENCE_SECONDS", 0.2)
    server.fail("stall", on="list", until=(released := threading.Event()))
    with pytest.raises(UnavailableError, match="no answer"):
        folder_names(StorageSettings(server.storage_url))
    released.set()


def test_an_archive_that_is_not_there_is_named(server):
    server.put("a/x", b"x")
    with pytest.raises(UnavailableError, match="s3://logs has no folder b/"):
        listed(archive_at(server.storage_url, "b"))
