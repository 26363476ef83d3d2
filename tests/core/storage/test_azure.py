"""What only Azure has: append blobs, the archive tier, connection strings and its usual chain."""

import ssl
import time
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta

import pytest
import trustme
from azure.core.credentials import AccessToken
from azure.core.exceptions import ServiceRequestError
from msgspec.structs import replace

from hydration_core.errors import InvalidError, UnavailableError
from hydration_core.storage import open_storage
from hydration_core.storage.cloud.azure_append import PIECE_BYTES
from hydration_core.storage_errors import ChangedError, ColdError, ListAgainError, UnreadableError
from hydration_core.storage_settings import StorageSettings
from tests.support.clouds import AzureServer


def only(url, **keys):
    storage = open_storage(StorageSettings(url, **keys))
    (stored,) = (each for page in storage.pages("", shallow=False) for each in page.objects)
    return storage, stored


@pytest.mark.parametrize(("listed", "read"), [(b"one\n", b"one\n"), (b"one\ntw", b"one\ntwo\n")])
def test_an_append_blob_that_grows_is_read_to_the_end_of_its_last_listed_line(listed, read, azure):
    azure.put("x", listed, type="AppendBlob")
    storage, stored = only(azure.storage_url, **azure.keys)
    assert b"".join(storage.chunks(stored)) == listed
    azure.append("x", b"one\ntwo\nthree\n".removeprefix(listed))
    assert b"".join(storage.chunks(stored)) == read
    assert storage.read(stored, 1, 99) == listed[1:]
    assert only(azure.storage_url, **azure.keys)[1].etag != stored.etag


@pytest.mark.parametrize(
    ("data", "seconds_later"), [(b"one\nmore\n", 1), (b"another, and longer\n", 0), (b"own\n", 0), (b"o", 0)]
)
def test_an_append_blob_that_is_made_anew_has_not_grown(data, seconds_later, azure):
    azure.put("x", b"one\n", type="AppendBlob")
    storage, stored = only(azure.storage_url, **azure.keys)
    azure.put(
        "x", data, type="AppendBlob", created=azure.objects["x"].created + timedelta(seconds=seconds_later)
    )
    with pytest.raises(ChangedError):
        list(storage.chunks(stored))


@pytest.mark.parametrize(
    "data", [b"another, and longer\n", b"x" * PIECE_BYTES + b"\n"], ids=["short", "long"]
)
def test_an_append_blob_that_is_made_anew_during_its_listing_is_listed_as_it_then_is(
    data, azure, monkeypatch
):
    azure.put("x", b"one\n", type="AppendBlob")
    serve, created = azure.serve, azure.objects["x"].created

    def replace_before_a_read(path, given):
        if "comp" not in given:
            monkeypatch.setattr(azure, "serve", serve)
            azure.put("x", data, type="AppendBlob", created=created)
        return serve(path, given)

    monkeypatch.setattr(azure, "serve", replace_before_a_read)
    storage, stored = only(azure.storage_url, **azure.keys)
    azure.append("x", b"later\n")
    assert b"".join(storage.chunks(stored)) == data


def test_a_quiet_append_blob_costs_its_listing_no_request_and_is_listed_again_if_it_changes_unread(azure):
    azure.put("x", b"one\ntw", type="AppendBlob", created=datetime.now(UTC) - timedelta(hours=4))
    storage, stored = only(azure.storage_url, **azure.keys)
    assert all("comp=list" in each.path for each in azure.requests)
    azure.append("x", b"o\nthree\n")
    assert storage.read(stored, 1, 3) == b"ne"
    with pytest.raises(ListAgainError):
        next(storage.chunks(stored))
    azure.put("x", b"one\ntwo\n", type="AppendBlob")
    with pytest.raises(ChangedError, match="x: replaced"):
        list(storage.chunks(stored))


