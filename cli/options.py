"""The options for a time range and filters, which `scan` and the client commands share."""

import re
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial, wraps
from typing import Any, TypeVar

import click
import msgspec

from cli.list_files import read_list
from hydration_core import durations
from hydration_core.errors import InvalidError
from hydration_core.filters.json_form import read_filters
from hydration_core.filters.query import with_query
from hydration_core.filters.signs import WHERE_SIGNS, any_sign
from hydration_core.filters.spec import Filter, check
from hydration_core.record import EPOCH, LAST_MS

T = TypeVar("T")
Command = TypeVar("Command", bound=Callable[..., Any])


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
    sign = any_sign(WHERE_SIGNS).search(expr)
    field = expr[: sign.start()].strip() if sign else ""
    # Taken as written, `status>=500` and `level==error` would find nothing, and say nothing.
    if not sign or not field or field[-1] in "<>~":
        signs = " ".join(WHERE_SIGNS)
        raise InvalidError(
            f"--where {expr!r}: write a field, one of {signs} and a value, such as level=error."
            " To compare numbers, use --query"
        )
    operation, value = WHERE_SIGNS[sign[0]], expr[sign.end() :]
    if operation in ("eq", "neq") and value.startswith("="):
        raise InvalidError(f"--where {expr!r}: write one =, or use --filters for a value that starts with =")
    # In `level = error` the spaces belong to the sign. In `message*= error` the space is wanted.
    if expr[sign.start() - 1] == " ":
        value = value.lstrip(" ")
    if field == "message":
        return Filter(type="message", operation=operation, value=value)
    return Filter(field=field, operation=operation, value=value)


def gather_filters(
    filters_json: str | None, where: Sequence[str], queries: Sequence[str] = ()
) -> list[Filter]:
    """Those of --filters, then those of --where and of --query, all checked."""
    filters = [*_parse_filters(filters_json or "null"), *map(parse_where, where)]
    check(filters)
    for query in queries:
        # A shell variable that is not set would otherwise replay every line.
        if not query.strip():
            raise InvalidError("--query is empty: write one, or leave it out")
        filters = with_query(filters, query, read_list)
    return filters


def _parse_filters(text: str) -> list[Filter]:
    try:
        entries = msgspec.json.decode(text, type=list[Any] | None) or []
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise InvalidError(f"--filters must be a JSON array of filters: {error}") from None
    return read_filters(entries)


def _time_option(context: click.Context, option: click.Parameter, text: str | None) -> int | None:
    try:
        return None if text is None else parse_time(text)
    except InvalidError as error:
        raise click.BadParameter(str(error)) from None


time_option = partial(click.option, metavar="TIME", callback=_time_option)


def range_options(command: Command) -> Command:
    """Adds --from and --to, as the parameters start_ms and end_ms."""
    add_from = time_option(
        "--from",
        "start_ms",
        required=True,
        help="Start of the range: RFC 3339, a date (UTC), Unix milliseconds, or an age such as 36h.",
    )
    add_to = time_option(
        "--to", "end_ms", required=True, help="End of the range, which is left out: the same forms, or now."
    )
    return add_from(add_to(command))


def filter_options(command: Callable[..., T]) -> Callable[..., T]:
    """Adds --query, --where and --filters, which together make the parameter filters."""

    @click.option(
        "--query",
        "queries",
        multiple=True,
        metavar="TEXT",
        help="Filters as text: 'service in (cart, pay) and (status >= 500 or took > 2.5)'. A quoted text by itself"
        " is a word anywhere. `in`, `word` and `cidr` take @FILE, with a value on each line.",
    )
    @click.option(
        "--where",
        multiple=True,
        metavar="EXPR",
        help="A filter: FIELD=VALUE, FIELD*=PART or FIELD=~PATTERN, or negated with !=, !*= or !~."
        " The field `message` is the message. Repeat it for lines that pass all.",
    )
    @click.option(
        "--filters", "filters_json", metavar="JSON", help="An array of filters, as the API takes them."
    )
    @wraps(command)
    def with_filters(
        filters_json: str | None, where: Sequence[str], queries: Sequence[str], **others: Any
    ) -> T:
        return command(filters=gather_filters(filters_json, where, queries), **others)

    return with_filters
