import pytest

from hydration_core.storage import patience
from hydration_core.storage.base import in_pages
from hydration_core.storage.folder import changes, reading
from tests.support.s3 import S3Server


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(patience, "RETRY_WAITS", (0.001,) * 4)


@pytest.fixture
def server(monkeypatch, quick_retries):
    with S3Server() as running:
        monkeypatch.setenv("AWS_ENDPOINT_URL", running.url)
        yield running


@pytest.fixture
def large_folders(monkeypatch):
    """A change in a small one has its page listed again at once."""
    monkeypatch.setattr(changes, "MOST_ENTRIES_COMPARED", 0)


@pytest.fixture
def pages_of_one(monkeypatch):
    monkeypatch.setattr(reading, "in_pages", lambda entries, _, __, *rest: in_pages(entries, 1, 1, *rest))