def test_a_quiet_append_blob_may_grow_once_its_first_piece_is_read(azure):
    azure.put("x", three_pieces(), type="AppendBlob", created=datetime.now(UTC) - timedelta(hours=4))
    storage, stored = only(azure.storage_url, **azure.keys)
    first = next(chunks := storage.chunks(stored))
    azure.append("x", b"more\n")
    assert first + b"".join(chunks) == three_pieces()


def three_pieces(first=b"a", second=b"a"):
    return b"".join(letter * (PIECE_BYTES - 1) + b"\n" for letter in (first, second)) + b"end\n" * 500


def test_an_append_blob_that_grows_at_every_request_is_fetched_at_most_twice(azure, monkeypatch):
    azure.put("x", three_pieces(), type="AppendBlob")
    storage, stored = only(azure.storage_url, **azure.keys)
    serve, before = azure.serve, len(azure.requests)
    monkeypatch.setattr(azure, "serve", lambda *request: azure.append("x", b"more\n") or serve(*request))
    assert b"".join(storage.chunks(stored)) == three_pieces()
    # And once for its last bytes.
    assert len(azure.requests) - before == 2 * 3 + 1


@pytest.mark.parametrize("requests_before", range(7))
def test_an_overwrite_with_the_same_end_and_creation_time_is_never_mixed_in(
    requests_before, azure, monkeypatch
):
    old, new = three_pieces(), three_pieces(b"b", b"b")
    azure.put("x", old, type="AppendBlob")
    storage, stored = only(azure.storage_url, **azure.keys)
    azure.append("x", b"more\n")
    serve, overwrite_at = azure.serve, len(azure.requests) + requests_before + 1

    def overwrite_once(*request):
        if len(azure.requests) == overwrite_at:
            azure.put("x", new + b"more\n", type="AppendBlob", created=azure.objects["x"].created)
        return serve(*request)

    monkeypatch.setattr(azure, "serve", overwrite_once)
    given = bytearray()
    with pytest.raises(ChangedError) if 0 < requests_before < 6 else nullcontext():
        for chunk in storage.chunks(stored):
            given += chunk
    assert (old if requests_before else new).startswith(given)


def test_a_table_in_an_append_blob_cannot_grow(azure):
    azure.put("x", b"PAR1 rows PAR1", type="AppendBlob")
    storage, stored = only(azure.storage_url, **azure.keys)
    azure.append("x", b" more rows PAR1")
    with pytest.raises(ChangedError):
        storage.read(stored, 5, 9)


def test_an_archived_blob_is_cold_and_is_waited_for_only_once_someone_rehydrates_it(azure):
    azure.put("x", b"data", tier="Archive")
    storage, stored = only(azure.storage_url, **azure.keys)
    assert stored.cold
    with pytest.raises(UnreadableError, match=r"^x: .*rehydrate it"):
        storage.restore(stored, "Standard", 3)
    azure.objects["x"].is_rehydrating = True
    storage.restore(stored, "Standard", 3)
    with pytest.raises(ColdError, match=r"^x: in cold storage"):
        storage.read(stored, 0, 4)
    azure.objects["x"].tier = "Cold"
    assert storage.read(stored, 0, 4) == b"data" and not only(azure.storage_url, **azure.keys)[1].cold
    assert {each.method for each in azure.requests} == {"GET", "HEAD"}


def test_a_listing_out_of_order_fails(azure, monkeypatch):
    azure.put_all({"a": b"x", "B": b"x", "c": b"x"})
    azure.most = 1
    monkeypatch.setattr(azure, "_order", str.lower)
    with pytest.raises(InvalidError, match="out of order"):
        only(azure.storage_url, **azure.keys)


