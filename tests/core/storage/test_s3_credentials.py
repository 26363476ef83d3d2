"""Credentials that are missing, rotated or refused, in a process that lives on."""

import json

import pytest

from hydration_core.errors import InvalidError, UnavailableError
from hydration_core.storage import open_storage, open_writable_storage
from hydration_core.storage.base import StoredObject
from hydration_core.storage.s3.client import forget_clients
from hydration_core.storage_errors import WriteError
from hydration_core.storage_settings import StorageSettings, WritableStorageSettings
from tests.support.stand_in import StandIn


@pytest.fixture(autouse=True)
def no_keys(server, monkeypatch):
    server.put("key", b"data")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    forget_clients()
    yield
    forget_clients()


def key_used(server):
    assert open_storage(StorageSettings(server.storage_url)).read(
        StoredObject("key", server.objects["key"].etag[1:-1], 4), 0, 4
    )
    return server.requests[-1].headers["Authorization"].partition("Credential=")[2].partition("/")[0]


def test_credentials_that_turn_up_later_are_found(server, monkeypatch):
    with pytest.raises(InvalidError, match="Unable to locate credentials"):
        key_used(server)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "late")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    assert key_used(server) == "late"


def test_a_rotated_file_is_read_again(server, monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(file := tmp_path / "credentials"))
    for key in ("old", "rotated"):
        file.write_text(f"[default]\naws_access_key_id = {key}\naws_secret_access_key = secret\n")
        assert key_used(server) == key


def test_a_program_is_asked_again_once_its_credentials_have_expired(server, monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    (tmp_path / "config").write_text(f"[default]\ncredential_process = cat {tmp_path / 'keys'}\n")
    for key in ("old", "new"):
        (tmp_path / "keys").write_text(json.dumps({"Version": 1, "AccessKeyId": key, "SecretAccessKey": "s"}))
        assert key_used(server) == "old"
    server.fail((400, "ExpiredToken"))
    assert key_used(server) == "new"


@pytest.fixture
def sts(monkeypatch, tmp_path):
    (tmp_path / "token").write_text("a web identity")
    with StandIn() as stand_in:
        monkeypatch.setenv("AWS_ENDPOINT_URL_STS", stand_in.root)
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        monkeypatch.setenv("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/reader")
        monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "token"))
        yield stand_in


@pytest.mark.parametrize(
    ("status", "code", "kind"), [(403, "AccessDenied", InvalidError), (400, "Throttling", UnavailableError)]
)
def test_an_error_of_sts_is_not_blamed_on_the_object(status, code, kind, server, sts):
    sts.status = (status, {}, f"<ErrorResponse><Error><Code>{code}</Code></Error></ErrorResponse>".encode())
    words = f"cannot get AWS credentials: AssumeRoleWithWebIdentity was answered {status} {code}"
    with pytest.raises(kind, match=words):
        key_used(server)
    with pytest.raises(WriteError, match=words) as raised:
        open_writable_storage(WritableStorageSettings(server.storage_url), 30).delete(["key"])
    assert raised.value.temporary == (kind is UnavailableError)


def test_a_missing_token_file_is_named(server, sts, tmp_path):
    (tmp_path / "token").unlink()
    with pytest.raises(InvalidError, match="token: No such file"):
        key_used(server)
