"""A bucket in trouble, which only our stand-in can be on cue."""

import random
import ssl

import pytest
import trustme

from hydration_core.errors import InvalidError, UnavailableError
from hydration_core.storage import open_storage, open_writable_storage, patience
from hydration_core.storage.base import StoredObject
from hydration_core.storage_errors import UnreadableError, WriteError
from hydration_core.storage_settings import StorageSettings, WritableStorageSettings
from tests.support.archives import gz, lines
from tests.support.reading import KEY, archive_at, line, listed, read
from tests.support.stand_in import StandIn
from tests.support.waiting import wait_for

MESSAGES = [random.Random(n).randbytes(200).hex() for n in range(3000)]
LARGE = gz(lines(map(line, MESSAGES)))
SMALL = lines([line("small")])


@pytest.fixture
def archive(server):
    server.put_all({KEY: LARGE, f"{KEY}2": SMALL})
    return archive_at(server.storage_url)


@pytest.mark.parametrize(
    "fault", ["reset", "close", "stall", 503, 500, (400, "RequestTimeout"), (400, "ThrottlingException")]
)
@pytest.mark.parametrize("on", ["get", "list"])
def test_a_passing_fault_is_retried_with_no_gap(fault, on, archive, server, monkeypatch):
    if fault == "stall":
        monkeypatch.setattr(patience, "STALL_SECONDS", 1.0)
    server.fail(fault, on=on, key="a/", times=1 if fault == "stall" else 3)
    objects = listed(archive)
    outcome = read(archive, objects, fetch_ahead=False)
    assert (outcome.messages, outcome.errors, server.faults_left()) == ([*MESSAGES, "small"], [], 0)


def test_retries_go_on_for_as_long_as_each_makes_progress(server):
    server.put(KEY, lines(map(line, MESSAGES)))
    server.fail("close", times=7, after_bytes=140_000)
    assert read(archive_at(server.storage_url)).messages == MESSAGES
    assert sum("Range" in request.headers for request in server.seen("get")) == 7


def test_storage_that_stays_down_is_unavailable_and_the_next_object_is_tried(archive, server):
    server.fail("close", after_bytes=400_000)
    server.fail(503, times=4)
    outcome = read(archive, fetch_ahead=False)
    assert 0 < len(outcome.records) - 1 < 3000
    assert outcome.messages == [*MESSAGES[: len(outcome.records) - 1], "small"]
    assert isinstance(outcome.errors[0], UnavailableError) and KEY in outcome.error and "503" in outcome.error
    server.down = True
    with pytest.raises(UnavailableError, match="s3://logs"):
        listed(archive)


def test_an_object_replaced_in_mid_read_is_never_a_mix(archive, server, monkeypatch):
    wait = patience.Retries.wait
    other = gz(lines(map(line, reversed(MESSAGES))))
    monkeypatch.setattr(patience.Retries, "wait", lambda *args: server.put(KEY, other) or wait(*args))
    server.fail("close")
    outcome = read(archive, listed(archive)[:1])
    assert outcome.records and outcome.messages == MESSAGES[: len(outcome.records)]
    assert outcome.error == f"{KEY}: replaced after it was listed"


def test_a_denied_object_names_the_permission(archive, server):
    server.fail(403)
    assert read(archive, fetch_ahead=False).error.startswith(f"{KEY}: access denied: it needs s3:GetObject")


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("s3://other", "the bucket other does not exist"),
        ("s3://no good", "not a valid bucket name"),
        ("s3://key:secret@logs", "no credentials in it"),
    ],
)
def test_a_wrong_place_is_one_clear_line(url, words, archive):
    with pytest.raises(InvalidError, match=words) as raised:
        listed(archive_at(url))
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("code", ["InvalidAccessKeyId", "SignatureDoesNotMatch", "AccessDenied"])
def test_a_wrong_credential_is_not_retried(code, archive, server):
    server.fail((403, code), on="list")
    with pytest.raises(InvalidError, match=f"credentials.*{code}|{code}.*credentials"):
        listed(archive)


@pytest.mark.parametrize("fault", ["reset", "close", 503])
def test_a_range_is_taken_up_again_after_a_passing_fault(fault, archive, server):
    stored = listed(archive)[0]
    server.fail(fault, times=3)
    assert archive.storage.read(stored, 1000, 500_000) == LARGE[1000:500_000]
    assert server.faults_left() == 0


