"""A list of values from a file, for `in @file` in a query."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cli.client.output import note
from hydration_core.errors import InvalidError

_MAX_BYTES = 16 * 2**20
_SEPARATOR = re.compile("[,;\t]")
# As a spreadsheet writes it.
_QUOTED_CELL = re.compile('"((?:[^"]|"")*+)"')
# Files that were joined keep their BOMs, and text from a web page can bring marks that have no width.
_UNSEEN = "\ufeff\u200b\u200e\u200f\u2060"
_NAME = re.compile(r"[^\d@.:]+")
# How a spreadsheet saves a number of twelve digits or more.
_ROUNDED_NUMBER = re.compile(r"[1-9](?:[.,][0-9]{1,5})?E\+[1-9][0-9]")


def read_list(name: str) -> dict[str, int]:
    """Each value once, with the number of its first line."""
    lines = [line.strip().strip(_UNSEEN).strip() for line in re.split("\r\n?|\n", _text_of(name))]
    _refuse_columns(name, lines)
    values: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        if value := _unquoted(line):
            values.setdefault(value, number)
    if not values:
        raise InvalidError(f"{name} holds no value")
    for doubt in _doubts(values):
        note(f"hydration: {name}, {doubt}")
    return values


def _doubts(values: dict[str, int]) -> Iterator[str]:
    """About lines that are taken as they stand, and may not be meant so."""
    first, *others = values
    if others and _NAME.fullmatch(first) and not any(map(_NAME.fullmatch, others)):
        yield f"line {values[first]}: {first[:100]!r} is taken as a value. If it is a heading, remove it"
    if rounded := next(filter(_ROUNDED_NUMBER.fullmatch, values), None):
        yield f"line {values[rounded]}: a spreadsheet may have rounded {rounded}. If so, save that column as text"


def _refuse_columns(name: str, lines: list[str]) -> None:
    """Taken as values, the rows of a table would find nothing, and say nothing."""
    rows = [
        at for at, line in enumerate(lines, 1) if _SEPARATOR.search(line) and not _QUOTED_CELL.fullmatch(line)
    ]
    if 2 * len(rows) > len(lines) - lines.count(""):
        raise InvalidError(
            f"{name} seems to have several columns, as in line {rows[0]}: write one value on each line,"
            " in double quotes if it holds a comma, a semicolon or a tab"
        )


def _unquoted(line: str) -> str:
    if cell := _QUOTED_CELL.fullmatch(line):
        return cell[1].replace('""', '"').strip()
    return line[1:-1] if re.fullmatch("'[^']*'", line) else line


def _text_of(name: str) -> str:
    try:
        with Path(name).expanduser().open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise InvalidError(f"cannot read {name}: {error.strerror}") from None
    except RuntimeError:
        raise InvalidError(f"cannot read {name}: that home folder is unknown") from None
    if len(data) > _MAX_BYTES:
        raise InvalidError(f"{name} is larger than 16 MiB")
    # PowerShell's > writes UTF-16.
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    with suppress(UnicodeDecodeError):
        # UTF-16 with no BOM passes for UTF-8, with a NUL beside each letter.
        if "\0" not in (text := data.decode("utf-16" if is_wide else "utf-8")):
            return text
    raise InvalidError(f"{name} is not UTF-8 text: save it as that")
