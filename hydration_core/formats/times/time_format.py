"""The setting `time_format`: a strptime pattern, as a regular expression that can search a line."""

import re
from functools import lru_cache

from hydration_core.finding.dates import MONTH_NAME
from hydration_core.formats.times.spellings import WEEKDAY

# The value that accepts the key's time for lines whose own cannot be read.
NONE = "none"

_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%D": "%m/%d/%y", "%R": "%H:%M"}
_DIRECTIVES = {
    "Y": r"(?P<year>\d{4})",
    "y": r"(?P<year>\d\d)",
    "m": r"(?P<month>1[0-2]|0?[1-9])",
    "b": rf"(?P<month>{MONTH_NAME})",
    "B": rf"(?P<month>{MONTH_NAME})",
    "d": r"(?P<day>3[01]|[12]\d|0?[1-9])",
    "e": r"(?P<day>3[01]|[12]\d|0?[1-9])",
    "j": r"(?P<day_of_year>\d{1,3})",
    "a": WEEKDAY,
    "A": WEEKDAY,
    "H": r"(?P<hour>2[0-3]|[01]?\d)",
    "I": r"(?P<hour>1[0-2]|0?[1-9])",
    "p": r"(?P<half>[AaPp][Mm])",
    "M": r"(?P<minute>[0-5]?\d)",
    "S": r"(?P<second>60|[0-5]?\d)",
    "f": r"(?P<fraction>\d{1,9})",
    "z": r"(?P<offset>Z|[+-]\d\d(?::?\d\d)?)",
    "Z": r"(?P<zone>[A-Z]{2,5}|ChST)",
    "%": "%",
}


@lru_cache(maxsize=64)
def compile_time_format(time_format: str) -> re.Pattern[str]:
    """Raises ValueError, naming the setting."""
    pattern = ""
    for token in re.findall(r"%.?|\s+|.", re.sub("%.", lambda m: _SHORTHANDS.get(m[0], m[0]), time_format)):
        if not token.startswith("%"):
            pattern += r"\s{1,8}" if token.isspace() else re.escape(token)
        elif token[1:] in _DIRECTIVES:
            pattern += _DIRECTIVES[token[1:]]
        else:
            raise ValueError(f"time_format: {token} is not one of %{' %'.join(_DIRECTIVES)}")
    try:
        compiled = re.compile(rf"(?<!\d){pattern}(?!\d)", re.ASCII)
    except re.error:
        raise ValueError("time_format gives a part of the time twice") from None
    parts = set(compiled.groupindex)
    has_date = {"month", "day"} <= parts or "day_of_year" in parts
    if not has_date and ("hour" not in parts or parts & {"year", "month", "day"}):
        raise ValueError(f'time_format must give month and day, or only a time of day, or be "{NONE}"')
    return compiled