def test_a_signature_in_a_connection_string_is_sent_and_never_shown(azure, monkeypatch):
    azure.put("x", b"data")
    text = f"BlobEndpoint={azure.root}/acme;SharedAccessSignature=sv=2026-02-06&sig=secret"
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", text)
    storage, stored = only(azure.storage_url)
    assert "sig=secret" in azure.requests[-1].path
    azure.close()
    with pytest.raises(UnavailableError) as raised:
        storage.read(stored, 0, 4)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "set account or connection_string"),
        ("secret", "connection string is not valid"),
        ("AccountName=acme;AccountKey=secret;BlobEndpoint={}/acme", "AccountKey in the connection string"),
    ],
)
def test_a_wrong_connection_string_is_named_and_not_shown(text, words, azure):
    with pytest.raises(InvalidError, match=words) as raised:
        only(azure.storage_url, connection_string=text and text.format(azure.root))
    assert "secret" not in str(raised.value)


def test_without_a_key_the_usual_chain_gives_a_token(quick_retries, monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    outcomes = [ValueError("secret"), *[ServiceRequestError("secret")] * 5]

    class Chain:
        def get_token(self, *_, **__):
            if outcomes:
                raise outcomes.pop(0)
            return AccessToken("a-token", int(time.time()) + 3600)

    monkeypatch.setattr("azure.identity.DefaultAzureCredential", Chain)
    with AzureServer(tls=tls) as server:
        server.put("x", b"data")
        keys = {"connection_string": f"BlobEndpoint={server.root}/acme"}
        for kind, words in (
            (InvalidError, "cannot get Azure credentials: the usual chain"),
            (UnavailableError, "cannot get Azure credentials: .* unreachable"),
            (InvalidError, "certificate is not trusted; for a private CA, set REQUESTS_CA_BUNDLE"),
        ):
            with pytest.raises(kind, match=words):
                only(server.storage_url, **keys)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
        only(server.storage_url, **keys)
        assert server.requests[-1].headers["Authorization"] == "Bearer a-token"


@pytest.mark.backends
def test_azurite_has_append_blobs_and_an_archive_tier_like_the_stand_ins(container):
    blob = container.client.get_blob_client("top/x")
    blob.upload_blob(b"one\ntw", blob_type="AppendBlob")
    storage, stored = only(container.url, **container.keys)
    blob.append_block(b"o\nthree\n")
    assert b"".join(storage.chunks(stored)) == b"one\ntwo\n"
    blob.create_append_blob()
    blob.append_block(b"another append blob, and longer\n")
    with pytest.raises(ChangedError):
        list(storage.chunks(stored))
    blob.delete_blob()
    blob.upload_blob(b"a block blob, and longer")
    with pytest.raises(ChangedError):
        list(storage.chunks(stored))
    blob.set_standard_blob_tier("Archive")
    storage, stored = only(container.url, **container.keys)
    with pytest.raises(ColdError):
        list(storage.chunks(stored))
    with pytest.raises(UnreadableError, match="rehydrate it"):
        storage.restore(stored, "Standard", 3)
    blob.set_standard_blob_tier("Hot")
    assert stored.cold and storage.read(stored, 0, 7) == b"a block"


@pytest.mark.backends
def test_on_azurite_a_quiet_append_blob_grows_and_a_later_read_knows_what_was_read(container, monkeypatch):
    monkeypatch.setattr("hydration_core.storage.cloud.azure_listing._LIVE_SECONDS", -3600)
    blob, end = container.client.get_blob_client("top/x"), b"end\n" * 500
    blob.upload_blob(b"old\n" + end, blob_type="AppendBlob")
    storage, stored = only(container.url, **container.keys)
    storage.report_fingerprints(learnt := {})
    assert b"".join(storage.chunks(stored)) == b"old\n" + end
    stored = replace(stored, fingerprint=learnt["x", stored.etag])
    blob.append_block(b"more\n")
    assert b"".join(storage.chunks(stored)) == b"old\n" + end
    blob.upload_blob(b"new\n" + end + b"more\n", blob_type="AppendBlob", overwrite=True)
    with pytest.raises(ChangedError):
        list(storage.chunks(stored))


@pytest.mark.backends
def test_azurite_refuses_another_key(container):
    text = container.keys["connection_string"].replace("AccountKey=c2", "AccountKey=d2")
    with pytest.raises(InvalidError, match="refused"):
        only(container.url, connection_string=text)
