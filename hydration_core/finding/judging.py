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
    UNDATED_RECORDS = "it has undated records, which its key puts in the range"
    HOST_ZONE = "it could not be checked, and its key may be in the host's zone"


class Found(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """An object that is not ruled out."""

    stored: StoredObject
    # None if it is to be checked.
    why: Why | None
    root: str = ""
    # What its key states. Of several dates, the one nearest to the range.
    period: Period | None = None
    is_needed_unchecked: bool = False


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
        root, is_keyed = self._root_for_checks(dated), dated.overlaps(self._to_read)
        if not (is_keyed or dated.is_only_named or dated.overlaps(self._to_list)):
            return
        stored = dated.with_period(stored)
        is_needed = dated.may_be_in_host_zone and dated.overlaps(self._in_any_zone)
        why = Why.KEY if is_keyed else None
        found = Found(stored, why, root, dated.nearest(self._range).period, is_needed)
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
                yield from root.before.far + root.after.far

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

    def _consider_as_neighbour(self, root: NamedRoot, found: Found, is_near: bool) -> None:
        assert found.period
        side = root.before if found.period.start_ms < self._range.start_ms else root.after
        side.consider(found.period.distance_to(self._range), None if is_near else found)

    def _is_too_old(self, stored: StoredObject) -> bool:
        return _YEAR_2002_MS <= (stored.modified_ms or 0) < self._range.start_ms - _LONGEST_UPLOAD_MS
