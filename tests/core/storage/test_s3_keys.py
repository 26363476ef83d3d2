"""A bucket's own keys: its endpoint, region, profile, role and Requester Pays."""

import json
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl

import boto3
import pytest
import requests
from moto.server import ThreadedMotoServer

from hydration_core.errors import InvalidError, UnavailableError
from hydration_core.storage import open_storage, open_writable_storage
from hydration_core.storage_settings import StorageSettings, WritableStorageSettings
from tests.support.s3 import S3Server
from tests.support.stand_in import StandIn

ROLE = "arn:aws:iam::123456789012:role/reader"
OWN = {"access_key_id": "own", "secret_access_key": "own-secret\n"}


class Sts(StandIn):
    """Each answer's credentials last `seconds`."""

    def __init__(self):
        super().__init__()
        self.asked, self.seconds = [], 3600

    def answer(self, request):
        self.asked.append(dict(parse_qsl(request.body.decode())) | {"by": scope_of(request)[0]})
        ends = (datetime.now(UTC) + timedelta(seconds=self.seconds)).isoformat()
        keys = f"<AccessKeyId>role-{len(self.asked)}</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"
        result = (
            f"<Credentials>{keys}<SessionToken>t</SessionToken><Expiration>{ends}</Expiration></Credentials>"
        )
        return 200, {}, f"<Response><AssumeRoleResult>{result}</AssumeRoleResult></Response>".encode()


@pytest.fixture
def other(quick_retries):
    """The usual chain leads elsewhere."""
    with S3Server() as server:
        server.put("key", b"data")
        yield server


@pytest.fixture
def sts(monkeypatch):
    with Sts() as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL_STS", server.root)
        yield server


def scope_of(request):
    """The access key and the region that it was signed with."""
    return request.headers["Authorization"].partition("Credential=")[2].split("/")[0:3:2]


def read_all(url, **keys):
    storage = open_storage(StorageSettings(url, **keys))
    return [storage.read(each, 0, 9) for page in storage.pages("", shallow=False) for each in page.objects]


def scope_used(server, **keys):
    assert read_all(server.storage_url, endpoint=server.url, **keys) == [b"data"]
    return scope_of(server.requests[-1])


def test_each_storage_signs_with_its_own_keys_and_region(other, monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_CONFIG_FILE", str(file := tmp_path / "config"))
    file.write_text("[profile audit]\naws_access_key_id = audit\naws_secret_access_key = s\n")
    assert scope_used(other, region="eu-west-1", **OWN) == ["own", "eu-west-1"]
    assert scope_used(other, profile="audit") == ["audit", "us-east-1"]
    assert scope_used(other) == ["testing", "us-east-1"]
    with pytest.raises(InvalidError, match=r"profile \(missing\) could not be found"):
        scope_used(other, profile="missing")


@pytest.mark.parametrize("pays", [True, False])
def test_every_request_says_whether_the_requester_pays(pays, other):
    other.put("cold", b"data", "GLACIER")
    settings = WritableStorageSettings(other.storage_url, endpoint=other.url, requester_pays=pays)
    storage = open_writable_storage(settings, 30)
    cold, warm = next(storage.pages("", shallow=False)).objects
    storage.read(warm, 0, 4), storage.restore(cold, "Bulk", 1)
    storage.write("job/", "x", b"x", "text/plain"), storage.delete_folder("job/")
    assert {each.kind for each in other.requests} == {"list", "get", "head", "restore", "put", "delete"}
    assert {each.headers.get("x-amz-request-payer") for each in other.requests} == {
        "requester" if pays else None
    }


def test_a_role_is_assumed_again_before_it_expires_and_when_it_has(other, sts):
    def key_used():
        return scope_used(other, role_arn=ROLE, external_id="ticket-7", **OWN)[0]

    sts.seconds = 120
    soon_expired = key_used()
    sts.seconds = 3600
    lasting = key_used()
    assert soon_expired != lasting == key_used() == f"role-{len(sts.asked)}"
    other.fail((400, "ExpiredToken"))
    assert lasting != key_used() == f"role-{len(sts.asked)}"
    assert {(each["by"], each["RoleArn"], each["ExternalId"]) for each in sts.asked} == {
        ("own", ROLE, "ticket-7")
    }


@pytest.mark.parametrize(
    ("status", "code", "kind"), [(403, "AccessDenied", InvalidError), (400, "Throttling", UnavailableError)]
)
def test_a_role_that_is_not_given_is_not_replaced_by_the_usual_chain(status, code, kind, other, sts):
    sts.status = (status, {}, f"<ErrorResponse><Error><Code>{code}</Code></Error></ErrorResponse>".encode())
    with pytest.raises(kind, match=f"AssumeRole was answered {status} {code}"):
        scope_used(other, role_arn=ROLE)
    assert other.requests == []


@pytest.mark.backends
def test_a_role_on_moto_reads_what_its_user_may_not(request):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    request.addfinalizer(server.stop)
    url = "http://{}:{}".format(*server.get_host_and_port())
    iam, s3 = (boto3.Session().client(name, endpoint_url=url) for name in ("iam", "s3"))

    def policy(*actions, **more):
        statement = {"Effect": "Allow", "Action": actions} | (more or {"Resource": "*"})
        return json.dumps({"Version": "2012-10-17", "Statement": [statement]})

    s3.create_bucket(Bucket="audit")
    s3.put_object(Bucket="audit", Key="key", Body=b"data")
    user = iam.create_user(UserName="service")["User"]["Arn"]
    iam.put_user_policy(UserName="service", PolicyName="assume", PolicyDocument=policy("sts:AssumeRole"))
    iam.create_role(
        RoleName="reader", AssumeRolePolicyDocument=policy("sts:AssumeRole", Principal={"AWS": user})
    )
    iam.put_role_policy(
        RoleName="reader", PolicyName="read", PolicyDocument=policy("s3:ListBucket", "s3:GetObject")
    )
    made = iam.create_access_key(UserName="service")["AccessKey"]
    keys = {
        "endpoint": url,
        "access_key_id": made["AccessKeyId"],
        "secret_access_key": made["SecretAccessKey"],
    }
    # From here on, moto checks signatures and policies.
    requests.post(f"{url}/moto-api/reset-auth", data=b"0", headers={"Content-Type": "text/plain"})
    try:
        with pytest.raises(InvalidError, match="403 AccessDenied"):
            read_all("s3://audit", **keys)
        assert read_all("s3://audit", role_arn=ROLE, **keys) == [b"data"]
    finally:
        requests.post(f"{url}/moto-api/reset-auth", data=b"inf", headers={"Content-Type": "text/plain"})
