"""What a listing gives: the objects to read or to check, and how far from the range it looks for them."""

from enum import StrEnum
from typing import NamedTuple

import msgspec

from hydration_core import durations
from hydration_core.finding.dated_keys import WIDEST_ZONE_MS, DatedKey
from hydration_core.finding.dates import DAY
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import Period, TimeRange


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
    GOES_BACK = "it starts after the range, and its records may go back into it"
    AFTER_GAP = "it follows a gap in its root's keys, and may hold a backlog"
    UNDATED_RECORDS = "it has undated records, which its key puts in the range"
    UNCHECKED = "it could not be checked, and its key does not rule it out"
    CHANGED = "it was replaced or deleted before its check"
    VAGUE_KEY = "its key may be in the host's zone, is only a name, or may be a rotated log's"
    INDEXED = "the index shows that it has records in range"


class Skip(StrEnum):
    """Why the index spares an object its read or its check."""

    NO_RECORD_IN_RANGE = "the index shows that it has no record in range"
    LACKS_WORDS = "the index shows that it lacks a word which the filters need"
    ALREADY_INDEXED = "it is in the index already"


class Indexed(NamedTuple):
    """What the index knows of an object's times."""

    # The time of its first dated record.
    start_ms: int | None
    # All of its records lie in this.
    period: Period | None


class Found(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """An object that its key does not rule out, or that the index leads to."""

    stored: StoredObject
    # None if it is to be checked.
    why: Why | None
    root: str = ""
    # What its key states. Of several dates, the one nearest to the range.
    period: Period | None = None
    is_needed_unchecked: bool = False
    # Neither its key nor the time at which it was modified says that it ends before the range.
    may_last: bool = False
    indexed: Indexed | None = None
    # If set, it is neither read nor checked, whatever `why` says.
    skip: Skip | None = None
    # It takes part in the search for its root's last objects to start before the range.
    may_be_last: bool = True
    is_needed_if_cold: bool = False
    # It is named past the horizon, and its time of modification may be that of a copy.
    is_far_off_copy: bool = False
    # It follows a gap in its root's keys, and may hold lines from so long before its first.
    backlog_ms: int = 0

    @property
    def is_read_when_cold(self) -> bool:
        return self.is_needed_unchecked or self.is_needed_if_cold


class Reach(msgspec.Struct, frozen=True):
    """How far from a range an archive's settings look."""

    span: TimeRange
    margin_ms: int
    horizon_ms: int

    @classmethod
    def of(cls, span: TimeRange, settings: ArchiveSettings) -> "Reach":
        return cls(span, *(durations.seconds(each) * 1000 for each in (settings.margin, settings.horizon)))

    @property
    def has_checks(self) -> bool:
        return self.horizon_ms > 0

    @property
    def to_read(self) -> Period:
        return self.span.period.widened(self.margin_ms)

    @property
    def to_list(self) -> Period:
        return self.span.period.widened(max(self.margin_ms, self.horizon_ms))

    @property
    def after_in_any_zone_ms(self) -> int:
        """A key from then on is after the margin, even east of UTC."""
        return self.to_read.end_ms + WIDEST_ZONE_MS

    def near(self, dated: DatedKey) -> Period:
        """In which all such keys are checked. East of UTC, an upload's day begins before it seems to."""
        start_ms, end_ms = self.to_list
        is_day = len((dated.timekey or dated.main).date) == DAY
        is_upload_day = self.has_checks and dated.may_be_upload and is_day
        return Period(start_ms, end_ms + WIDEST_ZONE_MS if is_upload_day else end_ms)
