"""How a table's typed values are spelt in JSON, with nothing lost."""

import base64
import math
import struct
from collections.abc import Iterable
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

import msgspec

from hydration_core.record import EPOCH

_DECIMALS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_FLOAT32 = struct.Struct("f")

# The error handler that keeps a string readable and its bad bytes known: `caf\xe9`.
BAD_UTF8 = "backslashreplace"

as_lines = msgspec.json.Encoder().encode_lines


def timestamp(count: int, unit: str, is_utc: bool) -> str | int:
    """RFC 3339. Outside the years 1 to 9999 there is no such spelling, and the count stays as it is."""
    seconds, decimals = _split(count, unit)
    try:
        return f"{_up_to_seconds(seconds)}{decimals}{'Z' if is_utc else ''}"
    except OverflowError:
        return count


def day(count: int) -> str | int:
    try:
        return (date(1970, 1, 1) + timedelta(days=count)).isoformat()
    except OverflowError:
        return count


def time_of_day(count: int, unit: str) -> str:
    seconds, decimals = _split(count, unit)
    return f"{seconds // 3600:02d}:{seconds // 60 % 60:02d}:{seconds % 60:02d}{decimals}"


def binary(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return base64.b64encode(data).decode()


def float64(number: float) -> float | str:
    if math.isfinite(number):
        return number
    return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"


def float32(number: float) -> float | str:
    """With the digits that the writer meant: 0.1, and not 0.10000000149011612."""
    for digits in (6, 7, 8, 9) if abs(number) < 3.4e38 else ():
        short = float(f"{number:.{digits}g}")
        if _FLOAT32.unpack(_FLOAT32.pack(short))[0] == number:
            return short
    return float64(number)


def decimal(number: Decimal) -> int | float | str:
    """A string where a reader of JSON would round it."""
    if abs(number) < 2**63 and number == (whole := int(number)):
        return whole
    return float(number) if Decimal(repr(float(number))) == number else str(number)


def distinct_names(names: Iterable[str]) -> list[str]:
    """A table may repeat a column's name, and a map its key. The second `a` becomes `a#2`."""
    counts: dict[str, int] = {}
    for name in names:
        distinct = name
        while distinct in counts:
            counts[name] += 1
            distinct = f"{name}#{counts[name]}"
        counts[distinct] = 1
    return list(counts)


def without_nulls(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in pairs if value is not None}


def _split(count: int, unit: str) -> tuple[int, str]:
    digits = _DECIMALS[unit]
    seconds, rest = divmod(count, 10**digits)
    return seconds, f".{rest:0{digits}d}" if digits else ""


@lru_cache(maxsize=4096)
def _up_to_seconds(seconds: int) -> str:
    return (EPOCH + timedelta(seconds=seconds)).replace(tzinfo=None).isoformat()
