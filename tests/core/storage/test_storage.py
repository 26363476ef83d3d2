"""Folders and buckets, in health and in trouble."""

import os
import random
import threading

import boto3
import pytest
from moto import mock_aws

from hydration_core.errors import InvalidError, UnavailableError
from hydration_core.finding.names import archive_names
from hydration_core.settings import Settings, StorageSettings
from hydration_core.source import ArchiveSettings
from hydration_core.storage.errors import ColdError, UnreadableError
from hydration_core.storage.s3 import reading as s3
from hydration_core.storage.s3.client import forget_clients
from tests.support.archives import gz, lines, write
from tests.support.reading import KEY, archive_at, line, listed, read

MESSAGES = [random.Random(n).randbytes(200).hex() for n in range(3000)]
LARGE = gz(lines(map(line, MESSAGES)))
SMALL = lines([line("small")])
AWKWARD = ["a+b c%20&<é>.json", "x=y?#.gz"]


def settings_for(url, **archives):
    return Settings(storage=StorageSettings(str(url)), archives=archives)


@pytest.fixture
def bucket(server):
    server.put_all({KEY: LARGE, f"{KEY}2": SMALL})
    return archive_at(server.storage_url)


def test_keys_are_used_exactly_as_listed(server):
    server.put_all(dict.fromkeys(AWKWARD, SMALL), "a/t+1 %/20240703/10/")
    assert read(archive_at(server.storage_url)).messages == ["small"] * 2


def test_moto_lists_reads_and_restores_the_same_way(monkeypatch):
    monkeypatch.setenv("MOTO_S3_CUSTOM_ENDPOINTS", os.environ["AWS_ENDPOINT_URL"])
    forget_clients()
    with mock_aws():
        client = boto3.client("s3")
        client.create_bucket(Bucket="archives")
        for name in AWKWARD:
            client.put_object(
                Bucket="archives", Key=f"a/20240703/10/{name}", Body=gz(SMALL), ContentEncoding="gzip"
            )
        client.put_object(Bucket="archives", Key=KEY, Body=SMALL, StorageClass="GLACIER")
        archive = archive_at("s3://archives")
        before = read(archive)
        assert (len(before.records), [type(error) for error in before.errors]) == (2, [ColdError])
        archive.restore(next(stored for stored in listed(archive) if stored.cold))
        assert read(archive).messages == ["small"] * 3


@pytest.mark.parametrize("fault", ["reset", "close", "stall", 503, 500, (400, "RequestTimeout")])
@pytest.mark.parametrize("on", ["get", "list"])
def test_a_passing_fault_is_retried_with_no_gap(fault, on, bucket, server, monkeypatch):
    if fault == "stall":
        monkeypatch.setattr(s3, "STALL_SECONDS", 1.0)
    server.fail(fault, on=on, key="a/", times=1 if fault == "stall" else 3)
    objects = listed(bucket)
    outcome = read(bucket, objects, fetch_ahead=False)
    assert (outcome.messages, outcome.errors, server.faults_left()) == ([*MESSAGES, "small"], [], 0)


def test_retries_go_on_for_as_long_as_each_makes_progress(server):
    server.put(KEY, lines(map(line, MESSAGES)))
    server.fail("close", times=7, after_bytes=140_000)
    assert read(archive_at(server.storage_url)).messages == MESSAGES
    assert sum("Range" in request.headers for request in server.seen("get")) == 7


def test_storage_that_stays_down_is_unavailable_and_the_next_object_is_tried(bucket, server):
    server.fail("close", after_bytes=400_000)
    server.fail(503, times=4)
    outcome = read(bucket, fetch_ahead=False)
    assert 0 < len(outcome.records) - 1 < 3000
    assert outcome.messages == [*MESSAGES[: len(outcome.records) - 1], "small"]
    assert isinstance(outcome.errors[0], UnavailableError) and KEY in outcome.error and "503" in outcome.error
    server.down = True
    with pytest.raises(UnavailableError, match="s3://logs"):
        listed(bucket)


def test_an_object_replaced_in_mid_read_is_never_a_mix(bucket, server, monkeypatch):
    wait = s3._Retries.wait
    other = gz(lines(map(line, reversed(MESSAGES))))
    monkeypatch.setattr(s3._Retries, "wait", lambda *args: server.put(KEY, other) or wait(*args))
    server.fail("close")
    outcome = read(bucket, listed(bucket)[:1])
    assert outcome.records and outcome.messages == MESSAGES[: len(outcome.records)]
    assert outcome.error == f"{KEY}: replaced after it was listed"


@pytest.mark.parametrize("place", ["folder", "bucket"])
@pytest.mark.parametrize("change", ["replaced", "deleted"])
def test_an_object_changed_after_listing_is_named(place, change, bucket, server, tmp_path):
    write(tmp_path, {KEY: LARGE, f"{KEY}2": SMALL})
    archive = bucket if place == "bucket" else archive_at(tmp_path)
    objects = listed(archive)
    if change == "replaced":
        server.put(KEY, SMALL), write(tmp_path, {KEY: SMALL})
    else:
        server.delete(KEY), (tmp_path / KEY).unlink()
    outcome = read(archive, objects)
    assert outcome.messages == ["small"] and outcome.error.startswith(f"{KEY}: {change}")
    assert type(outcome.errors[0]) is UnreadableError


