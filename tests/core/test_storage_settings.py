"""Urls and their keys in the configuration, and how a job's source finds its keys again."""

import pytest
from msgspec.structs import replace

from hydration_core import settings
from hydration_core.destinations.settings import address
from hydration_core.errors import InvalidError, UnavailableError
from hydration_core.source import Source
from hydration_core.storage_settings import StorageSettings

KEYS = 'access_key_id = "id"\nsecret_access_key = "hunter2"'


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "hydration.toml").write_text(text)
        return settings.load(tmp_path / "hydration.toml")

    return loaded


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('url = "ftp://hunter2"', "url must be a folder, s3://"),
        ('url = "s3://id:hunter2@logs"', "no credentials in it"),
        ('url = "s3://id:a/hunter2@logs"', "no credentials in it"),
        ('url = "az://logs/a?sig=hunter2"', "no credentials in it"),
        ('url = "gs://"', "url must be"),
        ('url = "/logs"\nregion = "hunter2"', "region: only a url that starts with s3://"),
        ('url = "az://logs"\nendpoint = "http://hunter2"', "endpoint: only .* s3:// or gs://"),
        ('url = "s3://logs"\nendpoint = "http://id:hunter2@host"', "endpoint: write it as"),
        ('url = "s3://logs"\nendpoint = "host:9000"', "endpoint: write it as"),
        ('url = "s3://logs"\nsecret_access_key = "hunter2"', "secret_access_key: needs access_key_id"),
        (
            'url = "s3://logs"\naccess_key_id = ""\nsecret_access_key = "hunter2"',
            "access_key_id: .* not empty",
        ),
        ('url = "s3://logs"\nexternal_id = "hunter2"', "external_id: needs role_arn"),
        ('url = "s3://logs"\nrole_arn = "hunter2"', "role_arn: give a role's ARN"),
        (f'url = "s3://logs"\nprofile = "a"\n{KEYS}', "profile: give either"),
        ('url = "az://logs"\naccount = "hunter2.blob.core.windows.net"', "account: .* name alone"),
        ('url = "gs://logs"\nanonymous = true\ncredentials_file = "hunter2"', "anonymous: give either"),
        ('url = "s3://logs"\nsecret = "hunter2"', "unknown key `secret`"),
        ('url = "s3://logs"\npath = "a"', "path: the url is the archive's folder"),
        (KEYS, "access_key_id: only an archive with its own url"),
    ],
)
def test_a_wrong_key_is_named_and_its_value_is_not_shown(table, words, load):
    with pytest.raises(InvalidError, match=f"^setting archives.edge.*{words}") as raised:
        load(f"[archives.edge]\n{table}")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("url", "storage_url", "prefix"),
    [
        ("s3://logs/vendor/edge/", "s3://logs/vendor", "edge/"),
        ("gs://logs/x", "gs://logs", "x/"),
        ("az://logs/", "az://logs/", ""),
        ("/var/log/x/", "/var/log", "x/"),
    ],
)
def test_an_archives_own_url_is_its_folder_and_takes_no_key_from_the_storage(url, storage_url, prefix, load):
    loaded = load(f'[storage]\nurl = "s3://logs"\n{KEYS}\n[archives.edge]\nurl = "{url}"\nmargin = "2h"')
    source = loaded.source_of("edge")
    assert (source.storage, source.prefix, source.settings.margin) == (
        StorageSettings(storage_url),
        prefix,
        "2h",
    )
    assert loaded.source_of("other").storage.secret_access_key == "hunter2"
    assert "hunter2" not in repr(loaded) + repr(loaded.source_of("other"))


def test_the_storage_may_be_left_out_if_every_archive_has_a_url(load):
    load('[archives.edge]\nurl = "s3://logs"').require_storage()
    with pytest.raises(InvalidError, match="archive web has no place"):
        load('[archives.edge]\nurl = "s3://logs"\n[archives.web]').require_storage()


def test_the_url_in_the_environment_keeps_the_keys_of_the_file(load, monkeypatch):
    monkeypatch.setenv("HYDRATION_STORAGE_URL", "s3://other")
    assert load('[storage]\nregion = "eu-west-1"').storage == StorageSettings(
        "s3://other", region="eu-west-1"
    )


@pytest.mark.parametrize(
    ("text", "server"),
    [
        ("DefaultEndpointsProtocol=https;AccountName=acme;AccountKey=hunter2==", "acme"),
        ("BlobEndpoint=https://acme.blob.core.windows.net/?sig=hunter2", "acme"),
        (
            "BlobEndpoint=http://localhost:10000/acme/;SharedAccessSignature=sig=hunter2",
            "localhost:10000/acme",
        ),
    ],
)
def test_a_connection_strings_server_is_no_secret(text, server):
    assert StorageSettings("az://logs", connection_string=text).server == server


def test_a_job_takes_the_present_keys_of_its_bucket_and_no_others(load):
    def edge(url="s3://logs/edge", endpoint="https://one", region="a"):
        return load(f'[archives.edge]\nurl = "{url}"\nendpoint = "{endpoint}"\nregion = "{region}"')

    stored = replace(edge().source_of("edge"), keys=None)
    found = edge("s3://logs/moved/edge", region="b").with_keys(stored)
    assert (found.storage.url, found.prefix, found.storage.region) == ("s3://logs", "edge/", "b")
    for changed in (edge(endpoint="https://two"), edge("s3://other/edge"), load("")):
        with pytest.raises(UnavailableError, match="archive edge was in s3://logs at one"):
            changed.with_keys(stored)


def test_a_job_that_needed_no_keys_goes_on_with_or_without_them(load):
    stored = Source("s3://logs/top", "a")
    assert replace(load('[storage]\nurl = "s3://logs/top"').source_of("a"), keys=None) == stored
    assert load(f'[storage]\nurl = "s3://logs/top"\n{KEYS}').with_keys(stored).storage.access_key_id == "id"
    elsewhere = load(f'[storage]\nurl = "s3://other"\n{KEYS}')
    assert elsewhere.with_keys(stored).storage == StorageSettings("s3://logs/top")


def test_a_files_destination_takes_the_keys_of_s3_and_its_address_has_no_secret(load):
    def export(url, keys):
        return load(f'[destinations.export]\ntype = "files"\nurl = "{url}"\n{keys}').destinations["export"]

    assert address(export("s3://out/x/", KEYS)) == "files s3://out/x"
    assert address(export("s3://out/x", 'endpoint = "https://one"')) == "files s3://out/x at one"
    for url, keys, words in (("/out", KEYS, "access_key_id: only"), ("gs://out", "", "url: give a folder")):
        with pytest.raises(InvalidError, match=f"destinations.export: {words}"):
            export(url, keys)
