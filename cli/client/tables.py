"""Tables, laid out by rich. No cell is ever cut or wrapped, so that ids can be copied and rows piped.

rich is imported on first use, since most commands print no table.
"""

import shutil
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import click

from cli.client.output import COLOUR_OF
from hydration_core.text import printable

_GAP = 2
# An audit trail can have a million rows. In pieces, its layout takes constant memory.
_ROWS_AT_ONCE = 200


class _Column(NamedTuple):
    width: int
    justify: Literal["left", "right"] = "left"
    style: str = ""


def print_table(
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    right_aligned: Collection[str] = (),
    optional_columns: int = 0,
) -> None:
    """A terminal that is too narrow loses up to `optional_columns` columns, from the right."""
    header = list(map(printable, header))
    cells = [[printable(cell) for cell in row] for row in rows]
    columns = [
        _Column(width, "right" if name in right_aligned else "left")
        for name, width in zip(header, _widths([header, *cells]), strict=True)
    ]
    for _ in range(optional_columns if sys.stdout.isatty() else 0):
        if _whole_width(columns) > shutil.get_terminal_size().columns:
            columns.pop()
    _print_rows(columns, [header], style="bold")
    for start in range(0, len(cells), _ROWS_AT_ONCE):
        _print_rows(columns, cells[start : start + _ROWS_AT_ONCE])


def print_facts(facts: Mapping[str, str | None]) -> None:
    """Each name and value on a line. Those with no value are left out."""
    rows = [(name, printable(value)) for name, value in facts.items() if value]
    name_width, value_width = _widths(rows)
    _print_rows([_Column(name_width, style="bold"), _Column(value_width)], rows)


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    from rich.cells import cell_len

    return [max(1, *map(cell_len, column)) for column in zip(*rows, strict=True)]


def _whole_width(columns: list[_Column]) -> int:
    return sum(column.width for column in columns) + _GAP * (len(columns) - 1)


def _print_rows(columns: list[_Column], rows: Sequence[Sequence[str]], style: str = "") -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, _GAP))
    for column in columns:
        table.add_column(width=column.width, justify=column.justify, style=column.style, no_wrap=True)
    # Text, and not str, which rich would read as markup. One tall row is twice as quick as many.
    tall_cells = [
        Text("\n").join(Text(row[index], style or COLOUR_OF.get(row[index], "")) for row in rows)
        for index in range(len(columns))
    ]
    table.add_row(*tall_cells)
    console = Console(width=sys.maxsize, height=len(rows))
    with console.capture() as laid_out:
        console.print(table)
    for line in laid_out.get().splitlines():
        click.echo(line.rstrip(" "))
