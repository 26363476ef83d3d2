"""Google's credentials files, in a process that lives on."""

import json
from unittest.mock import Mock

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from hydration_core.errors import InvalidError, UnavailableError
from hydration_core.storage import open_storage
from hydration_core.storage_settings import StorageSettings

pytestmark = pytest.mark.filterwarnings("ignore:The load_credentials_from_file")


@pytest.fixture(scope="module")
def private_key():
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return rsa.generate_private_key(65537, 2048).private_bytes(*form).decode()


@pytest.fixture
def file(google, private_key, tmp_path):
    account = {"type": "service_account", "client_email": "reader@example.com", "project_id": "acme"}
    path = tmp_path / "key.json"
    path.write_text(json.dumps(account | {"private_key": private_key, "token_uri": f"{google.root}/token"}))
    return path


def token_used(google, **keys):
    list(open_storage(StorageSettings("gs://logs", endpoint=google.root, **keys)).pages("", shallow=True))
    return google.requests[-1].headers["Authorization"]


def test_a_token_is_kept_until_it_nears_its_end_is_refused_or_its_file_changes(google, file):
    def used():
        return token_used(google, credentials_file=str(file)).removeprefix("Bearer token-")

    google.token_seconds = 10
    assert used() == "0"
    google.token_seconds = 3600
    assert [used(), used()] == ["1", "1"]
    google.script = [401]
    with pytest.raises(InvalidError, match="credentials were refused"):
        used()
    assert used() == "2"
    file.write_text(file.read_text() + "\n")
    assert used() == "3"


def test_the_usual_chain_applies_unless_it_is_anonymous(google, file, monkeypatch):
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(file))
    assert token_used(google) == "Bearer token-0"
    assert token_used(google, anonymous=True) is None


@pytest.mark.parametrize(("status", "kind"), [(400, InvalidError), (503, UnavailableError)])
def test_a_token_that_is_not_given_fails_or_is_waited_for(status, kind, google, file, monkeypatch):
    monkeypatch.setattr("google.auth._exponential_backoff.time", Mock())
    google.status = (status, {}, b'{"error": "invalid_grant", "error_description": "secret"}')
    with pytest.raises(kind, match="cannot get Google credentials") as raised:
        token_used(google, credentials_file=str(file))
    assert "secret" not in str(raised.value)


def test_a_wrong_file_is_named_and_not_shown(google, file):
    text = file.read_text()
    file.write_text(text[:200])
    for given, words in (
        (str(file), "key.json is not a valid credentials file"),
        (f"{file}.old", "key.json.old cannot be read"),
        (text, "the file cannot be read"),
    ):
        with pytest.raises(InvalidError, match=words) as raised:
            token_used(google, credentials_file=given)
        assert "PRIVATE" not in str(raised.value)
