"""Chooses the lines of a block that the plain path must read, and counts the others as records passed.

A line is passed over only if it is surely one whole record, which surely does not match or is only counted.
"""

from bisect import bisect_left
from collections.abc import Generator, Iterator, Sequence
from itertools import filterfalse

from hydration_core.filters.matcher import Node
from hydration_core.formats import declared
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.reader import ObjectReader
from hydration_core.formats.starts import RecordStart
from hydration_core.record import Record
from hydration_core.scan.fast import failing_lines, odd_lines
from hydration_core.scan.fast.choice import Choice
from hydration_core.scan.fast.exclusions import Exclusions
from hydration_core.scan.fast.json_columns import JsonColumns
from hydration_core.scan.fast.named_values import fit_to_pick_by
from hydration_core.scan.fast.native_blocks import NativeBlocks
from hydration_core.scan.fast.prefilter import Prefilter
from hydration_core.scan.fast.text_columns import TextColumns
from hydration_core.scan.fast.verdicts import Bounds, has_columns
from hydration_core.source import ArchiveSettings
from hydration_core.time_range import TimeRange

# An object's first lines are read one by one, until it is known what they are.
_MOST_FIRST_LINES = 8

_Found = Iterator[Record | int]


class Shortcuts:
    """It learns from block to block, so it serves one thread."""

    def __init__(
        self, conditions: Sequence[Node], settings: ArchiveSettings, span: TimeRange, count_only: bool
    ) -> None:
        usable = list(filter(has_columns, conditions))
        others = list(filterfalse(has_columns, conditions))
        self._json_exclusions = Exclusions(others, is_text=False)
        self._text_exclusions = Exclusions(others, is_text=True)
        # A line that is only counted need not be read, once it is known to pass.
        self._has_columns = bool(usable) or not others or (count_only and self._json_exclusions.cover_all)
        self._has_filters = bool(conditions)
        self._count_only = count_only
        self._bounds = Bounds(span.start_ms * 10**6, span.end_ms * 10**6)
        self._json_prefilter = Prefilter(
            conditions, is_text=False, named=fit_to_pick_by(conditions, settings)
        )
        self._text_prefilter = Prefilter(conditions, is_text=True)
        self._json_columns = JsonColumns(usable, self._bounds)
        self._text_columns = TextColumns(usable, self._bounds)
        self._natives = NativeBlocks()
        self._last_was_in_range = True

    def read(self, reader: ObjectReader, lines: Lines, cursor: int) -> _Found:
        """As `reader.read`, less records that cannot match. A number stands for that many matches."""
        lines = yield from self._read_first_lines(reader, lines)
        if not lines.size:
            return
        found: _Found
        if failing_lines.may_hold_long_line(lines):
            found = reader.read(lines.split())
        elif declared.counts_json_lines(reader) and odd_lines.is_mostly_json(lines):
            found = self._read_json(reader, lines, cursor)
        elif starts := declared.text_starts(reader, lines):
            choice = self._choose_text(reader, lines, cursor, starts)
            choice = choice.with_unsure(failing_lines.marked(lines, reader))
            found = self._read_choice(reader, lines, choice, cursor)
        else:
            found = reader.read(lines.split())
        record = None
        for record in found:
            yield record
        self._last_was_in_range = isinstance(record, Record) and self._bounds.holds(record.time_ns)

    def _read_first_lines(self, reader: ObjectReader, lines: Lines) -> Generator[Record, None, Lines]:
        """Returns the rest."""
        end = count = 0
        while count < _MOST_FIRST_LINES and end < lines.size and not declared.is_settled(reader):
            line = lines.line_at(end)
            yield from reader.read([line])
            end, count = end + len(line), count + 1
        return lines.after(end) if count else lines

    def _read_json(self, reader: ObjectReader, lines: Lines, cursor: int) -> _Found:
        picked = self._json_prefilter.pick(lines)
        candidates = _candidates(lines, picked)
        choice = Choice.all_of(candidates)
        if self._columns_pay(reader, candidates, cursor):
            choice = self._json_columns.choose(candidates, reader.assembler)
            choice = choice.with_unsure(self._json_exclusions.in_doubt(candidates, choice.sure))
        odd = odd_lines.among_json(lines) | failing_lines.marked(lines, reader)
        if self._count_only and cursor <= reader.passed and not (odd or choice.unsure):
            return self._pass_over(reader, lines, 0, lines.count, then=[len(choice.sure)])
        choice = (choice if picked is None else choice.within(lines, list(picked))).with_unsure(odd)
        makes_records = not self._count_only and cursor < reader.passed + lines.count
        if makes_records and not odd and declared.has_native_lines(reader):
            numbers = sorted([*choice.sure, *choice.unsure])
            if records := self._natives.records(lines.some(numbers)):
                return self._numbered(reader, lines, numbers, records)
        return self._read_choice(reader, lines, choice, cursor)

    def _choose_text(
        self, reader: ObjectReader, lines: Lines, cursor: int, starts: tuple[RecordStart, ...]
    ) -> Choice:
        picked = self._text_prefilter.pick(lines)
        candidates = _candidates(lines, picked)
        choice = Choice.all_of(candidates)
        if self._columns_pay(reader, candidates, cursor):
            choice = self._text_columns.choose(candidates, reader.assembler)
            choice = choice.with_unsure(self._text_exclusions.in_doubt(candidates, choice.sure))
        if picked is not None:
            odd = odd_lines.among_text(lines, starts)
            return choice.within(lines, list(picked)).with_unsure(odd)
        # The columns have seen each line that they do not doubt start a record.
        return choice.with_unsure(odd_lines.with_lines_continued(lines, choice.unsure))

    def _columns_pay(self, reader: ObjectReader, candidates: Lines, cursor: int) -> bool:
        """With no filter, they pay only for lines that are counted, delivered already or out of range."""
        drops = self._has_filters or self._count_only or cursor > reader.passed or not self._last_was_in_range
        return self._has_columns and drops and candidates.count > 0

    def _numbered(
        self, reader: ObjectReader, lines: Lines, numbers: list[int], records: list[Record]
    ) -> _Found:
        yield from reader.close_record()
        first = reader.passed
        for record, number in zip(records, numbers, strict=True):
            record.position = first + number
        reader.pass_over(lines, 0, lines.count)
        yield from records

    def _read_choice(self, reader: ObjectReader, lines: Lines, choice: Choice, cursor: int) -> _Found:
        """Reads the unsure lines. Between them, the sure ones are counted if that is enough."""
        start = 0
        run: list[int] = []
        for end in [*choice.unsure, lines.count]:
            if start < end:
                yield from reader.read(lines.some(run))
                yield from reader.close_record()
                run = []
                sure = choice.sure[bisect_left(choice.sure, start) : bisect_left(choice.sure, end)]
                if reader.passed + end - start <= cursor:
                    sure = []
                elif self._count_only and cursor <= reader.passed:
                    yield len(sure)
                    sure = []
                for number, line in zip(sure, lines.some(sure), strict=True):
                    yield from self._pass_over(reader, lines, start, number)
                    yield from reader.read([line])
                    start = number + 1
                yield from self._pass_over(reader, lines, start, end)
            if end < lines.count:
                run.append(end)
            start = end + 1
        yield from reader.read(lines.some(run))

    def _pass_over(
        self, reader: ObjectReader, lines: Lines, start: int, end: int, then: Sequence[int] = ()
    ) -> _Found:
        if start < end:
            yield from reader.close_record()
            reader.pass_over(lines, start, end)
        yield from then


def _candidates(lines: Lines, picked: dict[int, bytes] | None) -> Lines:
    return lines if picked is None else Lines(b"".join(picked.values()), len(picked), lines.all_objects)
