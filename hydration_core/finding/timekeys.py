"""Fluentd names an object after the start of its timekey, which may have any length. A root's names hint at which."""

import msgspec

from hydration_core.finding.dated_keys import LONGEST_OPEN_MS, DatedKey
from hydration_core.finding.found import Reach
from hydration_core.finding.layouts import FLUENTD_DAILY
from hydration_core.finding.neighbours import MOST_NAMES_HELD, Name
from hydration_core.time_range import Period

# So many timekeys may share a root. Late objects of more periods, written in one hour, are a copy or a backlog.
_MOST_TIMEKEYS = 3
# Late objects from more hours than this are a slow copy. Up to 12 hours' keys only seem late, west of UTC.
_MOST_LATE_HOURS = 18


class Timekeys(msgspec.Struct, array_like=True):
    """What one root has shown of them."""

    # Of its names near the range: where the latest period ends, and whether one began where another ended.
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

    def note(self, name: Name, dated: DatedKey, reach: Reach) -> None:
        """Marks the name, if it is before the range."""
        if not (dated.timekey and name.is_before):
            return
        if (name.found.stored.modified_ms or 0) >= reach.span.start_ms:
            name.is_late = True
            name.may_be_open = dated.may_last_for_days and name.distance_ms < LONGEST_OPEN_MS
            self._note_late(name, dated.timekey.period)
        # A tag that is not told apart has no last name of its own.
        if dated.series is not None and name.series is None:
            name.is_near |= name.distance_ms < longest_timekey_ms(dated)

    def is_late_alone(self, name: Name) -> bool:
        """So far, it is not one of a copy or a backlog."""
        return name.is_late and not self._is_copy(name)

    def hold(self, name: Name) -> bool:
        """False if it need not wait for the rest of the root, or there is no room."""
        is_held = self.is_late_alone(name) and len(self.late) < MOST_NAMES_HELD
        if is_held:
            self.late.append(name)
        return is_held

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


def longest_timekey_ms(dated: DatedKey) -> int:
    """The timekey that Fluentd's name may have, where nothing shows which it has."""
    return LONGEST_OPEN_MS if dated.may_last_for_days else FLUENTD_DAILY.lasts_ms
