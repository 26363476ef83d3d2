"""Tokens for Google Cloud Storage, from a credentials file or else from Google's usual chain."""

import os
import threading
from contextlib import suppress
from functools import cache, partial
from typing import Any

import google.auth
from google.auth import exceptions
from google.auth.transport.requests import Request

from hydration_core.errors import HydrationError
from hydration_core.storage import patience
from hydration_core.storage.cloud.http import Subject, causes_of, session

# A federated identity that acts as a service account needs this scope. Its roles limit what a token can do.
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class Login:
    """It reads its credentials again once they have failed, been refused or been rotated."""

    def __init__(self, file: str | None) -> None:
        self._file = file and os.path.expanduser(file)
        self._lock = threading.Lock()
        self._credentials: Any = None
        self._file_version: object = None

    def headers(self, subject: Subject) -> dict[str, str]:
        headers: dict[str, str] = {}
        try:
            with self._lock:
                self._fresh_credentials().apply(headers)
        # It reads files and runs programs, and lets through whatever those raise.
        except Exception as error:
            self.forget()
            raise self._explain(error, subject) from None
        return headers

    def forget(self) -> None:
        self._credentials = None

    def _fresh_credentials(self) -> Any:
        credentials, version = self._credentials, self._version()
        request = partial(Request(session()), timeout=patience.STALL_SECONDS)
        if credentials is None or version != self._file_version:
            load: Any = google.auth.default
            if self._file:
                load = partial(google.auth.load_credentials_from_file, self._file)
            credentials, _ = load(scopes=_SCOPES, request=request)
            self._credentials, self._file_version = credentials, version
        if not credentials.valid:
            credentials.refresh(request)
        return credentials

    def _version(self) -> object:
        with suppress(OSError):
            found = os.stat(self._file or os.environ.get("GOOGLE_APPLICATION_CREDENTIALS", ""))
            return found.st_ino, found.st_mtime_ns, found.st_size
        return None

    def _explain(self, error: Exception, subject: Subject) -> HydrationError:
        start = "cannot get Google credentials"
        is_cut_off = any(isinstance(each, exceptions.TransportError) for each in causes_of(error))
        if is_cut_off or getattr(error, "retryable", False):
            return subject.waits(f"{start}: what hands out tokens is unreachable or busy")
        if isinstance(error, exceptions.RefreshError | exceptions.OAuthError):
            return subject.fails(f"{start}: they were refused a token, so they may be revoked or expired")
        if file := self._file or os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
            problem = "is not a valid credentials file" if os.access(file, os.R_OK) else "cannot be read"
            # The file's text may have been given in place of its path.
            return subject.fails(f"{start}: {'the file' if '{' in file else file} {problem}")
        return subject.fails(f"{start}: none were found, so set credentials_file, or anonymous = true")


@cache
def login_with(file: str | None) -> Login:
    return Login(file)


os.register_at_fork(after_in_child=login_with.cache_clear)
