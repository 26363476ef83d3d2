"""Fixtures for real MinIO, OpenSearch and Azurite servers, which they install. Their tests are marked `backends`."""

import os
import shutil
import subprocess
import uuid

import boto3
import pytest
import requests

from cli.stack.child import Child
from cli.stack.folders import cache_folder, give_to_unprivileged, scratch, unprivileged
from cli.stack.ports import HOST, free_port
from cli.stack.programs import conda_prefix
from tests.support.clouds import AZURE_KEY
from tests.support.servers import running


class _Backend(Child):
    health = "/"

    def __init__(self, name, folder):
        super().__init__(name, folder / f"{name}.log")
        self.folder, self.port = folder, free_port()
        self.url = f"http://{HOST}:{self.port}"

    def ready(self):
        try:
            return requests.get(self.url + self.health, timeout=5).ok
        except requests.RequestException:
            return False


class Minio(_Backend):
    """Takes the dummy AWS keys that every test has."""

    health = "/minio/health/cluster"

    def launch(self):
        program = conda_prefix("minio-server") / "bin" / "minio"
        settings = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "MINIO_ROOT_USER": os.environ["AWS_ACCESS_KEY_ID"],
            "MINIO_ROOT_PASSWORD": os.environ["AWS_SECRET_ACCESS_KEY"],
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
        }
        self._spawn([program, "server", self.folder / "data", f"--address={HOST}:{self.port}"], env=settings)

    def client(self):
        return boto3.client("s3", endpoint_url=self.url)


class OpenSearch(_Backend):
    """One node, with no security plugin."""

    health = "/_cluster/health?wait_for_status=yellow&timeout=1s"

    def launch(self):
        prefix = conda_prefix("opensearch")
        home = self.folder / "home"
        if not home.exists():
            self._make_home(prefix / "libexec" / "opensearch", home)
        settings = {
            "network.host": HOST,
            "http.port": self.port,
            "transport.port": free_port(),
            "discovery.type": "single-node",
            # A nearly full disk would otherwise make every index read-only.
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(prefix / "lib" / "jvm"),
            "OPENSEARCH_JAVA_OPTS": "-Xms768m -Xmx768m -XX:TieredStopAtLevel=1",
            "OPENSEARCH_TMPDIR": str(home / "tmp"),
        }
        command = [home / "bin" / "opensearch", *(f"-E{name}={value}" for name, value in settings.items())]
        self._spawn(command, cwd=home, env=environment, **unprivileged())

    @staticmethod
    def _make_home(installed, home):
        """It refuses root, writes beside its programs, and needs a `plugins` folder, which is missing."""
        shutil.copytree(installed, home)
        for name in ("plugins", "logs", "tmp"):
            (home / name).mkdir(exist_ok=True)
        for path in (home, *home.rglob("*")):
            give_to_unprivileged(path)

    def documents(self, job_id, prefix="hydration"):
        """Every document of the job, with its id under `_id`; none if it has no index."""
        index, found = f"{self.url}/{prefix}-{job_id}", []
        if requests.post(f"{index}/_refresh", timeout=60).status_code == 404:
            return found
        page = requests.post(f"{index}/_search?scroll=1m&size=5000", timeout=60).json()
        while hits := page["hits"]["hits"]:
            found += [hit["_source"] | {"_id": hit["_id"]} for hit in hits]
            more = {"scroll": "1m", "scroll_id": page["_scroll_id"]}
            page = requests.post(f"{self.url}/_search/scroll", json=more, timeout=60).json()
        return found


class Azurite(_Backend):
    """Microsoft's emulator of Blob Storage, from npm."""

    version = "3.37.0"

    def launch(self):
        path = f"{conda_prefix('nodejs 22.*') / 'bin'}:{os.environ['PATH']}"
        home = cache_folder() / f"azurite-{self.version}"
        if not (home / ".installed").exists():
            install = ["npm", "install", "--prefix", home, f"azurite@{self.version}", "--ignore-scripts"]
            quietly = ["--silent", "--no-audit", "--no-fund", "--no-update-notifier"]
            subprocess.run(install + quietly, env=os.environ | {"PATH": path}, check=True)
            (home / ".installed").touch()
        options = [
            "--blobHost",
            HOST,
            "--blobPort",
            str(self.port),
            "--inMemoryPersistence",
            "--disableTelemetry",
        ]
        environment = {"PATH": path, "AZURITE_ACCOUNTS": f"acme:{AZURE_KEY}"}
        self._spawn([home / "node_modules/.bin/azurite-blob", *options], cwd=self.folder, env=environment)

    def ready(self):
        return "successfully listens" in self.log.read_text()

    @property
    def keys(self):
        return {"connection_string": f"AccountName=acme;AccountKey={AZURE_KEY};BlobEndpoint={self.url}/acme"}

    def new_container(self):
        from azure.storage.blob import ContainerClient

        client = ContainerClient.from_connection_string(
            self.keys["connection_string"], f"test-{uuid.uuid4().hex}", api_version="2026-02-06"
        )
        client.create_container()
        return client


@pytest.fixture(scope="session")
def azurite():
    with scratch() as folder, running(Azurite("azurite", folder)) as server:
        yield server


@pytest.fixture(scope="session")
def minio():
    with scratch() as folder, running(Minio("minio", folder)) as server:
        yield server


@pytest.fixture(scope="session")
def opensearch():
    with scratch() as folder, running(OpenSearch("opensearch", folder)) as server:
        yield server


@pytest.fixture
def bucket(minio, monkeypatch):
    """The name of a fresh bucket. This process, and those that it starts, now take MinIO for S3."""
    minio.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", minio.url)
    name = f"test-{uuid.uuid4().hex}"
    minio.client().create_bucket(Bucket=name)
    return name
