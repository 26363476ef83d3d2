"""Each kind of storage behind one face, which changes its objects without the code under test.

url             of the storage: the prefix top/, beside which lies the object `top-neighbour`
keys            what else it takes to reach it
put(objects)    stores these keys and bytes
remove(key)
everything()    each whole key, with its top/, and its bytes. Only where the storage can be written
"""

import os

import boto3
import pytest
from azure.storage.blob import ContentSettings
from moto import mock_aws

from hydration_core.storage.s3.client import forget_clients
from tests.support.archives import write
from tests.support.clouds import AzureServer, GoogleServer


class Place:
    @property
    def keys(self):
        return {}


class Folder(Place):
    def __init__(self, path):
        self._path, self.url = path, str(path / "top")
        (path / "top").mkdir()
        write(path, {"top-neighbour": b"mine"})

    def put(self, objects):
        write(self._path / "top", objects)

    def remove(self, key):
        (self._path / "top" / key).unlink()

    def everything(self):
        files = filter(os.path.isfile, self._path.rglob("*"))
        return {str(path.relative_to(self._path)): path.read_bytes() for path in files}


class Bucket(Place):
    def __init__(self, name):
        self.client, self.name, self.url = boto3.Session().client("s3"), name, f"s3://{name}/top"

    def with_neighbour(self):
        self.client.put_object(Bucket=self.name, Key="top-neighbour", Body=b"mine")
        return self

    def put(self, objects):
        for key, data in objects.items():
            # As some writers do. The stored bytes must come back all the same.
            encoding = {"ContentEncoding": "gzip"} if key.endswith(".gz") else {}
            self.client.put_object(Bucket=self.name, Key=f"top/{key}", Body=data, **encoding)

    def remove(self, key):
        self.client.delete_object(Bucket=self.name, Key=f"top/{key}")

    def everything(self):
        keys = [entry["Key"] for entry in self.client.list_objects_v2(Bucket=self.name)["Contents"]]
        return {key: self.client.get_object(Bucket=self.name, Key=key)["Body"].read() for key in keys}


class StandInBucket(Place):
    def __init__(self, server):
        self._server, self.url = server, f"{server.storage_url}/top"
        server.put("top-neighbour", b"mine")

    def put(self, objects):
        self._server.put_all(objects, "top/")

    def remove(self, key):
        self._server.delete(f"top/{key}")

    def everything(self):
        return {key: stored.data for key, stored in self._server.objects.items()}


class StandInCloud(StandInBucket):
    @property
    def keys(self):
        return self._server.keys


class Container:
    def __init__(self, azurite):
        self.client, self.keys = azurite.new_container(), azurite.keys
        self.url = f"az://{self.client.container_name}/top"
        self.client.upload_blob("top-neighbour", b"mine")

    def put(self, objects):
        for key, data in objects.items():
            content = ContentSettings(content_encoding="gzip" if key.endswith(".gz") else None)
            self.client.upload_blob(f"top/{key}", data, overwrite=True, content_settings=content)

    def remove(self, key):
        self.client.delete_blob(f"top/{key}")


@pytest.fixture
def google(quick_retries):
    with GoogleServer() as server:
        yield server


@pytest.fixture
def azure(quick_retries):
    with AzureServer() as server:
        yield server


@pytest.fixture
def data_lake(azure):
    azure.hierarchical = True
    return azure


@pytest.fixture
def container(azurite):
    return Container(azurite)


@pytest.fixture
def moto(monkeypatch):
    monkeypatch.setenv("MOTO_S3_CUSTOM_ENDPOINTS", os.environ["AWS_ENDPOINT_URL"])
    forget_clients()
    with mock_aws():
        place = Bucket("archives")
        place.client.create_bucket(Bucket=place.name)
        yield place.with_neighbour()
    forget_clients()


WRITABLE = ["folder", "moto", "stand-in", pytest.param("minio", marks=pytest.mark.backends)]
ONLY_READ = ["google", "azure", "data_lake", pytest.param("azurite", marks=pytest.mark.backends)]


def pytest_generate_tests(metafunc):
    if "place" in metafunc.fixturenames:
        kinds = WRITABLE if "writable" in metafunc.fixturenames else WRITABLE + ONLY_READ
        metafunc.parametrize("place", kinds, indirect=True)


@pytest.fixture
def place(request):
    fixture = request.getfixturevalue
    match request.param:
        case "folder":
            return Folder(fixture("tmp_path"))
        case "moto":
            return fixture("moto")
        case "stand-in":
            return StandInBucket(fixture("server"))
        case "minio":
            return Bucket(fixture("bucket")).with_neighbour()
        case "azurite":
            return fixture("container")
        case cloud:
            return StandInCloud(fixture(cloud))
