"""Decides, for each listed object, whether a range reads it, checks it or rules it out."""

import zlib
from collections.abc import Callable, Iterator
from enum import StrEnum

import msgspec

from hydration_core import durations
from hydration_core.finding.key_dates import DatedKey, KeyDates, prefix_of
from hydration_core.finding.layouts import holds_logs
from hydration_core.finding.zones import WIDEST_ZONE_MS
from hydration_core.record import HOUR_MS
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import UNKNOWN_VERSION, StoredObject
from hydration_core.time_range import Period, TimeRange

# So few objects prove no habit of naming.
FEW_OBJECTS = 20
# So few are worth checking, though their fresh times may be those of a copy.
_SMALL_ROOT = 100
_MOST_NEIGHBOURS = 1000
_MOST_WRITERS = 5000
# S3 dates a multipart upload from its start.
_LONGEST_UPLOAD_MS = 24 * HOUR_MS
# Some tools set a time of 1970 or 1980 on what they copy.
_YEAR_2002_MS = 1_009_843_200_000


class Why(StrEnum):
    """Why an object is read."""

    KEY = "its key is within the margin of the range"
    NO_DATE = "its key has no date"
    FEW_NAMES = "it is dated only by its name, among few others"
    STARTS_NEAR = "it starts within the margin of the range"
    SPANS_RANGE = "it starts before the range, and its key is after it"
    ENDS_LATER = "it starts before the range, and does not end before it"
    STARTS_BEFORE = "it is among the last to start before the range"
    MAY_LAST = "it starts before the range, and may last into it"
    UNDATED_RECORDS = "it has undated records, which its key puts in the range"
    UNCHECKED = "it could not be checked, and its key does not rule it out"
    CHANGED = "it was replaced or deleted before its check"


