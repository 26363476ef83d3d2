"""The options that make up a hydrate body, besides the range and filters that `scan` shares."""

import re
from decimal import Decimal
from typing import Any

import click

_SIZE = re.compile(r"(?P<number>[0-9]{1,18}(?:\.[0-9]+)?) ?(?:(?P<prefix>[kmgtp])(?P<binary>i?))?b?")
_POWER_OF = {"k": 1, "m": 2, "g": 3, "t": 4, "p": 5}
_RETENTION_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


def body_of(archive: str, start_ms: int, end_ms: int, **fields: Any) -> dict[str, Any]:
    return present(archiveName=archive, startTsMs=start_ms, endTsMs=end_ms, **fields)


def present(**fields: Any) -> dict[str, Any]:
    """Only what the user asked for."""
    return {name: value for name, value in fields.items() if value}


def _size(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    size = 0
    if match := _SIZE.fullmatch(text.strip().lower()):
        base = 1024 if match["binary"] else 1000
        size = int(Decimal(match["number"]) * base ** _POWER_OF.get(match["prefix"], 0))
    if size < 1:
        raise click.BadParameter(f"{text!r} is not a size: write it as 500MB, 2GiB or a number of bytes")
    return size


def _retention(_context: click.Context, _option: click.Parameter, text: str | None) -> dict[str, Any]:
    if text is None:
        return {}
    if not (match := re.fullmatch(r"([1-9][0-9]{0,8})([hdw])", text)):
        raise click.BadParameter(f"{text!r} is not a number of hours, days or weeks, such as 12h, 7d or 2w")
    return {"retentionDurationValue": int(match[1]), "retentionDurationUnit": _RETENTION_UNITS[match[2]]}


def _tags(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    tags: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not (name and equals):
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE")
        if tags.setdefault(name, value) != value:
            raise click.BadParameter(f"{name!r} is given two values")
    return tags


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
watch_option = click.option(
    "--watch", "watching", is_flag=True, help="Show its progress, and exit 0 only if it ends DONE."
)
tag_option = click.option(
    "--tag", "tags", multiple=True, callback=_tags, metavar="NAME=VALUE", help="Add a label to each line."
)
retention_option = click.option(
    "--retention",
    callback=_retention,
    metavar="AGE",
    help="Delete the lines this long after the end: 12h, 7d, 2w.",
)
max_scan_bytes_option = click.option(
    "--max-scan-bytes",
    callback=_size,
    metavar="SIZE",
    help="Fail rather than read more than this: 500MB, 2GiB.",
)
max_lines_option = click.option(
    "--max-lines",
    type=click.IntRange(1),
    metavar="N",
    help="Stop, and fail, after delivering more lines than this.",
)
restore_option = click.option(
    "--restore-cold-objects",
    is_flag=True,
    help="In S3, restore objects from Glacier and wait; AWS charges for it. "
    "In Azure, only wait for those that you have begun to rehydrate.",
)
