"""A root in no known layout, or of Fluentd's names. Its dates may be when a file was opened or closed, or versions."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from hydration_core.finding.dated_keys import WIDEST_ZONE_MS, DatedKey
from hydration_core.finding.far_names import FarNames
from hydration_core.finding.found import Found, Reach, Why
from hydration_core.finding.layouts import Naming
from hydration_core.finding.neighbours import FEW_OBJECTS, MOST_NAMES_HELD, Name, Side, place_of
from hydration_core.finding.timekeys import Timekeys, longest_timekey_ms

_MOST_SERIES = 8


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
    far_names: FarNames = msgspec.field(default_factory=FarNames)
    timekeys: Timekeys = msgspec.field(default_factory=Timekeys)

    def take(
        self, found: Found | None, dated: DatedKey, reach: Reach, is_called_for: bool
    ) -> Iterator[Found]:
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
            is_called_for |= is_writers_next
            name = Name(found, self._series_of(dated), is_called_for, *place_of(found, dated, reach))
            self.timekeys.note(name, dated, reach)
            self.undecided.append(name)
        if self.count > FEW_OBJECTS or dated.main.is_filed:
            undecided, self.undecided = self.undecided, []
            for name in undecided if reach.has_checks else []:
                yield from self._to_check(name, dated)

    def close(self) -> list[Found]:
        """The rest, once all of its keys are listed."""
        few = [replace(name.found, why=Why.FEW_NAMES) for name in self.undecided]
        checks_every_side = self.has_true_times or self.timekeys.has_unknown_folders
        neighbours: list[Found] = []
        others = list(self.timekeys.late)
        for side in self.sides.values():
            if checks_every_side or side.may_reach_range:
                neighbours += map(self._as_checked, side.neighbours)
            else:
                others += side.neighbours
        late = [found for name in others for found in self._if_to_be_checked(name)]
        return few + neighbours + late + self.far_names.close()

    def _is_long(self, name: Name) -> bool:
        return self.has_true_times and self.timekeys.is_late_alone(name)

    def _if_to_be_checked(self, name: Name) -> Iterator[Found]:
        """Of one that is not next to the range."""
        if name.is_near or name.is_called_for or self._is_long(name):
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
        # One that its zone may put on the range's other side does not take the place of those beyond it.
        may_be_shifted = dated.is_unknown_writers_time or (
            dated.may_be_in_host_zone if is_before else dated.is_bare_day
        )
        may_change_sides = may_be_shifted and distance_ms <= WIDEST_ZONE_MS
        side_name = _side_name(is_before, may_change_sides, series, dated)
        follows_shifted = not may_change_sides and _side_name(False, True, series, dated) in self.sides
        if dated.is_unknown_writers_time and not (is_before or name.is_near) and follows_shifted:
            # An earlier one may be the first after the range, so this one must not fail a job by being cold.
            name.found = replace(name.found, is_needed_unchecked=False)
        # A copied archive of short-lived pods in days' folders would otherwise be read whole.
        longest_ms = longest_timekey_ms(dated) if dated.is_fluentds_in_folders else None
        side = self.sides.setdefault(side_name, Side(distance_ms, longest_ms=longest_ms))
        passed: list[Name] = []
        if distance_ms < side.distance_ms:
            passed, side.neighbours = side.neighbours, []
        side.note(distance_ms)
        if name.is_near:
            yield from self._hold_if_late(name)
        elif distance_ms > side.distance_ms or (is_before and dated.naming is Naming.CLOSED):
            passed.append(name)
        elif len(side.neighbours) < MOST_NAMES_HELD:
            side.neighbours.append(name)
        else:
            yield self._as_checked(name)
        for each in passed:
            if dated.naming is Naming.UNKNOWN:
                yield from self.far_names.take(each, self.has_true_times)
            else:
                yield from self._hold_if_late(each)

    def _hold_if_late(self, name: Name) -> Iterator[Found]:
        """Otherwise yields it, if it is to be checked."""
        if not self.timekeys.hold(name):
            yield from self._if_to_be_checked(name)


def _side_name(is_before: bool, may_change_sides: bool, series: str | None, dated: DatedKey) -> str:
    """Fluentd's hourly and daily names last for different times, so each kind has its own last."""
    return f"{is_before} {may_change_sides} {series} {dated.lasts_ms}"
