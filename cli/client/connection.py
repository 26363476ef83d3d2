"""Calls to the REST API."""

import json
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from cli.stack.state import local_environment
from hydration_core.errors import HydrationError, InvalidError, UnavailableError

if TYPE_CHECKING:
    from urllib3 import BaseHTTPResponse

PAGE = 1000

# People paste the console's address, or the API's. A host may be named hydration, too.
_PASTED_TAIL = re.compile(r"((?<!/)/hydration(/query)?)?/*(#.*)?$")
_MOST_REFUSAL_BYTES = 2000


class Client:
    def __init__(self, url: str, token: str) -> None:
        self.url = _PASTED_TAIL.sub("", url.strip(), count=1)
        self._token = token.strip()
        if not re.fullmatch(r"[ -~]+", self._token):
            raise InvalidError("HYDRATION_TOKEN holds a character that no token has: copy it again")
        if not _is_plain_address(self.url):
            raise InvalidError("HYDRATION_URL is not valid: write it as https://HOST or http://HOST:PORT")

    def call(self, name: str, body: Any = None, headers: dict[str, str] | None = None) -> Any:
        """A GET if there is no body. Raises UnavailableError where the same call may succeed later."""
        # urllib3 is slow to import, and `--help` does not need it.
        from cli.client.transport import send

        answer = send(
            self.url,
            f"/hydration/query/{name}",
            None if body is None else json.dumps(body).encode(),
            {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json", **(headers or {})},
        )
        if answer.status >= 300:
            raise self._explain(answer)
        try:
            return json.loads(answer.data)
        except ValueError:
            raise InvalidError(f"{self.url} did not answer with JSON: check HYDRATION_URL") from None

    def items(self, name: str, body: dict[str, Any], key: str, count: int = PAGE) -> Iterator[Any]:
        """Everything under `key` in a paged call's answers. It asks for a page only when it needs one."""
        cursor = None
        while True:
            page = self.call(name, body | {"count": count, "cursor": cursor})
            yield from page[key]
            if not (cursor := page["cursor"]):
                return

    def _explain(self, refusal: "BaseHTTPResponse") -> HydrationError:
        status = refusal.status
        if 300 <= status < 400:
            target = refusal.headers.get("Location", "").partition("?")[0]
            return InvalidError(
                f"{self.url} redirects to {target}: check HYDRATION_URL (the token was not sent on)"
            )
        if status == 401:
            return InvalidError(f"{self.url} does not accept the token: check HYDRATION_TOKEN")
        if status == 404:
            return InvalidError(f"{self.url} has no Hydration API (404): check HYDRATION_URL")
        # The API's refusals are plain text. Anything else is a proxy's page.
        is_ours = refusal.headers.get("Content-Type", "text/plain").lower().startswith("text/plain")
        text = refusal.data[:_MOST_REFUSAL_BYTES].decode(errors="replace").strip() if is_ours else ""
        kind = UnavailableError if status >= 500 or status == 429 else InvalidError
        return kind(text or f"{self.url} answered {status} {refusal.reason}")


def connect() -> Client:
    """To HYDRATION_URL, or else to the local stack, whose token is never sent anywhere else."""
    url, token = os.environ.get("HYDRATION_URL"), os.environ.get("HYDRATION_TOKEN")
    if url and token:
        return Client(url, token)
    local = local_environment()
    if url and url.rstrip("/") != local.get("HYDRATION_URL"):
        raise InvalidError("HYDRATION_URL is set, but HYDRATION_TOKEN is not")
    if not local:
        raise InvalidError(
            "no service found: set HYDRATION_URL and HYDRATION_TOKEN, or start `hydration up` "
            "(after `up --state DIR`, set HYDRATION_STATE=DIR)"
        )
    return Client(local["HYDRATION_URL"], token or local["HYDRATION_TOKEN"])


def _is_plain_address(url: str) -> bool:
    """HTTP or HTTPS, in visible ASCII, with no credentials and no query."""
    if not re.fullmatch(r"[!-~]+", url):
        return False
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https") and "@" not in parts.netloc and not parts.query
