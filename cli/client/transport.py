"""HTTP to the service: one attempt, no redirect, and the proxy that the environment names."""

import ipaddress
import ssl
from urllib.parse import unquote, urlsplit

import urllib3

from hydration_core.errors import InvalidError, UnavailableError

_TIMEOUT_SECONDS = 60


def send(url: str, path: str, body: bytes | None, headers: dict[str, str]) -> urllib3.BaseHTTPResponse:
    """A GET if there is no body. Any status is an answer; it raises only when there is none."""
    try:
        with _pool_for(url) as pool:
            method = "GET" if body is None else "POST"
            return pool.request(
                method,
                url + path,
                body,
                headers=headers,
                timeout=_TIMEOUT_SECONDS,
                retries=False,
                redirect=False,
            )
    except urllib3.exceptions.HTTPError as error:
        cause = _first_cause(error)
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise InvalidError(
                f"cannot trust {url}: {cause.verify_message} (for a private CA, set SSL_CERT_FILE)"
            ) from None
        reason = getattr(cause, "strerror", None) or cause
        raise UnavailableError(f"cannot reach {url}: {reason}") from None


def _pool_for(url: str) -> urllib3.PoolManager:
    if not (proxy := _proxy_for(url)):
        return urllib3.PoolManager()
    try:
        address = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        login = urllib3.make_headers(proxy_basic_auth=unquote(address.auth)) if address.auth else None
        return urllib3.ProxyManager(address._replace(auth=None).url, proxy_headers=login)
    except ValueError:
        # urllib3's message would quote the address, password and all.
        variable = f"{urlsplit(url).scheme.upper()}_PROXY"
        raise InvalidError(f"{variable} is not valid: write it as http://HOST:PORT") from None


def _proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    if _is_loopback(parts.hostname or ""):
        return None
    # urllib3 does not read the proxy variables. This does, but is slow to import.
    from urllib.request import getproxies, proxy_bypass

    return None if proxy_bypass(parts.netloc) else getproxies().get(parts.scheme)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _first_cause(error: BaseException) -> BaseException:
    """urllib3 wraps the system's error, which has the plainest words."""
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return error
