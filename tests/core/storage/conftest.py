"""Each kind of storage behind one face, which changes its objects without the code under test.

url             of the storage: the prefix top/, beside which lies the object `top-neighbour`
put(objects)    stores these keys and bytes
remove(key)
everything()    each whole key, with its top/, and its bytes
"""

import os

import boto3
import pytest
from moto import mock_aws

from hydration_core.storage.s3.client import forget_clients
from tests.support.archives import write


class Folder:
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


class Bucket:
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


class StandInBucket:
    def __init__(self, server):
        self._server, self.url = server, f"{server.storage_url}/top"
        server.put("top-neighbour", b"mine")

    def put(self, objects):
        self._server.put_all(objects, "top/")

    def remove(self, key):
        self._server.delete(f"top/{key}")

    def everything(self):
        return {key: stored.data for key, stored in self._server.objects.items()}


@pytest.fixture
def moto(monkeypatch):
    monkeypatch.setenv("MOTO_S3_CUSTOM_ENDPOINTS", os.environ["AWS_ENDPOINT_URL"])
    forget_clients()
    with mock_aws():
        place = Bucket("archives")
        place.client.create_bucket(Bucket=place.name)
        yield place.with_neighbour()
    forget_clients()


@pytest.fixture(params=["folder", "moto", "stand-in", pytest.param("minio", marks=pytest.mark.backends)])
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
