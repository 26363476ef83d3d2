"""The HTTP client that destinations share: credentials, TLS, no redirects, and no secret in any error."""

import base64
import functools
import json
import os
import re
import ssl
import time
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import parse_qsl, quote, urlsplit

import msgspec
import urllib3
from isal import igzip

from hydration_core.destinations.errors import BusyError, RefusedError, TooLargeError
from hydration_core.destinations.settings import HttpSettings
from hydration_core.errors import Reason

BUSY_STATUSES = (429, 502, 503, 504)

_ANSWER_BYTES = 4 << 20
_REASON_CHARACTERS = 300
_LONGEST_RETRY_AFTER = 3600.0


class Answer(msgspec.Struct, frozen=True):
    status: int
    content_type: str
    # Cut off after a few megabytes.
    body: bytes
    retry_after: float | None

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")


class Client:
    def __init__(self, name: str, settings: HttpSettings, headers: dict[str, str] | None = None) -> None:
        self._name = name
        self._settings = settings
        self._headers = urllib3.HTTPHeaderDict({"User-Agent": "hydration"})
        for header, value in ((headers or {}) | settings.headers).items():
            self._headers[header] = value.strip()
        if settings.username:
            pair = f"{settings.username}:{settings.password}".rstrip("\r\n")
            self._headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"

    def request(self, method: str, url: str, body: bytes | None = None, content_type: str = "") -> Answer:
        """Sends `body` gzipped, once. Any status is an answer; raises only when there is none."""
        headers = self._headers.copy()
        if body is not None:
            body = igzip.compress(body, compresslevel=1, mtime=0)
            headers.update({"Content-Type": content_type, "Content-Encoding": "gzip"})
        seconds = self._settings.timeout_seconds
        deadline = time.monotonic() + seconds
        try:
            response = self._pool().request(
                method,
                url,
                body=body,
                headers=headers,
                timeout=urllib3.Timeout(total=seconds),
                retries=False,
                redirect=False,
                preload_content=False,
            )
            received = _read(response, deadline)
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise self._unanswered(error) from None
        wait = retry_after(response.headers.get("Retry-After", ""))
        return Answer(response.status, response.headers.get("Content-Type", "").lower(), received, wait)

    def failure(
        self, answer: Answer, backend_words: str = "", *, meaning: str = "", busy: bool = False
    ) -> BusyError | RefusedError:
        """The error for an answer that is no success."""
        if 300 <= answer.status < 400:
            backend_words, meaning = "", "a redirect, which is never followed; set url to the final address"
        reason = self.describe(answer.status, backend_words, meaning=meaning)
        if busy or answer.status in BUSY_STATUSES:
            return BusyError(*reason, retry_after=answer.retry_after)
        kind = TooLargeError if answer.status == 413 else RefusedError
        return kind(*reason, status=answer.status)

    def describe(self, status: int, backend_words: str = "", *, meaning: str = "") -> Reason:
        """`meaning` is our own reading of the answer, and so never quotes it."""
        text = f"destination {self._name} answered {status}"
        return Reason(f"{text}: {meaning}" if meaning else text, self._clean(backend_words) or None)

    def _clean(self, text: str) -> str:
        """One short line. Secrets go first, since cutting could leave half of one."""
        for secret in self._secrets:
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
        found |= {self._settings.password.strip()} - {""}
        spellings = {form for s in found for form in (s, quote(s, safe=""), json.dumps(s)[1:-1])}
        return sorted(spellings, key=len, reverse=True)

    def _pool(self) -> urllib3.PoolManager:
        try:
            return _pool(os.getpid(), self._settings.ca_file)
        except OSError as error:
            cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
            raise RefusedError(f"destination {self._name}: cannot use ca_file: {cause}") from None

    def _unanswered(self, error: Exception) -> BusyError | RefusedError:
        cause: BaseException = error
        while inner := cause.__cause__ or next((a for a in cause.args if isinstance(a, Exception)), None):
            cause = inner
        who = f"destination {self._name}"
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


@functools.cache
def _pool(process: int, ca_file: str) -> urllib3.PoolManager:
    """One for each process, since a forked child must not share its parent's sockets."""
    context = ssl.create_default_context(cafile=ca_file or None)
    return urllib3.PoolManager(maxsize=16, ssl_context=context)


def _read(response: urllib3.BaseHTTPResponse, deadline: float) -> bytes:
    body = bytearray()
    try:
        while len(body) < _ANSWER_BYTES and (chunk := response.read1(1 << 16)):
            body += chunk
            if time.monotonic() > deadline:
                raise TimeoutError
    finally:
        # An answer that was read to its end has already given its connection back.
        response.close()
        response.release_conn()
    return bytes(body)


def retry_after(header: str) -> float | None:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header.strip()):
        return min(float(header), _LONGEST_RETRY_AFTER)
    try:
        date = parsedate_tz(header)
        return min(max(0.0, mktime_tz(date) - time.time()), _LONGEST_RETRY_AFTER) if date else None
    except (ValueError, OverflowError):
        return None
