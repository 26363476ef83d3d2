"""An AWS session for each login. It is made again when its credentials are missing, refused or rotated."""

import os
import threading
from contextlib import suppress
from datetime import datetime
from functools import partial
from stat import S_ISREG
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import boto3
import botocore.session
from botocore.config import Config
from botocore.credentials import (
    AssumeRoleCredentialFetcher,
    CredentialProvider,
    CredentialResolver,
    DeferredRefreshableCredentials,
    ReadOnlyCredentials,
)
from botocore.exceptions import NoCredentialsError
from botocore.loaders import create_loader
from botocore.utils import parse_timestamp

from hydration_core.storage.s3.failures import credentials_error
from hydration_core.storage_settings import StorageSettings

_FILES = {"AWS_SHARED_CREDENTIALS_FILE": "~/.aws/credentials", "AWS_CONFIG_FILE": "~/.aws/config"}
_AWS_DOMAINS = (".amazonaws.com", ".amazonaws.com.cn", ".api.aws")
_STS_CONFIG = Config(connect_timeout=3, read_timeout=8, retries={"total_max_attempts": 1})
# It keeps the descriptions of the services, which would take each session megabytes of its own.
_LOADER = create_loader()


class Login(NamedTuple):
    """The keys that decide who asks. With none, boto3's usual chain does."""

    endpoint: str | None = None
    region: str | None = None
    profile: str | None = None
    role_arn: str | None = None
    external_id: str | None = None
    access_key_id: str | None = None
    secret_access_key: str | None = None

    def __repr__(self) -> str:
        return "Login(...)"

    @classmethod
    def of(cls, settings: StorageSettings) -> "Login":
        return cls(*(getattr(settings, name) for name in cls._fields))


USUAL_CHAIN = Login()

# Each with the versions of the files that it read.
_sessions: dict[Login, tuple[boto3.Session, object]] = {}
# One each, so that a login whose provider is slow holds up no other.
_locks: dict[Login, threading.Lock] = {}


def load_descriptions() -> None:
    """Reading them is most of the work of a first request. It needs no credentials, and outlasts a fork."""
    for name in ("service-2", "endpoint-rule-set-1"):
        _LOADER.load_service_model("s3", name)
    _LOADER.load_data_with_path("endpoints")


def session_with_credentials(login: Login) -> boto3.Session:
    """Raises CredentialsError. Asking first keeps a failure of STS from being taken for S3's answer."""
    return _resolve(login)[0]


def current_credentials(login: Login) -> ReadOnlyCredentials:
    """Raises CredentialsError."""
    return _resolve(login)[1]


def forget_session(login: Login) -> None:
    _sessions.pop(login, None)


def forget_sessions() -> None:
    """A forked child must share neither its parent's sockets nor a lock that another thread held."""
    _sessions.clear()
    _locks.clear()


os.register_at_fork(after_in_child=forget_sessions)


def _resolve(login: Login) -> tuple[boto3.Session, ReadOnlyCredentials]:
    try:
        with _locks.setdefault(login, threading.Lock()):
            # botocore reads its files once.
            versions = _file_versions()
            session, versions_read = _sessions.get(login, (None, None))
            if session is None or versions_read != versions:
                session = _make_session(login)
                _sessions[login] = session, versions
            credentials = session.get_credentials()
        if credentials is None:
            raise NoCredentialsError
        return session, credentials.get_frozen_credentials()
    # Providers read files and run programs, and let through whatever those raise.
    except Exception as error:
        forget_session(login)
        raise credentials_error(error) from None


def _make_session(login: Login) -> boto3.Session:
    session, core = _new_session(login)
    if login.access_key_id and login.secret_access_key:
        core.set_credentials(login.access_key_id, login.secret_access_key)
    if not login.role_arn:
        return session
    in_role, core_in_role = _new_session(login)
    core_in_role.register_component("credential_provider", CredentialResolver([_Role(core, login)]))
    return in_role


def _new_session(login: Login) -> tuple[boto3.Session, botocore.session.Session]:
    core = botocore.session.Session(profile=login.profile)
    core.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=_parse_timestamp)
    session = boto3.Session(botocore_session=core, region_name=login.region)
    core.register_component("data_loader", _LOADER)
    return session, core


class _Role(CredentialProvider):
    """Assumes the role with another session's credentials, and again before the role's own expire."""

    METHOD = "assume-role"

    def __init__(self, source: botocore.session.Session, login: Login) -> None:
        self._source, self._login = source, login

    def load(self) -> DeferredRefreshableCredentials:
        if (credentials := self._source.get_credentials()) is None:
            raise NoCredentialsError
        arguments = {"RoleSessionName": "hydration"}
        if self._login.external_id:
            arguments["ExternalId"] = self._login.external_id
        sts: Any = partial(self._source.create_client, endpoint_url=self._sts_endpoint(), config=_STS_CONFIG)
        fetcher = AssumeRoleCredentialFetcher(sts, credentials, str(self._login.role_arn), arguments)
        return DeferredRefreshableCredentials(fetcher.fetch_credentials, self.METHOD)

    def _sts_endpoint(self) -> str | None:
        """A store such as MinIO or Ceph hands out roles at its own address. None leaves the choice to boto3."""
        host = urlsplit(self._login.endpoint or "").hostname or ""
        is_elsewhere = host.endswith(_AWS_DOMAINS) or os.environ.get("AWS_ENDPOINT_URL_STS")
        return None if is_elsewhere else self._login.endpoint


def _file_versions() -> tuple[object, ...]:
    versions = []
    for variable, default in _FILES.items():
        with suppress(OSError):
            found = os.stat(os.path.expanduser(os.environ.get(variable, default)))
            if S_ISREG(found.st_mode):
                versions.append((found.st_ino, found.st_mtime_ns, found.st_size))
    return tuple(versions)


def _parse_timestamp(value: Any) -> datetime:
    """botocore's own parser takes most of the time of a long listing."""
    try:
        return datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return parse_timestamp(value)
