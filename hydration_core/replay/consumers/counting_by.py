"""Jobs with `countBy`: each match goes into its row at the moment that it goes into `filteredLines`."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from hydration_core.jobs import counts
from hydration_core.jobs.leases import Write
from hydration_core.jobs.model import Bookmark
from hydration_core.record import Record
from hydration_core.replay.consumers.base import Consumer, Context
from hydration_core.replay.consumers.counting import Counting
from hydration_core.replay.consumers.sending import Sending
from hydration_core.scan.count_by import MOST_VALUE_BYTES, RowKey
from hydration_core.scan.reader import Block
from hydration_core.storage.base import StoredObject
from hydration_core.ticks import tick


class _KeepingRows(Consumer):
    """Holds the lines that each object has added to each row since the last checkpoint."""

    needs_records = True

    def __init__(self, context: Context) -> None:
        self._context = context
        self._unsaved: defaultdict[int, Counter[RowKey]] = defaultdict(Counter)
        self._record_bytes = 0

    def unsaved_state(self) -> Write | None:
        return counts.Addition(self._context.part, self._unsaved).write if self._unsaved else None

    def saved(self) -> None:
        self._unsaved.clear()
        self._record_bytes = 0

    def _keys(self, records: list[Record]) -> list[RowKey]:
        """Call it before the records are counted: it may checkpoint, so that long values cannot pile up."""
        if self._record_bytes > MOST_VALUE_BYTES:
            self._context.checkpoint()
            tick()
        self._record_bytes += sum(record.size for record in records)
        spec = self._context.job.spec
        assert spec.count_by
        return spec.count_by.keys(records, spec.span)

    def _count(self, number: int, keys: Iterable[RowKey]) -> None:
        self._unsaved[number].update(keys)


class DryRunWithRows(_KeepingRows, Counting):
    def __init__(self, context: Context) -> None:
        _KeepingRows.__init__(self, context)
        Counting.__init__(self, context)

    def take(self, stored: StoredObject, bookmark: Bookmark, block: Block) -> None:
        if block.records:
            self._count(bookmark.number, self._keys(block.records))
        super().take(stored, bookmark, block)


class SendingWithRows(_KeepingRows, Sending):
    def __init__(self, context: Context) -> None:
        _KeepingRows.__init__(self, context)
        Sending.__init__(self, context)
        # The row of each record that awaits its acknowledgement, by its object's number and its position.
        self._awaited: dict[tuple[int, int], RowKey] = {}
        context.tracker.on_settled = self._count_settled

    def take(self, stored: StoredObject, bookmark: Bookmark, block: Block) -> None:
        # Rows are worked out now, since sending adds tags to the records and may shift their times.
        records = self._context.tracker.unsettled(bookmark.number, block.records)
        places = [(bookmark.number, record.position) for record in records]
        self._awaited.update(zip(places, self._keys(records), strict=True))
        super().take(stored, bookmark, block)

    def _count_settled(self, number: int, records: list[Record]) -> None:
        self._count(number, [self._awaited.pop((number, record.position)) for record in records])
