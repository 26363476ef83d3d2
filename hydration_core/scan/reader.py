"""Reads objects in turn, fetching the next ones meanwhile."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence

from hydration_core.filters.matcher import shared_matcher
from hydration_core.filters.spec import Filter
from hydration_core.finding.archive import Archive
from hydration_core.formats.reader import ObjectReader
from hydration_core.scan.fast.shortcuts import Shortcuts
from hydration_core.scan.fetch import MAX_BYTES_AHEAD, Fetch
from hydration_core.scan.selection import Block, Criteria, Selection
from hydration_core.storage.base import StoredObject
from hydration_core.ticks import ticking
from hydration_core.time_range import TimeRange

__all__ = ["Block", "Reader"]

_BYTES_AHEAD = 12 * 2**20
_FETCHES_AT_ONCE = 32
_READ_BY_RANGE = {"parquet", "zip"}


class Reader:
    """For filters that passed `spec.check`. Reading ticks often.

    `most_matches` is for one who takes records slowly: no block holds more, and offsets are then more exact.
    """

    def __init__(
        self,
        archive: Archive,
        span: TimeRange,
        filters: Sequence[Filter],
        *,
        count_only: bool = False,
        with_ranks: bool = False,
        most_matches: int | None = None,
        fetch_ahead: bool = True,
        shortcuts: bool = True,
        open_object: Callable[..., ObjectReader] = ObjectReader,
    ) -> None:
        self._storage = archive.storage
        self._settings = archive.source.settings
        matcher = shared_matcher(filters)
        shortcuts = shortcuts and os.environ.get("HYDRATION_SHORTCUTS") != "off"
        fast = Shortcuts(matcher.conditions, self._settings, span, count_only) if shortcuts else None
        self._criteria = Criteria(span, matcher, count_only, fast, with_ranks, most_matches)
        self._open_object = open_object
        self._fetch_ahead = fetch_ahead and archive.storage.remote

    def read(
        self, objects: Iterable[tuple[StoredObject, int]]
    ) -> Generator[tuple[StoredObject, Iterator[Block]], None, None]:
        """Each object with its blocks, from the record that its cursor names. The caller closes this.

        An object's iterator raises its errors, after all that was readable. It ends when the next is taken.
        """
        waiting: deque[tuple[Fetch, int]] = deque()
        objects, held = iter(objects), 0
        try:
            while True:
                while self._has_room(len(waiting), held) and (following := next(objects, None)):
                    fetch = Fetch(self._storage, following[0], in_pieces=bool(self._criteria.most_matches))
                    waiting.append((fetch, following[1]))
                    held += _weight(fetch)
                    if self._fetch_ahead:
                        fetch.start()
                if not waiting:
                    return
                fetch, cursor = waiting[0]
                blocks = self._blocks(fetch, cursor)
                try:
                    yield fetch.stored, blocks
                finally:
                    blocks.close()
                waiting.popleft()[0].close()
                held -= _weight(fetch)
        finally:
            for fetch, _ in waiting:
                fetch.close()

    def _has_room(self, fetches: int, held: int) -> bool:
        return not fetches or (self._fetch_ahead and fetches < _FETCHES_AT_ONCE and held < _BYTES_AHEAD)

    def _blocks(self, fetch: Fetch, cursor: int) -> Generator[Block, None, None]:
        reader = self._open_object(fetch.stored, fetch, self._settings, fetch.errors)
        selection = Selection(self._criteria, reader, cursor)
        try:
            for block in ticking(selection.blocks()):
                if block:
                    block.offset = int(_bytes_taken(fetch, reader) * selection.share_passed())
                    yield block
        finally:
            fetch.close()
        fetch.errors.raise_any()


def _bytes_taken(fetch: Fetch, reader: ObjectReader) -> int:
    is_by_range = not _READ_BY_RANGE.isdisjoint(reader.recognised.formats)
    return min(fetch.size, max(fetch.offset, fetch.bytes_read_by_range)) if is_by_range else fetch.offset


def _weight(fetch: Fetch) -> int:
    return min(fetch.size, MAX_BYTES_AHEAD)
