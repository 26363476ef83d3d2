"""The level that a line of text states."""

import re
from collections.abc import Callable

FIELD = "level"

_WORDS = (
    *(
        "trace",
        "debug",
        "verbose",
        "fine",
        "finer",
        "finest",
        "info",
        "information",
        "notice",
        "warn",
        "warning",
    ),
    *("error", "severe", "crit", "critical", "alert", "emerg", "emergency", "fatal", "panic"),
    *("trc", "dbg", "vrb", "inf", "wrn", "err", "ftl"),
)
_KLOG_LETTERS = {"I": "info", "W": "warning", "E": "error", "F": "fatal"}
_SYSLOG_SEVERITIES = ("emerg", "alert", "crit", "error", "warning", "notice", "info", "debug")


def _spellings(word: str) -> tuple[str, ...]:
    return word, word.upper(), word.title()


CAPITALS = "|".join(word.upper() for word in _WORDS)
LEVEL_WORD = rf"(?:{'|'.join(spelt for word in _WORDS for spelt in _spellings(word))})\b"
_MARKED = re.compile(
    # In capitals, but not as a part of a name or a path, unless as in `app.ERROR:`. Or in brackets.
    rf"(?<![\w/=.-])({CAPITALS})(?![\w/=]|[.-][A-Za-z])|\.({CAPITALS}):"
    rf"|[\[(<] ?(?:\w{{1,30}}:)?({LEVEL_WORD}) *[\])>]"
)
_AFTER_TIME = re.compile(rf"[\s\]):|,-]{{1,9}}({LEVEL_WORD})(?![=-]|/[^A-Z]|\.\w)")
# Postgres puts two spaces after its level, and any number of fields before it.
_AFTER_PREFIX = re.compile(rf" ({CAPITALS}):  ")
_KLOG = re.compile(r"([IWEF])(?:20\d\d|[23]\d)?[01]\d{3} \d\d:\d\d:\d\d", re.ASCII)
_FIRST_FIELDS = re.compile(r"\]?(?:[\s|-]{0,9}+(?:\[[^\]]{0,80}+\]|\S{1,80}+)){0,4}")
_NEAR_START = 100


def level_in(line: str, time_start: int = 0, time_end: int = 0) -> str | None:
    """A level word near the start, not counting the time. In prose, as in `no error found`, it is none."""
    if klog := _KLOG.match(line):
        return _KLOG_LETTERS[klog[1]]
    if time_start > _NEAR_START:
        time_start = time_end = 0
    match = _MARKED.search(line, 0, time_start) if time_start else None
    if not match and time_end:
        match = _AFTER_TIME.match(line, time_end)
    if not match:
        near = _FIRST_FIELDS.match(line, time_end)
        match = _MARKED.search(line, time_end, near.end() + 2 if near else 0)
    match = match or _AFTER_PREFIX.search(line, time_end, time_end + 2 * _NEAR_START)
    return match[match.lastindex or 0].lower() if match else None


def level_of_priority(priority: str) -> str:
    return _SYSLOG_SEVERITIES[int(priority) % 8]


def spellings_of(accepts: Callable[[str], bool], at_line_start: bool) -> list[str]:
    """What a line holds if it states a level that is accepted. Lines inside JSON start after a quote."""
    spellings = [spelt for word in filter(accepts, _WORDS) for spelt in _spellings(word)]
    starts = ['"', "F ", "P ", "\n"] if at_line_start else ['"', "F ", "P "]
    letters = [letter for letter, level in _KLOG_LETTERS.items() if accepts(level)]
    spellings += [start + letter + digit for letter in letters for start in starts for digit in "0123"]
    if at_line_start and any(map(accepts, _SYSLOG_SEVERITIES)):
        spellings += [f"\n<{digit}" for digit in range(10)]
    return spellings
