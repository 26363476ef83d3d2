"""What a key says about the time of its object."""

import re
from collections.abc import Iterator
from datetime import UTC, tzinfo

import msgspec

from hydration_core.errors import InvalidError
from hydration_core.finding import layouts
from hydration_core.finding.dates import DAY, DIGITS, HOUR, MONTH, Date, Places, date_at, period_of, places_in
from hydration_core.finding.layouts import Layout, Naming
from hydration_core.finding.spellings import UUID, Spelt, dates_in
from hydration_core.finding.year_last import is_first_date_doubtful
from hydration_core.record import HOUR_MS
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import Period

# What stands in a root in place of an id, and what ends one whose dates are bare digits.
ANY_ID = "\0"
_ID = re.compile(rf"(?<![0-9a-z])(?:{UUID}|(?=[a-z]*[0-9])[0-9a-z]{{8,}})", re.IGNORECASE)
_DIGITS_OF_A_DATE = re.compile(r"(?<![0-9])[0-9]{8}(?:[0-9]{2}){0,3}(?![0-9])")
_DAY_BEFORE_MONTH = re.compile(rf"(?<![^/])(?:{DIGITS['Y']})/(?:1[3-9]|2[0-9]|3[01])/(?:{DIGITS['m']})/")
# Two dates in a key that are this close tell of the same records.
NEAR_MS = 24 * HOUR_MS


class KeyDate(msgspec.Struct, frozen=True):
    """One date in a key."""

    date: Date
    places: Places
    zone: tzinfo
    period: Period
    # An object named after its first record holds later ones, so its whole hour counts.
    reach: Period
    is_filed: bool
    # The known layout that it belongs to, and the period which that states.
    layout: Layout | None
    layout_period: Period | None

    @property
    def start(self) -> int:
        return min(self.places.values())[0]

    @property
    def end(self) -> int:
        return max(self.places.values())[1]


class DatedKey(msgspec.Struct, frozen=True):
    # What stands before the date, less any id in the file's name. The objects of a root share a writer's habits.
    root: str
    # The same with its ids, if it has any.
    writer: str | None
    # The date by which the root's keys sort.
    main: KeyDate
    # Of two dates, the finer applies if it lies within the other. Otherwise both do.
    applying: list[KeyDate]
    # The period of its records, if its layout is known.
    records_period: Period | None
    # What its folders say that it may hold, whatever finer time its name has: that may be when it was opened.
    filed_period: Period | None
    may_be_in_host_zone: bool
    # Set unless it is in the folders of a known layout.
    naming: Naming | None
    # What follows the date in a name that states only a day or an hour, and has no id. Two writers would clash
    # over such names, so the files that share this follow each other. For Fluentd's, the tag in their day's folder.
    series: str | None
    # The date in Fluentd's name, which is when its timekey starts.
    timekey: KeyDate | None

    @property
    def is_only_named(self) -> bool:
        return not self.main.is_filed

    @property
    def lasts_ms(self) -> int:
        """How long its known writer may keep an object open beyond the key's period."""
        return self.timekey.layout.lasts_hours * HOUR_MS if self.timekey and self.timekey.layout else 0

    @property
    def named_root(self) -> str:
        """The keys that share this are judged together, such as Fluentd's daily and hourly ones."""
        if self.timekey is None:
            return f"{self.root}{ANY_ID}/" if self.main.is_filed else self.root
        if self.series is None:
            return f"{self.root.rpartition(ANY_ID)[0]}{ANY_ID}Fluentd"
        # The tags in days' folders may be too many to keep apart.
        return f"{prefix_of(self.root)}{ANY_ID}Fluentd's tags"

    def with_period(self, stored: StoredObject) -> StoredObject:
        """The object as the reader gets it."""
        start_ms, end_ms = self.records_period or (None, None)
        return msgspec.structs.replace(stored, period_start_ms=start_ms, period_end_ms=end_ms)

    def nearest(self, period: Period) -> KeyDate:
        return min(self.applying, key=lambda each: each.reach.distance_to(period))

    def window_for(self, period: Period) -> Period:
        """In which such keys lie, if their objects can last into that period."""
        return Period(period.start_ms - self.lasts_ms, period.end_ms)

    def overlaps(self, period: Period) -> bool:
        is_filed_in = self.filed_period is not None and self.filed_period.overlaps(period)
        return is_filed_in or any(each.reach.overlaps(period) for each in self.applying)


