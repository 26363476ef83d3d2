"""Text with a header that names its columns: W3C's `#Fields`, VPC flow logs, CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import msgspec

from hydration_core.formats.errors import MAX_RECORD_BYTES
from hydration_core.formats.shapes.entry import Entry, add, typed
from hydration_core.formats.shapes.reading import Reading
from hydration_core.formats.times.in_fields import own_time
from hydration_core.formats.times.names import time_name

W3C, FLOW, CSV = "w3c", "vpc-flow", "csv"

_HEADER_WITHIN_LINES = 5
_ROWS_SAMPLED = 5
_MAX_ROW_LINES = 1000
_MAX_COLUMNS = 10_000
_MAX_NAME_LENGTH = 100
_FIELDS = re.compile(r"#fields[:\t]\s*", re.IGNORECASE)
_LIKE_A_TIME = re.compile(r"\d\d[-/.:]\d|\d{8}|\d{4} \d")
_DECIMAL_COMMA = re.compile(r":\d\d,\d{3}[ \]:]")
_FLOW_HEADER = re.compile(r"[a-z][a-z0-9_-]*+(?: [a-z][a-z0-9_-]*+|(?!))++ *")
_FLOW_NAMES = re.compile(r"\b(?:srcaddr|dstaddr|interface.id|log.status|account.id|tgw.id)\b")

csv.field_size_limit(2 * MAX_RECORD_BYTES)


class Table:
    """Every line under the header is one record, unless it is a header again, a comment or empty."""

    def __init__(
        self, name: str, header: str, separator: str, reading: Reading, lines_above: int = 0
    ) -> None:
        self.name = name
        # A quoted value may span lines.
        self.has_quoting = name == CSV
        self._separator = separator
        self._reading = reading
        self._lines_above = lines_above
        self._set_header(header)
        cell = rf'(?:"(?:[^"]++|""|(?!))*+"[^{separator}]*+|(?!")[^{separator}]*+){separator}'
        self._ends_in_quotes = re.compile(rf'(?:{cell}|(?!))*+"(?:[^"]++|""|(?!))*+').fullmatch
        self._held: list[str] = []
        self._held_length = 0

    @property
    def is_between_rows(self) -> bool:
        return not (self._held or self._lines_above)

    @property
    def row_start(self) -> bytes:
        """A pattern for lines that are a row, unless a quoted value is open."""
        names = "|".join(map(re.escape, sorted(self._names)))
        return rf'(?!(?:{names}) *{self._separator})[^\s#,;"{{]'.encode()

    def is_row(self, line: bytes) -> bool:
        return self._starts_as_row(line) is not None

    def rows(self, line: str) -> Iterator[str]:
        """The rows that are complete with this line."""
        if self._lines_above:
            self._lines_above -= 1
            return
        # A stray quote must not swallow the rows after it.
        if self._held and (self._is_whole_row(line) or not self._has_room_for(line)):
            yield from self.rest()
        if self._held or (self.has_quoting and '"' in line):
            is_open = self._ends_in_quotes('"' + line if self._held else line)
            self._held.append(line)
            self._held_length += len(line)
            if is_open:
                return
            line = self._take_held()
        if self.name == W3C and line.startswith("#"):
            if match := _FIELDS.match(line):
                self._set_header(line[match.end() :])
        elif not self._starts_as_row(line.encode()) and sorted(self._names_in(line)) == sorted(self._names):
            self._set_header(line)
        elif line.strip(self._separator + ' "'):
            yield line

    def rest(self) -> Iterator[str]:
        if self._held:
            yield self._take_held()

    def entry_of(self, row: str) -> Entry | None:
        """None for a line that is not of this table's columns."""
        cells = self._cells(row)
        if len(cells) < min(2, len(self._names)):
            return None
        fields: dict[str, object] = {}
        for name, cell in zip(self._names, cells, strict=False):
            if name and cell != "-" and (cell or self.name == CSV):
                add(fields, name, typed(cell.rstrip(" ")))
        times = self._reading.keys.of(tuple(fields)).times
        if self.name == FLOW and "start" in fields:
            times = msgspec.structs.replace(times, known="start")
        found = own_time(fields, times, self._reading.clock)
        entry = Entry.of(found.time if found else None, self.name, row, {}, fields)
        entry.time_field = found.name if found else ""
        return entry

    def _set_header(self, header: str) -> None:
        if self.name == W3C:
            self._separator = "\t" if "\t" in header else "," if "," in header else " "
        self._names = self._names_in(header)
        self._starts_as_row = re.compile(self.row_start).match

    def _names_in(self, header: str) -> tuple[str, ...]:
        return tuple(name.strip() for name in _split(header.strip(" "), self._separator))

    def _cells(self, row: str) -> list[str]:
        if self.name == CSV:
            return _split(row, self._separator)
        # CloudFront names its columns with spaces between them, and separates its values with tabs.
        separator = "\t" if "\t" in row else self._separator
        cells = row.split(separator, _MAX_COLUMNS)
        return cells if len(cells) == len(self._names) else _split(row, separator)

    def _is_whole_row(self, line: str) -> bool:
        if line.count('"') % 2 or len(self._cells(line)) != len(self._names):
            return False
        entry = self.entry_of(line)
        return entry is not None and entry.time is not None

    def _has_room_for(self, line: str) -> bool:
        return len(self._held) < _MAX_ROW_LINES and self._held_length + len(line) <= MAX_RECORD_BYTES

    def _take_held(self) -> str:
        row, self._held, self._held_length = "\n".join(self._held), [], 0
        return row


