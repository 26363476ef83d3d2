"""The process's AWS session. It is made again when its credentials are missing, refused or rotated."""

import os
import threading
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from stat import S_ISREG
from typing import Any

import boto3
import botocore.session
from botocore.credentials import ReadOnlyCredentials
from botocore.exceptions import NoCredentialsError
from botocore.utils import parse_timestamp

from hydration_core.storage.s3.failures import credentials_error

_FILES = {"AWS_SHARED_CREDENTIALS_FILE": "~/.aws/credentials", "AWS_CONFIG_FILE": "~/.aws/config"}

_lock = threading.Lock()


def session_with_credentials() -> boto3.Session:
    """Raises CredentialsError. Asking first keeps a failure of STS from being taken for S3's answer."""
    return _resolve()[0]


def current_credentials() -> ReadOnlyCredentials:
    """Raises CredentialsError."""
    return _resolve()[1]


def forget_session() -> None:
    _session.cache_clear()


def _resolve() -> tuple[boto3.Session, ReadOnlyCredentials]:
    try:
        with _lock:
            session = _session(_file_versions())
            credentials = session.get_credentials()
        if credentials is None:
            raise NoCredentialsError
        return session, credentials.get_frozen_credentials()
    # Providers read files and run programs, and let through whatever those raise.
    except Exception as error:
        forget_session()
        raise credentials_error(error) from None


@lru_cache(maxsize=1)
def _session(file_versions: tuple[object, ...]) -> boto3.Session:
    """botocore reads its files once, so their versions are here to tell sessions apart."""
    session = botocore.session.get_session()
    session.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=_parse_timestamp)
    return boto3.Session(botocore_session=session)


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


def _start_afresh() -> None:
    """A forked child must share neither its parent's sockets nor a lock that another thread held."""
    global _lock
    _lock = threading.Lock()
    forget_session()


os.register_at_fork(after_in_child=_start_afresh)
