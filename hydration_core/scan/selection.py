"""Turns one object's bytes into blocks of the records that are in range and pass the filters."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from hydration_core.background import Tick
from hydration_core.filters.matcher import Matcher
from hydration_core.filters.spec import Filter
from hydration_core.formats import compression, content
from hydration_core.formats.decoding import RecordError, is_shallow_object
from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.framing.lines import Framer, Lines
from hydration_core.formats.members import ObjectBytes, SkippedRows
from hydration_core.formats.shapes import Parser
from hydration_core.formats.shapes.common import INHERITED, NO_TIME
from hydration_core.formats.unpacking import unpack
from hydration_core.record import Record
from hydration_core.scan.fast.columns import Columns
from hydration_core.scan.fast.prefilter import Prefilter
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import TimeRange

# A block ends once it has gone through this many decoded records, or holds this many bytes of them.
_MAX_RECORDS = 2000
_MAX_BYTES = 2**20
# For fewer lines than this, setting up the columns costs more than it saves.
_MIN_LINES_TO_SIFT = 8


class Block(msgspec.Struct):
    # In range and passing the filters, in order. Empty when only counting.
    records: list[Record] = []
    # How many of the object's records have been passed, matching or not: the cursor after this block.
    end: int = 0
    matched: int = 0
    # How many of this block's matches took the time of their key.
    undated: int = 0
    # How many undated records passed the filters, and were left out since the time that they took is out of range.
    undated_outside: int = 0
    # About how many of the stored bytes have been read.
    offset: int = 0


class Query:
    """A range and filters, compiled. It learns as it goes, so it serves one thread."""

    def __init__(self, settings: ArchiveSettings, span: TimeRange, filters: Sequence[Filter]) -> None:
        self.span = span
        self.parser = Parser(settings)
        self.matcher = Matcher(filters)
        self.prefilter = Prefilter(self.matcher.tests)
        self.columns = Columns(
            self.matcher.tests, self.parser.objects, span.start_ms * 10**6, span.end_ms * 10**6
        )


class Selection:
    """One read of one object.

    The prefilter and the columns only ever rule lines in or out. Every record is made by the parser.
    """

    def __init__(
        self,
        query: Query,
        stored: StoredObject,
        cursor: int,
        count_only: bool,
        errors: ReadErrors,
        tick: Tick,
    ) -> None:
        self._query = query
        self._stored = stored
        self._cursor = cursor
        self._count_only = count_only
        self._errors = errors
        self._tick = tick
        self._block = Block()
        self._passed = 0
        # The time of the last record passed, for a text line that has none. Or its line, not yet parsed.
        self._previous: int | bytes = NO_TIME
        self._mostly_dropped = False

    def blocks(self, stored: ObjectBytes) -> Iterator[Block]:
        """Records before the cursor are judged too, so that a resumed read ends with the same errors."""
        for member in unpack(stored, self._errors, lambda names, spans: False):
            if isinstance(member, SkippedRows):
                self._passed += member.count
                yield from self._flush(self._passed)
            else:
                yield from self._of_member(member.chunks)

    def _of_member(self, chunks: Iterator[bytes]) -> Iterator[Block]:
        head, chunks = compression.peek(chunks, content.HEAD_BYTES)
        if content.is_protobuf(head):
            # Loaded only here, since protobuf is slow to import.
            from hydration_core.formats.shapes import otlp_protobuf

            yield from self._keep(self._numbered(otlp_protobuf.records(chunks, self._errors, self._tick)))
            yield from self._flush(self._passed)
        else:
            if b"\n" not in head:
                head, chunks = compression.peek(chunks, _MAX_BYTES)
            if b"\r" in head and b"\n" not in head:
                chunks = (chunk.replace(b"\r", b"\n") for chunk in chunks)
            self._query.columns.forget()
            for lines in Framer(chunks, self._errors, self._tick).blocks():
                yield from self._of_lines(lines)

    def _of_lines(self, source: Lines) -> Iterator[Block]:
        query, count = self._query, source.count
        counting = self._count_only and self._cursor <= self._passed
        skipping = self._passed + count <= self._cursor
        picked = query.prefilter.pick(source)
        if (counting or skipping) and source.all_objects:
            some = source if picked is None else Lines(b"".join(picked.values()), len(picked), True)
            if (matched := query.columns.count(some)) is not None:
                self._block.matched += matched * counting
                self._pass_rest(source, 0)
                yield from self._flush(self._passed)
                return
        lines = source.split() if picked is None else list(picked.values())
        wanted: Sequence[int] = range(len(lines))
        counted = 0
        drops = self._count_only or skipping or query.matcher.tests or self._mostly_dropped
        if drops and len(lines) >= _MIN_LINES_TO_SIFT:
            sure, wanted = query.columns.sift(lines)
            # An envelope among the unsure lines moves the positions after it, so those need decoding.
            if counting:
                counted = len(sure)
            elif wanted or not skipping:
                wanted = sorted([*sure, *wanted])
            lines = [lines[index] for index in wanted]
        numbers = wanted if picked is None else source.numbers(list(picked), wanted)
        self._block.matched += counted
        # Lines that were only counted lie anywhere in the block, so then it cannot end early.
        matched = 0
        for block in self._keep(self._parsed(source, numbers, lines), may_end=not counted):
            matched += block.matched
            yield block
        self._mostly_dropped = matched + self._block.matched < count / 2
        yield from self._flush(self._passed)

    def _parsed(self, source: Lines, numbers: Iterable[int], lines: list[bytes]) -> Iterator[Record]:
        """The records of the chosen lines, with positions and times as if every line had been parsed."""
        records = self._query.parser.parse_objects(lines) if lines and source.all_objects else None
        if not records:
            return self._parsed_singly(source, numbers, lines)
        for record, number in zip(records, numbers, strict=True):
            record.position = self._passed + number
        self._previous = records[-1].time_ns
        self._passed += number + 1
        self._pass_rest(source, number + 1)
        return iter(records)

    def _parsed_singly(self, source: Lines, numbers: Iterable[int], lines: list[bytes]) -> Iterator[Record]:
        parse, following = self._query.parser.parse, 0
        every_line: list[bytes] = []
        for number, line in zip(numbers, lines, strict=True):
            self._passed += number - following
            try:
                parsed = parse(line)
            except RecordError as error:
                self._errors.note(str(error))
                parsed = None
            if isinstance(parsed, Record) and parsed.time_ns != INHERITED:
                self._previous = parsed.time_ns
            else:
                if number > following:
                    every_line = every_line or source.split()
                    self._look_back(every_line[following:number])
                if isinstance(parsed, Record):
                    parsed.time_ns = self._previous_time()
            following = number + 1
            if isinstance(parsed, Record):
                parsed.position = self._passed
                self._passed += 1
                yield parsed
            elif parsed is None:
                self._passed += 1
            else:
                yield from self._numbered(parsed)
        self._pass_rest(source, following)

    def _pass_rest(self, source: Lines, following: int) -> None:
        self._passed += source.count - following
        if following < source.count and not self._look_back([source.last()]):
            self._look_back(source.split()[following:-1])

    def _look_back(self, unparsed: list[bytes]) -> bool:
        """Finds the line that leaves its time for the next one. False if these only pass one on."""
        for index, line in enumerate(reversed(unparsed), 1):
            if index % _MAX_RECORDS == 0:
                self._tick()
            if is_shallow_object(line) or self._time_of(line) != INHERITED:
                self._previous = line
                return True
        return False

    def _previous_time(self) -> int:
        if isinstance(self._previous, bytes):
            self._previous = self._time_of(self._previous)
        return self._previous

    def _time_of(self, line: bytes) -> int:
        try:
            record = self._query.parser.parse(line)
        except RecordError:
            return INHERITED
        return record.time_ns if isinstance(record, Record) else INHERITED

    def _numbered(self, records: Iterator[Record]) -> Iterator[Record]:
        try:
            for record in records:
                self._previous, record.position = record.time_ns, self._passed
                self._passed += 1
                yield record
        except RecordError as error:
            self._errors.note(str(error))

    def _keep(self, records: Iterator[Record], may_end: bool = True) -> Iterator[Block]:
        matcher, span = self._query.matcher, self._query.span
        start_ns, end_ns = span.start_ms * 10**6, span.end_ms * 10**6
        tests, cursor, keeping = matcher.tests, self._cursor, not self._count_only
        block, seen, size = self._block, 0, 0
        for record in records:
            undated = record.time_ns == NO_TIME
            if (
                (undated or start_ns <= record.time_ns < end_ns)
                and (not tests or matcher.matches(record))
                and (not undated or self._date_by_key(record))
                and record.position >= cursor
            ):
                block.matched += 1
                if undated:
                    block.undated += 1
                if keeping:
                    block.records.append(record)
                    size += record.size
            seen += 1
            if seen == _MAX_RECORDS or size > _MAX_BYTES:
                seen = size = 0
                self._tick()
                if may_end:
                    yield from self._flush(record.position + 1)
                    block = self._block

    def _date_by_key(self, record: Record) -> bool:
        """Whether a record with no time of its own is kept."""
        start_ms, end_ms, span = self._stored.period_start_ms, self._stored.period_end_ms, self._query.span
        if start_ms is None or end_ms is None:
            self._errors.note(
                "a record has no readable time, and the key has none: set the archive's time_field or layout"
            )
            return False
        record.time_ns, record.undated = start_ms * 10**6, True
        return start_ms < span.end_ms and span.start_ms < end_ms

    def _flush(self, end: int) -> Iterator[Block]:
        self._tick()
        if end > self._cursor:
            block, self._block = self._block, Block()
            block.end = self._cursor = end
            yield block
