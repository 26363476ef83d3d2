"""What the index knows of one object, and how that is gathered from its records."""

import msgspec
import numpy

from hydration_core.index.words import Hashes, hashes_of, words_of_records
from hydration_core.record import Record
from hydration_core.storage.base import UNKNOWN_VERSION, StoredObject
from hydration_core.ticks import ticking
from hydration_core.time_range import Period

# Of one object, and of one file, whose pairs of a word and an object are sorted in memory.
MOST_WORDS = 10_000_000
_LEAST_TO_SORT = 1_000_000


class Version(msgspec.Struct, frozen=True, array_like=True):
    """All that an object's records depend on, besides the archive's settings and its modified time."""

    key: str
    etag: str
    size: int
    period_start_ms: int | None
    period_end_ms: int | None

    @classmethod
    def of(cls, stored: StoredObject) -> "Version":
        return cls(stored.key, stored.etag, stored.size, stored.period_start_ms, stored.period_end_ms)


class Entry(msgspec.Struct, array_like=True):
    """Of an object that was read whole, and without fault."""

    version: Version
    modified_ms: int | None
    records: int = 0
    # The time of its first dated record, as a check would show it.
    start_ms: int | None = None
    # All of its records lie in this.
    period: Period | None = None
    has_undated: bool = False
    # How many different ones it has. None if they are too many to keep.
    words: int | None = 0

    @property
    def rests_on_modified(self) -> bool:
        """Where the key does not help, the modified time decides a year, and whether a bare number is a time."""
        return self.has_undated or self.version.period_start_ms is None

    def describes(self, stored: StoredObject) -> bool:
        is_copied = stored.modified_ms != self.modified_ms
        return self.version == Version.of(stored) and not (is_copied and self.rests_on_modified)


def can_be_indexed(stored: StoredObject) -> bool:
    """Without an ETag, nothing would show that it was replaced."""
    return stored.etag not in ("", UNKNOWN_VERSION)


class Gathering:
    """Takes all of one object's records, in order."""

    def __init__(self, stored: StoredObject) -> None:
        self._stored = stored
        self._entry = Entry(Version.of(stored), stored.modified_ms)
        self._hashes: list[Hashes] = []
        self._count = self._sorted_count = 0

    def take(self, records: list[Record]) -> None:
        if not records:
            return
        self._entry.records += len(records)
        self._note_times(records)
        for words in ticking(words_of_records(records) if self._entry.words is not None else ()):
            self._hashes.append(hashes_of(words))
            self._count += len(words)
        if self._count > self._sorted_count + max(_LEAST_TO_SORT, self._sorted_count // 4):
            self._drop_repeats()

    def finish(self) -> tuple[Entry, Hashes]:
        self._drop_repeats()
        return self._entry, self._hashes[0]

    def _note_times(self, records: list[Record]) -> None:
        entry, stored = self._entry, self._stored
        times = [record.time_ns for record in records]
        period = Period(min(times) // 10**6, max(times) // 10**6 + 1)
        if entry.start_ms is None:
            entry.start_ms = next((each.time_ns // 10**6 for each in records if not each.undated), None)
        if undated_ms := {record.time_ns // 10**6 for record in records if record.undated}:
            entry.has_undated = True
            # A record that took its key's time is stamped with the period's start, and may lie anywhere in it.
            if stored.period_start_ms in undated_ms and stored.period_end_ms is not None:
                period = Period(period.start_ms, max(period.end_ms, stored.period_end_ms))
        entry.period = period.joined(entry.period or period)

    def _drop_repeats(self) -> None:
        hashes = numpy.concatenate([numpy.empty(0, numpy.int64), *self._hashes])
        self._hashes.clear()
        hashes.sort()
        is_new = numpy.ones(len(hashes), bool)
        numpy.not_equal(hashes[1:], hashes[:-1], out=is_new[1:])
        hashes = hashes[is_new]
        if self._entry.words is None or len(hashes) > MOST_WORDS:
            self._entry.words, hashes = None, numpy.empty(0, numpy.int64)
        else:
            self._entry.words = len(hashes)
        self._hashes.append(hashes)
        self._count = self._sorted_count = len(hashes)
