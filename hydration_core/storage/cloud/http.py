"""The process's connections to them, and what a request that fails means.

Messages give statuses, codes and types. A library's own words can quote a signed url.
"""

import os
import re
import ssl
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import requests
from requests.adapters import HTTPAdapter

from hydration_core.errors import HydrationError, InvalidError, UnavailableError
from hydration_core.storage_errors import ChangedError, UnreadableError


@cache
def session() -> requests.Session:
    made = requests.Session()
    for scheme in ("http://", "https://"):
        made.mount(scheme, HTTPAdapter(pool_maxsize=64))
    # Otherwise an entry in ~/.netrc would take the place of the cloud's credentials.
    made.auth = lambda request: request
    return made


os.register_at_fork(after_in_child=session.cache_clear)


def is_busy(status: int) -> bool:
    return status >= 500 or status in (408, 429)


def causes_of(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        # Azure's library keeps the cause in an attribute.
        error = getattr(error, "inner_exception", None) or error.__cause__ or error.__context__


class Subject(NamedTuple):
    """What a request is about. Its methods return the error to raise."""

    url: str
    # Empty for a listing.
    key: str
    # What the credentials need for it.
    right: str

    def waits(self, problem: str) -> UnavailableError:
        return UnavailableError(f"{self._where}: {problem}")

    def fails(self, problem: str) -> InvalidError:
        return InvalidError(f"{self._where}: {problem}")

    def unanswered(self, error: Exception) -> HydrationError:
        if any(isinstance(each, ssl.SSLCertVerificationError) for each in causes_of(error)):
            return self.fails("its TLS certificate is not trusted; for a private CA, set REQUESTS_CA_BUNDLE")
        return self.waits(f"unreachable or not answering ({type(error).__name__})")

    def answered(self, status: int, code: str) -> HydrationError:
        answer = f"{status} {code}" if re.fullmatch(r"\w{1,80}", code) else str(status)
        if is_busy(status):
            return self.waits(f"it answered {answer}")
        if status == 401 or code == "AuthenticationFailed":
            return self.fails(f"the credentials were refused ({answer})")
        if code == "ContainerNotFound" or (status == 404 and not self.key):
            return self.fails("the bucket or container does not exist")
        if not self.key:
            hint = f": check the credentials, and that they have {self.right}" if status == 403 else ""
            return self.fails(f"listing was refused with {answer}{hint}")
        if status in (404, 412, 416):
            return self.changed("deleted" if status == 404 else "replaced")
        if status == 403:
            return UnreadableError(f"{self.key}: access denied ({answer}): it needs {self.right}")
        return UnreadableError(f"{self.key}: the storage answered {answer}")

    def changed(self, how: str = "replaced") -> ChangedError:
        return ChangedError(f"{self.key}: {how} after it was listed")

    def other_bytes(self) -> UnreadableError:
        return UnreadableError(f"{self.key}: the storage sent other bytes than were asked for")

    @property
    def _where(self) -> str:
        return f"storage {self.url}, reading {self.key}" if self.key else f"storage {self.url}"
