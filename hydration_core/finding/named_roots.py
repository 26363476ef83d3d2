"""A root in no known layout, or of Fluentd's names. Its dates may be when a file was opened or closed, or versions."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from hydration_core.finding.dated_keys import LONGEST_TIMEKEY_MS, DatedKey
from hydration_core.finding.found import Found, Reach, Why
from hydration_core.finding.layouts import FLUENTD_DAILY, Naming
from hydration_core.finding.zones import WIDEST_ZONE_MS
from hydration_core.record import HOUR_MS
from hydration_core.time_range import Period

# So few objects prove no habit of naming.
FEW_OBJECTS = 20
# So many files that are in no series may all be open at once.
_MOST_OPEN_FILES = 500
_MOST_SERIES = 8
# A file that is so many times the usual size has likely been open for longer than the others.
_LARGE = 4
# More are checked at once, though nearer ones may follow, so that memory stays flat.
_MOST_NEIGHBOURS_HELD = 1000
# So many timekeys may share a root. Late objects of more periods, written in one hour, are a copy or a backlog.
_MOST_TIMEKEYS = 3
# Late objects from more hours than this are a slow copy. Up to 12 hours' keys only seem late, west of UTC.
_MOST_LATE_HOURS = 18


class Name(msgspec.Struct, array_like=True):
    """An object that is named outside the margin."""

    found: Found
    series: str | None
    # It is the first after the range of a writer that has an id.
    is_writers_next: bool
    is_before: bool
    distance_ms: int
    # It is within the horizon, or otherwise so near that it is always checked.
    is_near: bool
    # It is Fluentd's and named before the range, but was modified since that began.
    is_late: bool = False
    # It is late, and a timekey of up to a month can have its name.
    may_be_open: bool = False

    @property
    def hour_modified(self) -> int:
        return (self.found.stored.modified_ms or 0) // HOUR_MS


class Band(msgspec.Struct, array_like=True):
    """An unknown writer's far names that are alike, and about equally far. Many prove a habit."""

    most: int
    count: int = 0
    size: int = 0
    held: list[Found] = []

    def hold(self, found: Found) -> None:
        self.count, self.size = self.count + 1, self.size + found.stored.size
        self.held.append(found)
        if self.count > self.most:
            self.held = sorted(self.held, key=lambda each: each.stored.size)[-FEW_OBJECTS:]

    def to_check(self) -> list[Found]:
        least = _LARGE * self.size / self.count if self.count > self.most else 0
        return [found for found in self.held if found.stored.size >= least]


class Side(msgspec.Struct, array_like=True):
    """How far the nearest names are so far, before the range or after it, and those that lie past the horizon."""

    distance_ms: int
    neighbours: list[Name] = []
    # How far the next nearest are.
    second_ms: int | None = None
    # Set where the nearest names count only if their timekey may reach the range: the longest that they can have.
    longest_ms: int | None = None

    def note(self, distance_ms: int) -> None:
        nearest = sorted({distance_ms, self.distance_ms, self.second_ms or self.distance_ms})
        self.distance_ms, self.second_ms = nearest[0], nearest[1] if nearest[1:] else None

    @property
    def may_reach_range(self) -> bool:
        """A timekey is no longer than the gap between two of its names."""
        if self.longest_ms is None:
            return True
        timekey_ms = self.longest_ms if self.second_ms is None else self.second_ms - self.distance_ms
        return self.distance_ms < timekey_ms + WIDEST_ZONE_MS


