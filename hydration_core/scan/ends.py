"""When an object starts and ends, as its whole read shows, whatever the filters and shortcuts pass over."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from hydration_core.finding.late import Start
from hydration_core.finding.modified import is_modified_long_before, open_until_by_listing
from hydration_core.formats.dating import BY_KEY
from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.members import HeldBytes, ObjectBytes
from hydration_core.formats.reader import ObjectReader
from hydration_core.formats.unpacking import Watch
from hydration_core.packing.containers import container_of
from hydration_core.record import Record
from hydration_core.scan.pace import earliest_ms
from hydration_core.scan.samples import Sample, sample_of, times_of
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder.growth import Sampler
from hydration_core.storage.folder.rotation import is_packed
from hydration_core.time_range import Period

# What a check fetches at first. Of an object that is no larger, it sees the end too.
FIRST_BYTES = 16 * 1024
# What it has after a second request, if those show no dated record.
SECOND_BYTES = 64 * 1024
# In which the last dated line is sought. The second is for long lines and stack traces.
TAIL_SIZES = (4096, 256 * 1024)

_HEAD_BYTES = 1024
_LONGEST_HEAD = 4 * 2**20
# A last line with no line end comes in a block of its own, and so may the rest of a stack trace before it.
_LAST_BLOCKS = 4
# Of JSON. The last may be a straggler, or the lines may be in no order.
_LAST_LINES = 3
_SPREAD_LINES = 4
# A longer one is a batch, and costs too much to parse again.
_LONGEST_SAMPLED_LINE = 4096


class Ends(NamedTuple):
    """Times of dated records. Each is None where the read does not show it."""

    first_ms: int | None = None
    # The latest among a few of its last lines.
    last_ms: int | None = None
    # As a check would show it.
    earliest_ms: int | None = None


class EndsWatcher:
    """Give its `open` to a Reader, and ask for `ends` after each object that was read whole."""

    def __init__(self, *, to_remember: bool = False, is_in_bucket: bool = False) -> None:
        self._to_remember, self._is_in_bucket = to_remember, is_in_bucket
        self._reader: _WatchedReader | None = None
        # Of the latest object's text. By this a job knows a compressed file once it is decompressed,
        # and a bucket's plain object once it is compressed.
        self.unpacked = Sampler()

    def open(
        self, stored: StoredObject, source: ObjectBytes, settings: ArchiveSettings, errors: ReadErrors
    ) -> ObjectReader:
        self.unpacked = Sampler()
        self._reader = _WatchedReader(stored, source, settings, errors)
        if self._is_in_bucket and not is_packed(stored.key):
            self._reader.kept.watch = self.unpacked.watch
        elif stored.fingerprint is not None:
            self._reader.watch_unpacked = self.unpacked.watch
        return self._reader

    def ends(self, range_start_ms: int) -> Ends:
        """The end costs more. It is sought where the object starts before the range, or is to spare a check."""
        reader = self._reader
        if reader is None or (first_ms := reader.first_ms()) is None:
            return Ends()
        # Its statistics are not those of the whole object.
        if reader.has_packed_table():
            return Ends(first_ms, None if reader.has_skipped_rows else reader.ends(first_ms).last_ms)
        needs_end = first_ms < range_start_ms or (self._to_remember and reader.would_check_seek_end(first_ms))
        ends = reader.ends(first_ms) if needs_end else Ends(first_ms)
        if self._to_remember and ends.earliest_ms is None:
            return ends._replace(earliest_ms=reader.earliest_by_beginning(first_ms))
        return ends

    def times_at_end(self) -> list[int]:
        """Whatever the object starts with."""
        return self._reader.times_at_end() if self._reader else []


def records_of(reader: ObjectReader) -> Generator[Record, None, None]:
    for part in reader.parts():
        yield from reader.read(part.split()) if isinstance(part, Lines) else part


def start_of(records: Iterable[Record]) -> Start:
    has_undated = False
    for record in records:
        if not record.undated:
            return Start(record.time_ns // 10**6, has_undated)
        has_undated |= record.time_ns == BY_KEY
    return Start(None, has_undated)


def ends_of(stored: StoredObject, data: bytes, settings: ArchiveSettings, first_ms: int) -> Ends:
    """Unpacks the whole object, and parses only its last lines."""
    reader = _WatchedReader(stored, HeldBytes(stored.key, data), settings, ReadErrors(stored.key))
    for part in reader.parts():
        if not isinstance(part, Lines):
            deque(part, maxlen=0)
        elif reader.footer and not reader.passed:
            # A table's first row shows which of its statistics count.
            deque(chain(reader.read([part.line(0)]), reader.close_record()), maxlen=0)
            reader.pass_over(part, 1, part.count)
    return reader.ends(first_ms)


def times_in(stored: StoredObject, text: bytes, settings: ArchiveSettings) -> list[int]:
    """Of the dated records in some of the object's lines."""
    return list(times_of(records_in(stored, text, settings)))


def records_in(stored: StoredObject, text: bytes, settings: ArchiveSettings) -> Iterator[Record]:
    return records_of(ObjectReader(stored, HeldBytes(stored.key, text), settings, ReadErrors(stored.key)))


