"""A root that is dated only by names. Such a date may be when a file was opened or closed, or a version."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from hydration_core.finding.found import Found, Reach, Why
from hydration_core.finding.key_dates import DatedKey
from hydration_core.finding.layouts import Naming

# So few objects prove no habit of naming.
FEW_OBJECTS = 20
# More are checked at once, though nearer ones may follow, so that memory stays flat.
_MOST_NEIGHBOURS_HELD = 1000


class Side(msgspec.Struct, array_like=True):
    """The names that are nearest to the range so far, before it or after it."""

    distance_ms: int | None = None
    # Those of them that lie past the horizon.
    neighbours: list[Found] = []


class NamedRoot(msgspec.Struct, array_like=True):
    count: int = 0
    # Some of its numbers are no dates, so the others only look like them.
    is_numbered: bool = False
    # While there are few: those that are named outside the margin.
    undecided: list[Found] = []
    before: Side = msgspec.field(default_factory=Side)
    after: Side = msgspec.field(default_factory=Side)

    def take(self, found: Found | None, dated: DatedKey, reach: Reach) -> Iterator[Found]:
        """Takes None for an object that is ruled out already. Yields those whose verdict is now known."""
        self.count += not self.is_numbered
        if found and found.why:
            yield found
        elif found and self.is_numbered:
            yield replace(found, why=Why.NO_DATE)
        elif found:
            self.undecided.append(found)
        if self.count > FEW_OBJECTS:
            undecided, self.undecided = self.undecided, []
            for each in undecided if reach.horizon_ms else []:
                yield from self._to_check(each, dated, reach)

    def close(self) -> list[Found]:
        """The rest, once all of its keys are listed."""
        few = [replace(found, why=Why.FEW_NAMES) for found in self.undecided]
        return few + self.before.neighbours + self.after.neighbours

    def _to_check(self, found: Found, dated: DatedKey, reach: Reach) -> Iterator[Found]:
        """A known writer's names are checked within the horizon, and next to the range. Any others are all checked."""
        assert found.period
        is_before = found.period.start_ms < reach.span.start_ms
        side = self.before if is_before else self.after
        distance_ms, passed = found.period.distance_to(reach.span.period), []
        if side.distance_ms is None or distance_ms < side.distance_ms:
            passed, side.distance_ms, side.neighbours = side.neighbours, distance_ms, []
        ends_before = is_before and dated.naming is Naming.CLOSED
        if found.period.overlaps(reach.to_list):
            yield found
        elif distance_ms > side.distance_ms or ends_before:
            passed.append(found)
        elif len(side.neighbours) < _MOST_NEIGHBOURS_HELD:
            side.neighbours.append(found)
        else:
            yield found
        if dated.naming is Naming.UNKNOWN:
            # Cold storage must not fail a job for every name that ever came after its range.
            yield from (replace(each, is_needed_unchecked=is_before and each.may_last) for each in passed)