class NamedRoot(msgspec.Struct, array_like=True):
    count: int = 0
    # Some of its numbers are no dates, so the others only look like them.
    is_numbered: bool = False
    # One was last modified before the range. So the root was not copied since, and a later time means a later write.
    has_true_times: bool = False
    series: list[str] = []
    # The writer of the latest key, if that was not dated after the range.
    earlier_writer: str | None = None
    # Kept while the root has few objects.
    undecided: list[Name] = []
    sides: dict[str, Side] = {}
    bands: dict[str, Band] = {}
    # Of Fluentd's names near the range: where the latest period ends, and whether one began where another ended.
    latest_end_ms: int | None = None
    has_adjoining: bool = False
    # Where the periods of its late names start, by the hour in which they were modified.
    late_periods: dict[int, set[int]] = {}
    # Late names wait for the rest of the root, which shows whether they are copies.
    late: list[Name] = []
    # Some of its folders are in no known layout, so the others, such as 2024/10/21/ after 2024/9/30/, only seem to be.
    has_unknown_folders: bool = False

    def note_period(self, period: Period) -> None:
        """Two that adjoin show that the timekey is no longer than they are."""
        self.has_adjoining |= period.start_ms == self.latest_end_ms
        self.latest_end_ms = period.end_ms

    def take(self, found: Found | None, dated: DatedKey, reach: Reach) -> Iterator[Found]:
        """Takes None for an object that its time of modification rules out. Yields those whose verdict is known."""
        self.count += not self.is_numbered
        self.has_true_times |= found is None
        is_after = dated.main.period.start_ms >= reach.to_read.end_ms
        is_writers_next = is_after and dated.writer is not None and dated.writer == self.earlier_writer
        self.earlier_writer = None if is_after else dated.writer
        if found and found.why:
            yield found
        elif found and self.is_numbered:
            yield replace(found, why=Why.NO_DATE)
        elif found:
            name = Name(found, self._series_of(dated), is_writers_next, *_place(found, dated, reach))
            if dated.timekey and name.is_before and (found.stored.modified_ms or 0) >= reach.span.start_ms:
                name.is_late = True
                name.may_be_open = dated.may_last_for_days and name.distance_ms < LONGEST_TIMEKEY_MS
                self._note_late(name, dated.timekey.period)
            # A tag that is not told apart has no last name of its own.
            if dated.timekey and dated.series is not None and name.series is None and name.is_before:
                name.is_near |= name.distance_ms < _longest_ms(dated)
            self.undecided.append(name)
        if self.count > FEW_OBJECTS or dated.main.is_filed:
            undecided, self.undecided = self.undecided, []
            for name in undecided if reach.horizon_ms else []:
                yield from self._to_check(name, dated)

    def close(self) -> list[Found]:
        """The rest, once all of its keys are listed."""
        few = [replace(name.found, why=Why.FEW_NAMES) for name in self.undecided]
        checks_every_side = self.has_true_times or self.has_unknown_folders
        neighbours: list[Found] = []
        others = list(self.late)
        for side in self.sides.values():
            if checks_every_side or side.may_reach_range:
                neighbours += map(self._as_checked, side.neighbours)
            else:
                others += side.neighbours
        late = [found for name in others for found in self._if_to_be_checked(name)]
        far = [found for band in self.bands.values() for found in band.to_check()]
        return few + neighbours + late + far

    def _note_late(self, name: Name, period: Period) -> None:
        if self._is_copy(name):
            return
        self.late_periods.setdefault(name.hour_modified, set()).add(period.start_ms)
        if self._is_copy(name):
            self.late = [
                each for each in self.late if each.is_near or each.may_be_open or not self._is_copy(each)
            ]

    def _is_copy(self, name: Name) -> bool:
        periods = self.late_periods.get(name.hour_modified, ())
        return len(periods) > _MOST_TIMEKEYS or len(self.late_periods) > _MOST_LATE_HOURS

    def _is_long(self, name: Name) -> bool:
        return name.is_late and self.has_true_times and not self._is_copy(name)

    def _if_to_be_checked(self, name: Name) -> Iterator[Found]:
        """Of one that is not next to the range."""
        if name.is_near or self._is_long(name):
            yield self._as_checked(name)
        elif name.may_be_open:
            # It seems a copy, so it is read only if its own check gives a reason.
            yield replace(name.found, may_last=False, may_be_last=False)

    def _as_checked(self, name: Name) -> Found:
        return replace(name.found, may_last=True) if self._is_long(name) else name.found

    def _series_of(self, dated: DatedKey) -> str | None:
        if dated.series is not None and dated.series not in self.series and len(self.series) < _MOST_SERIES:
            self.series.append(dated.series)
        return dated.series if dated.series in self.series else None

    def _to_check(self, name: Name, dated: DatedKey) -> Iterator[Found]:
        """Names are checked within the horizon, and next to the range."""
        is_before, distance_ms = name.is_before, name.distance_ms
        # A month's file may lie among daily ones. Among names, the bands find it.
        series = name.series if dated.main.is_filed else None
        # One that may really start after the range does not take the place of those before it.
        may_start_later = is_before and dated.may_be_in_host_zone and distance_ms <= WIDEST_ZONE_MS
        # Fluentd's hourly and daily names last for different times, so each kind has its own last.
        side_name = f"{is_before} {may_start_later} {series} {dated.lasts_ms}"
        # A copied archive of short-lived pods in days' folders would otherwise be read whole.
        longest_ms = _longest_ms(dated) if dated.is_fluentds_in_folders else None
        side = self.sides.setdefault(side_name, Side(distance_ms, longest_ms=longest_ms))
        passed: list[Name] = []
        if distance_ms < side.distance_ms:
            passed, side.neighbours = side.neighbours, []
        side.note(distance_ms)
        if name.is_near:
            yield from self._hold_if_late(name)
        elif distance_ms > side.distance_ms or (is_before and dated.naming is Naming.CLOSED):
            passed.append(name)
        elif len(side.neighbours) < _MOST_NEIGHBOURS_HELD:
            side.neighbours.append(name)
        else:
            yield self._as_checked(name)
        for each in passed:
            if dated.naming is Naming.UNKNOWN:
                yield from self._if_it_may_be_long(each)
            else:
                yield from self._hold_if_late(each)

    def _hold_if_late(self, name: Name) -> Iterator[Found]:
        """Otherwise yields it, if it is to be checked."""
        if name.is_late and not self._is_copy(name) and len(self.late) < _MOST_NEIGHBOURS_HELD:
            self.late.append(name)
        else:
            yield from self._if_to_be_checked(name)

    def _if_it_may_be_long(self, name: Name) -> Iterator[Found]:
        """An unknown writer's file may be open for months. Its far name is trusted only among many like it."""
        is_before, distance_ms = name.is_before, name.distance_ms
        # Cold storage must not fail a job for a name that comes long after its range.
        name.found = replace(name.found, is_needed_unchecked=is_before and name.found.may_last)
        if name.is_writers_next or (is_before and self.has_true_times):
            yield name.found
        else:
            # Each band reaches twice as far from the range as the one before it.
            band = f"{is_before} {(distance_ms // (24 * HOUR_MS)).bit_length()} {name.series}"
            most = _MOST_OPEN_FILES if is_before and name.series is None else FEW_OBJECTS
            self.bands.setdefault(band, Band(most)).hold(name.found)


def _longest_ms(dated: DatedKey) -> int:
    """The timekey that Fluentd's name may have, where nothing shows which it has."""
    return LONGEST_TIMEKEY_MS if dated.may_last_for_days else FLUENTD_DAILY.lasts_ms


def _place(found: Found, dated: DatedKey, reach: Reach) -> tuple[bool, int, bool]:
    """As in Name. The files of a folder are equally far, whatever time is in their names, but for Fluentd's."""
    assert found.period
    is_in_folder = dated.filed_period and dated.filed_period.holds(found.period)
    period = dated.main.reach if is_in_folder else found.period
    if dated.timekey:
        period = dated.timekey.period
    is_before, distance_ms = period.start_ms < reach.span.start_ms, period.distance_to(reach.span.period)
    if is_before and dated.main.is_filed:
        # The last folder is the one that starts last. 2023/10/27/3/ passes for a day, and so ends after 27/10/.
        distance_ms = reach.span.start_ms - period.start_ms
    return is_before, distance_ms, dated.overlaps(reach.to_list)