def test_a_denied_object_names_the_permission(bucket, server):
    server.fail(403)
    assert read(bucket, fetch_ahead=False).error.startswith(f"{KEY}: access denied: it needs s3:GetObject")


@pytest.mark.parametrize(
    ("url", "name", "words"),
    [
        ("s3://other", "a", "the bucket other does not exist"),
        ("s3://no good", "a", "not a valid bucket name"),
        ("s3://logs", "b", "has no folder b/"),
        ("s3://key:secret@logs", "a", "no credentials in it"),
        ("https://logs", "a", "must be s3://"),
        ("/no/such/folder", "a", "/no/such/folder does not exist"),
    ],
)
def test_a_wrong_place_is_one_clear_line(url, name, words, bucket):
    with pytest.raises(InvalidError, match=words) as raised:
        listed(archive_at(url, name))
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("code", ["InvalidAccessKeyId", "SignatureDoesNotMatch", "AccessDenied"])
def test_a_wrong_credential_is_not_retried(code, bucket, server):
    server.fail((403, code), on="list")
    with pytest.raises(InvalidError, match=f"credentials.*{code}|{code}.*credentials"):
        listed(bucket)


@pytest.mark.parametrize(
    ("storage_class", "status", "tier"),
    [
        ("GLACIER", "", "Expedited"),
        ("DEEP_ARCHIVE", "", "Standard"),
        ("INTELLIGENT_TIERING", "ARCHIVE_ACCESS", "Expedited"),
    ],
)
def test_a_cold_object_is_restored_once_and_then_read(storage_class, status, tier, server):
    server.put(KEY, SMALL, storage_class, status)
    server.put(f"{KEY}2", SMALL, "GLACIER_IR")
    archive = archive_at(server.storage_url, restore_tier="Expedited", restore_days=5)
    cold, warm = listed(archive)
    assert (cold.cold, warm.cold) == (not status, False)
    for _ in range(2):
        outcome = read(archive)
        assert len(outcome.records) == 1 and isinstance(outcome.errors[0], ColdError) and KEY in outcome.error
        archive.restore(cold), archive.restore(warm)
    request = server.objects[KEY].restore_request
    assert len(server.seen("restore")) == 1 and tier in request and ("<Days>5<" in request) == (not status)
    server.finish_restores()
    assert len(read(archive, [cold, warm]).records) == 2 and not listed(archive)[0].cold


def test_links_are_followed_but_not_in_circles_and_a_broken_one_is_named(tmp_path):
    write(tmp_path, {"elsewhere/x": SMALL, "a/y": SMALL})
    for name, target in {"linked": "../elsewhere", "loop": ".", "broken": "nowhere"}.items():
        (tmp_path / "a" / name).symlink_to(target)
    os.mkfifo(tmp_path / "a" / "pipe")
    outcome = read(archive_at(tmp_path))
    assert len(outcome.records) == 2 and outcome.error.startswith("a/broken: deleted")


def test_an_empty_folder_is_an_empty_archive(tmp_path):
    (tmp_path / "a").mkdir()
    assert listed(archive_at(tmp_path)) == []


def test_archives_are_the_folders_and_the_configured_ones(server, tmp_path):
    objects = {"b/x": b"x", "a/y/z": b"x", "file": b"x"}
    server.put_all(objects, "top/"), write(tmp_path, objects)
    edge = ArchiveSettings(path="a/y")
    for url in (tmp_path, f"{server.storage_url}/top/"):
        assert archive_names(str(url), ["edge"]) == ["a", "b", "edge"]
    assert [settings_for("x", edge=edge).source_of(name).prefix for name in ("edge", "b")] == ["a/y/", "b/"]


def test_listing_archives_gives_up_on_storage_that_hangs(server, monkeypatch):
    monkeypatch.setattr("hydration_core.finding.names._PATIENCE_SECONDS", 0.2)
    server.fail("stall", on="list", until=(released := threading.Event()))
    with pytest.raises(UnavailableError, match="no answer"):
        archive_names(server.storage_url, [])
    released.set()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("path", "../x"), ("path", "s3://x"), ("timezone", "Mars/Olympus"), ("timezone", "Europe")),
        *(("layout", each) for each in ("logs/", "%Y/%d/", "%Y-%j/", "%Y%m%d%", "%Y%m%d/%M%H")),
        *(
            ("margin", "1 hour"),
            ("margin", "9999w"),
            ("time_field", ""),
            ("restore_tier", "x"),
            ("restore_days", 0),
        ),
    ],
)
def test_a_wrong_setting_is_named(key, value):
    with pytest.raises(ValueError, match=f"^{key}"):
        ArchiveSettings(**{key: value})
