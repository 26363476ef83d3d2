"""A bucket in Google Cloud Storage, through its JSON API. An object's generation stands for its ETag."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from functools import partial
from urllib.parse import quote

import msgspec
import requests
import urllib3

from hydration_core.storage import patience
from hydration_core.storage.base import PAGE_SIZE, StoredObject
from hydration_core.storage.cloud.base import (
    CHUNK_BYTES,
    CloudStorage,
    Entries,
    Entry,
    key_of,
    milliseconds,
    retried,
)
from hydration_core.storage.cloud.google_login import login_with
from hydration_core.storage.cloud.http import Subject, session

_ENDPOINT = "https://storage.googleapis.com"
_FIELDS = "kind,nextPageToken,prefixes,items(name,size,generation,updated)"
# These come with a 403.
_BUSY_REASONS = ("rateLimitExceeded", "userRateLimitExceeded")


class _Item(msgspec.Struct):
    name: str
    size: int
    generation: int
    updated: datetime


class _Listing(msgspec.Struct, rename="camel"):
    # It is required, so that another server's JSON is not taken for an empty bucket.
    kind: str
    items: list[_Item] = []
    prefixes: list[str] = []
    next_page_token: str | None = None


class GoogleStorage(CloudStorage):
    def _entries(self, prefix: str, shallow: bool, after: str, first: int) -> Entries:
        query = {"prefix": self._root + prefix, "maxResults": str(min(first, PAGE_SIZE)), "fields": _FIELDS}
        if shallow:
            query["delimiter"] = "/"
        if after > prefix:
            query["startOffset"] = self._root + after
        while True:
            listing = yield from retried(partial(self._list, query), None)
            entries: list[Entry] = [folder[len(self._root) :] for folder in listing.prefixes]
            yield from sorted([*entries, *map(self._describe, listing.items)], key=key_of)
            if not listing.next_page_token:
                return
            query |= {"pageToken": listing.next_page_token, "maxResults": str(PAGE_SIZE)}

    def _list(self, query: dict[str, str]) -> _Listing:
        subject = Subject(self.url, "", "storage.objects.list")
        answer = self._get(subject, f"storage/v1/b/{self._settings.bucket}/o", query, {})
        try:
            return msgspec.json.decode(answer.content, type=_Listing, strict=False)
        except msgspec.DecodeError:
            raise subject.fails("the endpoint does not answer as Google Cloud Storage does") from None

    def _describe(self, item: _Item) -> StoredObject:
        key = item.name[len(self._root) :]
        return StoredObject(key, str(item.generation), item.size, modified_ms=milliseconds(item.updated))

    def _fetch(self, stored: StoredObject, start: int, end: int) -> Generator[bytes, None, None]:
        subject = Subject(self.url, stored.key, "storage.objects.get")
        path = f"download/storage/v1/b/{self._settings.bucket}/o/{quote(self._root + stored.key, safe='')}"
        # Otherwise it unpacks an object that was stored with `Content-Encoding: gzip`, and ignores the range.
        headers = {"Accept-Encoding": "gzip"}
        if is_part := (start, end) != (0, stored.size):
            headers["Range"] = f"bytes={start}-{end - 1}"
        query, left = {"alt": "media", "ifGenerationMatch": stored.etag}, end - start
        with closing(self._get(subject, path, query, headers)) as answer, _network(subject):
            if answer.headers.get("x-goog-generation", stored.etag) != stored.etag:
                raise subject.changed()
            span = f"bytes {start}-{end - 1}/{stored.size}"
            is_other_part = is_part and answer.headers.get("Content-Range") != span
            if is_other_part or answer.headers.get("Content-Length", str(left)) != str(left):
                raise subject.other_bytes()
            while chunk := answer.raw.read(CHUNK_BYTES, decode_content=False):
                if (left := left - len(chunk)) < 0:
                    break
                yield chunk
        if left:
            raise subject.other_bytes()

    def restore(self, stored: StoredObject, tier: str, days: int) -> None:
        """Every class, Archive included, can be read at once."""

    def _get(
        self, subject: Subject, path: str, query: dict[str, str], headers: dict[str, str]
    ) -> requests.Response:
        """An object's body is left to be streamed."""
        url = f"{(self._settings.endpoint or _ENDPOINT).rstrip('/')}/{path}"
        login = login_with(self._settings.credentials_file)

        def request() -> requests.Response:
            answer = session().get(
                url,
                params=query,
                headers=headers if self._settings.anonymous else headers | login.headers(subject),
                timeout=(patience.CONNECT_SECONDS, patience.STALL_SECONDS),
                allow_redirects=False,
                stream=bool(subject.key),
            )
            if answer.status_code in (200, 206):
                return answer
            if answer.status_code == 401:
                login.forget()
            if (reason := _reason(answer)) in _BUSY_REASONS:
                raise subject.waits(f"it answered {answer.status_code} {reason}")
            raise subject.answered(answer.status_code, reason)

        with _network(subject):
            return patience.within(patience.ANSWER_SECONDS, request, TimeoutError)


@contextmanager
def _network(subject: Subject) -> Iterator[None]:
    try:
        yield
    # The errors of `requests` are OSErrors.
    except (OSError, urllib3.exceptions.HTTPError) as error:
        raise subject.unanswered(error) from None


def _reason(answer: requests.Response) -> str:
    with suppress(ValueError, LookupError, TypeError):
        return str(answer.json()["error"]["errors"][0]["reason"])
    return ""
