"""A list of values from a file, for `in @file` in a query."""

import codecs
import re
from pathlib import Path

from hydration_core.errors import InvalidError

_MAX_BYTES = 16 * 2**20


def read_list(name: str) -> dict[str, int]:
    """Each value once, with the number of its first line."""
    values: dict[str, int] = {}
    for number, line in enumerate(re.split("\r\n?|\n", _text_of(name)), 1):
        if value := line.strip():
            values.setdefault(value, number)
    if not values:
        raise InvalidError(f"{name} holds no value")
    return values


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
