"""Tracks what the destination has acknowledged, and so what a checkpoint may say.

Batches and marks queue in the order of reading. A mark moves its object's cursor only when
every batch before it is acknowledged. A batch that is acknowledged out of turn is noted in
`Bookmark.ahead`, so that a clean stop repeats nothing. No I/O happens here.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import Any

import msgspec

from hydration_core.db.database import storable
from hydration_core.destinations.sender import Outcome
from hydration_core.errors import Reason
from hydration_core.jobs.leases import Checkpoint
from hydration_core.jobs.model import Bookmark, Counters, ObjectState
from hydration_core.record import Record
from hydration_core.scan.ends import Ends

_COLD = ("cold", "restoring")
_UNKNOWN_ENDS = Ends()


@dataclass(eq=False)
class Batch:
    # Each object's number, with its records in order.
    records: dict[int, list[Record]] = field(default_factory=dict)
    lines: int = 0
    size: int = 0
    is_sent: bool = False
    acknowledged: bool = False


class Mark(msgspec.Struct):
    """Reading has come this far in an object."""

    number: int
    cursor: int
    read_bytes: int
    state: ObjectState = "pending"
    error: str | None = None
    is_damaged: bool = False
    # Of the records since the mark before, those with no time of their own that were out of range.
    undated_outside: int = 0
    # As in Bookmark.
    ends: Ends = _UNKNOWN_ENDS
    unpacked_size: int | None = None
    unpacked_fingerprint: int | None = None


class AckTracker:
    def __init__(self, counters: Counters) -> None:
        self.counters = msgspec.structs.replace(counters)
        self.unsaved_lines = 0
        self.progressed = False
        # Called with an object's number and some of its records, as they are counted on acknowledgement.
        self.on_settled: Callable[[int, list[Record]], None] | None = None
        self._set_back: list[int] = []
        self._bookmarks: dict[int, Bookmark] = {}
        self._changed: set[int] = set()
        self._queue: deque[Batch | Mark] = deque()
        self._rejection: Reason | None = None
        self._sequence = 1
        self._has_taken_back = False

    def track(self, bookmarks: list[Bookmark]) -> None:
        self._bookmarks = {bookmark.number: bookmark for bookmark in bookmarks}

    def unsettled(self, number: int, records: list[Record]) -> list[Record]:
        """Leaves out what an earlier lease had acknowledged ahead of its cursor."""
        for first, end in self._bookmarks[number].ahead:
            if records and first <= records[-1].position and records[0].position < end:
                records = [record for record in records if not first <= record.position < end]
        return records

    def count(self, number: int, matched: int, undated: int) -> None:
        """Call it directly only where no batch stands between a block and its mark."""
        self.counters.filtered_lines += matched
        self.counters.undated_lines += undated
        bookmark = self._bookmarks[number]
        bookmark.undated_lines += undated
        if bookmark.filtered_lines is not None:
            bookmark.filtered_lines += matched

    def count_unreadable(self, bookmarks: list[Bookmark]) -> None:
        """Takes all of the part's objects that are failed or cold."""
        self.counters.cold_objects = sum(each.state in _COLD for each in bookmarks)
        self.counters.failed_objects = len(bookmarks) - self.counters.cold_objects

    def rewrite(self, number: int, **changes: Any) -> Bookmark:
        """Changes the bookmark of an object that this run has not started to read."""
        new = self._bookmarks[number] = msgspec.structs.replace(self._bookmarks[number], **changes)
        self._note(number)
        return new

    def set_back(self, number: int) -> None:
        """Takes such an object back to its start. The caller corrects the part's counts of matches."""
        old, counters = self._bookmarks[number], self.counters
        counters.total_lines -= old.cursor
        counters.read_bytes -= old.read_bytes
        counters.undated_lines_outside -= old.undated_lines_outside
        kept = {name: getattr(old, name) for name in ("state", "reader_version", "restarts", "replaced_etag")}
        self._bookmarks[number] = Bookmark(number=number, **kept)
        self._set_back.append(number)
        self._has_taken_back = True
        self._note(number)

    def open_batch(self) -> Batch:
        self._queue.append(batch := Batch())
        return batch

    def mark(self, mark: Mark) -> None:
        if self._queue and isinstance(last := self._queue[-1], Mark) and last.number == mark.number:
            self._queue.pop()
            mark = msgspec.structs.replace(mark, undated_outside=last.undated_outside + mark.undated_outside)
        self._queue.append(mark)
        self._advance()

    def acknowledge(self, batch: Batch, outcome: Outcome) -> None:
        unsent = {record.id for record in outcome.unsent}
        for number, records in batch.records.items():
            if not unsent:
                self._settle(number, records)
                continue
            for left_out, run in groupby(records, lambda record: record.id in unsent):
                if not left_out:
                    self._settle(number, list(run))
        self.counters.delivered_lines += outcome.delivered
        self.counters.rejected_lines += outcome.rejected
        self.counters.retries += outcome.retries
        if outcome.rejected:
            self._share_out_rejected(batch, outcome)
            self._rejection = self._rejection or outcome.reason
        batch.records, batch.acknowledged = {}, not unsent
        self._advance()

    def checkpoint(self) -> Checkpoint:
        changed = [self._bookmarks[number] for number in self._changed]
        is_in_doubt = self._has_taken_back or any(
            isinstance(each, Batch) and each.is_sent and not each.acknowledged for each in self._queue
        )
        return Checkpoint(
            self.counters,
            changed,
            self._rejection,
            sequence=self._sequence,
            set_back=tuple(self._set_back),
            is_in_doubt=is_in_doubt,
        )

    def saved(self) -> None:
        self._sequence += 1
        self._changed.clear()
        self._set_back.clear()
        self.unsaved_lines = 0

    def _settle(self, number: int, records: list[Record]) -> None:
        self._bookmarks[number].ahead.append((records[0].position, records[-1].position + 1))
        self.count(number, len(records), sum(map(attrgetter("undated"), records)))
        if self.on_settled:
            self.on_settled(number, records)
        self.unsaved_lines += len(records)
        self._note(number)

    def _share_out_rejected(self, batch: Batch, outcome: Outcome) -> None:
        """Where the backend does not name them in a batch of several objects, they count for the part alone."""
        culprits = {record.id for record in outcome.culprits}
        for number, records in batch.records.items():
            named = sum(record.id in culprits for record in records)
            if (bookmark := self._bookmarks[number]).rejected_lines is not None:
                bookmark.rejected_lines += outcome.rejected if len(batch.records) == 1 else named

    def _advance(self) -> None:
        while self._queue and (isinstance(head := self._queue[0], Mark) or head.acknowledged):
            self._queue.popleft()
            if isinstance(head, Mark):
                self._move(head)

    def _move(self, mark: Mark) -> None:
        old, counters = self._bookmarks[mark.number], self.counters
        cursor = max(old.cursor, mark.cursor)
        if (cursor, mark.state) == (old.cursor, old.state):
            return
        new = self._bookmarks[mark.number] = msgspec.structs.replace(
            old,
            state=mark.state,
            error=storable(mark.error),
            is_damaged=old.is_damaged or mark.is_damaged,
            cursor=cursor,
            ahead=[(first, end) for first, end in old.ahead if end > cursor],
            read_bytes=max(old.read_bytes, mark.read_bytes),
            undated_lines_outside=old.undated_lines_outside + mark.undated_outside,
            unpacked_size=mark.unpacked_size,
            unpacked_fingerprint=mark.unpacked_fingerprint,
            **mark.ends._asdict(),
        )
        counters.total_lines += new.cursor - old.cursor
        counters.undated_lines_outside += mark.undated_outside
        counters.read_bytes += new.read_bytes - old.read_bytes
        counters.failed_objects += new.state == "failed"
        counters.cold_objects += (new.state in _COLD) - (old.state in _COLD)
        self._note(mark.number)

    def _note(self, number: int) -> None:
        self._changed.add(number)
        self.progressed = True
