"""The HTTP client that destinations share: credentials, what a failure means, and no secret in any error."""

import base64
import functools
import json
import re
import ssl
import time
from email.utils import mktime_tz, parsedate_tz
from typing import Protocol
from urllib.parse import parse_qsl, quote, urlsplit

import urllib3
from isal import igzip

from hydration_core.destinations.errors import BusyError, RefusedError, TooLargeError
from hydration_core.destinations.proxies import proxy_for
from hydration_core.destinations.settings import HttpSettings
from hydration_core.destinations.transport import NO_ANSWER, Answer, exchange
from hydration_core.errors import InvalidError, Reason

BUSY_STATUSES = (429, 502, 503, 504)

_REASON_CHARACTERS = 300
_LONGEST_RETRY_AFTER = 3600.0


class Signer(Protocol):
    def sign(self, method: str, url: str, body: bytes | None, headers: dict[str, str]) -> dict[str, str]:
        """The headers to send. Raises BusyError or RefusedError."""

    def note_refusal(self) -> None:
        """The backend did not accept a signature."""


class Client:
    def __init__(
        self,
        name: str,
        settings: HttpSettings,
        headers: dict[str, str] | None = None,
        signer: Signer | None = None,
    ) -> None:
        self._name = name
        self._settings = settings
        self._signer = signer
        # The session token that signed the last request.
        self._token = ""
        self._headers = urllib3.HTTPHeaderDict({"User-Agent": "hydration"})
        for header, value in ((headers or {}) | settings.headers).items():
            self._headers[header] = value.strip()
        if settings.username:
            pair = f"{settings.username}:{settings.password}".rstrip("\r\n")
            self._headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"

    def request(
        self, method: str, url: str, content: bytes | bytearray | None = None, content_type: str = ""
    ) -> Answer:
        """Sends `content` gzipped, once. Any status is an answer; raises only when there is none."""
        headers, body = self._headers.copy(), None
        if content is not None:
            body = igzip.compress(content, compresslevel=1, mtime=0)
            headers.update({"Content-Type": content_type, "Content-Encoding": "gzip"})
        if self._signer:
            headers.update(self._signer.sign(method, url, body, dict(headers)))
            self._token = headers.get("X-Amz-Security-Token", "")
        try:
            answer = exchange(
                method, url, body, headers, self._settings.timeout_seconds, self._settings.ca_file
            )
        except InvalidError as error:
            raise RefusedError(f"destination {self._name}: {error}") from None
        except NO_ANSWER as error:
            raise self._unanswered(error) from None
        if self._signer and answer.status in (401, 403):
            self._signer.note_refusal()
        return answer

    def failure(
        self, answer: Answer, backend_words: str = "", *, meaning: str = "", busy: bool = False
    ) -> BusyError | RefusedError:
        """The error for an answer that is no success."""
        if 300 <= answer.status < 400:
            backend_words, meaning = "", "a redirect, which is never followed; set url to the final address"
        reason = self.describe(answer.status, backend_words, meaning=meaning, asked=answer.asked)
        if busy or answer.status in BUSY_STATUSES:
            return BusyError(*reason, retry_after=retry_after(answer.retry_after_header))
        kind = TooLargeError if answer.status == 413 else RefusedError
        return kind(*reason, status=answer.status)

    def describe(self, status: int, backend_words: str = "", *, meaning: str = "", asked: str = "") -> Reason:
        """`meaning` is our own reading of the answer, and so never quotes it."""
        text = f"destination {self._name} answered {status}" + (f" to {asked}" if asked else "")
        return Reason(f"{text}: {meaning}" if meaning else text, self._clean(backend_words) or None)

    def _clean(self, text: str) -> str:
        """One short line. Secrets go first, since cutting could leave half of one."""
        for secret in filter(None, [self._token, *self._secrets]):
            text = text.replace(secret, "***")
        shown = "".join(c if c.isprintable() else " " for c in text[: 8 * _REASON_CHARACTERS])
        line = " ".join(shown.split())
        return line if len(line) <= _REASON_CHARACTERS else line[:_REASON_CHARACTERS] + "..."

    @functools.cached_property
    def _secrets(self) -> list[str]:
        """All that a backend might echo, longest first. A header such as `AccountID: 0` is no secret."""
        url = urlsplit(self._settings.url)
        values = [*self._settings.headers.values(), self._headers.get("Authorization", "")]
        values += [value for _, value in parse_qsl(url.query)]
        found = {word for value in values for word in (value.strip(), *value.split()[1:]) if len(word) >= 4}
        found |= {segment for segment in url.path.split("/") if len(segment) >= 16}
        found.add(self._settings.password.strip())
        if proxy := proxy_for(self._settings.url):
            found.add(proxy.authorization.removeprefix("Basic "))
        spellings = {form for s in found for form in (s, quote(s, safe=""), json.dumps(s)[1:-1])}
        return sorted(spellings, key=len, reverse=True)

    def _unanswered(self, error: Exception) -> BusyError | RefusedError:
        cause: BaseException = error
        while inner := cause.__cause__ or next((a for a in cause.args if isinstance(a, Exception)), None):
            cause = inner
        who = f"destination {self._name}" + (" (through the proxy)" if proxy_for(self._settings.url) else "")
        if isinstance(cause, ssl.SSLCertVerificationError):
            return RefusedError(
                f"{who}: its TLS certificate is not trusted ({cause.verify_message}); "
                "for a private CA, set ca_file"
            )
        if isinstance(cause, ssl.SSLError) and cause.reason in (
            "WRONG_VERSION_NUMBER",
            "RECORD_LAYER_FAILURE",
        ):
            return RefusedError(f"{who} does not speak TLS, but its url starts with https")
        if isinstance(cause, urllib3.exceptions.LocationValueError | UnicodeError):
            return RefusedError(f"{who}: the host in its url is not valid")
        if isinstance(cause, TimeoutError | urllib3.exceptions.TimeoutError):
            return BusyError(f"{who} did not answer within its timeout of {self._settings.timeout}")
        # urllib3's own messages quote the url, which may hold a token.
        reason = (cause.strerror or str(cause)) if isinstance(cause, OSError) else type(cause).__name__
        return BusyError(f"{who} is unreachable: {self._clean(reason)}")


def retry_after(header: str) -> float | None:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header.strip()):
        return min(float(header), _LONGEST_RETRY_AFTER)
    try:
        date = parsedate_tz(header)
        return min(max(0.0, mktime_tz(date) - time.time()), _LONGEST_RETRY_AFTER) if date else None
    except (ValueError, OverflowError):
        return None
