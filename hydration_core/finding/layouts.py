"""How writers put a time into a key."""

import copy
import re
from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

from hydration_core import durations
from hydration_core.record import HOUR_MS
from hydration_core.source import ArchiveSettings
from hydration_core.time_range import Period

# A year, then as many as are known of month, day, hour, minute and second.
Date = tuple[int, ...]
YEAR, MONTH, DAY, HOUR, MINUTE = 1, 2, 3, 4, 5

_UNITS = "YmdHMS"
_DIGITS = ("19[7-9][0-9]|20[0-9]{2}", "0[1-9]|1[0-2]", "[0-3][0-9]", "[01][0-9]|2[0-3]", *["[0-5][0-9]"] * 2)
_NOT_LOGS = re.compile(
    r"(?:^|/)(?:(?:_SUCCESS|\.DS_Store|aws-logs-write-test|ELBAccessLogTestFile)\Z|CloudTrail-Digest/)"
)


class Layout:
    """A key must have the first of `steps`. Each further one that it has makes its period finer."""

    def __init__(
        self, name: str, *steps: str, host_zone: bool = False, under: str = "", then: str = ""
    ) -> None:
        self.name = name
        # The layout that its keys are recognised as.
        self.base = self
        self.steps = steps
        self.template = "".join(steps)
        self.host_zone = host_zone
        self.under = under
        units = "".join(dict.fromkeys(re.findall("%(.)", self.template)))
        self.finest = len(units)
        # Years come before months, and so on, so that one prefix can cover a whole year or month.
        self.ordered = _UNITS.startswith(units)
        self.whole = _compile(steps[0] + "".join(f"\0{step}" for step in steps[1:]), then)
        folders = re.findall("[^/]*/", steps[0].removesuffix("/"))
        self.begun = _compile("\0".join(folders), r"\Z") if folders else None

    def in_host_zone(self) -> "Layout":
        """The same keys, as Fluentd writes them when its path holds a date."""
        twin = copy.copy(self)
        twin.name, twin.host_zone = f"{self.name}, in the host's zone", True
        return twin

    def prefix(self, date: Date) -> str:
        """What the keys of this date start with."""
        known = _UNITS[: len(date)]
        template = re.split(f"%[^{known}]", self.template)[0]
        if len(date) >= DAY and len(self.steps) > 1:
            # The steps after these are optional, so no part of them may be asked for.
            template = "".join(self.steps[: len(date) - DAY + 1])
        return re.sub("%(.)", lambda unit: f"{date[known.index(unit[1])]:02}", template)


def _compile(template: str, then: str) -> re.Pattern[str]:
    """A NUL in the template makes all that follows it optional."""
    pattern = re.escape(template).replace("\0", "(?:") + ")?" * template.count("\0")
    for unit, digits in zip(_UNITS, _DIGITS, strict=True):
        pattern = pattern.replace(f"%{unit}", f"(?P<{unit}>{digits})", 1).replace(f"%{unit}", f"(?P={unit})")
    return re.compile(f"(?<![^/]){pattern}{then}")


# Not a time of day: a log named 20240703_093000.log was opened then, and may go on for weeks.
_FLUENTD_INDEX = r"(?![0-9]{6}|[0-9]{4}\.log)(?=[0-9]+(?:\.[^/]*)?\Z)"
FLUENTD_FILE = re.compile(rf"/[0-9]{{8,14}}_{_FLUENTD_INDEX}")
LAYOUTS = (
    Layout("native", "%Y%m%d/", "%H/"),
    Layout("Datadog", "dt=%Y%m%d/", "hour=%H/"),
    Layout("ALB or CloudTrail", "%Y/%m/%d/", under="AWSLogs/"),
    Layout("Firehose or Fluent Bit", "%Y/%m/%d/", "%H/", "%M/%S-object"),
    Layout("Vector", "date=%Y-%m-%d"),
    Layout(
        "OpenTelemetry exporter",
        *("year=%Y/month=%m/day=%d/", "hour=%H/", "minute=%M/"),
        host_zone=True,
    ),
    Layout("Fluentd, daily", "%Y%m%d_", host_zone=True, then=_FLUENTD_INDEX),
    Layout("Fluentd, hourly", "%Y%m%d%H_", host_zone=True, then=_FLUENTD_INDEX),
)


class Place(NamedTuple):
    """The dated part of a key or a folder, which lies between `root` and the offset `end`."""

    root: str
    layout: Layout
    date: Date
    end: int


def is_log(key: str) -> bool:
    return not _NOT_LOGS.search(key)


class KeyDates:
    """Reads the keys of one archive, under its settings."""

    def __init__(self, prefix: str, settings: ArchiveSettings) -> None:
        self.prefix = prefix
        self.recognising = settings.layout is None
        self._bases = LAYOUTS if settings.layout is None else (_configured(settings.layout),)
        self.layouts = {each.name: each for base in self._bases for each in (base, base.in_host_zone())}
        self._zone = settings.zone()
        self._zone_known = settings.timezone is not None
        self._margin_ms = durations.seconds(settings.margin) * 1000

    def locate(self, key: str, start: int = 0) -> Place | None:
        """The first dated part of a key."""
        return min(self._places(key, start, whole=True), key=lambda place: len(place.root), default=None)

    def locate_begun(self, folder: str) -> Place | None:
        """The start of a dated part, such as a year's folder, with which this path ends."""
        return min(self._places(folder, 0, whole=False), key=lambda place: len(place.root), default=None)

    def _places(self, key: str, start: int, whole: bool) -> Iterator[Place]:
        for layout in self._bases:
            pattern = layout.whole if whole else layout.begun
            match = pattern and pattern.search(key, max(start, len(self.prefix)))
            while pattern and match:
                root, date = key[: match.start()], _date_of(match)
                if layout.under in root and date is not None:
                    yield Place(root, layout, date, match.end())
                    break
                match = pattern.search(key, match.start() + 1)

    def period(self, date: Date) -> Period:
        return _period(date, self._zone)

    def widen(self, period: Period, layout: Layout, *, margin: bool = True) -> Period:
        """The key times under which this layout may keep the records of a period."""
        reach = self._margin_ms * margin + (14 * HOUR_MS if layout.host_zone and not self._zone_known else 0)
        return Period(period.start_ms - reach, period.end_ms + reach)


@lru_cache(maxsize=64)
def _configured(template: str) -> Layout:
    return Layout("configured", template.lstrip("/"))


def _date_of(match: re.Match[str]) -> Date | None:
    found, date = match.groupdict(), []
    for unit in _UNITS:
        if not found.get(unit):
            break
        date.append(int(found[unit]))
    if len(date) >= DAY:
        try:
            datetime(date[0], date[1], date[2])
        except ValueError:
            return None
    return tuple(date)


@lru_cache(maxsize=8192)
def _period(date: Date, zone: tzinfo) -> Period:
    year, month, day, hour, minute, second = date + (0, 1, 1, 0, 0, 0)[len(date) :]
    first = datetime(year, month, day, hour, minute, second, tzinfo=zone)
    if len(date) == YEAR:
        following = first.replace(year=year + 1)
    elif len(date) == MONTH:
        following = (first + timedelta(days=31)).replace(day=1)
    else:
        following = first + timedelta(seconds=(86_400, 3600, 60, 1)[len(date) - DAY])
    # When clocks change, a local time means two moments or none: the period spans both readings.
    last = following - timedelta(seconds=1)
    start = min(first.replace(fold=fold).timestamp() for fold in (0, 1))
    end = max(last.replace(fold=fold).timestamp() for fold in (0, 1)) + 1
    return Period(int(start) * 1000, int(end) * 1000)
