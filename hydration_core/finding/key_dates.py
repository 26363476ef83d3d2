"""Reads the dates in a key, and settles which of them apply."""

import re
from collections.abc import Iterator
from datetime import UTC

from hydration_core.errors import InvalidError
from hydration_core.finding import layouts
from hydration_core.finding.dated_keys import NEAR_MS, DatedKey, KeyDate
from hydration_core.finding.dates import DAY, DIGITS, HOUR, Date, date_at, period_of, places_in
from hydration_core.finding.layouts import Layout, Naming
from hydration_core.finding.roots import fluentds_root, root_if_dated, root_of
from hydration_core.finding.spellings import Spelt, dates_in
from hydration_core.finding.year_last import is_first_date_doubtful
from hydration_core.source import ArchiveSettings
from hydration_core.time_range import Period

_DAY_BEFORE_MONTH = re.compile(rf"(?<![^/])(?:{DIGITS['Y']})/(?:1[3-9]|2[0-9]|3[01])/(?:{DIGITS['m']})/")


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
        timekey = next((each for each in dates if each.layout and each.layout.lasts_ms), None)
        naming = Naming.OPENED if timekey else _naming(key, main)
        root = fluentds_root(key, timekey, dates) if timekey else root_of(key, main, applying[0], naming)
        may_be_in_host_zone = not self._is_zone_known and (
            any(each.layout and each.layout.host_zone for each in dates)
            or bool(layouts.FLUENTD_FILE.search(key) and not self._configured)
        )
        return DatedKey(
            key=key,
            root=root.name,
            writer=root.writer,
            dates=dates,
            main=main,
            applying=applying,
            records_period=next(filter(None, (each.layout_period for each in (main, *dates))), None),
            filed_period=_filed_period(key, main, applying[0]),
            may_be_in_host_zone=may_be_in_host_zone,
            naming=naming,
            series=root.series,
            timekey=timekey,
        )

    def root_of_number(self, undated_key: str) -> str | None:
        """Where it has digits that are no date: the root that it would have if they were one."""
        return None if self._configured else root_if_dated(undated_key, self._top)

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


def _takes_over(key: str, main: KeyDate, later: KeyDate) -> bool:
    """Whether the earlier date is only a part of the root: a version, or the day of a restore."""
    if later.is_filed != main.is_filed:
        return later.is_filed
    return "/" in key[main.end : later.start] and later.period.distance_to(main.period) > NEAR_MS