class _WatchedReader(ObjectReader):
    """Keeps the first and the last few lines, to read them again as an object of their own."""

    _head = b""
    _line_count = 0
    # Of the records that come with no lines, as protobuf's do.
    _first_ms: int | None = None
    _span: Period | None = None

    def __init__(
        self, stored: StoredObject, source: ObjectBytes, settings: ArchiveSettings, errors: ReadErrors
    ) -> None:
        self.kept = _KeptBeginning(source)
        self._last_blocks = deque[Lines](maxlen=_LAST_BLOCKS)
        super().__init__(stored, self.kept, settings, errors)

    def parts(self, wanted: Period | None = None) -> Iterator[Lines | Iterator[Record]]:
        for part in super().parts(wanted):
            if isinstance(part, Lines):
                if not self._last_blocks and not self.passed:
                    head = part.data[: part.data.find(b"\n", _HEAD_BYTES) + 1 or None]
                    self._head = head if len(head) <= _LONGEST_HEAD else b""
                if part.size >= max(TAIL_SIZES):
                    self._last_blocks.clear()
                self._last_blocks.append(part)
                self._line_count += part.count
                yield part
            else:
                yield self._watched(part)

    def read(self, lines: Iterable[bytes]) -> Iterator[Record]:
        records = super().read(lines)
        # Watching a small object's few records costs less than reading its first one again, as it does for a long one.
        if not self.passed and (self._stored.size <= FIRST_BYTES or not self._head):
            return self._first_watched(records)
        return records

    def first_ms(self) -> int | None:
        if self._head and self._first_ms is None:
            start = start_of(records_in(self._stored, self._head, self._settings))
            return None if start.has_undated else start.first_ms
        return self._first_ms

    def has_packed_table(self) -> bool:
        return self.has_table and container_of(self.kept.beginning) != "parquet"

    def would_check_seek_end(self, first_ms: int) -> bool:
        return self._stored.size <= FIRST_BYTES or open_until_by_listing(self._stored, first_ms) is None

    def ends(self, first_ms: int) -> Ends:
        """A small object's also show its earliest time."""
        throughout = self._times_throughout() if self._stored.size <= FIRST_BYTES else None
        times = self.times_at_end() if throughout is None else throughout
        # Even a time that looks like a wrong clock's counts, since such a read costs no more than its check.
        earliest = None if throughout is None else min([first_ms, *times])
        possible = [ms for ms in times if not is_modified_long_before(self._stored, ms)]
        return Ends(first_ms, max(possible or times, default=None), earliest)

    def _times_throughout(self) -> list[int] | None:
        """Of a small object. None for a zip that was read by ranges."""
        if self._line_count <= 2 or self.has_table:
            return self.times_at_end()
        if len(kept := self.kept.beginning) != self._stored.size:
            return None
        times = sample_of(self._stored, kept, self._settings).times
        return times if len(times) == self._line_count else times + self.times_at_end()

    def earliest_by_beginning(self, first_ms: int) -> int | None:
        """None where a check may sample other records than this read can."""
        kept = self.kept.beginning
        if self.has_table:
            stated = self.footer_times()
            return earliest_ms(Sample([first_ms, *stated], 1)) if stated else None
        for size in (FIRST_BYTES, min(SECOND_BYTES, self._stored.size)):
            if len(kept) < size:
                # A zip is read by ranges.
                return None
            sample = sample_of(self._stored, kept[:size], self._settings)
            if sample.times and not sample.is_too_short:
                return earliest_ms(sample)
        return None

    def times_at_end(self) -> list[int]:
        if self.passed == 1 and self._line_count <= 1 and self._first_ms is not None:
            return [self._first_ms]
        times = [self._span.start_ms, self._span.end_ms - 1] if self._span else []
        if blocks := self._last_blocks:
            lines = Lines(b"".join(each.data for each in blocks)) if len(blocks) > 1 else blocks[0]
            records = list(records_in(self._stored, _some_objects(lines), self._settings))
            times += times_of(records)
            if not records or records[-1].undated:
                times += self._times_with_tail(lines.data)
        return times + self.footer_times()

    def _times_with_tail(self, text: bytes) -> list[int]:
        """It is read after the head, which may hold a table's header."""
        for size in TAIL_SIZES:
            start = text.rfind(b"\n", 0, max(0, len(text) - size)) + 1
            times = times_in(self._stored, self._head + text[start:], self._settings)
            if not start or len(times) > len(times_in(self._stored, self._head, self._settings)):
                break
        return times

    def _first_watched(self, records: Iterator[Record]) -> Iterator[Record]:
        for record in records:
            if record.position == 0 and not record.undated:
                self._first_ms = record.time_ns // 10**6
            yield record

    def _watched(self, records: Iterator[Record]) -> Iterator[Record]:
        for record in self._first_watched(records):
            if not record.undated:
                moment = Period(record.time_ns // 10**6, record.time_ns // 10**6 + 1)
                self._span = moment.joined(self._span or moment)
            yield record


class _KeptBeginning:
    """ObjectBytes that keep what a check would have fetched."""

    def __init__(self, source: ObjectBytes) -> None:
        self.key, self.size, self.beginning = source.key, source.size, b""
        self.watch: Watch = iter
        self._source = source

    def chunks(self) -> Iterator[bytes]:
        for chunk in self.watch(self._source.chunks()):
            self.beginning += chunk[: SECOND_BYTES - len(self.beginning)]
            yield chunk

    def read(self, start: int, end: int) -> bytes:
        return self._source.read(start, end)


def _some_objects(lines: Lines) -> bytes:
    """Nothing, unless the last line is a JSON object. One needs no line before it to be understood."""
    last, end = list[bytes](), lines.size
    while end and len(last) < _LAST_LINES:
        last.insert(0, lines.line_at(end - 1))
        end -= len(last[0])
    if not last[-1].startswith(b"{"):
        return b""
    spread = dict.fromkeys(lines.line_at(n * end // _SPREAD_LINES) for n in range(_SPREAD_LINES) if end)
    others = [
        line for line in (*spread, *last[:-1]) if line.startswith(b"{") and len(line) <= _LONGEST_SAMPLED_LINE
    ]
    return b"".join([*others, last[-1]])
