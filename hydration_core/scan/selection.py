"""Keeps, of one object's records, those that are in range and pass the filters, and cuts them into blocks."""

from collections.abc import Iterable, Iterator

import msgspec

from hydration_core.filters.matcher import Matcher
from hydration_core.formats.dating import BY_KEY
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.reader import ObjectReader
from hydration_core.record import Record
from hydration_core.scan.fast.shortcuts import Shortcuts
from hydration_core.scan.ranks import Ranks
from hydration_core.time_range import TimeRange

# A block ends once it has gone through this many records, or holds this many bytes of them.
_MAX_RECORDS = 2000
_MAX_BYTES = 2**20


class Block(msgspec.Struct):
    # In range and passing the filters, in order. Empty when only counting.
    records: list[Record] = []
    # How many of the object's records have been passed, matching or not: the cursor after this block.
    end: int = 0
    matched: int = 0
    # How many of this block's matches have no time of their own.
    undated: int = 0
    # How many undated records passed the filters, and were left out since the time that they took is out of range.
    undated_outside: int = 0
    # About how many of the stored bytes lie before `end`.
    offset: int = 0


class Criteria(msgspec.Struct, frozen=True):
    span: TimeRange
    matcher: Matcher
    count_only: bool
    shortcuts: Shortcuts | None
    with_ranks: bool
    most_matches: int | None


class Selection:
    """One read of one object."""

    def __init__(self, criteria: Criteria, reader: ObjectReader, cursor: int) -> None:
        self._criteria = criteria
        self._reader = reader
        self._cursor = cursor
        self._block = Block()
        self._ranks = Ranks() if criteria.with_ranks else None
        # The lines that are being gone through, and the position of their first record.
        self._in_hand: tuple[Lines, int] | None = None

    def blocks(self) -> Iterator[Block | None]:
        """None is a sign of life, while nothing new has been passed.

        Records before the cursor are read too, so that a resumed read ends with the same errors.
        """
        reader, shortcuts = self._reader, self._criteria.shortcuts
        for part in reader.parts(self._criteria.span.period):
            self._in_hand = (part, reader.passed) if isinstance(part, Lines) else None
            if not isinstance(part, Lines):
                yield from self._select(part)
            elif shortcuts:
                yield from self._select(shortcuts.read(reader, part, 0 if self._ranks else self._cursor))
            else:
                yield from self._select(reader.read(part.split()))
            self._in_hand = None
            yield self._cut(reader.passed)

    def share_passed(self) -> float:
        """About how much of the text that has been unpacked so far lies before the last block's end."""
        reader, ahead = self._reader, 0.0
        if self._in_hand:
            lines, first = self._in_hand
            ahead = lines.size * max(0, 1 - (self._cursor - first) / max(1, lines.count))
        return max(0, reader.framed_bytes - ahead) / reader.unpacked_bytes if reader.unpacked_bytes else 1

    def _select(self, records: Iterable[Record | int]) -> Iterator[Block | None]:
        """A number stands for that many matches, which a shortcut has counted without making them."""
        criteria, cursor, ranks = self._criteria, self._cursor, self._ranks
        start_ns, end_ns = criteria.span.start_ms * 10**6, criteria.span.end_ms * 10**6
        has_filters, matches = bool(criteria.matcher.conditions), criteria.matcher.matches
        block, seen, size, most_matches = self._block, 0, 0, criteria.most_matches
        for record in records:
            if isinstance(record, int):
                block.matched += record
                continue
            if record.time_ns == BY_KEY:
                self._date_by_key(record)
            is_in_range = start_ns <= record.time_ns < end_ns
            if record.position < cursor:
                if ranks and is_in_range and (not has_filters or matches(record)):
                    ranks.give(record)
            elif (is_in_range or record.undated) and (not has_filters or matches(record)):
                if not is_in_range:
                    block.undated_outside += 1
                else:
                    block.matched += 1
                    block.undated += record.undated
                    if not criteria.count_only:
                        block.records.append(record)
                        size += record.size
                    if ranks:
                        ranks.give(record)
            seen += 1
            if seen == _MAX_RECORDS or size > _MAX_BYTES or block.matched == most_matches:
                yield self._cut(record.position + 1)
                block, seen, size = self._block, 0, 0

    def _date_by_key(self, record: Record) -> None:
        """It is stamped with the start of the overlap between its key's period and the range, if there is one."""
        period, span = self._reader.key_period, self._criteria.span
        assert period
        start_ms = max(period.start_ms, span.start_ms) if period.overlaps(span.period) else period.start_ms
        record.time_ns = start_ms * 10**6

    def _cut(self, end: int) -> Block | None:
        if end <= self._cursor:
            return None
        block, self._block = self._block, Block()
        block.end = end
        self._cursor = end
        return block
