"""What a key says about the time of its object."""

from datetime import tzinfo

import msgspec

from hydration_core.finding.dates import DAY, HOUR, Date, Places
from hydration_core.finding.layouts import LAYOUTS, Layout, Naming
from hydration_core.record import HOUR_MS
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import Period

WIDEST_ZONE_MS = 14 * HOUR_MS
# Two dates in a key that are this close tell of the same records.
NEAR_MS = 24 * HOUR_MS
# How long an object is taken to be open at most: a monthly rotation, or Fluentd's timekey.
LONGEST_OPEN_MS = 31 * 24 * HOUR_MS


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
    key: str
    # What stands before the date, less any id in the file's name. The objects of a root share a writer's habits.
    root: str
    # The same with its ids, if it has any.
    writer: str | None
    dates: list[KeyDate]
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
    def may_be_upload(self) -> bool:
        """A script may have made it. AWS's folder, a known layout's minute or a known writer's name shows otherwise.

        But Fluentd's name is so plain that a script may use it too.
        """
        layout = self.main.layout
        is_shippers = layout is not None and (bool(layout.under) or len(self.main.date) > HOUR)
        is_writers_name = self.naming in (Naming.CLOSED, Naming.OPENED) and self.timekey is None
        return not (is_shippers or is_writers_name)

    @property
    def is_bare_day(self) -> bool:
        """It states a day, which may be the first or the last of a month's lines. A configured layout is trusted."""
        is_day = len(self.main.date) == DAY and self.timekey is None
        return is_day and self.may_be_upload and self.main.layout in (None, *LAYOUTS)

    @property
    def is_unknown_writers_time(self) -> bool:
        """It states an hour in any zone, which may be when a file that lasted for days was opened or closed."""
        return self.naming in (Naming.UNKNOWN, Naming.FOLDER) and len(self.main.date) > DAY

    @property
    def is_fluentds_in_folders(self) -> bool:
        """Its keys sort by folders that state the day, and not by its names."""
        return self.timekey is not None and self.timekey is not self.main

    @property
    def may_last_for_days(self) -> bool:
        """Fluentd's timekeys of whole days start at midnight: in a daily name, or an hourly one of hour 00."""
        return self.timekey is not None and not any(self.timekey.date[DAY:])

    @property
    def lasts_ms(self) -> int:
        """How long its known writer may keep an object open beyond the key's period."""
        return self.timekey.layout.lasts_ms if self.timekey and self.timekey.layout else 0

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
