"""The options for a time range and filters, which `scan` and the client commands share."""

import re
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

import click
import msgspec

from hydration_core import durations
from hydration_core.errors import InvalidError
from hydration_core.filters.spec import Filter, Operation, check
from hydration_core.record import EPOCH, LAST_MS

Command = TypeVar("Command", bound=Callable[..., Any])

_OPERATIONS: dict[str, Operation] = {
    "!*=": "ncontains",
    "*=": "contains",
    "=~": "regex",
    "!~": "nregex",
    "!=": "neq",
    "=": "eq",
}
_WHERE = re.compile(f"(.*?)({'|'.join(map(re.escape, _OPERATIONS))})(.*)", re.DOTALL)


def parse_time(text: str) -> int:
    """Unix milliseconds, from RFC 3339, a date, milliseconds, an age or `now`. With no zone, it is UTC."""
    text = text.strip()
    try:
        ms = _milliseconds(text)
    except (ValueError, OverflowError):
        raise InvalidError(
            f"{text!r} is not a time: write 2024-07-03T10:00:00Z, 2024-07-03, Unix milliseconds,"
            " an age such as 36h, or now"
        ) from None
    if not 0 <= ms <= LAST_MS:
        raise InvalidError(f"{text!r} is not between the years 1970 and 2262")
    return ms


def _milliseconds(text: str) -> int:
    if re.fullmatch("[0-9]+", text):
        if 0 < int(text) < 10**11:
            raise InvalidError(f"{text} looks like seconds: write Unix milliseconds, or a date as 2024-07-03")
        return int(text)
    if re.fullmatch("now|[0-9]+[smhdw]", text):
        return time.time_ns() // 10**6 - (0 if text == "now" else durations.seconds(text) * 1000)
    moment = datetime.fromisoformat(text.upper())
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH
    return since // timedelta(milliseconds=1)


def parse_where(expr: str) -> Filter:
    match = _WHERE.fullmatch(expr)
    # Taken as written, `status>=500` and `level==error` would find nothing, and say nothing.
    if not match or not (field := match[1].strip()) or field[-1] in "<>~":
        raise InvalidError(
            f"--where {expr!r}: write a field, one of = != =~ !~ *= !*= and a value, such as level=error"
        )
    operation, value = _OPERATIONS[match[2]], match[3]
    if match[2] in ("=", "!=") and value.startswith("="):
        raise InvalidError(f"--where {expr!r}: write one =, or use --filters for a value that starts with =")
    # In `level = error` the spaces belong to the operator. In `message*= error` the space is wanted.
    if match[1].endswith(" "):
        value = value.lstrip(" ")
    if field == "message":
        return Filter(type="message", operation=operation, value=value)
    return Filter(field=field, operation=operation, value=value)


def gather_filters(filters_json: str | None, where: Sequence[str]) -> list[Filter]:
    """Those of --filters, then those of --where, all checked."""
    filters = [*_parse_filters(filters_json or "null"), *map(parse_where, where)]
    check(filters)
    return filters


def _parse_filters(text: str) -> list[Filter]:
    try:
        entries = msgspec.json.decode(text, type=list[dict[str, Any]] | None) or []
        # As in a request, null means absent, and so does an empty type.
        stated = [
            {key: value for key, value in entry.items() if value is not None and (key, value) != ("type", "")}
            for entry in entries
        ]
        return msgspec.convert(stated, list[Filter])
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        problem, _, place = str(error).partition(" - at `$")
        if place:
            raise InvalidError(f"filters{place.rstrip('`')}: {problem}") from None
        raise InvalidError(f"--filters must be a JSON array of filters: {problem}") from None


def _time_option(context: click.Context, option: click.Parameter, text: str) -> int:
    try:
        return parse_time(text)
    except InvalidError as error:
        raise click.BadParameter(str(error)) from None


def range_options(command: Command) -> Command:
    """Adds --from and --to, as the parameters start_ms and end_ms."""
    start = "Start of the range: RFC 3339, a date (UTC), Unix milliseconds, or an age such as 36h."
    end = "End of the range, which is left out: the same forms, or now."
    for flag, name, words in (("--to", "end_ms", end), ("--from", "start_ms", start)):
        command = click.option(flag, name, required=True, metavar="TIME", callback=_time_option, help=words)(
            command
        )
    return command


def filter_options(command: Command) -> Command:
    """Adds --filters and --where, as the parameters filters_json and where."""
    command = click.option(
        "--filters", "filters_json", metavar="JSON", help="An array of filters, as the API takes them."
    )(command)
    return click.option(
        "--where",
        multiple=True,
        metavar="EXPR",
        help="A filter: FIELD=VALUE, FIELD*=PART or FIELD=~PATTERN, or negated with !=, !*= or !~."
        " The field `message` is the message. Repeat it for lines that pass all.",
    )(command)
