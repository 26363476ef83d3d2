"""Chooses the lines of a block that the plain path must read, and counts the others as records passed.

A line is passed over only if it is surely one whole record, which surely does not match or is only counted.
"""

from bisect import bisect_left
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

from hydration_core.filters.matcher import Condition
from hydration_core.formats import declared
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.reader import ObjectReader
from hydration_core.record import Record
from hydration_core.scan.fast import odd_lines
from hydration_core.scan.fast.json_columns import JsonColumns
from hydration_core.scan.fast.native_blocks import NativeBlocks
from hydration_core.scan.fast.prefilter import Prefilter
from hydration_core.scan.fast.text_columns import TextColumns
from hydration_core.scan.fast.verdicts import Bounds, Judge, Verdicts
from hydration_core.time_range import TimeRange

# An object's first lines are read one by one, until it is known what they are.
_MOST_FIRST_LINES = 8
# For fewer lines than this, setting up the columns costs more than it saves.
_MIN_LINES_FOR_COLUMNS = 8


class _Choice(NamedTuple):
    """Lines by their numbers in the block, in order."""

    # They are in range and match.
    sure: Sequence[int]
    # The plain path must read these.
    unsure: Sequence[int]
    lines: Sequence[bytes] | dict[int, bytes]


class Shortcuts:
    """It learns from block to block, so it serves one thread."""

    def __init__(self, conditions: Sequence[Condition], span: TimeRange, count_only: bool) -> None:
        usable = [each for each in conditions if each.field not in declared.READING_FACETS]
        self._has_columns = len(usable) == len(conditions)
        self._has_filters = bool(conditions)
        self._count_only = count_only
        self._bounds = Bounds(span.start_ms * 10**6, span.end_ms * 10**6)
        judges = list(map(Judge, usable))
        self._json = Prefilter(usable, is_text=False), JsonColumns(judges, self._bounds)
        self._text = Prefilter(usable, is_text=True), TextColumns(judges, self._bounds)
        self._natives = NativeBlocks()
        self._last_was_in_range = True

    def read(self, reader: ObjectReader, lines: Lines, cursor: int) -> Iterator[Record | int]:
        """As `reader.read`, less records that cannot match. A number stands for that many matches."""
        lines = yield from self._read_first_lines(reader, lines)
        if not lines.count:
            return
        if declared.counts_json_lines(reader) and odd_lines.is_mostly_json(lines):
            is_json, odd = True, odd_lines.among_json(lines)
        elif starts := declared.text_starts(reader, lines):
            is_json, odd = False, None
        else:
            yield from reader.read(lines.split())
            return
        prefilter, columns = self._json if is_json else self._text
        picked = prefilter.pick(lines)
        candidates = (
            lines if picked is None else Lines(b"".join(picked.values()), len(picked), lines.all_objects)
        )
        # With no filter, the columns pay only for lines that are counted, delivered already or out of range.
        drops = self._has_filters or self._count_only or cursor > reader.passed or not self._last_was_in_range
        if self._has_columns and drops and candidates.count >= _MIN_LINES_FOR_COLUMNS:
            verdicts = columns.judge(candidates, reader.assembler)
        else:
            verdicts = Verdicts([], range(candidates.count))
        if is_json and not odd and not verdicts.unsure and self._count_only and cursor <= reader.passed:
            yield from self._pass_over(reader, lines, 0, lines.count)
            yield len(verdicts.sure)
            return
        if len(verdicts.unsure) == lines.count and not is_json:
            yield from self._noting_range(reader.read(lines.split()))
            return
        if odd is None:
            is_uniform = picked is None and not verdicts.unsure and verdicts.are_whole_records
            odd = odd_lines.edges(lines) if is_uniform else odd_lines.among_text(lines, starts)
        choice = _choose(lines, picked, verdicts, odd)
        records = self._read_natives(reader, lines, choice, cursor) if is_json and not odd else None
        yield from self._noting_range(records or self._read_choice(reader, lines, choice, cursor))

    def _read_first_lines(self, reader: ObjectReader, lines: Lines) -> Generator[Record, None, Lines]:
        """Returns the rest."""
        end = count = 0
        while count < min(lines.count, _MOST_FIRST_LINES) and not declared.is_settled(reader):
            line = lines.line_at(end)[1]
            yield from reader.read([line])
            end, count = end + len(line), count + 1
        return Lines(lines.data[end:], lines.count - count, lines.all_objects) if count else lines

    def _read_natives(
        self, reader: ObjectReader, lines: Lines, choice: _Choice, cursor: int
    ) -> Iterator[Record] | None:
        if self._count_only or cursor >= reader.passed + lines.count or not declared.has_native_lines(reader):
            return None
        numbers = sorted([*choice.sure, *choice.unsure])
        records = self._natives.records([choice.lines[number] for number in numbers])
        return self._numbered(reader, lines, numbers, records) if records else None

    def _numbered(
        self, reader: ObjectReader, lines: Lines, numbers: list[int], records: list[Record]
    ) -> Iterator[Record]:
        yield from reader.close_record()
        first = reader.passed
        for record, number in zip(records, numbers, strict=True):
            record.position = first + number
        reader.pass_over(lines, 0, lines.count)
        yield from records

    def _read_choice(
        self, reader: ObjectReader, lines: Lines, choice: _Choice, cursor: int
    ) -> Iterator[Record | int]:
        """Reads the unsure lines. Between them, the sure ones are counted if that is enough."""
        start = 0
        run: list[bytes] = []
        for end in [*choice.unsure, lines.count]:
            if start < end:
                yield from reader.read(run)
                yield from reader.close_record()
                run = []
                sure = choice.sure[bisect_left(choice.sure, start) : bisect_left(choice.sure, end)]
                if reader.passed + end - start <= cursor:
                    sure = []
                elif self._count_only and cursor <= reader.passed:
                    yield len(sure)
                    sure = []
                for number in sure:
                    yield from self._pass_over(reader, lines, start, number)
                    yield from reader.read([choice.lines[number]])
                    start = number + 1
                yield from self._pass_over(reader, lines, start, end)
            if end < lines.count:
                run.append(choice.lines[end])
            start = end + 1
        yield from reader.read(run)

    def _pass_over(self, reader: ObjectReader, lines: Lines, start: int, end: int) -> Iterator[Record]:
        if start < end:
            yield from reader.close_record()
            reader.pass_over(lines, start, end)

    def _noting_range(self, records: Iterator[Record | int]) -> Iterator[Record | int]:
        record = None
        for record in records:
            yield record
        self._last_was_in_range = isinstance(record, Record) and self._bounds.holds(record.time_ns)


def _choose(
    lines: Lines, picked: dict[int, bytes] | None, verdicts: Verdicts, odd: dict[int, bytes]
) -> _Choice:
    """`picked` and `odd` are lines by their offsets. The verdicts are on the picked lines, or else on all."""
    if picked is None:
        to_read = set(lines.numbers(sorted(odd))).union(verdicts.unsure)
        sure = [number for number in verdicts.sure if number not in to_read] if odd else verdicts.sure
        return _Choice(sure, sorted(to_read), lines.split())
    offsets = list(picked)
    unsure = {offsets[index] for index in verdicts.unsure} | odd.keys()
    wanted = sorted(unsure.union(offsets[index] for index in verdicts.sure))
    numbers = dict(zip(wanted, lines.numbers(wanted), strict=True))
    return _Choice(
        [number for offset, number in numbers.items() if offset not in unsure],
        [number for offset, number in numbers.items() if offset in unsure],
        {number: picked.get(offset) or odd[offset] for offset, number in numbers.items()},
    )
