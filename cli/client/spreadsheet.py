"""Lines as CSV, in which no value from a log acts on a spreadsheet or on a terminal."""

import csv
import re
import sys
from collections.abc import Iterable
from typing import Any

from cli.client.output import text_of
from hydration_core.fields import readings
from hydration_core.text import printable

USUAL_COLUMNS = ("timestamp", "level", "service", "message")

# Some spreadsheets trim a cell first, and some take the full-width signs for the plain ones.
_FORMULA_START = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_BETWEEN_BREAKS_AND_TABS = re.compile(r"[^\n\t]+")


class CsvWriter:
    """Writes the header at once."""

    def __init__(self, columns: Iterable[str]) -> None:
        self._columns = list(columns)
        self._to_terminal = sys.stdout.isatty()
        self._writer = csv.writer(sys.stdout, quoting=csv.QUOTE_ALL)
        self._writer.writerow(map(self._cell, self._columns))

    def write(self, line: dict[str, Any]) -> None:
        self._writer.writerow(self._cell(_value(line, column)) for column in self._columns)

    def _cell(self, text: str) -> str:
        if _FORMULA_START.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
            text = "'" + text
        if self._to_terminal:
            return printable(text)
        # In a file, a stack trace keeps its shape inside its cell.
        return _BETWEEN_BREAKS_AND_TABS.sub(lambda run: printable(run[0]), text)


def _value(line: dict[str, Any], column: str) -> str:
    """A key of the line itself, or else the first label or facet of that name."""
    found = [line[column]] if column in line else readings([line["labels"], line["facets"]], column)
    return next((text_of(value) for value in found if value is not None), "")
