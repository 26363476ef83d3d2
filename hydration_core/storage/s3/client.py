"""The process's S3 clients. What a storage's keys leave open comes from boto3's usual chain."""

import base64
import hashlib
import os
import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

from hydration_core.storage.patience import within
from hydration_core.storage.s3.credentials import (
    Login,
    forget_session,
    forget_sessions,
    session_with_credentials,
)
from hydration_core.storage.s3.failures import BadEndpointError, TooSlowError, is_about_credentials
from hydration_core.storage_settings import StorageSettings

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

T = TypeVar("T")

# Whether this thread's GetObject asks for gzip.
accepts_gzip = ContextVar("accepts_gzip", default=True)

_making_client = threading.Lock()


class Timeouts(NamedTuple):
    connect: float
    # Without a byte.
    stall: float
    # For all of a request, but for the body of an object that is read.
    whole: float


def call_s3(settings: StorageSettings, request: Callable[["S3Client"], T], timeouts: Timeouts) -> T:
    """Makes one attempt: callers retry, since they can be stopped while they wait. Raises one of S3_ERRORS."""
    login = Login.of(settings)

    def attempt() -> T:
        session = session_with_credentials(login)
        with _making_client:
            client = _make_client(session, settings, os.environ.get("AWS_ENDPOINT_URL"), timeouts)
        try:
            return request(client)
        except ClientError as error:
            if is_about_credentials(error):
                forget_session(login)
            raise

    return within(timeouts.whole, attempt, TooSlowError)


def forget_clients() -> None:
    """A forked child must share neither its parent's sockets nor a lock that another thread held."""
    global _making_client
    _making_client = threading.Lock()
    _make_client.cache_clear()
    forget_sessions()


os.register_at_fork(after_in_child=forget_clients)


@lru_cache(maxsize=64)
def _make_client(
    session: boto3.Session, settings: StorageSettings, usual_endpoint: str | None, timeouts: Timeouts
) -> "S3Client":
    """boto3 finds the usual endpoint by itself: it is here only to tell clients apart."""
    config = Config(
        connect_timeout=timeouts.connect,
        read_timeout=timeouts.stall,
        retries={"total_max_attempts": 1},
        max_pool_connections=64,
        # Otherwise an upload is chunked with a trailer, which many S3-compatible stores refuse.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    try:
        client = session.client("s3", endpoint_url=settings.endpoint, config=config)
    except ValueError:
        raise BadEndpointError from None
    client.meta.events.register("before-call.s3.DeleteObjects", _add_md5)
    client.meta.events.register("before-send.s3.GetObject", _accept_gzip)
    if settings.requester_pays:
        client.meta.events.register("before-call.s3", _agree_to_pay)
    return client


def content_md5(body: bytes) -> str:
    return base64.b64encode(hashlib.md5(body, usedforsecurity=False).digest()).decode()


def _add_md5(params: dict[str, Any], **_: Any) -> None:
    """Older stores demand it of a delete, and do not know the CRC that boto3 now sends in its place."""
    params["headers"]["Content-MD5"] = content_md5(params["body"])


def _agree_to_pay(params: dict[str, Any], **_: Any) -> None:
    params["headers"]["x-amz-request-payer"] = "requester"


def _accept_gzip(request: Any, **_: Any) -> None:
    """Google's storage otherwise unpacks an object that was stored with `Content-Encoding: gzip`.

    It also rewrites this header before it checks the signature, so the header is added after signing.
    """
    if accepts_gzip.get():
        request.headers["Accept-Encoding"] = "gzip"
