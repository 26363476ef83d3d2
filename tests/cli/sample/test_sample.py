import gzip
import json
import re
import subprocess
import sys

import pytest

from cli.sample.archive import write_sample
from tests.support.local import hydration

DAY = ["--from", 1720000000000, "--to", 1720086400000]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("storage"))


@pytest.fixture(scope="module")
def day(archive):
    lines = (
        json.loads(line)
        for path in archive.rglob("*.gz")
        for line in gzip.decompress(path.read_bytes()).splitlines()
    )
    return [
        line for line in lines if "2024-07-03T09:46:40.000Z" <= line["timestamp"] < "2024-07-04T09:46:40.000Z"
    ]


@pytest.mark.parametrize(
    ("filters", "wanted"),
    [
        ([], lambda line: True),
        (
            [
                {"field": "service", "operation": "eq", "value": "payment-service"},
                {"field": "level", "operation": "eq", "value": "error"},
            ],
            lambda line: (line["labels"]["service"], line["labels"]["level"]) == ("payment-service", "error"),
        ),
        (
            [{"type": "message", "operation": "regex", "value": ".*connection (refused|timeout).*"}],
            lambda line: re.search("connection (refused|timeout)", line["message"]),
        ),
        (
            [{"field": "namespace", "operation": "regex", "value": "prod-.*"}],
            lambda line: line["labels"]["namespace"].startswith("prod-"),
        ),
    ],
)
def test_each_request_that_kloudfuse_documents_finds_lines(archive, day, filters, wanted):
    done = hydration(
        "scan", archive.parent, "k8s-production", *DAY, "--filters", json.dumps(filters), "--count"
    )
    counts = json.loads(done.stdout)
    assert 1000 < counts["filteredLines"] == sum(1 for line in day if wanted(line)) < counts["totalLines"]


def test_the_incident_stands_out_in_stored_volume(archive):
    sizes = {hour: sum(path.stat().st_size for path in hour.iterdir()) for hour in archive.glob("*/*")}
    incident = {archive / "20240703" / hour for hour in ("15", "16", "17")}
    assert sizes[archive / "20240703/16"] > 3 * max(
        size for hour, size in sizes.items() if hour not in incident
    )


def test_it_can_be_written_on_its_own_and_is_the_same_every_time(archive, tmp_path):
    def contents(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    subprocess.run([sys.executable, "-m", "cli.stack.sample", tmp_path / "new"], check=True)
    assert contents(tmp_path / "new") == contents(archive.parent)
