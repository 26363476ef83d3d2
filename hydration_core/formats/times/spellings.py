"""The spellings of a date with a time of day. Every pattern here takes time linear in its text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hydration_core.finding.dates import MONTH_NAME
from hydration_core.formats.times.zones import NAME, REGION

WEEKDAY = "(?i:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?)"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = r"(?:19|2[0-2])\d\d"
_DAY = r"([0-3]?\d)(?:st|nd|rd|th)?"
# Bare digits could be anything, so they are a date only at the start of a line or a bracket.
_AT_START = r"(?<![^\[])"


class DateSpelling(NamedTuple):
    example: str
    # Its groups are the date's parts.
    pattern: str
    # Each order in which year, month and day could stand.
    orders: tuple[str, ...]


DATES = (
    DateSpelling("2024-07-03", rf"({_YEAR})[-/.](\d\d?)[-/.](\d\d?)", ("ymd",)),
    DateSpelling("07/03/2024", rf"(\d\d?)[-/.](\d\d?)[-/.]({_YEAR})", ("mdy", "dmy")),
    DateSpelling("24/07/03", r"(\d\d?)[-/.](\d\d?)[-/.](\d\d?)(?![\d:])", ("ymd", "mdy", "dmy")),
    DateSpelling(
        "03/Jul/2024", rf"{_DAY}[-/. ]{{0,2}}({MONTH_NAME})[-/., ]{{0,2}}({_YEAR}|\d\d(?!:))", ("dmy",)
    ),
    DateSpelling("2024-Jul-03", rf"({_YEAR})[-/ ]({MONTH_NAME})[-/ ]{{1,2}}(\d\d?)", ("ymd",)),
    DateSpelling("Jul 3, 2024", rf"({MONTH_NAME})[-/. ]{{1,3}}{_DAY}[-/, ]{{1,2}}({_YEAR})", ("mdy",)),
    DateSpelling("20240703", rf"[IWEF]?({_YEAR})(\d\d)(\d\d)", ("ymd",)),
    DateSpelling("I240703", r"[IWEF](\d\d)(\d\d)(\d\d)", ("ymd",)),
    DateSpelling("240703", rf"{_AT_START}(\d\d)(\d\d)(\d\d)", ("ymd", "mdy", "dmy")),
    DateSpelling("Jul  3", rf"({MONTH_NAME})[-/. ]{{1,3}}{_DAY}", ("md",)),
    DateSpelling("03 Jul", rf"{_DAY}[-/ ]({MONTH_NAME})", ("dm",)),
    DateSpelling("I0703", r"[IWEF](\d\d)(\d\d)", ("md",)),
    DateSpelling("07-03", rf"{_AT_START}(\d\d)[-/.](\d\d)", ("md", "dm")),
)


def _any_date(with_year: bool) -> str:
    patterns = [each.pattern for each in DATES if ("y" in each.orders[0]) == with_year]
    return re.sub(r"\((?!\?)", "(?:", "|".join(patterns))


_DATE = rf"(?P<weekday>{WEEKDAY},? {{1,3}})?(?P<date>{_any_date(True)}|(?P<yearless>{_any_date(False)}))"
# A clock with no colons could be an address or a count, so less may stand between it and its date.
_BETWEEN = r"""(?:
    (?: ,?[ \t]{1,8}(?:(?:at|-|@)[ ])? | [Tt_:@,;|-] ) (?=\d\d?:\d\d)
  | [Tt_-] (?=\d\d[.-]\d\d[.-]\d\d|\d{6}|\d{4}Z)
  | [ ] (?=\d\d\.\d\d\.\d\d(?!\.\d))
  | (?: (?<=\d{8}) | (?<=\d{6})[ ] ) (?=\d{6})
)"""
_CLOCK = r"""
    (?P<hour>[012]?\d) (?P<mark>[:.-]?) (?P<minute>[0-5]\d)
    (?: (?P=mark) (?P<second>\d\d) (?: (?:[.,]|:(?=\d{3}\b)) (?P<fraction>\d++) )? )?
    (?: [ \u202f]? (?P<half>[AP]M|[ap]m) \b )?"""
_REAL_OFFSET = r"[+-](?:0\d|1[0-4]):?(?:00|30|45)"
_NAMED_OFFSET = r"[ ]{0,4}(?:UTC|GMT)(?:[ ]?[+-]\d\d:?\d\d|[+-]\d\d?(?::\d\d)?)?\b"
# In a line, a number after the time could be a process id, so only a real offset is taken for one.
_OFFSET_IN_LINE = rf"""
    [Zz] | [+-]\d\d:\d\d | {_REAL_OFFSET} | [+-](?:0\d|1[0-4]) | [ ]{{1,4}}(?:{_REAL_OFFSET}|Z)\b | {_NAMED_OFFSET}"""
_OFFSET_IN_VALUE = rf"[ ]{{0,4}}(?:[Zz]|[+-]\d\d(?::?\d\d)?|[+-]\d:\d\d) | {_NAMED_OFFSET}"
# C and Java put the year last, after the zone. With no weekday, a number there that more follows is no year.
_LAST_YEAR = rf"""(?(yearless)(?:
    (?:[ ](?P<zone_before_year>[A-Z]{{1,4}}T|[+-]\d\d|{NAME}))?
    [ ]{{1,2}} (?P<year>{_YEAR}) (?![\w-]|\.\w) (?(weekday)|(?=\s*+\Z|[\]:]|[ ](?:GMT|UTC)))
)?)"""
_ZONE_IN_LINE = rf"(?:[ ]{{0,2}}(?P<zone>{NAME}|{REGION}|(?<=[ ])[+-]\d\d)(?![\w/=-]|\.\w))?"
_ZONE_IN_VALUE = rf"(?:[ ]{{0,2}}(?P<zone>{REGION}|[A-Z]{{2,5}}|{NAME}))?"
# What Go, Java and JavaScript add after an offset.
_REMARK = r"(?(offset)(?:[ ][+-]\d{2,4})?(?:[ ]m=[+-][\d.]++|[ ]?\([^()]++\)|\[[^\[\]]++\])?)"


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII | re.VERBOSE)


def _time(offset: str, zone: str) -> str:
    # The rows of DATES are not written for verbose mode.
    return rf"(?-x:{_DATE}){_BETWEEN}{_CLOCK}(?P<offset>{offset})?(?!\d){_LAST_YEAR}{zone}"


_IN_LINE = _compile(r"(?<![0-9A-Za-z])(?<!\d[./-])" + _time(_OFFSET_IN_LINE, _ZONE_IN_LINE))
WHOLE_VALUE = _compile(rf"\s*+\[?{_time(_OFFSET_IN_VALUE, _ZONE_IN_VALUE)}{_REMARK}\]?\s*+")

# Every spelling holds this, and it is far quicker to search for.
_ANY_CLOCK = re.compile(r"\d(?::\d\d|\d[.-]\d\d[.-]\d\d|\d{5})", re.ASCII)
_LONGEST_DATE = 50
_LONGEST_TIME = 150


def times_in(line: str) -> Iterator[re.Match[str]]:
    """What is spelt as a time, from the left. Its date may not exist."""
    start = 0
    while clock := _ANY_CLOCK.search(line, start):
        end = clock.end() + _LONGEST_TIME
        match = _IN_LINE.search(line, max(start, clock.start() - _LONGEST_DATE), end + _LONGEST_TIME)
        if match and match.start() < end:
            yield match
            start = match.end()
        else:
            start = end - _LONGEST_DATE


class Date(NamedTuple):
    year: int | None
    month: int
    day: int


@lru_cache(maxsize=1024)
def dates_of(text: str) -> tuple[DateSpelling, dict[str, Date]]:
    """The spelling of a match's group `date`, and what it means in each order. Some may not exist."""
    spelling, match = next((each, match) for each in DATES if (match := re.fullmatch(each.pattern, text)))
    dates = {}
    for order in spelling.orders:
        parts = dict(zip(order, match.groups(), strict=True))
        if len(parts.get("y", "")) != 1:
            year = year_of(parts["y"]) if "y" in parts else None
            dates[order] = Date(year, month_of(parts["m"]), int(parts["d"]))
    return spelling, dates


def year_of(text: str) -> int:
    year = int(text)
    return year if year > 99 else year + (1900 if year >= 69 else 2000)


def month_of(text: str) -> int:
    return int(text) if text.isdigit() else _MONTHS.index(text[:3].lower()) + 1
