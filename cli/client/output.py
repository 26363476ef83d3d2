"""Prints tables, lines and JSON. All text passes through `printable`, so none of it acts on a terminal."""

import json
import shutil
import sys
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any

import click

from hydration_core.record import EPOCH
from hydration_core.text import printable

_COLOURS = {
    "DONE": "green",
    "FAILED": "red",
    "HYDRATING": "cyan",
    "PAUSED": "yellow",
    "error": "red",
    "fatal": "red",
    "warn": "yellow",
    "warning": "yellow",
}


def say(text: str) -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    """For people only, so it stays out of a pipe."""
    click.echo(printable(text), err=True)


def print_json(value: Any) -> None:
    # What `printable` writes is a JSON escape, so the value does not change.
    say(_json(value))


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], right: Collection[str] = (), spare: int = 0
) -> None:
    """Never cuts a cell, so that ids can be copied. A narrow terminal loses the last `spare` columns."""
    cells = [list(header), *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for _ in range(spare if sys.stdout.isatty() else 0):
        if sum(widths) + 2 * (len(widths) - 1) > shutil.get_terminal_size().columns:
            widths.pop()
    for number, row in enumerate(cells):
        shown = []
        for name, cell, width in zip(header, row, widths, strict=False):
            gap = " " * (width - _width(cell))
            styled = click.style(cell, bold=True) if number == 0 else _coloured(cell)
            shown.append(gap + styled if name in right else styled + gap)
        click.echo("  ".join(shown).rstrip())


def facts(pairs: Mapping[str, str | None]) -> None:
    """One to a line. Those with no value are left out."""
    known = {name: value for name, value in pairs.items() if value}
    width = max(map(len, known))
    for name, value in known.items():
        click.echo(f"{click.style(name.ljust(width), bold=True)}  {_coloured(printable(value))}")


def log_lines(lines: Iterable[dict[str, Any]], with_fields: bool) -> None:
    for line in lines:
        fields = line["facets"] | line["labels"]
        level, service = (printable(_text(fields.get(name, ""))) for name in ("level", "service"))
        parts = [click.style(printable(line["timestamp"]), dim=True)]
        parts += [_coloured(level) + " " * (5 - len(level))] if level else []
        parts += [click.style(service, fg="cyan")] if service else []
        parts.append(printable(line["message"]))
        if with_fields:
            pairs = (
                f"{name}={_text(value)}" for name, value in (*line["labels"].items(), *line["facets"].items())
            )
            parts.append(click.style(printable(" ".join(pairs)), dim=True))
        click.echo("  ".join(parts))


def bar(value: int, most: int, width: int = 30) -> str:
    return "#" * max(round(width * value / most), 1) if value else ""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(number: float) -> str:
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if number < 999.95:
            return f"{number:.0f} B" if unit == "B" else f"{number:.1f} {unit}"
        number /= 1000
    return f"{number:,.1f} PB"


def moment(ms: int) -> str:
    """As --from and --to take it."""
    exact = (EPOCH + timedelta(milliseconds=ms)).isoformat(
        timespec="milliseconds" if ms % 1000 else "seconds"
    )
    return exact.replace("+00:00", "Z")


def duration(seconds: float) -> str:
    """In its two largest units."""
    left = max(round(seconds), 0)
    for large, large_name, small, small_name in (
        (86_400, "d", 3600, "h"),
        (3600, "h", 60, "m"),
        (60, "m", 1, "s"),
    ):
        if left >= large:
            rest = left % large // small
            return f"{left // large}{large_name}" + (f"{rest}{small_name}" if rest else "")
    return f"{left}s"


def _coloured(text: str) -> str:
    return click.style(text, fg=_COLOURS[text]) if text in _COLOURS else text


def _width(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(each) in "WF" else not unicodedata.combining(each) for each in text
    )


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _text(value: Any) -> str:
    return value if isinstance(value, str) else _json(value)
