import gzip
import hashlib
import json
import re
import subprocess
import sys

import pytest

from cli.sample.archive import write_sample
from hydration_core.record import LAST_MS, format_time
from hydration_core.time_range import TimeRange
from tests.support.local import hydration
from tests.support.reading import archive_at, read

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


def found(archive, name, *where):
    outcome = read(archive_at(archive.parent, name), span=TimeRange(0, LAST_MS), where=where)
    assert outcome.errors == [] and not any(record.undated for record in outcome.records)
    return sorted(outcome.records, key=lambda record: record.time_ns)


def test_the_fluent_bit_archive_has_the_same_errors_and_three_stack_traces(archive, day):
    errors = [line["timestamp"] for line in day if line["message"].startswith("cannot charge")]
    raw = found(archive, "k8s-raw", "level=error", "stream=stdout")
    assert len(errors) > 1000 and [format_time(record.time_ns) for record in raw] == sorted(errors)
    traces = found(archive, "k8s-raw", "level=error", "stream=stderr")
    assert [record.message.count("\n") for record in traces] == [6] * 3


def test_the_access_log_has_the_same_failed_checkouts(archive, day):
    failed = [line["timestamp"][:19] for line in day if line["message"].startswith("POST /api/checkout 502")]
    logged = found(archive, "nginx-edge", "status=502", "path=/api/checkout")
    assert len(failed) > 1000 and [format_time(record.time_ns)[:19] for record in logged] == sorted(failed)


def test_the_main_archive_is_the_one_that_0_1_0_wrote(archive):
    """Compose uploads it again at every start, and a changed object would fail a job that is under way."""
    digest = hashlib.sha256()
    for path in sorted(archive.rglob("*.gz")):
        digest.update(str(path.relative_to(archive)).encode() + gzip.decompress(path.read_bytes()))
    assert digest.hexdigest() == "522e0b58edc06adcac2189f52daafa9397f8bdb8db356586aa77d3f8b699a2e2"


def test_a_folder_that_has_one_archive_keeps_it_and_gains_the_others(tmp_path):
    kept = tmp_path / "k8s-production/old.gz"
    kept.parent.mkdir()
    kept.write_bytes(b"as it was")
    write_sample(tmp_path)
    assert list(kept.parent.iterdir()) == [kept] and kept.read_bytes() == b"as it was"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["k8s-production", "k8s-raw", "nginx-edge"]


def test_it_can_be_written_on_its_own_and_is_the_same_every_time(archive, tmp_path):
    def contents(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    subprocess.run([sys.executable, "-m", "cli.stack.sample", tmp_path / "new"], check=True)
    assert contents(tmp_path / "new") == contents(archive.parent)
