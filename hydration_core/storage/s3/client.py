"""The process's S3 clients. Credentials, region and endpoint come from boto3's usual chain."""

import os
import threading
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import boto3
import botocore.session
from botocore.config import Config
from botocore.utils import parse_timestamp

from hydration_core.storage.s3.failures import BadEndpointError

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_making_client = threading.Lock()


def s3_client(connect_seconds: float, read_seconds: float) -> "S3Client":
    """It makes one attempt at each request: callers retry, since they can be stopped while they wait."""
    with _making_client:
        return _make_client(os.environ.get("AWS_ENDPOINT_URL"), connect_seconds, read_seconds)


def forget_clients() -> None:
    """A forked child must share neither its parent's sockets nor a lock that another thread held."""
    global _making_client
    _making_client = threading.Lock()
    _make_client.cache_clear()


os.register_at_fork(after_in_child=forget_clients)


@lru_cache(maxsize=8)
def _make_client(endpoint: str | None, connect_seconds: float, read_seconds: float) -> "S3Client":
    """boto3 finds the endpoint by itself: it is here only to tell clients apart."""
    session = botocore.session.get_session()
    session.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=_parse_timestamp)
    config = Config(
        connect_timeout=connect_seconds,
        read_timeout=read_seconds,
        retries={"total_max_attempts": 1},
        max_pool_connections=64,
        # Otherwise an upload is chunked with a trailer, which many S3-compatible stores refuse.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    try:
        return boto3.Session(botocore_session=session).client("s3", config=config)
    except ValueError:
        raise BadEndpointError from None


def _parse_timestamp(value: Any) -> datetime:
    """botocore's own parser takes most of the time of a long listing."""
    try:
        return datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return parse_timestamp(value)