class KeyDates:
    """Reads the keys of one archive, under its settings."""

    def __init__(self, prefix: str, settings: ArchiveSettings) -> None:
        self._top = len(prefix)
        self._configured = None if settings.layout is None else layouts.configured_layout(settings.layout)
        self._zone = settings.zone()
        self._is_zone_known = settings.timezone is not None

    def read(self, key: str) -> DatedKey | None:
        dates = list(self._by_layout(key, self._configured) if self._configured else self._recognised(key))
        if not dates:
            return None
        main, applying = _main_and_applying(key, dates)
        if timekey := next((each for each in dates if each.layout and each.layout.lasts_hours), None):
            naming: Naming | None = Naming.OPENED
            root, writer, series = _fluentds_root(key, timekey, dates)
        else:
            naming = _naming(key, main)
            root, writer = _root_and_writer(key, main, applying[0])
            has_series = naming in (Naming.UNKNOWN, Naming.FOLDER) and root.startswith(writer)
            series = _series(key, main) if has_series else None
        # Fluentd's daily and hourly names have different timekeys, so neither kind ends the other's objects.
        kind = len(timekey.date) if timekey else naming
        may_be_in_host_zone = not self._is_zone_known and (
            any(each.layout and each.layout.host_zone for each in dates)
            or bool(layouts.FLUENTD_FILE.search(key) and not self._configured)
        )
        return DatedKey(
            root=f"{root}{ANY_ID}{kind}" if naming in (Naming.CLOSED, Naming.OPENED) else root,
            writer=None if root.startswith(writer) else writer,
            main=main,
            applying=applying,
            records_period=next(filter(None, (each.layout_period for each in (main, *dates))), None),
            filed_period=_filed_period(key, main, applying[0]),
            may_be_in_host_zone=may_be_in_host_zone,
            naming=naming,
            series=series,
            timekey=timekey,
        )

    def root_of_number(self, undated_key: str) -> str | None:
        """Where it has digits that are no date: the root that it would have if they were one."""
        number = None if self._configured else _DIGITS_OF_A_DATE.search(undated_key, self._top)
        return number and _named_root(undated_key, number.start())

    def refuse_day_before_month(self, undated_key: str) -> None:
        """Its neighbours, whose days are 12 or less, would be read as dates of other months."""
        if not self._configured and (match := _DAY_BEFORE_MONTH.search(undated_key, self._top)):
            raise InvalidError(
                f"{undated_key[: match.end()]}: the day seems to come before the month; set the archive's layout"
            )

    def _by_layout(self, key: str, layout: Layout) -> Iterator[KeyDate]:
        start = self._top
        while match := layout.pattern.search(key, start):
            if date := date_at(key, places := places_in(match)):
                yield self._key_date(Spelt(date, places, True), layout, date)
                return
            start = match.start() + 1

    def _recognised(self, key: str) -> Iterator[KeyDate]:
        spelt_dates = list(dates_in(key, self._top))
        if spelt_dates and is_first_date_doubtful(key, self._top, spelt_dates):
            return
        for spelt in spelt_dates:
            start = key.rfind("/", 0, spelt.places["Y"][0]) + 1
            for layout in layouts.LAYOUTS:
                match = layout.pattern.match(key, start)
                if match and match.span("Y") == spelt.places["Y"] and layout.under in key[:start]:
                    places = places_in(match)
                    stated = spelt.date[: len(places)]
                    # What follows Fluentd's date is a file's number, though it may look like an hour.
                    known = Spelt(stated, places, True) if layout.then else spelt._replace(is_filed=True)
                    yield self._key_date(known, layout, stated)
                    break
            else:
                yield self._key_date(spelt, None, ())

    def _key_date(self, spelt: Spelt, layout: Layout | None, stated: Date) -> KeyDate:
        date, zone = spelt.date, UTC if spelt.is_utc else self._zone
        period, reach = period_of(date, zone), period_of(date[:HOUR], zone)
        layout_period = period_of(stated, self._zone) if stated else None
        return KeyDate(date, spelt.places, zone, period, reach, spelt.is_filed, layout, layout_period)


