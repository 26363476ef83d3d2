import pytest


@pytest.fixture
def s3(rig, server):
    rig.configure(storage=server.storage_url)
    return server
