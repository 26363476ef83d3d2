"""Makes whole records of a member's lines: what a line is can depend on the lines before it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import filterfalse

from hydration_core.formats.doubts import Doubts
from hydration_core.formats.errors import MAX_RECORD_BYTES, ReadErrors, RecordError
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.shapes.entry import Entry
from hydration_core.formats.shapes.parser import Parser, json_formats, with_size
from hydration_core.formats.shapes.tables import Table
from hydration_core.formats.starts import looks_like_one_object, starts_a_record
from hydration_core.formats.times import stamps
from hydration_core.formats.times.clock import Time
from hydration_core.formats.times.in_text import has_indentation
from hydration_core.formats.times.places import Place
from hydration_core.formats.times.quoting import is_quoted
from hydration_core.formats.unread_clocks import UnreadClocks
from hydration_core.record import JOINED_FACET

MAX_JOINED_LINES = 1000
_MAX_BLOCKS_HELD = 2


class Assembler:
    """Yields an Entry for each record, or None for one that is left out."""

    def __init__(self, parser: Parser, table: Table | None, errors: ReadErrors) -> None:
        self.parser = parser
        self.table = table
        self.doubts = Doubts(parser.reading, table)
        self.clocks = UnreadClocks(parser.reading, self.doubts)
        self._errors = errors
        # The text record that further lines would continue, and those lines.
        self._open: Entry | None = None
        self._further: list[bytes] = []
        self._further_bytes = 0
        # The time that was last stated, and its place. Lines passed over since then may hold a later one.
        self._last: tuple[Time, Place | None] | None = None
        self._passed_over: list[tuple[Lines, int, int]] = []
        self._blocks_held = 0

    def entries(self, lines: Iterable[bytes]) -> Iterator[Entry | None]:
        """The last record may be held back, until it is known to be whole."""
        for line in filterfalse(bytes.isspace, lines):
            if self.table and not (self.table.is_between_rows and looks_like_one_object(line)):
                yield from self._of_table(self.table, line)
                continue
            try:
                entries = self.parser.entries(line)
            except RecordError as error:
                self._errors.note(str(error))
                yield from self.close()
                yield None
                continue
            try:
                for entry in entries:
                    self.clocks.note(entry, line)
                    if self._is_quoted(entry, line):
                        entry.time = entry.place = None
                    if self._open:
                        if self._continues(self._open, entry, line):
                            self._further.append(line)
                            self._further_bytes += len(line)
                            continue
                        yield from self.close()
                    self._date(entry)
                    if entry.may_be_continued:
                        self._open = entry
                    else:
                        yield entry
            except RecordError as error:
                self._errors.note(str(error))

    def close(self) -> Iterator[Entry]:
        """The record that was held back."""
        entry, self._open = self._open, None
        if entry is None:
            return
        if self._further:
            record = entry.record
            record.message += "\n" + b"".join(self._further)[:-1].decode(errors="replace")
            record.facets[JOINED_FACET] = True
            record.size += self._further_bytes
            self._further, self._further_bytes = [], 0
        yield entry

    def finish(self) -> Iterator[Entry]:
        yield from self.close()
        if self.table:
            yield from (self._date(self._of_row(self.table, row)) for row in self.table.rest())
        if problem := self.clocks.problem():
            self._errors.note(problem)

    def pass_over(self, lines: Lines, start: int, end: int) -> None:
        """For lines that are one whole record each. Call `close` first."""
        if not self._passed_over or self._passed_over[-1][0] is not lines:
            self._blocks_held += 1
            if self._blocks_held % _MAX_BLOCKS_HELD == 0:
                self._last_stated()
        self._passed_over.append((lines, start, end))
        self.clocks.lines += end - start

    def _of_table(self, table: Table, line: bytes) -> Iterator[Entry]:
        if not table.is_row(line):
            self._last_stated()  # while the columns still mean the same
        for row in table.rows(line[:-1].decode(errors="replace")):
            entry = self._of_row(table, row)
            self.clocks.note(entry, line)
            yield self._date(entry)

    def _of_row(self, table: Table, row: str) -> Entry:
        return with_size(table.entry_of(row) or self.parser.of_text(row, len(row)), len(row))

    def _date(self, entry: Entry) -> Entry:
        if entry.time:
            self._last = entry.time, entry.place
            self._passed_over.clear()
        elif last := self._last_stated():
            entry.time, entry.is_inherited = last[0], True
        return entry

    def _continues(self, before: Entry, entry: Entry, line: bytes) -> bool:
        if not entry.may_continue or (entry.time and entry.may_be_continued and not _has_only_stamp(entry)):
            return False
        if len(self._further) + 1 == MAX_JOINED_LINES:
            return False
        if len(before.record.message) + self._further_bytes + len(line) > MAX_RECORD_BYTES:
            return False
        if _has_only_stamp(entry):
            follows_json = not self._further and _is_stamped_json(before)
            return not follows_json and _continues_after_stamp(before, entry)
        before_stated_time = before.time is not None and not before.is_inherited
        if line[0] in b" \t":
            return before_stated_time or entry.may_be_continued
        return before_stated_time and not starts_a_record(line)

    def _is_quoted(self, entry: Entry, line: bytes) -> bool:
        time, place, reading = entry.time, entry.place, self.parser.reading
        if not (time and place) or (place.is_first and not place.is_indented) or starts_a_record(line):
            return False
        return is_quoted(time, place, self._last_stated(), reading.clock, reading.text_times)

    def _last_stated(self) -> tuple[Time, Place | None] | None:
        while self._passed_over:
            lines, start, end = self._passed_over.pop()
            for line in map(lines.line, reversed(range(start, end))):
                if (entry := self._by_itself(line)) and entry.time:
                    self.doubts.note(entry, entry.format in json_formats(), line)
                if entry and entry.time:
                    self._date(entry)
                    break
        return self._last

    def _by_itself(self, line: bytes) -> Entry | None:
        if self.table and not looks_like_one_object(line):
            return self._of_row(self.table, line[:-1].decode(errors="replace"))
        with suppress(RecordError):
            return next(iter(self.parser.entries(line)), None)
        return None


def _has_only_stamp(entry: Entry) -> bool:
    return entry.place is not None and entry.place.spelling == stamps.ALONE


def _is_stamped_json(entry: Entry) -> bool:
    return bool(looks_like_one_object(stamps.without_stamp(entry.record.message).encode()))


def _continues_after_stamp(before: Entry, entry: Entry) -> bool:
    """As the line would with no stamp, but only if it came with the one before."""
    assert entry.time
    if not stamps.came_together(before.record.message, entry.time) or _is_stamped_json(entry):
        return False
    return has_indentation(stamps.without_stamp(entry.record.message)) or not _has_only_stamp(before)
