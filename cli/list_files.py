"""A list of values from a file, for `in @file` in a query."""

import codecs
import re
from pathlib import Path

from hydration_core.errors import InvalidError

_MAX_BYTES = 16 * 2**20
_SEPARATOR = re.compile("[,;\t]")
# As a spreadsheet writes it.
_QUOTED_CELL = re.compile('"((?:[^"]|"")*+)"')


def read_list(name: str) -> dict[str, int]:
    """Each value once, with the number of its first line."""
    lines = [line.strip() for line in re.split("\r\n?|\n", _text_of(name))]
    _refuse_columns(name, lines)
    values: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        if value := _unquoted(line):
            values.setdefault(value, number)
    if not values:
        raise InvalidError(f"{name} holds no value")
    return values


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
    cell = _QUOTED_CELL.fullmatch(line)
    return cell[1].replace('""', '"').strip() if cell else line


def _text_of(name: str) -> str:
    try:
        with Path(name).expanduser().open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise InvalidError(f"cannot read {name}: {error.strerror}") from None
    if len(data) > _MAX_BYTES:
        raise InvalidError(f"{name} is larger than 16 MiB")
    # PowerShell's > writes UTF-16.
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidError(f"{name} is not UTF-8 text: save it as that") from None
