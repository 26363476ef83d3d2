import gzip
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from hydration_core.destinations.errors import BusyError, RefusedError
from hydration_core.destinations.settings import FilesSettings
from hydration_core.record import ndjson
from tests.core.destinations.lines import HOUR, T0, Job, awkward, counts, line, numbered
from tests.support.stand_in import StandIn

both = pytest.mark.parametrize(
    "rig", ["folder", pytest.param("bucket", marks=pytest.mark.backends)], indirect=True
)

KILLED_BEFORE_THE_RENAME = """
import os, pathlib, signal, sys
from hydration_core.storage import open_writable_storage
from hydration_core.storage_settings import WritableStorageSettings
pathlib.Path.replace = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
storage = open_writable_storage(WritableStorageSettings(sys.argv[1]), 1)
storage.write(sys.argv[2] + "/", sys.argv[3], b"half", "text/plain")
"""


@both
def test_a_span_is_named_after_its_start_in_the_hours_of_its_lines(rig):
    job = Job(rig.settings)
    records = job.tag([line(), line(), line(ns=T0 + 14 * HOUR), line()])
    job.deliver(records[1:])
    name = f"{records[0].origin}-000000000001.json.gz"
    assert rig.objects(job.id).keys() == {f"20240703/10/{name}", f"20240704/00/{name}"}


@both
def test_a_rerun_writes_the_same_bytes_under_the_same_names(rig):
    job = Job(rig.settings)
    job.replay(numbered(100))
    first = rig.objects(job.id)
    job.replay(numbered(100))
    assert rig.objects(job.id) == first


def test_a_file_holds_exactly_the_native_shape(folder_rig):
    job = Job(folder_rig.settings)
    offsets = [0, 1, 1000, 1_001_000, 999_000_000, 61 * 10**9 + 10**8, HOUR - 1]
    records = job.tag([line("é", {"n": n % 2}, {"f": 1.5}, T0 + n) for n in offsets])
    job.deliver(records)
    (data,) = folder_rig.objects(job.id).values()
    rows = gzip.decompress(data).decode().splitlines()
    times = ["00:00.000", "00:00.000000001", "00:00.000001", "00:00.001001", "00:00.999", "01:01.100"]
    assert rows == [
        f'{{"timestamp":"2024-07-03T10:{time}Z","message":"é",'
        f'"labels":{{"n":{n % 2},"hydration_job_id":"{job.id}"}},"facets":{{"f":1.5}}}}'
        for n, time in zip(offsets, [*times, "59:59.999999999"], strict=True)
    ]


@both
def test_an_export_is_an_archive_that_scan_reads_back(rig):
    job = Job(rig.settings)
    records = job.tag([*awkward(), line("next day", ns=T0 + 20 * HOUR)])
    job.deliver(records)
    command = [sys.executable, "-m", "cli", "scan", rig.settings.url, job.id]
    done = subprocess.run([*command, "--from", "2024-07-03", "--to", "2024-07-05"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert sorted(done.stdout.splitlines()) == sorted(ndjson(records).splitlines())


def test_only_the_jobs_folder_is_made_and_purge_leaves_its_neighbours(folder_rig):
    job, root = Job(folder_rig.settings), Path(folder_rig.settings.url)
    job.replay(numbered(1))
    assert os.listdir(root) == [job.id]
    (root / f"{job.id}-notes").write_text("mine")
    job.destination.purge()
    assert os.listdir(root) == [f"{job.id}-notes"]


def test_a_killed_writer_leaves_no_object_and_the_rerun_clears_its_draft(folder_rig):
    job = Job(folder_rig.settings)
    records = job.tag(numbered(3))
    job.destination.prepare()
    key = f"20240703/10/{records[0].origin}-000000000000.json.gz"
    command = [sys.executable, "-c", KILLED_BEFORE_THE_RENAME, job.settings.url, job.id, key]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    (draft,) = folder_rig.objects(job.id)
    assert draft.endswith(".tmp")
    job.deliver(records)
    assert folder_rig.objects(job.id).keys() == {key}


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    error = Job(FilesSettings(url=str(tmp_path / "file" / "exports"))).replay([line()]).error
    assert isinstance(error, RefusedError)
    assert str(error) == f"destination backend cannot write to {tmp_path}/file/exports: Not a directory"


@pytest.fixture
def scripted_s3(monkeypatch):
    with StandIn() as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.root)
        yield server, Job(FilesSettings(url="s3://bucket"))


@pytest.mark.parametrize(
    ("status", "code", "kind"),
    [
        (503, "SlowDown", BusyError),
        (400, "RequestTimeout", BusyError),
        (403, "InvalidAccessKeyId", RefusedError),
        (413, "EntityTooLarge", RefusedError),
    ],
)
def test_s3s_failures_show_their_code_and_never_split_a_span(scripted_s3, status, code, kind):
    server, job = scripted_s3
    server.status = (status, {}, f"<Error><Code>{code}</Code><Message>key AKIA123</Message></Error>".encode())
    outcome = job.replay(numbered(4), patience=0)
    assert (type(outcome.error), counts(outcome)) == (kind, (0, 0, 4))
    assert str(outcome.error) == f"destination backend answered {status} for the bucket bucket: {code}"
    (request,) = server.requests
    assert request.path.startswith(f"/bucket/{job.id}/20240703/10/")


def test_a_200_from_something_that_is_not_s3_is_no_success(scripted_s3):
    server, job = scripted_s3
    server.status = 200
    assert "not S3" in str(job.replay([line()]).error)


def test_a_purge_fails_if_s3_keeps_an_object(scripted_s3):
    server, job = scripted_s3
    server.script = [
        (200, {}, b"<ListBucketResult><Contents><Key>held</Key></Contents></ListBucketResult>"),
        (200, {}, b"<DeleteResult><Error><Key>held</Key><Code>AccessDenied</Code></Error></DeleteResult>"),
    ]
    with pytest.raises(RefusedError, match="deleting held: AccessDenied"):
        job.destination.purge()


@pytest.mark.backends
def test_a_purge_pages_through_a_large_prefix_and_leaves_its_neighbours(minio, bucket):
    job, s3 = Job(FilesSettings(url=f"s3://{bucket}")), minio.client()
    assert counts(job.replay([line(ns=T0 + n * HOUR) for n in range(1010)])) == (1010, 0, 0)
    s3.put_object(Bucket=bucket, Key=f"{job.id}-notes", Body=b"mine")
    job.destination.purge()
    assert [entry["Key"] for entry in s3.list_objects_v2(Bucket=bucket)["Contents"]] == [f"{job.id}-notes"]


@pytest.mark.backends
def test_a_missing_bucket_is_named(bucket):
    error = Job(FilesSettings(url="s3://missing/exports")).replay([line()]).error
    assert isinstance(error, RefusedError)
    assert "bucket missing: NoSuchBucket" in str(error)