def table_in(first_lines: list[str], reading: Reading) -> Table | None:
    """The table whose header is among an object's first lines."""
    forced = reading.settings.format
    if forced in (None, W3C):
        for line in first_lines:
            if match := _FIELDS.match(line):
                return Table(W3C, line[match.end() :], " ", reading)
            if not line.startswith("#"):
                break
    first = first_lines[0] if first_lines else ""
    if (
        forced in (None, FLOW)
        and _FLOW_HEADER.fullmatch(first)
        and len(_FLOW_NAMES.findall(first)) >= 2 - bool(forced)
    ):
        return Table(FLOW, first, " ", reading)
    if forced not in (None, CSV):
        return None
    for number, line in enumerate(first_lines[:_HEADER_WITHIN_LINES]):
        if line.lstrip().startswith(("{", "[")) or reading.text_times.leftmost(line):
            break
        for separator in sorted(",\t;", key=line.count, reverse=True):
            if _is_header(line, first_lines[number + 1 :], separator, reading):
                return Table(CSV, line, separator, reading, lines_above=number)
    return None


def _is_header(line: str, lines_below: list[str], separator: str, reading: Reading) -> bool:
    names = [name.strip() for name in _split(line, separator)]
    if len(names) < 2 or any(len(name) > _MAX_NAME_LENGTH or "=" in name for name in names):
        return False
    if separator == "," and lines_below and _DECIMAL_COMMA.search(lines_below[0]):
        return False
    below = (each + "\n" for each in lines_below if each.strip(separator + ' "'))
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows += islice(csv.reader(below, delimiter=separator, skipinitialspace=True), _ROWS_SAMPLED)
    if rows and _width(rows[0], len(names)) != _width(names, len(rows[0])):
        return False
    if reading.settings.format == CSV:
        return True
    # Prose has commas too, and the word `time`. Under a header, the column also holds digits.
    columns = [at for at, name in enumerate(names) if time_name(name) or name == reading.settings.time_field]
    if not rows:
        return any(" " not in names[at] for at in columns)
    whole_rows = [row for row in rows if abs(len(row) - len(names)) <= (not row[-1] or not names[-1])]
    return any(_LIKE_A_TIME.search(row[at]) for row in whole_rows for at in columns if at < len(row))


def _width(cells: list[str], other: int) -> int:
    """A separator at the end of only the header, or only the rows, adds no column."""
    return len(cells) - (len(cells) == other + 1 and not cells[-1])


def _split(row: str, separator: str) -> list[str]:
    if row.count(separator) < _MAX_COLUMNS:
        with suppress(csv.Error):
            return next(csv.reader([row], delimiter=separator, skipinitialspace=True), [])
    return row.split(separator, _MAX_COLUMNS)