def _main_and_applying(key: str, dates: list[KeyDate]) -> tuple[KeyDate, list[KeyDate]]:
    main, applying = dates[0], dates[:1]
    for each in dates[1:]:
        if _takes_over(key, main, each):
            main = each
        if not any(each.period.holds(other.period) for other in applying):
            applying = [other for other in applying if not other.period.holds(each.period)] + [each]
    return main, applying


def _naming(key: str, main: KeyDate) -> Naming | None:
    if main.layout:
        return None
    return Naming.FOLDER if main.is_filed else layouts.naming_of(key)


def _root_and_writer(key: str, main: KeyDate, finer: KeyDate) -> tuple[str, str]:
    if not main.is_filed:
        return _named_root(key, main.start), key[: main.start]
    root, writer = _root_at(key, main.start), key[: main.start]
    if len(main.date) == DAY and len(finer.date) > DAY:
        # Each writer in a day's folder has habits of its own.
        name = key[main.end : finer.start]
        return root + ANY_ID + _ID.sub(ANY_ID, name), writer + ANY_ID + name
    return root, writer


def _fluentds_root(key: str, timekey: KeyDate, dates: list[KeyDate]) -> tuple[str, str, str | None]:
    """The root, the writer and the series. Folders that repeat the name's date are no part of them."""
    for folder in reversed(dates[: dates.index(timekey)]):
        if folder.period.distance_to(timekey.period) <= NEAR_MS:
            top, tag = key[: folder.start] + ANY_ID, key[folder.end : timekey.start]
            return top + _ID.sub(ANY_ID, tag), top + tag, tag
    # 2024/07/20240703_0.gz goes on from 2024/06/20240630_0.gz.
    year, month = timekey.date[:MONTH]
    root = re.sub(rf"(?<![0-9]){year}(?:[-/]?(?:[a-z]+=)?0?{month})?/\Z", ANY_ID, key[: timekey.start])
    return root, root, None


def _series(key: str, date: KeyDate) -> str | None:
    rest = key[date.end :]
    return None if len(date.date) > HOUR or _ID.search(rest) else rest


def _filed_period(key: str, main: KeyDate, finer: KeyDate) -> Period | None:
    if not main.is_filed:
        return None
    if len(main.date) == DAY and main.reach.holds(finer.reach):
        if layouts.LOAD_BALANCER_NAME.search(key):
            return finer.reach
        # CloudTrail may deliver an event hours late, among recent ones.
        if layouts.CLOUDTRAIL_NAME.search(key):
            return Period(main.reach.start_ms, finer.reach.end_ms)
    return main.reach


def _named_root(key: str, start: int) -> str:
    """Bare digits may be counters, so they never share a root with dates of another spelling."""
    digits = _DIGITS_OF_A_DATE.match(key, start)
    return _root_at(key, start) + (f"{ANY_ID}{len(digits[0])}" if digits else "")


def prefix_of(root: str) -> str:
    """What all the keys of a root start with."""
    return root.partition(ANY_ID)[0]


def _root_at(key: str, start: int) -> str:
    name = key.rfind("/") + 1
    return key[:start] if start <= name else key[:name] + _ID.sub(ANY_ID, key[name:start])


def _takes_over(key: str, main: KeyDate, later: KeyDate) -> bool:
    """Whether the earlier date is only a part of the root: a version, or the day of a restore."""
    if later.is_filed != main.is_filed:
        return later.is_filed
    return "/" in key[main.end : later.start] and later.period.distance_to(main.period) > NEAR_MS