class Found(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """An object that is not ruled out."""

    stored: StoredObject
    # None if it is to be checked.
    why: Why | None
    root: str = ""
    # What its key states. Of several dates, the one nearest to the range.
    period: Period | None = None
    is_needed_unchecked: bool = False
    # Neither its key nor the time at which it was modified says that it ends before the range.
    may_last: bool = False


class Neighbours(msgspec.Struct, array_like=True):
    """The objects whose keys are nearest to the range, on one side of it."""

    distance_ms: int | None = None
    # Those of them that lie past the horizon, and so are not checked anyway.
    far: list[Found] = []

    def consider(self, distance_ms: int, far: Found | None) -> None:
        if self.distance_ms is None or distance_ms < self.distance_ms:
            self.distance_ms, self.far = distance_ms, []
        if far and distance_ms == self.distance_ms and len(self.far) < _MOST_NEIGHBOURS:
            self.far.append(far)


class NamedRoot(msgspec.Struct, array_like=True):
    """What is known so far of a root whose objects are dated only by their names."""

    count: int = 0
    # Some of its numbers are no dates, so the others only look like them.
    is_numbered: bool = False
    # While there are few: the objects that wait for the verdict, each with whether it is within the horizon.
    held: list[tuple[Found, bool]] = []
    before: Neighbours = msgspec.field(default_factory=Neighbours)
    after: Neighbours = msgspec.field(default_factory=Neighbours)
    # The objects past the horizon that were modified in or after the range.
    fresh: list[Found] = []
    # One of its objects was modified before the range, so the fresh times are not those of a copy of it all.
    has_true_times: bool = False

    def take_fresh(self) -> list[Found]:
        """Those that are worth a check, less the neighbours, which have one anyway."""
        fresh, self.fresh = self.fresh, []
        if self.count > _SMALL_ROOT:
            fresh = [each for each in fresh if each.may_last and self.has_true_times]
        neighbours = {each.stored.key for each in self.before.far + self.after.far}
        return [each for each in fresh if each.stored.key not in neighbours]


class Reach(msgspec.Struct, frozen=True):
    """How far from a range an archive's settings look."""

    span: TimeRange
    margin_ms: int
    horizon_ms: int

    @classmethod
    def of(cls, span: TimeRange, settings: ArchiveSettings) -> "Reach":
        return cls(span, *(durations.seconds(each) * 1000 for each in (settings.margin, settings.horizon)))

    @property
    def to_read(self) -> Period:
        return self.span.period.widened(self.margin_ms)

    @property
    def to_list(self) -> Period:
        return self.span.period.widened(max(self.margin_ms, self.horizon_ms))


class Memory(msgspec.Struct):
    """All that the judge keeps between the pages of a listing."""

    open_roots: dict[str, NamedRoot] = {}
    # Checksums of the latest writers seen, the oldest first.
    writers: dict[int, None] = {}


class Judge:
    """It changes `memory` in place."""

    def __init__(self, reach: Reach, key_dates: KeyDates, memory: Memory) -> None:
        self._range, self._to_read, self._to_list = reach.span.period, reach.to_read, reach.to_list
        self._checks = reach.horizon_ms > 0
        self._in_any_zone = reach.to_read.widened(WIDEST_ZONE_MS)
        self._key_dates = key_dates
        self._open_roots, self._writers = memory.open_roots, memory.writers

    def take(self, stored: StoredObject, dated: DatedKey | None) -> Iterator[Found]:
        if not holds_logs(stored):
            return
        # A link that cannot be followed may stand for anything, so it is read, and fails by name.
        if dated is None or stored.etag == UNKNOWN_VERSION:
            self._key_dates.refuse_day_before_month(stored.key)
            if (numbered := self._key_dates.root_of_number(stored.key)) is not None:
                self._open_roots.setdefault(numbered, NamedRoot()).is_numbered = True
            yield Found(stored, Why.NO_DATE)
            return
        root, is_named_near = self._root_for_checks(dated), dated.overlaps(self._to_read)
        is_keyed = is_named_near or dated.is_filed_in(self._to_read)
        is_near = dated.overlaps(self._to_list) or dated.is_filed_in(self._to_list)
        if not (is_near or dated.is_only_named):
            return
        stored = dated.with_period(stored)
        period = (dated.main if is_keyed and not is_named_near else dated.nearest(self._range)).period
        if dated.is_only_named:
            is_needed, may_last = True, self._is_fresh(stored) and period.start_ms < self._range.start_ms
        else:
            is_needed = dated.may_be_in_host_zone and dated.is_filed_in(self._in_any_zone)
            may_last = is_needed and not _is_modified_before(stored, self._to_read.start_ms)
        found = Found(stored, Why.KEY if is_keyed else None, root, period, is_needed, may_last)
        if dated.is_only_named:
            yield from self._take_named(found, dated)
        elif is_keyed or not self._is_too_old(stored):
            yield found

    def close_roots(self, may_follow: Callable[[str], bool]) -> Iterator[Found]:
        """Takes a test of whether keys with a prefix are still to come."""
        for name in [name for name in self._open_roots if not may_follow(prefix_of(name))]:
            root = self._open_roots.pop(name)
            if root.count <= FEW_OBJECTS or root.is_numbered:
                yield from (msgspec.structs.replace(found, why=Why.FEW_NAMES) for found, _ in root.held)
            if root.count > FEW_OBJECTS and self._checks:
                yield from root.before.far + root.after.far + root.take_fresh()

    def _root_for_checks(self, dated: DatedKey) -> str:
        """An id that comes again names a writer and not a file, and that writer's objects may last longer."""
        if dated.writer is None:
            return dated.root
        if (checksum := zlib.crc32(dated.writer.encode())) in self._writers:
            return dated.writer
        self._writers[checksum] = None
        if len(self._writers) > _MOST_WRITERS:
            del self._writers[next(iter(self._writers))]
        return dated.root

    def _take_named(self, found: Found, dated: DatedKey) -> Iterator[Found]:
        root = self._open_roots.setdefault(dated.root, NamedRoot())
        root.count += not root.is_numbered
        root.has_true_times |= _is_modified_before(found.stored, self._to_read.start_ms)
        if found.why:
            yield found
        elif self._is_too_old(found.stored):
            pass
        elif root.is_numbered:
            yield msgspec.structs.replace(found, why=Why.NO_DATE)
        else:
            root.held.append((found, dated.overlaps(self._to_list)))
            self._consider_as_neighbour(root, *root.held[-1])
        if root.count > FEW_OBJECTS:
            yield from (each for each, is_near in root.held if is_near)
            root.held = []
        if len(root.fresh) > _MOST_NEIGHBOURS + len(root.before.far):
            yield from self._thin_out(root)

    def _thin_out(self, root: NamedRoot) -> list[Found]:
        """Keeps the memory flat."""
        if not (root.has_true_times and self._checks):
            del root.fresh[0]
            return []
        fresh = root.take_fresh()
        # A nearer neighbour may yet take their place.
        root.fresh = [each for each in root.before.far if each.may_last]
        return fresh

    def _consider_as_neighbour(self, root: NamedRoot, found: Found, is_near: bool) -> None:
        assert found.period
        side = root.before if found.period.start_ms < self._range.start_ms else root.after
        side.consider(found.period.distance_to(self._range), None if is_near else found)
        if not is_near and self._is_fresh(found.stored) and (found.may_last or root.count <= _SMALL_ROOT):
            root.fresh.append(msgspec.structs.replace(found, is_needed_unchecked=found.may_last))

    def _is_fresh(self, stored: StoredObject) -> bool:
        return stored.modified_ms is not None and not _is_modified_before(stored, self._to_read.start_ms)

    def _is_too_old(self, stored: StoredObject) -> bool:
        return _is_modified_before(stored, self._range.start_ms - _LONGEST_UPLOAD_MS)


def _is_modified_before(stored: StoredObject, ms: int) -> bool:
    return _YEAR_2002_MS <= (stored.modified_ms or 0) < ms
