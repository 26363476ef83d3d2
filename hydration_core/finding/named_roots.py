"""A root that is dated only by names. Such a date may be when a file was opened or closed, or a version."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from hydration_core.finding.found import Found, Reach, Why
from hydration_core.finding.key_dates import DatedKey
from hydration_core.finding.layouts import Naming
from hydration_core.record import HOUR_MS

# So few objects prove no habit of naming.
FEW_OBJECTS = 20
# So many files that are in no series may all be open at once.
_MOST_OPEN_FILES = 500
_MOST_SERIES = 8
# More are checked at once, though nearer ones may follow, so that memory stays flat.
_MOST_NEIGHBOURS_HELD = 1000


class Name(msgspec.Struct, array_like=True):
    """An object that is named outside the margin."""

    found: Found
    series: str | None
    # It is the first after the range of a writer that has an id.
    is_writers_next: bool


class Side(msgspec.Struct, array_like=True):
    """The names before the range, or after it."""

    # How far the nearest are so far, and those of them that lie past the horizon.
    distance_ms: int | None = None
    neighbours: list[Name] = []
    # An unknown writer's other far names, by band and series. None where they are so many that they prove a habit.
    bands: dict[str, list[Found] | None] = {}

    def hold(self, name: Name, distance_ms: int, most: int) -> None:
        """Each band reaches twice as far from the range as the one before it."""
        band = f"{(distance_ms // (24 * HOUR_MS)).bit_length()} {name.series}"
        if (held := self.bands.setdefault(band, [])) is not None:
            self.bands[band] = [*held, name.found] if len(held) < most else None

    def to_check(self) -> list[Found]:
        in_bands = [found for held in self.bands.values() for found in held or []]
        return [name.found for name in self.neighbours] + in_bands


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
    before: Side = msgspec.field(default_factory=Side)
    after: Side = msgspec.field(default_factory=Side)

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
            self.undecided.append(Name(found, self._series_of(dated), is_writers_next))
        if self.count > FEW_OBJECTS:
            undecided, self.undecided = self.undecided, []
            for name in undecided if reach.horizon_ms else []:
                yield from self._to_check(name, dated, reach)

    def close(self) -> list[Found]:
        """The rest, once all of its keys are listed."""
        few = [replace(name.found, why=Why.FEW_NAMES) for name in self.undecided]
        return few + self.before.to_check() + self.after.to_check()

    def _series_of(self, dated: DatedKey) -> str | None:
        if dated.series is not None and dated.series not in self.series and len(self.series) < _MOST_SERIES:
            self.series.append(dated.series)
        return dated.series if dated.series in self.series else None

    def _to_check(self, name: Name, dated: DatedKey, reach: Reach) -> Iterator[Found]:
        """Names are checked within the horizon, and next to the range."""
        is_before, distance_ms = _place(name, reach)
        side, passed = self.before if is_before else self.after, list[Name]()
        if side.distance_ms is None or distance_ms < side.distance_ms:
            passed, side.distance_ms, side.neighbours = side.neighbours, distance_ms, []
        if name.found.period and name.found.period.overlaps(reach.to_list):
            yield name.found
        elif distance_ms > side.distance_ms or (is_before and dated.naming is Naming.CLOSED):
            passed.append(name)
        elif len(side.neighbours) < _MOST_NEIGHBOURS_HELD:
            side.neighbours.append(name)
        else:
            yield name.found
        for each in passed if dated.naming is Naming.UNKNOWN else []:
            yield from self._if_it_may_be_long(each, reach)

    def _if_it_may_be_long(self, name: Name, reach: Reach) -> Iterator[Found]:
        """An unknown writer's file may be open for months. Its far name is trusted only among many like it."""
        is_before, distance_ms = _place(name, reach)
        # Cold storage must not fail a job for a name that comes long after its range.
        name.found = replace(name.found, is_needed_unchecked=is_before and name.found.may_last)
        if name.is_writers_next or (is_before and self.has_true_times):
            yield name.found
        elif is_before:
            self.before.hold(name, distance_ms, _MOST_OPEN_FILES if name.series is None else FEW_OBJECTS)
        else:
            self.after.hold(name, distance_ms, FEW_OBJECTS)


def _place(name: Name, reach: Reach) -> tuple[bool, int]:
    """Whether it is before the range, and how far from it."""
    period = name.found.period
    assert period
    return period.start_ms < reach.span.start_ms, period.distance_to(reach.span.period)
