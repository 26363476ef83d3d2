"""One HTTP request, for destinations and the webhook: through the proxy, within a time limit, never redirected."""

import functools
import os
import ssl
from collections.abc import Mapping

import msgspec
import urllib3

from hydration_core.destinations.deadline import POOL_CLASSES, Deadline
from hydration_core.destinations.proxies import Proxy, proxy_for
from hydration_core.errors import InvalidError

# What `exchange` raises when there is no answer.
NO_ANSWER = (urllib3.exceptions.HTTPError, OSError)

_ANSWER_BYTES = 4 << 20


class Answer(msgspec.Struct, frozen=True):
    status: int
    content_type: str
    # Cut off after a few megabytes.
    body: bytes
    retry_after_header: str
    # The request, for messages, where a backend gets several kinds. It holds no secret.
    asked: str = ""

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")


def exchange(
    method: str, url: str, body: bytes | None, headers: Mapping[str, str], seconds: float, ca_file: str = ""
) -> Answer:
    """Makes one attempt. Raises one of NO_ANSWER, or InvalidError for a wrong proxy variable or `ca_file`."""
    pool = _pool(os.getpid(), ca_file, proxy_for(url))
    with Deadline(seconds):
        response = pool.urlopen(
            method,
            url,
            body=body,
            headers=headers,
            timeout=seconds,
            retries=False,
            redirect=False,
            preload_content=False,
        )
        received = _read(response)
    content_type, retry_after = (response.headers.get(name, "") for name in ("Content-Type", "Retry-After"))
    return Answer(response.status, content_type.lower(), received, retry_after)


@functools.cache
def _pool(process: int, ca_file: str, proxy: Proxy | None) -> urllib3.PoolManager:
    """One for each process, since a forked child must not share its parent's sockets."""
    try:
        context = ssl.create_default_context(cafile=ca_file or None)
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise InvalidError(f"cannot use ca_file: {cause}") from None
    pool: urllib3.PoolManager
    if proxy:
        login = {"Proxy-Authorization": proxy.authorization} if proxy.authorization else {}
        pool = urllib3.ProxyManager(proxy.url, proxy_headers=login, maxsize=16, ssl_context=context)
    else:
        pool = urllib3.PoolManager(maxsize=16, ssl_context=context)
    pool.pool_classes_by_scheme = POOL_CLASSES
    return pool


def _read(response: urllib3.BaseHTTPResponse) -> bytes:
    body = bytearray()
    try:
        while len(body) < _ANSWER_BYTES and (chunk := response.read1(1 << 16)):
            body += chunk
    finally:
        # An answer that was read to its end has already given its connection back.
        response.close()
        response.release_conn()
    return bytes(body)