def test_a_range_from_storage_that_stays_down_is_unavailable(archive, server):
    stored = listed(archive)[0]
    server.down = True
    with pytest.raises(UnavailableError, match=f"{KEY}: it answered 503"):
        archive.storage.read(stored, 10, 20)


@pytest.mark.parametrize(("start", "end"), [(0, 10), (10, 20), (10, len(LARGE))])
def test_a_server_that_ignores_the_range_is_refused(start, end, archive, server):
    server.ignored = ["Range"]
    with pytest.raises(UnreadableError, match="does not honour requests for a range"):
        archive.storage.read(listed(archive)[0], start, end)


def test_a_server_that_ignores_the_range_repeats_no_line_after_a_fault(archive, server):
    server.ignored = ["Range"]
    server.fail("close")
    outcome = read(archive, listed(archive)[:1])
    assert outcome.records and outcome.messages == MESSAGES[: len(outcome.records)]
    assert "does not honour" in outcome.error


def test_a_server_that_ignores_if_match_gives_no_other_version(archive, server):
    stored = listed(archive)[0]
    server.ignored = ["If-Match"]
    server.put(KEY, LARGE[::-1])
    with pytest.raises(UnreadableError, match="replaced"):
        archive.storage.read(stored, 10, 20)
    with pytest.raises(UnreadableError, match="replaced"):
        next(archive.storage.chunks(stored))


@pytest.mark.parametrize(
    ("fault", "temporary"), [("stall", True), ("reset", True), (503, True), (403, False)]
)
def test_a_write_is_tried_once_and_says_whether_to_try_again(fault, temporary, server):
    server.fail(fault, on="put")
    storage = open_writable_storage(
        WritableStorageSettings(server.storage_url), 0.3 if fault == "stall" else 30
    )
    with pytest.raises(WriteError) as raised:
        storage.write("job/", "x", b"x", "text/plain")
    wait_for(lambda: server.requests, "the request, which a busy server may note after its timeout")
    assert (raised.value.temporary, len(server.requests)) == (temporary, 1)


def test_an_untrusted_certificate_is_final_and_names_the_setting(monkeypatch):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with StandIn(tls=context) as secure:
        monkeypatch.setenv("AWS_ENDPOINT_URL", secure.root)
        with pytest.raises(InvalidError, match="set AWS_CA_BUNDLE"):
            next(open_storage(StorageSettings("s3://logs")).pages("", shallow=True))
        with pytest.raises(WriteError, match="set AWS_CA_BUNDLE") as raised:
            open_writable_storage(WritableStorageSettings("s3://logs"), 30).delete(["x"])
    assert not raised.value.temporary


def test_an_endpoint_that_is_no_address_is_named(monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", "not an address")
    with pytest.raises(InvalidError, match="AWS_ENDPOINT_URL is not a valid address"):
        next(open_storage(StorageSettings("s3://logs")).pages("", shallow=True))


@pytest.mark.parametrize("how", ["stored", "on the fly"])
def test_the_stored_bytes_come_from_a_server_that_packs_or_unpacks(how, archive, server):
    stored, server.gzip = listed(archive)[0], how
    server.fail("close", times=2)
    assert b"".join(archive.storage.chunks(stored)) == LARGE
    assert archive.storage.read(stored, 10, 20) == LARGE[10:20]


def test_a_server_that_unpacks_whatever_is_asked_is_refused(archive, server):
    stored, server.gzip, server.ignored = listed(archive)[0], "stored", ["Accept-Encoding"]
    with pytest.raises(UnreadableError, match="it may unpack objects"):
        list(archive.storage.chunks(stored))


def test_a_part_that_does_not_say_which_it_is_is_refused(monkeypatch):
    with StandIn() as vague:
        vague.status = (206, {}, b"0123")
        monkeypatch.setenv("AWS_ENDPOINT_URL", vague.root)
        with pytest.raises(UnreadableError, match="does not honour"):
            open_storage(StorageSettings("s3://logs")).read(StoredObject("key", "etag", 100), 10, 14)


def test_a_trickling_answer_runs_into_the_timeout(monkeypatch):
    with StandIn() as slow:
        slow.status, slow.trickles = 200, True
        monkeypatch.setenv("AWS_ENDPOINT_URL", slow.root)
        with pytest.raises(WriteError, match="TooSlowError") as raised:
            open_writable_storage(WritableStorageSettings("s3://logs"), 0.4).write(
                "job/", "x", b"x", "text/plain"
            )
    assert raised.value.temporary
