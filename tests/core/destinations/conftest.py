import pytest

from hydration_core.storage.s3.client import forget_clients
from tests.core.destinations import rigs
from tests.support.loki import Loki
from tests.support.otlp import Receiver
from tests.support.stand_in import Proxy


@pytest.fixture(autouse=True)
def fresh_s3_client():
    """The process keeps its client, and with it the endpoint and keys of an earlier test."""
    forget_clients()


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def loki():
    with Loki() as server:
        yield server


@pytest.fixture
def rig(request):
    return request.getfixturevalue(f"{request.param}_rig")


@pytest.fixture
def postgres_rig(database_url):
    return rigs.Postgres(database_url)


@pytest.fixture
def otlp_rig(receiver):
    return rigs.Otlp(receiver)


@pytest.fixture
def loki_rig(loki):
    return rigs.Loki(loki)


@pytest.fixture
def folder_rig(tmp_path):
    return rigs.Folder(tmp_path)


@pytest.fixture
def opensearch_rig(opensearch):
    with Proxy(opensearch.port) as proxy:
        yield rigs.OpenSearch(opensearch, proxy)


@pytest.fixture
def bucket_rig(minio, bucket, monkeypatch):
    with Proxy(minio.port) as proxy:
        yield rigs.Bucket(minio, bucket, proxy, monkeypatch)
