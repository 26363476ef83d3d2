"""Prints lines and JSON. All text passes through `printable`, so none of it acts on a terminal."""

import json
from collections.abc import Callable, Iterable
from datetime import timedelta
from itertools import pairwise
from typing import Any

import click

from hydration_core.record import EPOCH
from hydration_core.text import printable

COLOUR_OF = {
    "DONE": "green",
    "FAILED": "red",
    "HYDRATING": "cyan",
    "PAUSED": "yellow",
    "error": "red",
    "fatal": "red",
    "warn": "yellow",
    "warning": "yellow",
}
_SECONDS_IN = {"d": 86_400, "h": 3600, "m": 60, "s": 1}


def say(text: str) -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    """For people only, so it stays out of a pipe."""
    click.echo(printable(text), err=True)


def print_json(value: Any) -> None:
    # What `printable` writes is a JSON escape, so the value does not change.
    say(_json(value))


def show(answer: Any, for_people: Callable[[Any], None], as_json: bool) -> None:
    if as_json:
        print_json(answer)
    else:
        for_people(answer)


def log_lines(lines: Iterable[dict[str, Any]], with_fields: bool) -> None:
    for line in lines:
        fields = line["facets"] | line["labels"]
        level, service = (printable(text_of(fields.get(name, ""))) for name in ("level", "service"))
        parts = [click.style(printable(line["timestamp"]), dim=True)]
        parts += [_coloured(level) + " " * (5 - len(level))] if level else []
        parts += [click.style(service, fg="cyan")] if service else []
        parts.append(printable(line["message"]))
        if with_fields:
            parts.append(click.style(printable(pairs(line["labels"], line["facets"])), dim=True))
        click.echo("  ".join(parts))


def pairs(*groups: dict[str, Any]) -> str:
    return " ".join(f"{name}={text_of(value)}" for fields in groups for name, value in fields.items())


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
    for (large_unit, large), (small_unit, small) in pairwise(_SECONDS_IN.items()):
        if left >= large:
            rest = left % large // small
            return f"{left // large}{large_unit}" + (f"{rest}{small_unit}" if rest else "")
    return f"{left}s"


def _coloured(text: str) -> str:
    return click.style(text, fg=COLOUR_OF[text]) if text in COLOUR_OF else text


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else _json(value)
