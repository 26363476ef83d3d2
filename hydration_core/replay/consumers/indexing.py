"""An index job: it writes an entry for each object that is read whole, and sends nothing."""

import numpy

from hydration_core.destinations.sender import Outcome
from hydration_core.index.entry import MOST_WORDS, Entry, Gathering, Version, can_be_indexed
from hydration_core.index.file_format import rows_of
from hydration_core.index.folder import MOST_OBJECTS, IndexFolder
from hydration_core.index.words import Hashes
from hydration_core.jobs.model import Bookmark
from hydration_core.replay.ack_tracker import AckTracker, Batch
from hydration_core.replay.consumers.base import Consumer
from hydration_core.scan.reader import Block
from hydration_core.storage.base import StoredObject

# Merging holds less memory than this consumer does for the same words, so full files are left to it.
_WORDS_TO_WRITE = MOST_WORDS // 4


class Indexing(Consumer):
    """The file that is still to be written is its batch, so no object counts as read before its entry is stored."""

    needs_records = True
    needs_whole_objects = True

    def __init__(self, folder: IndexFolder, tracker: AckTracker) -> None:
        self._folder, self._tracker = folder, tracker
        self._batch: Batch | None = None
        self._gathering: Gathering | None = None
        self._day = ""
        self._entries: list[Entry] = []
        self._hashes: list[Hashes] = []

    def begin_object(self, stored: StoredObject) -> None:
        day, words = self._folder.day_of(Version.of(stored)), sum(map(len, self._hashes))
        if day != self._day or words >= _WORDS_TO_WRITE or len(self._entries) == MOST_OBJECTS:
            self.drain()
        self._day, self._batch = day, self._batch or self._tracker.open_batch()
        self._gathering = Gathering(stored) if can_be_indexed(stored) else None

    def take(self, stored: StoredObject, bookmark: Bookmark, block: Block) -> None:
        if self._gathering:
            self._gathering.take(block.records)

    def end_object(self, *, is_whole: bool) -> None:
        if self._gathering and is_whole:
            entry, hashes = self._gathering.finish()
            self._entries.append(entry)
            self._hashes.append(hashes)
        self._gathering = None

    def drain(self) -> None:
        # If the write fails, the batch is never acknowledged, and the next run reads its objects again.
        batch, entries, self._batch, self._entries = self._batch, self._entries, None, []
        if entries:
            self._folder.write(entries, self._take_rows())
        if batch:
            self._tracker.acknowledge(batch, Outcome())

    def _take_rows(self) -> Hashes:
        count, hashes, self._hashes = len(self._hashes), self._hashes, []
        return numpy.concatenate([rows_of(hashes.pop(), place, count) for place in reversed(range(count))])
