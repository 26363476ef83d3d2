"""A service with an index, for tests."""

import shutil

import pytest

from tests.support.client import hydrate_body


def index_table(url):
    return f'[index]\nurl = "{url}"\n'


def build(client, archive, hours=1, **more):
    """The ended index job."""
    return client.finish(client.ok("build-index", hydrate_body(archive, hours, **more))["jobId"])


def anywhere(*words):
    return [{"type": "anywhere", "operation": "word", "values": list(words)}]


def index_files(rig):
    return sorted(path for path in (rig.folder / "index").rglob("*") if path.is_file())


def without_index(rig):
    shutil.rmtree(rig.folder / "index")


@pytest.fixture
def indexed_rig(rig):
    rig.configure(rest=index_table(rig.folder / "index"))
    return rig
