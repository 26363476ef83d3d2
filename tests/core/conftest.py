import pytest

from hydration_core.storage.s3 import reading
from tests.support.s3 import S3Server


@pytest.fixture
def server(monkeypatch):
    with S3Server() as running:
        monkeypatch.setenv("AWS_ENDPOINT_URL", running.url)
        monkeypatch.setattr(reading, "RETRY_WAITS", (0.001,) * 4)
        yield running
