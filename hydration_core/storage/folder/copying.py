"""Waits while a file is copied, compressed or decompressed, since both files then hold the same lines."""

import re
import time
from collections import deque
from collections.abc import Iterator
from itertools import permutations
from typing import Protocol

from hydration_core.errors import UnavailableError
from hydration_core.packing import layers
from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder import rotation
from hydration_core.storage.folder.growth import SAMPLE_BYTES
from hydration_core.ticks import tick

# What rotation adds to a name: a number or a date, at its end or before its extension.
_ADDED = re.compile(r"(.+?)[-._][0-9][-_0-9]*(\.[A-Za-z]+)?")
# Logback gives this to the original while it compresses that, and the kubelet to the copy, with no digits.
_TEMPORARY = re.compile(r"[0-9]{0,30}(\.tmp)\Z")
# A finished copy is synced before its original goes, which may take so long, and longer for a large one.
SYNC_SECONDS = 2.0
_SYNCED_BYTES_PER_SECOND = 20 * 2**20
# A copy may crawl, so the whole wait is bounded too.
_COPIED_BYTES_PER_SECOND = 2**20
_LONGEST_WAIT_SECONDS = 600
# A part of a file that nobody has written to for so long is no rotation's, and is there to stay.
STALLED_SECONDS = 300
_POLL_SECONDS = 0.05
# The new copy is often compressed next, and a listing made before that begins would name a file about to go.
_NEXT_STEP_SECONDS = 1.0
_LIVE_FILES_KEPT = 5000
_MOST_NAMESAKES = 20


class Files(Protocol):
    def holds(self, key: str, version: StoredObject) -> bool: ...
    def as_it_is(self, key: str) -> StoredObject: ...
    def starts(self, stored: StoredObject) -> list[bytes]: ...
    def ends_at(self, stored: StoredObject, size: int) -> bool: ...
    def seconds_unchanged(self, key: str) -> float: ...


class Copying:
    """Follows the pages of one listing."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._earlier: deque[StoredObject] = deque(maxlen=_LIVE_FILES_KEPT)

    def outdated(self, page: list[StoredObject]) -> set[str]:
        """Returns once no file of the page is being rotated: the keys of the originals and copies that were."""
        own, keys = {each.key for each in page}, set[str]()
        for original, copy in _pairs([*self._earlier, *page]):
            # A file that was renamed since an earlier page is known by its inode.
            is_renamed = original.inode is not None and original.inode == copy.inode
            if original.key not in own and (copy.key not in own or is_renamed):
                continue
            if self._has_ended_between(original, copy) or (original.size and self._waits_out(original, copy)):
                keys |= {original.key, copy.key}
        self._earlier = deque((each for each in self._earlier if each.key not in keys), _LIVE_FILES_KEPT)
        return keys

    def remember(self, page: list[StoredObject]) -> None:
        """Call it for a page that is final. A copy may lie in another folder, and so on another page."""
        self._earlier.extend(each for each in page if each.fingerprint is not None)

    def _has_ended_between(self, original: StoredObject, copy: StoredObject) -> bool:
        """The copy was listed unfinished, and its original only after that had been emptied."""
        emptied_ms = original.modified_ms or 0
        if (
            original.key < copy.key
            or rotation.SUFFIX.search(copy.key)
            or emptied_ms < (copy.modified_ms or 0)
        ):
            return False
        whole = self._files.as_it_is(copy.key)
        if whole.size <= max(copy.size, original.size) or (whole.modified_ms or 0) > emptied_ms:
            return False
        # A live log with such a name goes on growing.
        time.sleep(_NEXT_STEP_SECONDS)
        return self._files.as_it_is(copy.key).size <= whole.size

    def _waits_out(self, original: StoredObject, copy: StoredObject) -> bool:
        """True once the original is gone or emptied. False if the other is no copy, or is there to stay."""
        files = self._files
        sync_seconds = SYNC_SECONDS + original.size / _SYNCED_BYTES_PER_SECOND
        most_seconds = min(SYNC_SECONDS + original.size / _COPIED_BYTES_PER_SECOND, _LONGEST_WAIT_SECONDS)
        deadline = time.monotonic() + most_seconds

        def is_busy() -> bool:
            return files.seconds_unchanged(copy.key) < sync_seconds and time.monotonic() < deadline

        is_fresh = abs(time.time() - (copy.modified_ms or 0) / 1000) < STALLED_SECONDS
        is_copying = is_busy() and self._may_be_copy(original, copy)
        while is_copying and is_busy() and files.holds(original.key, original):
            tick()
            time.sleep(_POLL_SECONDS)
        if files.holds(original.key, original):
            is_shorter = is_fresh and SAMPLE_BYTES <= copy.size < original.size
            if is_shorter and files.holds(original.key, copy) and not files.ends_at(original, copy.size):
                raise UnavailableError(
                    f"{copy.key} is an unfinished copy of {original.key}, and both hold the same lines: "
                    "let the rotation end, or remove the copy"
                )
            return False
        if is_copying:
            time.sleep(_NEXT_STEP_SECONDS)
        # A file that is merely rewritten must not call for one listing after another.
        return is_copying or original.fingerprint is None or files.holds(copy.key, original)

    def _may_be_copy(self, original: StoredObject, copy: StoredObject) -> bool:
        """Two live logs may share a long header. A compressor gives nothing until it has filled a block."""
        if (copied := self._starts_inside(copy)) is None:
            return not copy.size or self._files.holds(original.key, copy)
        texts = self._starts_inside(original) or self._files.starts(original)
        return any(text.startswith(tuple(copied)) for text in texts)

    def _starts_inside(self, stored: StoredObject) -> list[bytes] | None:
        """None if it is not packed."""
        as_stored, *inside = self._files.starts(stored) or [b""]
        is_packed = rotation.SUFFIX.search(stored.key) or layers.has_signature(as_stored)
        return (inside or [b""]) if is_packed else None


def _pairs(files: list[StoredObject]) -> Iterator[tuple[StoredObject, StoredObject]]:
    """Each file, with one that is named as its copy would be: rotated, or with another compression."""
    at_key = {each.key: each for each in files}
    named: dict[str, list[StoredObject]] = {}
    forms: dict[str, list[StoredObject]] = {}
    for each in files:
        named.setdefault(each.key.rpartition("/")[2], []).append(each)
        forms.setdefault(rotation.SUFFIX.sub("", each.key).removesuffix(".tar"), []).append(each)
    for copy in files:
        if not rotation.SUFFIX.search(copy.key) and (
            added := _ADDED.fullmatch(name := copy.key.rpartition("/")[2])
        ):
            before = added[1] + (added[2] or "")
            beside = at_key.get(copy.key.removesuffix(name) + before)
            originals = [beside] if beside else named.get(before, [])[-_MOST_NAMESAKES:]
            yield from ((each, copy) for each in originals)
    for each in files:
        if added := _TEMPORARY.search(each.key):
            # The name before it may end in digits too.
            for end in range(added.start(), added.start(1) + 1):
                forms.get(each.key[:end], []).append(each)
    for alike in forms.values():
        yield from permutations(alike, 2)
