"""Lines that start a record whatever surrounds them. A scan can count these without reading them."""

import re
import string
from typing import NamedTuple

from hydration_core.formats.levels import LEVEL_WORD


class RecordStart(NamedTuple):
    """How a line of text starts if it shows a time where its kind keeps it."""

    pattern: bytes
    # Matches every other line and none of these, with no lookahead, so that RE2 can search for it.
    opposite: bytes = b""


def _in_brackets_after_an_address(example: str) -> RecordStart:
    """The line's first bracket is near its start. Any digit, capital, small letter or sign may stand for another."""
    alike = [string.digits, string.ascii_uppercase, string.ascii_lowercase, "+-"]
    sets = [re.escape(next((each for each in alike if char in each), char)) for char in example]
    other_time = f"[^{sets[-1]}]"
    for each in reversed(sets[:-1]):
        other_time = f"(?:[^{each}]|[{each}]{other_time})"
    first, between, most = "0-9a-f:", r"[^\n\[]", 62
    pattern = rf"[{first}]{between}{{0,{most}}}+\[" + "".join(f"[{each}]" for each in sets)
    opposite = rf"[^{first}]|[{first}](?:{between}{{{most + 1}}}|{between}{{0,{most}}}(?:\n|\[{other_time}))"
    return RecordStart(pattern.encode(), opposite.encode())


_ISO = r"\d{4}[-/]\d\d[-/]\d\d[T \t]\d\d:\d\d"
_LEADING = "|".join(
    [
        rf"\[?{_ISO}",
        r"(?:<\d{1,3}>)?[A-Z][a-z][a-z] [ \d]\d \d\d:\d\d:",
        r"[0-9a-f]{64} [^ \n]++ \[\d\d/[A-Z][a-z][a-z]/\d{4}:",
        r"[IWEF]\d{4} \d\d:\d\d:",
        rf'(?:<\d{{1,3}}>1 |https? |h2 |tls \d\.\d |(?:level=[a-z]{{4,7}} )?(?:t|ts|time)="?){_ISO}',
        rf"\[?{LEVEL_WORD}\]?[ \t]{{1,4}}\[?{_ISO}",
    ]
)

RECORD_STARTS = (
    RecordStart(_LEADING.encode()),
    _in_brackets_after_an_address('03/Jul/2024:10:20:30 +0000] "'),
)
starts_a_record = re.compile(b"|".join(start.pattern for start in RECORD_STARTS)).match

# Such a line is a record of its own even if it is not valid JSON, and no later line continues it.
LIKE_ONE_OBJECT = rb'\{ ?"[^\n]*+(?<=\})'
looks_like_one_object = re.compile(LIKE_ONE_OBJECT).match
