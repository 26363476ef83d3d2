"""Reads one object: unpack, frame, parse, assemble and date. This is the plain path, which defines the records."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import cache, partial

from hydration_core.formats.assembly import Assembler
from hydration_core.formats.dating import Dating
from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.framing.buffer import Buffer
from hydration_core.formats.framing.framer import Framer
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.members import Footer, Member, ObjectBytes, SkippedRows
from hydration_core.formats.recognised import Recognised
from hydration_core.formats.second_look import SecondLook
from hydration_core.formats.shapes import tables, user_pattern
from hydration_core.formats.shapes.entry import Entry
from hydration_core.formats.shapes.object_keys import KeyRoles
from hydration_core.formats.shapes.parser import Parser
from hydration_core.formats.shapes.reading import Reading
from hydration_core.formats.times.clock import Clock, Time
from hydration_core.formats.times.in_fields import may_hold_time
from hydration_core.formats.times.in_text import TextTimes
from hydration_core.formats.unpacking import Watch, unpack
from hydration_core.packing import compression, content
from hydration_core.record import Record
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import Period

# A member's first lines show its header and its writer's habits.
_FIRST_LINES_BYTES = 64 * 1024


class ObjectReader:
    """Take `parts` in turn. Give each block of lines to `read` before taking the next part."""

    assembler: Assembler

    def __init__(
        self, stored: StoredObject, source: ObjectBytes, settings: ArchiveSettings, errors: ReadErrors
    ) -> None:
        self.recognised = Recognised(settings)
        self.watch_unpacked: Watch = iter
        # Bytes of text: how many have been unpacked, and how many of those are in the parts so far.
        self.unpacked_bytes = self.framed_bytes = 0
        # Of the table that is being read.
        self.footer: Footer | None = None
        # Whether any has been read or passed, and whether rows of one were passed unread.
        self.has_table = self.has_skipped_rows = False
        self.key_period = stored.period
        self._stored, self._source, self._settings, self._errors = stored, source, settings, errors
        self._clock = Clock(settings, self.key_period, stored.modified_ms, stored.key)
        # Not a method: a cycle through this reader would keep its blocks until the next full collection.
        self._dating = Dating(settings, self._clock, errors, partial(stated_times, stored, source, settings))

    @property
    def passed(self) -> int:
        """How many records are behind us: the position of the next one."""
        return self._dating.passed

    def parts(self, wanted: Period | None = None) -> Iterator[Lines | Iterator[Record]]:
        """A table's rows may be passed unread where their times are all outside `wanted`."""
        for part in self._parts(wanted):
            yield part if isinstance(part, Lines) else self._records(part)
        if self.passed and (problem := self.recognised.problem()):
            self._errors.note(problem)

    def problem_so_far(self) -> str | None:
        """Why the object would fail if it ended here, for one who reads only its start."""
        of_clocks = self.assembler.clocks.problem() if hasattr(self, "assembler") else None
        return self._errors.first_cause or of_clocks or self.recognised.problem()

    def footer_times(self) -> list[int]:
        """The earliest and the latest in a table's statistics, of the columns that have given its rows' times."""
        spans = self.footer.spans if self.footer else {}
        stated = [spans[name] for name in self.recognised.time_fields if name in spans]
        return [ms for span in stated for ms in (span.start_ms, span.end_ms - 1)]

    def read(self, lines: Iterable[bytes]) -> Iterator[Record]:
        return self._records(self.assembler.entries(lines))

    def close_record(self) -> Iterator[Record]:
        """The record that was held back in case further lines follow."""
        return self._records(self.assembler.close())

    def pass_over(self, lines: Lines, start: int, end: int) -> None:
        """Counts lines that are one whole record each, without reading them. Call `close_record` first."""
        self.assembler.pass_over(lines, start, end)
        self._dating.passed += end - start

    def _records(self, entries: Iterable[Entry | None]) -> Iterator[Record]:
        return self._dating.records(map(self._noted, entries))

    def _noted(self, entry: Entry | None) -> Entry | None:
        if entry:
            self.recognised.note(entry)
        return entry

    def _parts(self, wanted: Period | None) -> Generator[Lines | Iterator[Entry], None, None]:
        is_out_of_range = partial(self._is_out_of_range, wanted)
        for member in unpack(self._source, self._errors, is_out_of_range, self.watch_unpacked):
            self.has_table |= isinstance(member, SkippedRows) or member.footer is not None
            if isinstance(member, SkippedRows):
                self.has_skipped_rows = True
                self._dating.passed += member.count
                yield iter(())
            else:
                yield from self._of_member(member)

    def _of_member(self, member: Member) -> Iterator[Lines | Iterator[Entry]]:
        self.footer = member.footer
        if member.container:
            self.recognised.formats[member.container] = None
        start, chunks = compression.peek(member.chunks, content.HEAD_BYTES)
        if content.is_protobuf(start):
            # Loaded only here, since protobuf is slow to import.
            from hydration_core.formats.shapes import otlp_protobuf

            yield otlp_protobuf.entries(chunks, self._errors, self._reading(member, b""))
            return
        buffer = Buffer(chunks, self._errors)
        head = buffer.head(_FIRST_LINES_BYTES)
        reading = self._reading(member, head)
        first_lines = reading.text_times.first_lines
        table = None if head.startswith(b"{") else tables.table_in(first_lines(), reading)
        parser = Parser(reading)
        self.assembler = Assembler(parser, table, self._errors)

        def is_text_log() -> bool:
            return table is not None or reading.text_times.is_log()

        of_earlier_members = self.unpacked_bytes
        for lines in Framer(buffer, self._errors, is_text_log, parser.reads_json).blocks():
            self.framed_bytes = of_earlier_members + buffer.tell()
            self.unpacked_bytes = self.framed_bytes + buffer.unread
            yield lines
            # A long line must be gone before the next one is framed.
            del lines
        yield self.assembler.finish()

    def _reading(self, member: Member, head: bytes) -> Reading:
        settings, clock = self._settings, self._clock
        if member.modified_ms:
            clock = Clock(settings, self.key_period, member.modified_ms, f"{self._stored.key}/{member.name}")
        first_lines = cache(
            lambda: [line.decode(errors="replace") for line in head.split(b"\n") if line.strip()]
        )
        keys = KeyRoles(settings, self._stored.key, member.typed_times)
        pattern = user_pattern.compile_pattern(settings.pattern) if settings.pattern else None
        return Reading(settings, clock, TextTimes(clock, first_lines), keys, pattern)

    def _is_out_of_range(
        self, wanted: Period | None, names: tuple[str, ...], spans: dict[str, Period]
    ) -> bool:
        keys = KeyRoles(self._settings, self._stored.key).in_any_order(frozenset(names)).times
        candidates = may_hold_time(names, keys)
        if (
            wanted is None
            or self._clock.format
            or not candidates
            or any(c not in spans or spans[c].overlaps(wanted) for c in candidates)
        ):
            return False
        # A time that is far from the key's could lose to one in a nested field.
        is_near = any(all(self._clock.is_near(ms * 10**6) for ms in spans[name]) for name in candidates)
        if not is_near and candidates != (keys.given,):
            return False
        self.recognised.note_time_field(candidates[0])
        return True


def stated_times(
    stored: StoredObject, source: ObjectBytes, settings: ArchiveSettings, errors: ReadErrors | None = None
) -> Iterator[Time]:
    """The records' own times, by a second reading. With no `errors`, those are left for the first to meet."""
    second = ObjectReader(stored, SecondLook(source), settings, errors or ReadErrors(stored.key))
    with closing(second._parts(None)) as parts:
        for part in parts:
            for entry in second.assembler.entries(part.split()) if isinstance(part, Lines) else part:
                if entry and entry.time and not entry.is_inherited:
                    yield entry.time
