"""Which proxy a request goes through, by HTTPS_PROXY, HTTP_PROXY and NO_PROXY in either case."""

import base64
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib import request
from urllib.parse import unquote, urlsplit

from hydration_core.errors import InvalidError


class Proxy(NamedTuple):
    # Without credentials.
    url: str
    # The value of Proxy-Authorization, or "".
    authorization: str


def proxy_for(url: str) -> Proxy | None:
    """Raises InvalidError, which never quotes the variable, since it may hold a password."""
    target, variables = urlsplit(url), request.getproxies_environment()
    given = variables.get(target.scheme)
    if not given or _is_exempt(target.hostname or "", target.netloc, variables.get("no", "")):
        return None
    with suppress(ValueError):
        proxy = urlsplit(given if "://" in given else f"http://{given}")
        if proxy.scheme in ("http", "https") and proxy.hostname and proxy.port != 0:
            login = unquote(f"{proxy.username}:{proxy.password or ''}").encode()
            authorization = f"Basic {base64.b64encode(login).decode()}" if proxy.username else ""
            return Proxy(f"{proxy.scheme}://{proxy.netloc.rpartition('@')[2]}", authorization)
    raise InvalidError(f"{target.scheme.upper()}_PROXY must be an address such as http://proxy:3128")


def _is_exempt(host: str, host_and_port: str, no_proxy: str) -> bool:
    for entry in no_proxy.lower().replace(",", " ").split():
        name = entry.lstrip("*.")
        if entry == "*" or any(f".{each}".endswith(f".{name}") for each in (host, host_and_port.lower())):
            return True
        with suppress(ValueError):
            if ip_address(host) in ip_network(entry, strict=False):
                return True
    return False
