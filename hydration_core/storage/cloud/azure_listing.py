"""Lists a container in the order of its keys' bytes, which leaps and resumed listings rely on.

Azure's own order differs in two ways. It compares UTF-16, so an emoji comes before U+E000. And an account with a
hierarchical namespace (Data Lake Storage) sorts a folder by its bare name, so `a/` comes before `a-1`.
"""

import re
import time
from collections.abc import Generator, Iterable
from functools import partial
from typing import Any, NamedTuple

from azure.storage.blob import BlobPrefix, BlobType, ContainerClient

from hydration_core.storage.base import PAGE_SIZE, StoredObject
from hydration_core.storage.cloud.azure_append import listing_mark
from hydration_core.storage.cloud.azure_client import READER_ROLE, call_azure
from hydration_core.storage.cloud.base import Entries, Entry, key_of, milliseconds, retried
from hydration_core.storage.cloud.http import Subject
from hydration_core.storage_settings import StorageSettings

_LARGEST_ANSWER = 5000
_SORTED_OTHERWISE = re.compile("[\ud800-\U0010ffff]")
# Its last bytes cost a request, so a listing asks only for those of a blob that was written this recently.
_LIVE_SECONDS = 3 * 3600


class LiveBlob(StoredObject, frozen=True):
    """An append blob that is being written, before its fingerprint has its last bytes."""


class _Answer(NamedTuple):
    entries: list[Entry]
    # Where the next answer starts, if there is one.
    marker: str | None
    is_hierarchical: bool


class Listings:
    def __init__(self, settings: StorageSettings, url: str) -> None:
        self._settings, self._root, self._subject = settings, settings.root, Subject(url, "", READER_ROLE)
        # Only an answer that has a blob in it shows this.
        self._is_hierarchical: bool | None = None

    def entries(self, prefix: str, shallow: bool, after: str, first: int) -> Entries:
        if shallow:
            yield from self._level(prefix, after, first)
        elif (yield from self._has_real_folders(prefix)):
            yield from self._tree(prefix, after)
        else:
            yield from self._in_order(prefix, False, after, first)

    def _has_real_folders(self, prefix: str) -> Generator[None, None, bool]:
        if self._is_hierarchical is None:
            answer = yield from self._first_answer(prefix, False)
            if answer.entries or answer.is_hierarchical:
                self._is_hierarchical = answer.is_hierarchical
        return bool(self._is_hierarchical)

    def _tree(self, prefix: str, after: str) -> Entries:
        """Folder by folder. One that fits in an answer, with all that is under it, is sorted here."""
        if after.startswith(prefix) and (slash := after.find("/", len(prefix)) + 1):
            yield from self._tree(after[:slash], after)
        for entry in self._level(prefix, after, PAGE_SIZE):
            if not isinstance(entry, str):
                yield entry
            elif entry > after:
                whole = yield from retried(partial(self._ask, entry, False, _LARGEST_ANSWER), None)
                yield from self._tree(entry, "") if whole.marker else sorted(whole.entries, key=key_of)

    def _level(self, prefix: str, after: str, first: int) -> Entries:
        """What lies directly under the prefix. Azure starts such a listing only from a name on that level."""
        if not after.startswith(prefix):
            yield from self._in_order(prefix, True, "", first)
            return
        name = prefix + after[len(prefix) :].partition("/")[0]
        # The folders that come after `a-1` for us, and may come before it for Azure, such as `a/`.
        early = [f"{name[:at]}/" for at in range(max(len(prefix), 1), len(name)) if name[at] < "/"]
        found: list[Entry] = []
        if early and (yield from self._has_real_folders(prefix)):
            for folder in early:
                if folder in (yield from self._first_answer(folder[:-1], True)).entries:
                    found.append(folder)
        yield from self._in_order(prefix, True, name, first, found)

    def _in_order(
        self, prefix: str, shallow: bool, start: str, size: int, known: Iterable[Entry] = ()
    ) -> Entries:
        """From about `start` on. An entry is held back while one that sorts before it may still come."""
        held = {key_of(entry): entry for entry in known}
        start_from = _floor(start, prefix) if start > prefix else ""
        marker, passed = None, ""
        while True:
            answer = yield from retried(partial(self._ask, prefix, shallow, size, start_from, marker), None)
            if any(key_of(entry) < passed for entry in answer.entries):
                raise self._subject.fails("it lists its blobs out of order, so some could be missed")
            held |= {key_of(entry): entry for entry in answer.entries}
            passed = max([passed, *(_floor(key_of(entry), prefix) for entry in answer.entries)])
            for key in sorted(key for key in held if key <= passed or not answer.marker):
                yield held.pop(key)
            if not answer.marker:
                return
            marker, size = answer.marker, PAGE_SIZE

    def _first_answer(self, prefix: str, shallow: bool) -> Generator[None, None, _Answer]:
        """An answer may be empty and still have a marker."""
        marker = None
        while True:
            answer = yield from retried(partial(self._ask, prefix, shallow, 1, "", marker), None)
            if answer.entries or answer.is_hierarchical or not (marker := answer.marker):
                return answer

    def _ask(
        self, prefix: str, shallow: bool, size: int, start_from: str = "", marker: str | None = None
    ) -> _Answer:
        def request(client: ContainerClient) -> _Answer:
            bodies: list[bytes] = []
            options: dict[str, Any] = {
                "include": ["metadata"],
                "results_per_page": size,
                "raw_response_hook": lambda response: bodies.append(response.http_response.body()),
            }
            if start_from:
                options["start_from"] = self._root + start_from
            listing: Any = client.walk_blobs if shallow else client.list_blobs
            answers = listing((self._root + prefix) or None, **options).by_page(marker)
            entries = [self._describe(blob) for blob in next(answers) if not _stands_for_folder(blob)]
            if b"<EnumerationResults" not in bodies[-1]:
                raise ValueError
            # Only a hierarchical namespace gives a blob this property, and the library drops it.
            return _Answer(entries, answers.continuation_token, b"<ResourceType>" in bodies[-1])

        return call_azure(self._settings, self._subject, request)

    def _describe(self, blob: Any) -> Entry:
        key: str = blob.name[len(self._root) :]
        if isinstance(blob, BlobPrefix):
            return key
        return (LiveBlob if _is_live(blob) else StoredObject)(
            key,
            blob.etag.strip('"'),
            blob.size,
            cold=blob.blob_tier == "Archive",
            modified_ms=milliseconds(blob.last_modified),
            fingerprint=listing_mark(blob.creation_time) if blob.blob_type == BlobType.APPENDBLOB else None,
        )


def _is_live(blob: Any) -> bool:
    is_recent: bool = blob.last_modified.timestamp() > time.time() - _LIVE_SECONDS
    return is_recent and blob.blob_type == BlobType.APPENDBLOB and blob.size > 0


def _stands_for_folder(blob: Any) -> bool:
    return not isinstance(blob, BlobPrefix) and not blob.size and "hdi_isfolder" in (blob.metadata or {})


def _floor(key: str, prefix: str) -> str:
    """A text near the key: what follows the key in either order follows this in both."""
    if odd := _SORTED_OTHERWISE.search(key, len(prefix)):
        return key[: odd.start()] + "~"
    return key.removesuffix("/")
